#include "scan/marks.h"

#include "base/simd.h"

#include <string.h>

enum { SPARSE_ROWS_PER_MARK = 48 };

typedef uint8_t EightBytes __attribute__((vector_size(8)));
typedef uint16_t EightRows __attribute__((vector_size(16)));

#define PLACE(bits, bit) ((uint64_t)((bits) >> (bit)&1) * (bit) << 8 * __builtin_popcount((bits) % (1 << (bit))))
#define PLACES_1(b) (PLACE(b, 1) | PLACE(b, 2) | PLACE(b, 3) | PLACE(b, 4) | PLACE(b, 5) | PLACE(b, 6) | PLACE(b, 7))
#define PLACES_4(b) PLACES_1(b), PLACES_1((b) + 1), PLACES_1((b) + 2), PLACES_1((b) + 3)
#define PLACES_16(b) PLACES_4(b), PLACES_4((b) + 4), PLACES_4((b) + 8), PLACES_4((b) + 12)
#define PLACES_64(b) PLACES_16(b), PLACES_16((b) + 16), PLACES_16((b) + 32), PLACES_16((b) + 48)

/* By byte: the places of its set bits, a byte each. */
static const uint64_t PLACES[256] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};

SIMD_INLINE uint64_t eight_bits(const uint8_t *marks) {
  uint64_t bytes;
  memcpy(&bytes, marks, sizeof bytes);
  return (bytes * 0x0102040810204080) >> 56;
}

SIMD_INLINE void list_sparse(const uint8_t *marks, size_t total, uint16_t *rows) {
  const uint8_t *next = marks;
  for (size_t found = 0; found < total; found++, next++) {
    next = memchr(next, 1, (size_t)(marks + JOB_BLOCK_ROWS - next));
    rows[found] = (uint16_t)(next - marks);
  }
}

/* Writes eight rows for every eight marks, as a branch on each would often be mispredicted. */
SIMD_INLINE void list_dense(const uint8_t *marks, size_t count, uint16_t *rows) {
  EightRows first = {0};
#pragma GCC unroll 4
  for (size_t start = 0; start < count; start += 8, first += 8) {
    uint64_t bits = eight_bits(marks + start);
    EightRows listed = first + __builtin_convertvector((EightBytes)PLACES[bits], EightRows);
    memcpy(rows, &listed, sizeof listed);
    rows += __builtin_popcountll(bits);
  }
}

SIMD_KERNEL(list_rows, (uint8_t *restrict marks, size_t count, size_t *total, uint16_t *restrict rows),
            (marks, count, total, rows)) {
  memset(marks + count, 0, MARKS_PER_WORD);
  uint8_t sums[MARKS_PER_WORD] = {0};
  for (size_t start = 0; start < count; start += MARKS_PER_WORD) {
    for (size_t i = 0; i < MARKS_PER_WORD; i++) sums[i] += marks[start + i];
  }
  uint16_t found = 0;
  for (size_t i = 0; i < MARKS_PER_WORD; i++) found += sums[i];
  size_t most = *total;
  *total = found;
  if (found > most) return;
  if ((size_t)found * SPARSE_ROWS_PER_MARK < count)
    list_sparse(marks, found, rows);
  else
    list_dense(marks, count, rows);
}

size_t marks_list(bool simd, Marks *marks, size_t count, size_t most, uint16_t rows[JOB_BLOCK_ROWS]) {
  SIMD_CHOOSE(simd, list_rows)(marks->bytes, count, &most, rows);
  return most;
}
