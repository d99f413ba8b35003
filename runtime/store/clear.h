/* Taking values out of segments. The first `dimension_count` columns of each are its dimensions, in one order. */
#ifndef STORE_CLEAR_H
#define STORE_CLEAR_H

#include "scan/scan.h"

typedef struct Clearing {
  Frames segments;
  int dimension_count;
  const char *const *measures;
  int measure_count;
} Clearing;

/* The segments that are left, once the measures are emptied in the rows that every filter selects. */
bool clear_slice(Job *job, const Clearing *clearing, const Filter *filters, int filter_count, Frames *left);

/* Likewise, in the rows whose members are those of some row of `cells`, which are segments too. */
bool clear_cells(Job *job, const Clearing *clearing, Frames cells, Frames *left);

/* Facts as segments, with no row, column or segment that holds no value. */
bool clear_unused(Job *job, Frames facts, int dimension_count, Frames *left);

#endif
