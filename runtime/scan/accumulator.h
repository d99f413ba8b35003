/* The running state of one aggregate, for each group. */
#ifndef SCAN_ACCUMULATOR_H
#define SCAN_ACCUMULATOR_H

#include "column/vector.h"

typedef enum Reduction {
  REDUCE_SUM,
  REDUCE_MIN,
  REDUCE_MAX,
  REDUCE_COUNT,
  REDUCE_STDDEV,
  REDUCE_PERCENTILE,
  REDUCE_MODE,
  REDUCE_FIRST, /* from here on, each row has a code too: the value with the least code */
  REDUCE_LAST,
  REDUCE_DISTINCT,
} Reduction;

static inline bool accumulator_needs_codes(Reduction reduction) { return reduction >= REDUCE_FIRST; }

/* What an accumulator must be ready for. */
typedef struct Intake {
  Reduction reduction;
  double fraction; /* of REDUCE_PERCENTILE */
  VectorShape values;
  size_t rows; /* at most */
  size_t codes;
  bool is_large;  /* the states may outgrow the cache */
  bool is_small;  /* there are few groups, and many rows to each */
  bool is_listed; /* a distinct count keeps no bitmap for each group */
} Intake;

/* Some rows to add. */
typedef struct Addends {
  const Vector *values; /* REDUCE_COUNT takes NULL to count the rows */
  Span span;
  const uint32_t *groups; /* NULL where all are in the group `only` */
  uint32_t only;
  const uint32_t *codes;
} Addends;

/* Room for their values, widened. */
typedef union AddendValues {
  int64_t narrow[JOB_BLOCK_ROWS];
  Wide wide[JOB_BLOCK_ROWS];
  double real[JOB_BLOCK_ROWS];
} AddendValues;

typedef struct Accumulator Accumulator;

/* One family of reductions. A state starts as all zeros. */
typedef struct Reducer {
  /* Sets `stride`, and `type` and `scale` such that nothing can overflow. */
  void (*prepare)(Accumulator *accumulator);
  bool (*add)(Job *job, Accumulator *accumulator, const Addends *addends);
  /* Adds each of the first `count` groups of `from` to the group `groups[i]` of `to`, and may take its samples. */
  bool (*merge)(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count);
  /* Writes the values of these groups, as `type`. */
  bool (*finish)(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values);
  /* As `accumulator_mark`. NULL where a state begins with an int64_t that is nonzero once it has a value. */
  void (*mark)(const Accumulator *accumulator, size_t count, uint8_t *filled);
  /* Frees `samples`. May be NULL. */
  void (*release)(Accumulator *accumulator);
} Reducer;

struct Accumulator {
  Shared shared;
  const Reducer *reducer;
  Intake intake;
  VectorType type;
  int scale;
  size_t stride; /* bytes for each group */
  size_t capacity;
  char *states;
  size_t counted;          /* with lanes: the most that any has counted */
  struct Samples *samples; /* every value, where the reduction needs them all */
};

extern const Reducer REDUCER_OF_SUMS, REDUCER_OF_LANES, REDUCER_OF_TOTALS, REDUCER_OF_SETS, REDUCER_OF_LISTS,
    REDUCER_OF_MOMENTS, REDUCER_OF_SAMPLES;

/* Where all the addends go to one group, sums them as they are stored, so that only the sum need be widened. `sum` is
 * then that one cell, and its data `cell`. Returns false where that cannot be done. */
bool sums_condense(const Addends *addends, Vector *sum, int64_t *cell);

/* What a sum or an extreme is kept in. */
VectorType totals_type(Intake intake);

/* The bytes that each group needs. */
size_t accumulator_stride(Intake intake);

Accumulator *accumulator_new(Job *job, Intake intake);

/* Makes room for at least `groups`. */
bool accumulator_reserve(Job *job, Accumulator *accumulator, size_t groups);

static inline void *accumulator_state(const Accumulator *accumulator, size_t group) {
  return accumulator->states + group * accumulator->stride;
}

static inline uint32_t accumulator_group(const Addends *addends, size_t row) {
  return addends->groups ? addends->groups[row] : addends->only;
}

/* Sets `filled[g]` to 1 for each of the first `count` groups that has a value. */
void accumulator_mark(const Accumulator *accumulator, size_t count, uint8_t *filled);

Vector *accumulator_result(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count);

#endif
