/* Sums of a few groups. Neighbouring rows then often share a group, and each addition would wait for the one before,
 * so a group has several lanes, which the rows take in turn. A lane holds a sum in its low bits and, so that one
 * addition does all, a count of values above them. Only whether that count is 0 matters. */
#ifndef SCAN_LANES_H
#define SCAN_LANES_H

#include "scan/accumulator.h"

enum { LANES = 4, LANE_SUM_BITS = 52 };

#define LANE_SUM_LIMIT ((double)((int64_t)1 << (LANE_SUM_BITS - 1)))

/* What to add to a lane for one value. */
static inline uint64_t lanes_addend(int64_t value) { return (uint64_t)value + ((uint64_t)1 << LANE_SUM_BITS); }

/* Keeps the counts from overflowing, as so many rows are about to be added. */
void lanes_expect(Accumulator *accumulator, size_t rows, bool simd);

/* For a Reducer. */
bool lanes_merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count);
bool lanes_finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values);
void lanes_mark(const Accumulator *accumulator, size_t count, uint8_t *filled);

#endif
