#include "scan/lanes.h"

#include "base/simd.h"

/* A lane's count starts at up to 1, and a merge adds 1. */
enum { MOST_COUNTED = (1 << (64 - LANE_SUM_BITS)) - 3 };

SIMD_INLINE int64_t sum_in(uint64_t lane) {
  uint64_t half = (uint64_t)1 << (LANE_SUM_BITS - 1);
  return (int64_t)((lane + half) & (2 * half - 1)) - (int64_t)half;
}

SIMD_INLINE uint64_t counted_once(uint64_t lane) { return lane ? lanes_addend(sum_in(lane)) : 0; }

SIMD_KERNEL(reset_counts, (uint64_t *restrict lanes, size_t count), (lanes, count)) {
  for (size_t i = 0; i < count; i++) lanes[i] = counted_once(lanes[i]);
}

void lanes_expect(Accumulator *accumulator, size_t rows, bool simd) {
  size_t in_one_lane = (rows + LANES - 1) / LANES;
  if (accumulator->counted + in_one_lane > MOST_COUNTED) {
    SIMD_CHOOSE(simd, reset_counts)((uint64_t *)accumulator->states, accumulator->capacity * LANES);
    accumulator->counted = 0;
  }
  accumulator->counted += in_one_lane;
}

bool lanes_merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  for (size_t i = 0; i < count; i++) {
    uint64_t *target = accumulator_state(to, groups[i]);
    const uint64_t *source = accumulator_state(from, i);
    for (int lane = 0; lane < LANES; lane++) target[lane] = counted_once(target[lane] + counted_once(source[lane]));
  }
  return true;
}

static bool is_filled(const uint64_t *lanes) {
  uint64_t any = 0;
  for (int lane = 0; lane < LANES; lane++) any |= lanes[lane];
  return any != 0;
}

bool lanes_finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values) {
  (void)job;
  for (size_t i = 0; i < count; i++) {
    const uint64_t *lanes = accumulator_state(accumulator, groups[i]);
    int64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += sum_in(lanes[lane]);
    ((int64_t *)values)[i] = is_filled(lanes) ? sum : VECTOR_EMPTY_I64;
  }
  return true;
}

void lanes_mark(const Accumulator *accumulator, size_t count, uint8_t *filled) {
  for (size_t group = 0; group < count; group++) filled[group] |= is_filled(accumulator_state(accumulator, group));
}
