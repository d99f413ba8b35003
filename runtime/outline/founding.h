/* Numbers and walks the members of a first load. Where nothing sorts them, each was drafted after its parent and its
 * elder siblings, so its place follows from the sizes of subtrees alone. */
#ifndef OUTLINE_FOUNDING_H
#define OUTLINE_FOUNDING_H

#include "outline/draft.h"

bool founding_applies(const Draft *draft);

/* Gives the members their final ids, in every field and in `row_members`, and fills the walk. */
bool founding_walk(Job *job, Draft *draft);

#endif
