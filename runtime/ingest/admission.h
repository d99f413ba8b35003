/* Decides which member takes a fact, the first time that its cells are seen. Any number of threads may do so at once.
 */
#ifndef INGEST_ADMISSION_H
#define INGEST_ADMISSION_H

#include "ingest/mapping.h"
#include "outline/naming.h"
#include "outline/selection.h"
#include "source/clues.h"

enum { AXIS_MAX_PARTS = 3 * OUTLINE_MAX_LEVELS + OUTLINE_MAX_ATTRIBUTES + 4 };

#define ADMISSION_OUTSIDE "%s is outside the slice that the load replaces; widen where"

/* One of the cells by which a row names a member. */
typedef struct AxisPart {
  Mapping mapping;
  const char *role; /* in the table for `outline_load` */
  int level;        /* whose key it is, or -1 */
} AxisPart;

/* A dimension of the cube being loaded. The first part names the member; unless the dimension comes from the facts,
 * the others are keys of the levels above, to settle a name that fits several. */
typedef struct LoadAxis {
  const char *name;
  const Outline *outline;
  int grain;
  int named_level;        /* whose keys the first part holds, before any others */
  const Selection *slice; /* the members that may take facts; NULL for all, and see ingest/late_slice.h */
  const AxisPart *parts;
  int part_count;
  size_t expected_rows; /* a guess, or 0 */
} LoadAxis;

static inline bool axis_grows(const LoadAxis *axis) { return axis->outline->shape.kind == OUTLINE_FROM_FACTS; }

typedef struct Admission {
  int32_t member;       /* unless the dimension comes from the facts */
  const AxisPart *part; /* NULL if the fact is admitted, else the one to blame */
  bool guessed;         /* the member is only a stand-in, as the order of dates is not yet known */
  char reason[NAMING_REASON_SIZE];
} Admission;

/* `cells` has one for each part, and `dates` is about the first. False only if memory ran out. */
bool admission_decide(const LoadAxis *axis, const Source *source, Question *dates, uint32_t line, const Text *cells,
                      Admission *admission);

/* For a dimension that comes from the facts, and a table with a column for each part: the member that has each row's
 * keys already, or a negative number. */
bool admission_find_paths(Job *job, const LoadAxis *axis, const Table *table, int32_t *members);

static inline int32_t admission_at_grain(const LoadAxis *axis, int32_t member) {
  return axis->grain == axis->outline->shape.leaf_level ? member : outline_stand_in(axis->outline, axis->grain, member);
}

/* False where the first part alone always tells which member is meant. */
bool admission_needs_levels_above(const LoadAxis *axis);

#endif
