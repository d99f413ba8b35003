/* Finding members by the names that facts and selections give them. Any number of threads may do so at once. */
#ifndef OUTLINE_NAMING_H
#define OUTLINE_NAMING_H

#include "outline/outline.h"
#include "outline/selection.h"

enum { NAMING_REASON_SIZE = 1024 };

/* The member that takes a fact named `name` in a cube whose leaves are at level `grain`: by key, by date in a time
 * dimension, or by label. `above` is NULL, or holds the row's key for each level (no bytes where it has no column), to
 * settle a name that fits several. Returns OUTLINE_NONE and says why in `reason`, such as `no store "Z9"; ...`. */
int32_t naming_place_fact(const Outline *outline, int grain, Text name, const Text *above,
                          char reason[NAMING_REASON_SIZE]);

/* `name` is a code among the outline's names, or negative. */
bool naming_is_key_at(const Outline *outline, int level, int32_t name);

/* The name's twin, as in base/twin.h, if that is some member's key. It has no bytes otherwise. */
Text naming_twin_key(const Outline *outline, Text name);

typedef struct Members {
  int32_t *ids;
  size_t count;
} Members;

/* A member's key or label, after those of some of its ancestors. A path prefers the member that it reaches from a root.
 */
typedef struct Name {
  const Text *parts;
  size_t count;
  bool is_path;
} Name;

/* Every member, at least one, that the name fits and that stands at `level`, which is -1 for any. */
bool naming_find(Job *job, const Outline *outline, Name name, int level, Members *found);

bool naming_fits_any(const Outline *outline, Name name, int level);

/* Adds every member that has the text as its key or as its label. */
void naming_select(const Outline *outline, Text name, Selection *selection);

/* Likewise, where only one may fit. */
bool naming_find_one(Job *job, const Outline *outline, Name name, int level, int32_t *member);

/* The code of one of an attribute's values. */
bool naming_find_value(Job *job, const Outline *outline, int attribute, Text value, int32_t *code);

#endif
