/* The order of facts inside a segment: by every dimension's top level, then by every second level, and so on. A
 * selection on any of them then meets few blocks. */
#ifndef STORE_CLUSTER_H
#define STORE_CLUSTER_H

#include "frame/frame.h"
#include "outline/outline.h"

enum { CLUSTER_MAX_DIMENSIONS = 64, CLUSTER_SCRATCH_BYTES = 12 };

typedef struct Clustering {
  int dimension_count;
  uint32_t *bits[CLUSTER_MAX_DIMENSIONS]; /* by member: its part of the sort key; NULL where the dimension has none */
  /* For a dimension far larger than the facts: `bits` goes by a member's position, shifted right. */
  const int32_t *positions[CLUSTER_MAX_DIMENSIONS];
  int shifts[CLUSTER_MAX_DIMENSIONS];
} Clustering;

/* `settled[d]` is how many of the dimension's top levels the partitions already tell apart. */
bool cluster_plan(Job *job, Clustering *clustering, const Outline *const *outlines, const int *settled, int count,
                  size_t rows);

/* Sorts facts whose first columns are the dimensions, and gives them blocks and ranges. It does so in place, since
 * fresh memory costs more than the sort, so nobody else may hold their columns. `scratch` has CLUSTER_SCRATCH_BYTES for
 * each row. */
Frame *cluster_segment(Job *job, const Clustering *clustering, Frame *facts, void *scratch);

/* Gives blocks and ranges to facts that are in order already, such as those that are left of a segment. `blocks` may be
 * NULL, for any. */
Frame *cluster_in_place(Job *job, const Frame *facts, const Blocks *blocks, int dimension_count);

/* Likewise, where the facts may be too many for one segment. */
bool cluster_in_blocks(Job *job, const Frame *facts, const Blocks *blocks, int dimension_count, Frames *segments);

#endif
