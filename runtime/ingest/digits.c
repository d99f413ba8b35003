#include "ingest/digits.h"

#include "base/simd.h"
#include "source/word.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

SIMD_INLINE uint32_t read_word(Text cell) {
  if (cell.length - 1 >= WORD_BYTES) return DIGITS_NONE;
  uint64_t digits = (word_load(cell.bytes) ^ WORD_OF('0')) << 8 * (WORD_BYTES - cell.length);
  if (((digits + WORD_OF(0x80 - 10)) | digits) & WORD_OF(0x80)) return DIGITS_NONE;
  uint64_t pairs = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00FF00FF00FF00FF);
  uint64_t fours = (pairs * (100 << 16 | 1) >> 16) & UINT64_C(0x0000FFFF0000FFFF);
  uint32_t padded = (cell.bytes[0] == '0') & (cell.length > 1);
  return (uint32_t)(fours * (UINT64_C(10000) << 32 | 1) >> 32) | padded * DIGITS_PADDED;
}

uint32_t digits_read(Text cell) { return read_word(cell); }

#if defined(__x86_64__)
enum { LANES = 4 };

/* Plain loads, since the gather instructions are slow on many processors. */
SIMD_TARGET SIMD_INLINE __m256i load_lanes(const void *a, const void *b, const void *c, const void *d) {
  __m128i low = _mm_unpacklo_epi64(_mm_loadu_si64(a), _mm_loadu_si64(b));
  return _mm256_set_m128i(_mm_unpacklo_epi64(_mm_loadu_si64(c), _mm_loadu_si64(d)), low);
}

/* Four cells, a lane each: the first eight bytes, with digits as their values, and the length. */
typedef struct Lanes {
  __m256i words;
  __m256i lengths;
} Lanes;

SIMD_TARGET SIMD_INLINE Lanes load_cells(Cells cells, size_t row) {
  const uint32_t *a = cells.starts + row * cells.stride, *b = a + cells.stride, *c = b + cells.stride,
                 *d = c + cells.stride;
  __m256i bounds = load_lanes(a, b, c, d), starts = _mm256_blend_epi32(bounds, _mm256_setzero_si256(), 0xAA);
  __m256i text = load_lanes(cells.bytes + *a, cells.bytes + *b, cells.bytes + *c, cells.bytes + *d);
  return (Lanes){text ^ _mm256_set1_epi8('0'), _mm256_srli_epi64(bounds, 32) - starts - 1};
}

SIMD_TARGET SIMD_INLINE __m256i right_aligned(Lanes lanes) {
  return _mm256_sllv_epi64(lanes.words, _mm256_slli_epi64(WORD_BYTES - lanes.lengths, 3));
}

SIMD_TARGET SIMD_INLINE __m256i value_of(__m256i digits) {
  __m256i pairs = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
  __m256i fours = _mm256_madd_epi16(pairs, _mm256_set1_epi32(1 << 16 | 100));
  return _mm256_mul_epu32(fours, _mm256_set1_epi64x(10000)) + _mm256_srli_epi64(fours, 32);
}

/* All ones in the lanes that hold only digits, from a cell of one to eight bytes. */
SIMD_TARGET SIMD_INLINE __m256i is_sound(__m256i digits, __m256i lengths) {
  return (_mm256_subs_epu8(digits, _mm256_set1_epi8(9)) | _mm256_srli_epi64(WORD_BYTES - lengths, 3)) == 0;
}

/* `digits_read` for four cells, each in the low half of a lane. */
SIMD_TARGET SIMD_INLINE __m256i read_lanes(Cells cells, size_t row) {
  Lanes lanes = load_cells(cells, row);
  __m256i digits = right_aligned(lanes), padded = ((lanes.words & 0xFF) == 0) & (lanes.lengths > 1);
  return value_of(digits) | (~is_sound(digits, lanes.lengths) & DIGITS_NONE) | (padded & DIGITS_PADDED);
}

