/* A percentile for each group, of more values than can be kept. The same values are added in several passes. Each
 * narrows the range in which the wanted rank lies, until those within it are few enough to keep. */
#ifndef ANALYSIS_PERCENTILES_H
#define ANALYSIS_PERCENTILES_H

#include "frame/frame.h"

typedef struct Percentiles Percentiles;

/* `groups` has a row for each, with the columns "count", "least" and "greatest". It uses about `bytes`, or as much as
 * a few values for each group take. */
Percentiles *percentiles_new(Job *job, const Frame *groups, double fraction, size_t bytes);

/* The column `group` holds rows of `groups`. No value may be empty. */
bool percentiles_add(Job *job, Percentiles *search, const Frame *rows, const char *group, const char *value);

/* Ends a pass. After the last, and only then, it sets `*found` to the percentiles. */
bool percentiles_end_pass(Job *job, Percentiles *search, Vector **found);

#endif
