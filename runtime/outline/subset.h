/* The selections that an outline's structure defines. */
#ifndef OUTLINE_SUBSET_H
#define OUTLINE_SUBSET_H

#include "outline/grouping.h"
#include "outline/naming.h"

/* The members and everything under them. With a `level` (else -1), those for which they stand in there. */
Selection *subset_under(Job *job, const Outline *outline, Members members, int level);

/* From the first leaf of one member to the last of another. Either may be OUTLINE_NONE. */
Selection *subset_between(Job *job, const Outline *outline, int32_t from, int32_t to, int level);

/* The leaves of a cube whose finest level is `grain`, not counting the hidden leaves of parents. */
Selection *subset_leaves(Job *job, const Outline *outline, int grain);

/* The members that count under an ancestor that has `depth` ancestors itself, or that are one: no sign of 0 lies
 * between. The dimension's total has the depth -1. */
Selection *subset_counted_at(Job *job, const Outline *outline, int depth);

/* The members whose groups are in `codes`, and the reverse. */
Selection *subset_in_groups(Job *job, const Grouping *grouping, const Selection *codes);
Selection *subset_groups_of(Job *job, const Grouping *grouping, const Selection *members);

/* Whether the selection takes each group whole or not at all. */
bool subset_respects(Job *job, const Grouping *grouping, const Selection *selection, bool *respects);

/* The nearest member at or above both in the main hierarchy; OUTLINE_NONE if they have different roots. */
int32_t subset_common_ancestor(const Outline *outline, int32_t a, int32_t b);

/* Likewise for all of a selection. */
int32_t subset_top(const Outline *outline, const Selection *selection);

#endif
