/* Work on each series of a frame as an array of doubles, on all threads. */
#ifndef ANALYSIS_BATCHES_H
#define ANALYSIS_BATCHES_H

#include "frame/series.h"

/* Consecutive series. */
typedef struct SeriesBatch {
  size_t first;
  size_t end;
  size_t longest; /* the most rows that one has */
} SeriesBatch;

typedef bool BatchTask(Job *job, void *context, SeriesBatch batch);

bool batches_run(Job *job, Series series, BatchTask *task, void *context);

/* It fails if a cell is empty. With no column, all are 0. */
double *batches_doubles(Job *job, const Frame *frame, const char *column);

/* Each is the decimal that it stands for, if there is one, as for a number from Lua. */
Vector *batches_vector(Job *job, const double *doubles, size_t count);

#endif
