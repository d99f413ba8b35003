/* Distinct counts, with a bitmap of codes for each group. */
#include "base/simd.h"
#include "scan/accumulator.h"

#include <math.h>

static size_t word_count(const Accumulator *accumulator) { return (accumulator->intake.codes + 63) / 64; }

static void prepare(Accumulator *accumulator) {
  accumulator->type = VECTOR_I64;
  accumulator->stride = word_count(accumulator) * sizeof(uint64_t);
}

/* Where `values` is not NULL, only the rows that have one count. Sets are kept only in arrays far below 4 GiB. */
SIMD_KERNEL(add_codes, (Accumulator * accumulator, Addends addends, const double *values),
            (accumulator, addends, values)) {
  uint32_t places[JOB_BLOCK_ROWS], bits[JOB_BLOCK_ROWS], stride = (uint32_t)accumulator->stride;
  const uint32_t *restrict groups = addends.groups, *restrict codes = addends.codes;
  size_t count = addends.span.count;
  for (size_t i = 0; i < count; i++) bits[i] = 1U << codes[i] % 8;
  for (size_t i = 0; values && i < count; i++) bits[i] = isnan(values[i]) ? 0 : bits[i];
  if (groups)
    for (size_t i = 0; i < count; i++) places[i] = groups[i] * stride + codes[i] / 8;
  else
    for (size_t i = 0; i < count; i++) places[i] = addends.only * stride + codes[i] / 8;
  /* Neighbouring rows often share a word, and then wait for one another; they seldom share a byte. */
  uint8_t *restrict states = (uint8_t *)accumulator->states;
#pragma GCC unroll 4
  for (size_t i = 0; i < count; i++) states[places[i]] |= (uint8_t)bits[i];
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  (void)job;
  double values[JOB_BLOCK_ROWS];
  bool has_empty = addends->values && addends->values->has_empty;
  if (has_empty) vector_read(addends->values, addends->span, VECTOR_F64, 0, values);
  SIMD_CHOOSE(addends->span.simd, add_codes)(accumulator, *addends, has_empty ? values : NULL);
  return true;
}

static bool merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  for (size_t i = 0, words = word_count(to); i < count; i++) {
    const uint64_t *source = accumulator_state(from, i);
    uint64_t *target = accumulator_state(to, groups[i]);
    for (size_t w = 0; w < words; w++) target[w] |= source[w];
  }
  return true;
}

static void mark(const Accumulator *accumulator, size_t count, uint8_t *filled) {
  for (size_t group = 0, words = word_count(accumulator); group < count; group++) {
    const uint64_t *set = accumulator_state(accumulator, group);
    for (size_t w = 0; w < words && !filled[group]; w++) filled[group] = set[w] != 0;
  }
}

SIMD_KERNEL(count_sets, (const Accumulator *accumulator, const uint32_t *groups, size_t count, int64_t *sizes),
            (accumulator, groups, count, sizes)) {
  for (size_t i = 0, words = word_count(accumulator); i < count; i++) {
    const uint64_t *set = accumulator_state(accumulator, groups[i]);
    int64_t size = 0;
    for (size_t w = 0; w < words; w++) size += __builtin_popcountll(set[w]);
    sizes[i] = size ? size : VECTOR_EMPTY_I64;
  }
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values) {
  SIMD_CHOOSE(job->engine.simd, count_sets)(accumulator, groups, count, values);
  return true;
}

const Reducer REDUCER_OF_SETS = {prepare, add, merge, finish, mark, NULL};