/* A minus is read as a zero, and the digits before the mark move up to close its gap. Returns how many rows it read. */
SIMD_TARGET static size_t read_decimals_simd(Cells cells, size_t rows, char mark, int64_t *mantissas, uint8_t *scales) {
  __m256i zero = _mm256_setzero_si256(), ones = _mm256_set1_epi8((char)(mark != '0'));
  size_t row = 0;
  for (; row + LANES <= rows; row += LANES) {
    Lanes lanes = load_cells(cells, row);
    __m256i is_negative = (lanes.words & 0xFF) == ('-' ^ '0'), is_blank = lanes.lengths == 0;
    lanes.words &= ~(is_negative & 0xFF);
    __m256i digits = right_aligned(lanes),
            marks = _mm256_cmpeq_epi8(digits, _mm256_set1_epi8((char)(mark ^ '0'))) & ones;
    __m256i has_mark = marks != 0, before = (marks - 1) & ~marks & has_mark;
    __m256i after = ~((_mm256_slli_epi64(before, 8) | 0xFF) & has_mark);
    digits = (digits & after) | _mm256_slli_epi64(digits & before, 8);
    __m256i is_read = is_sound(digits, lanes.lengths) & (lanes.lengths + is_negative + has_mark > 0);
    __m256i values = (value_of(digits) ^ is_negative) - is_negative;
    __m256i places = (_mm256_sad_epu8(after & has_mark & ones, zero) | (~is_read & DIGITS_UNREAD)) & ~is_blank;
    _mm256_storeu_si256((__m256i *)(mantissas + row),
                        _mm256_blendv_epi8(values, _mm256_set1_epi64x(INT64_MIN), is_blank));
    __m128i bytes = _mm256_castsi256_si128(places) | _mm_slli_epi64(_mm256_extracti128_si256(places, 1), 16);
    _mm_storeu_si32(scales + row, bytes | _mm_slli_epi64(_mm_srli_si128(bytes, 8), 8));
  }
  return row;
}

enum { LONGEST = sizeof(__m256i), WORD_DIGITS = 18, LONGEST_EXPONENT = 99, EIGHT_DIGITS = 100000000 };

/* Takes an exponent such as e-05 off the scale. */
SIMD_TARGET SIMD_INLINE bool read_exponent(Text text, int *scale) {
  if ((text.bytes[0] | 0x20) != 'e' || text.length < 2) return false;
  int is_minus = text.bytes[1] == '-';
  size_t skipped = 1 + (size_t)(is_minus | (text.bytes[1] == '+'));
  int exponent = (int)(read_word((Text){text.bytes + skipped, text.length - skipped}) & ~(uint32_t)DIGITS_PADDED);
  *scale -= (exponent ^ -is_minus) + is_minus;
  return exponent <= LONGEST_EXPONENT;
}

/* The `count` digits before `end`, of which all but the last `after_gap` lie a byte further back. -1 past WORD_DIGITS.
 */
