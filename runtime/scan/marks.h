/* Turns a byte for each row of a block, which loops set many at a time, into a list of the marked rows. */
#ifndef SCAN_MARKS_H
#define SCAN_MARKS_H

#include "base/job.h"

enum { MARKS_PER_WORD = 64 };

/* Each is 0 or 1. */
typedef struct Marks {
  _Alignas(MARKS_PER_WORD) uint8_t bytes[JOB_BLOCK_ROWS + MARKS_PER_WORD];
} Marks;

/* Lists those of the first `count` that are set, and returns how many. If that is over `most`, it lists none. */
size_t marks_list(bool simd, Marks *marks, size_t count, size_t most, uint16_t rows[JOB_BLOCK_ROWS]);

#endif
