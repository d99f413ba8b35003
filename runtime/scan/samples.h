/* For reductions that keep every row until the end. A group's state is its number of rows. */
#ifndef SCAN_SAMPLES_H
#define SCAN_SAMPLES_H

#include "scan/accumulator.h"

/* Says which group some rows are in. */
typedef struct Tag {
  uint32_t group;
  uint32_t number;
} Tag;

/* A stretch of values from the front and tags from the back. */
typedef struct Samples {
  struct Samples *next;
  size_t capacity;
  size_t count;
  size_t tag_count;
  union {
    double value;
    Tag tag;
  } cells[];
} Samples;

static inline Tag *samples_tag(Samples *samples, size_t index) {
  return &samples->cells[samples->capacity - 1 - index].tag;
}

/* The accumulator's latest stretch, with room for so many more values and tags. */
Samples *samples_with_room(Job *job, Accumulator *accumulator, size_t cells);

/* For a Reducer. */
bool samples_merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count);
void samples_release(Accumulator *accumulator);

/* By group: where its rows begin once all are gathered by group. One more place holds their number. */
uint32_t *samples_starts(Job *job, const Accumulator *accumulator);

/* Some of the groups that are being finished, once their rows have been gathered. */
typedef struct Gathered {
  const Accumulator *accumulator;
  void *rows;
  const uint32_t *ends; /* by group */
  const uint32_t *groups;
  void *results; /* one of 8 bytes for each of `groups` */
  size_t count;
} Gathered;

static inline uint32_t samples_start(const Gathered *gathered, uint32_t group) {
  return group ? gathered->ends[group - 1] : 0;
}

/* Shares the groups among the threads. */
bool samples_finish(Job *job, Gathered all, bool (*finish)(Job *job, const Gathered *some));

#endif