SIMD_TARGET SIMD_INLINE int64_t value_before(const char *end, int count, int after_gap) {
  const __m256i places = _mm256_setr_epi8(31, 30, 29, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13,
                                          12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
  __m256i text = _mm256_blendv_epi8(_mm256_loadu_si256((const __m256i *)(end - LONGEST - 1)),
                                    _mm256_loadu_si256((const __m256i *)(end - LONGEST)),
                                    _mm256_cmpgt_epi8(_mm256_set1_epi8((char)after_gap), places));
  __m256i eights = value_of((text ^ _mm256_set1_epi8('0')) & _mm256_cmpgt_epi8(_mm256_set1_epi8((char)count), places));
  int64_t top = eights[0] * EIGHT_DIGITS + eights[1];
  return top < 100 ? (top * EIGHT_DIGITS + eights[2]) * EIGHT_DIGITS + eights[3] : -1;
}

/* For a cell of 1 to LONGEST bytes, with more than as many to read before it. Returns the scale. */
SIMD_TARGET SIMD_INLINE uint8_t read_long(Text cell, char mark, int64_t *mantissa) {
  __m256i text = _mm256_loadu_si256((const __m256i *)cell.bytes) ^ _mm256_set1_epi8('0');
  uint32_t digits = (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_min_epu8(text, _mm256_set1_epi8(9)), text));
  int is_minus = cell.bytes[0] == '-', signs = is_minus | (cell.bytes[0] == '+');
  uint64_t stops = _bzhi_u32(~digits & ~(uint32_t)signs, (unsigned)cell.length) | UINT64_C(1) << cell.length;
  int point = __builtin_ctzll(stops), marks = (cell.bytes[point] == mark) & ((size_t)point < cell.length);
  int end = __builtin_ctzll(stops & (stops - (uint64_t)marks)), count = end - signs - marks,
      scale = end - point - marks;
  int64_t value = value_before(cell.bytes + end, count, marks ? scale : LONGEST);
  if (count == 0 || value < 0) return DIGITS_UNREAD;
  if ((size_t)end < cell.length && !read_exponent((Text){cell.bytes + end, cell.length - (size_t)end}, &scale))
    return DIGITS_UNREAD;
  for (; scale > NUMBER_MAX_SCALE && value % 10 == 0; scale--) value /= 10;
  for (; scale < 0 && value < NUMBER_POWERS[WORD_DIGITS - 1]; scale++) value *= 10;
  *mantissa = (value ^ -(int64_t)is_minus) + is_minus;
  return scale < 0 || scale > DIGITS_FINEST ? DIGITS_UNREAD : (uint8_t)scale;
}

SIMD_TARGET static void read_longs_simd(Cells cells, size_t rows, char mark, int64_t *restrict mantissas,
                                        uint8_t *restrict scales) {
  const uint8_t *first = memchr(scales, DIGITS_UNREAD, rows);
  for (size_t row = first ? (size_t)(first - scales) : rows; row < rows; row++) {
    if (scales[row] != DIGITS_UNREAD) continue;
    Text cell = cells_at(cells, row);
    if (cell.length - 1 < LONGEST && cell.bytes - cells.bytes > LONGEST)
      scales[row] = read_long(cell, mark, &mantissas[row]);
  }
}

/* Returns how many rows it read. */
SIMD_TARGET static size_t read_simd(Cells cells, size_t rows, uint32_t *values) {
  size_t row = 0;
  for (; row + LANES <= rows; row += LANES) {
    __m256i packed = _mm256_permutevar8x32_epi32(read_lanes(cells, row), _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_storeu_si128((__m128i *)(values + row), _mm256_castsi256_si128(packed));
  }
  return row;
}
#else
#define read_simd(cells, rows, values) 0
#define read_decimals_simd(cells, rows, mark, mantissas, scales) 0
#define read_longs_simd(cells, rows, mark, mantissas, scales) (void)0
#endif

void digits_read_all(bool simd, Cells cells, size_t rows, uint32_t *values) {
  for (size_t row = simd ? read_simd(cells, rows, values) : 0; row < rows; row++) {
    values[row] = digits_read(cells_at(cells, row));
  }
}

void digits_read_decimals(bool simd, Cells cells, size_t rows, char mark, int64_t *mantissas, uint8_t *scales) {
  bool are_long = rows > 1 && cells_at(cells, 0).length > WORD_BYTES && cells_at(cells, rows - 1).length > WORD_BYTES &&
                  cells_at(cells, rows / 2).length > WORD_BYTES;
  size_t read = simd && !are_long ? read_decimals_simd(cells, rows, mark, mantissas, scales) : 0;
  memset(scales + read, DIGITS_UNREAD, rows - read);
  if (simd) read_longs_simd(cells, rows, mark, mantissas, scales);
}
