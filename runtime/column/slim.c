#include "column/slim.h"

#include "base/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { SUMMED_STRIDE = 96 };

SIMD_KERNEL(widen_range, (SlimRange * range, const int32_t *cells, size_t count), (range, cells, count)) {
  int32_t least = range->least, greatest = range->greatest;
  for (size_t i = 0; i < count; i++) {
    least = cells[i] < least ? cells[i] : least;
    greatest = cells[i] > greatest ? cells[i] : greatest;
  }
  *range = (SlimRange){least, greatest};
}

SlimRange slim_measure(bool simd, SlimRange range, const int32_t *cells, size_t count) {
  SIMD_CHOOSE(simd, widen_range)(&range, cells, count);
  return range;
}

static uint64_t greatest_offset(size_t width) { return (UINT64_C(1) << 8 * width) - 1; }

static uint64_t spread_of(SlimRange range) { return (uint64_t)((int64_t)range.greatest - range.least); }

Slim slim_for(SlimRange range) {
  size_t width = 0;
  while (spread_of(range) > greatest_offset(width)) width++;
  int64_t base = range.least - (int64_t)(greatest_offset(width) - spread_of(range)) / 2;
  return (Slim){NULL, (uint32_t)(base < INT32_MIN ? INT32_MIN : base), width};
}

bool slim_covers(Slim slim, SlimRange range) {
  int64_t base = (int32_t)slim.base;
  return range.least >= base && range.greatest <= base + (int64_t)greatest_offset(slim.width);
}

#if defined(__x86_64__)
enum { LANES = 8, NO = -1 };

/* These two return how many cells they took. Each half of a register has four. */
SIMD_TARGET static size_t read_simd(Slim slim, size_t count, int32_t *cells) {
  static const int8_t SPREAD[][16] = {{NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO, NO},
                                      {0, NO, NO, NO, 1, NO, NO, NO, 2, NO, NO, NO, 3, NO, NO, NO},
                                      {0, 1, NO, NO, 2, 3, NO, NO, 4, 5, NO, NO, 6, 7, NO, NO},
                                      {0, 1, 2, NO, 3, 4, 5, NO, 6, 7, 8, NO, 9, 10, 11, NO}};
  __m256i spread = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)SPREAD[slim.width]));
  __m256i base = _mm256_set1_epi32((int32_t)slim.base);
  size_t row = 0;
#pragma GCC unroll 4
  for (; row + LANES <= count; row += LANES) {
    const uint8_t *low = slim.bytes + row * slim.width, *high = low + LANES / 2 * slim.width;
    __m256i offsets = _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)high, (const __m128i *)low), spread);
    _mm256_storeu_si256((__m256i *)(cells + row), _mm256_add_epi32(offsets, base));
  }
  return row;
}

SIMD_TARGET static size_t write_simd(Slim slim, size_t count, const int32_t *cells) {
  static const int8_t SQUEEZE[][16] = {
      {0}, {0, 4, 8, 12}, {0, 1, 4, 5, 8, 9, 12, 13}, {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14}};
  __m256i squeeze = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)SQUEEZE[slim.width]));
  __m256i base = _mm256_set1_epi32((int32_t)slim.base);
  size_t row = 0;
  for (; row + LANES <= count; row += LANES) {
    __m256i offsets = _mm256_sub_epi32(_mm256_loadu_si256((const __m256i *)(cells + row)), base);
    __m256i bytes = _mm256_shuffle_epi8(offsets, squeeze);
    uint8_t *low = slim.bytes + row * slim.width, *high = low + LANES / 2 * slim.width;
    _mm_storeu_si128((__m128i *)low, _mm256_castsi256_si128(bytes));
    _mm_storeu_si128((__m128i *)high, _mm256_extracti128_si256(bytes, 1));
  }
  return row;
}
#else
#define read_simd(slim, count, cells) 0
#define write_simd(slim, count, cells) 0
#endif

void slim_read(bool simd, Slim slim, size_t count, int32_t *cells) {
  for (size_t row = simd ? read_simd(slim, count, cells) : 0; row < count; row++) cells[row] = slim_at(slim, row);
}

void slim_write(bool simd, Slim slim, size_t count, const int32_t *cells) {
  for (size_t row = simd ? write_simd(slim, count, cells) : 0; row < count; row++) {
    uint32_t word = htole32((uint32_t)cells[row] - slim.base);
    memcpy(slim.bytes + row * slim.width, &word, sizeof word);
  }
}

SIMD_INLINE void pick_at_width(Slim slim, size_t width, const uint16_t *restrict rows, size_t count,
                               int32_t *restrict cells) {
  slim.width = width;
  for (size_t i = 0; i < count; i++) cells[i] = slim_at(slim, rows[i]);
}

SIMD_KERNEL(pick, (Slim slim, const uint16_t *restrict rows, size_t count, int32_t *restrict cells),
            (slim, rows, count, cells)) {
  switch (slim.width) {
  case 0: pick_at_width(slim, 0, rows, count, cells); break;
  case 1: pick_at_width(slim, 1, rows, count, cells); break;
  case 2: pick_at_width(slim, 2, rows, count, cells); break;
  default: pick_at_width(slim, 3, rows, count, cells);
  }
}

void slim_pick(bool simd, Slim slim, const uint16_t *rows, size_t count, int32_t *cells) {
  SIMD_CHOOSE(simd, pick)(slim, rows, count, cells);
}

/* Each byte is summed with those at its place in the other strides, so no cell is unfolded. */
SIMD_KERNEL(sum_offsets, (Slim slim, size_t strides, int64_t *sum), (slim, strides, sum)) {
  uint16_t places[SUMMED_STRIDE] = {0};
  for (size_t s = 0; s < strides; s++) {
    for (size_t i = 0; i < SUMMED_STRIDE; i++) places[i] += slim.bytes[s * SUMMED_STRIDE + i];
  }
  uint32_t by_byte[6] = {0}; /* which every width divides */
  for (size_t i = 0; i < SUMMED_STRIDE; i += 6) {
    for (size_t b = 0; b < 6; b++) by_byte[b] += places[i + b];
  }
  for (size_t b = 0, shift = 0; b < 6; b++, shift = shift + 1 < slim.width ? shift + 1 : 0)
    *sum += (int64_t)by_byte[b] << 8 * shift;
}

int64_t slim_sum(bool simd, Slim slim, size_t count) {
  size_t strides = count * slim.width / SUMMED_STRIDE, row = slim.width ? strides * SUMMED_STRIDE / slim.width : count;
  int64_t sum = (int32_t)slim.base * (int64_t)row;
  SIMD_CHOOSE(simd, sum_offsets)(slim, strides, &sum);
  for (; row < count; row++) sum += slim_at(slim, row);
  return sum;
}
