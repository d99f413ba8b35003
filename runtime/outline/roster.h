/* An outline's arrays of integers. A later outline shares one for as long as it only adds to its end, so that adding a
 * few members costs little. Each outline reads only as many values as it has; the one being made may write past those
 * that it took over. A slot starts as NULL. */
#ifndef OUTLINE_ROSTER_H
#define OUTLINE_ROSTER_H

#include "base/job.h"

/* Keeps the values that there are. Any others are for the caller to fill. */
bool roster_resize(Job *job, int32_t **slot, size_t count);

/* Likewise for an empty slot, whose array takes the place of a slightly shorter one. Sizes are rounded, so that each of
 * a series of small loads can use the memory that an earlier one has left. */
bool roster_succeed(Job *job, int32_t **slot, size_t count);

/* Fills an empty slot with the first `kept` values of `older`, and `room` more that are -1. */
bool roster_extend(Job *job, int32_t **slot, const int32_t *older, size_t kept, size_t room);

/* To be called before any value that was taken over is changed. */
bool roster_own(Job *job, int32_t **slot);

void roster_free(int32_t *values);

/* Scratch that is about to be filled, with a value for each of many members. It belongs to the job. */
static inline int32_t *roster_scratch(Job *job, size_t count) {
  return job_provide(job, job_alloc(job, count, sizeof(int32_t)), count * sizeof(int32_t));
}

#endif
