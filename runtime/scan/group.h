/* Selects rows, groups them and aggregates each group: the one kernel behind every scan and roll-up. */
#ifndef SCAN_GROUP_H
#define SCAN_GROUP_H

#include "outline/grouping.h"
#include "scan/accumulator.h"
#include "scan/scan.h"

enum { GROUP_MAX_KEYS = 200 };

typedef struct GroupKey {
  const char *column;
  const char *name;         /* of the result's column */
  const Grouping *grouping; /* NULL to group by the ids as they are */
} GroupKey;

typedef struct GroupValue {
  const char *column; /* an input that lacks it has only empty values; NULL counts rows */
  const char *name;
  Reduction reduction;
  double fraction; /* of REDUCE_PERCENTILE */
  GroupKey of;     /* gives the codes, where the reduction needs them; it must then be the only value */
} GroupValue;

typedef struct GroupRequest {
  Frames inputs;
  const Filter *filters;
  int filter_count;
  const GroupKey *keys;
  int key_count;
  const GroupValue *values;
  int value_count;
} GroupRequest;

/* One row for each group that has a value or, where no values are asked for, a row. Their order is not defined.
 * Large results are fastest where the inputs are partitioned or sorted by the first key. `counts` may be NULL. */
Frame *group_frames(Job *job, const GroupRequest *request, ScanCounts *counts);

#endif
