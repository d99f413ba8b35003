/* The points of a series that its other points do not predict: the studentized deleted residuals of a line with
 * seasons, taken out one at a time so that none hides another. */
#ifndef ANALYSIS_OUTLIERS_H
#define ANALYSIS_OUTLIERS_H

#include "frame/series.h"

/* Names of columns, none of which may have an empty cell. Those but `value` may be NULL. */
typedef struct OutlierSearch {
  const char *value;
  const char *place;  /* in time; without it, there is no trend */
  const char *season; /* how many places make a cycle, by each series' first row */
  const char *whole;  /* likewise, 0 unless the values were whole numbers, whose rounding is noise too */
  double chance;      /* the greatest that counts as unusual */
  const char *expected;
  const char *score; /* these two are added */
} OutlierSearch;

/* The rows that are unusual in their series. */
Frame *outliers_find(Job *job, const Frame *frame, Series series, const OutlierSearch *wanted);

#endif
