#include "source/marks.h"

#include "base/simd.h"
#include "source/word.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

/* Room for the marks is checked once a stretch. */
enum { BLOCK = 64, STRETCH = 64 * BLOCK, UNROLLED = 4, PREFETCH_BYTES = 2048 };

/* One bit for each byte of a block. */
typedef struct Masks {
  uint64_t separators;
  uint64_t line_feeds;
  uint64_t returns;
  uint64_t quotes;
  uint64_t spaces; /* every byte up to the space */
  uint64_t non_ascii;
} Masks;

typedef struct Search {
  Text text;
  char separator;
  size_t at;
  uint64_t after_mark; /* whether the byte before `at` was one */
  uint64_t after_space;
} Search;

/* Gathers the top bits of a word's bytes. */
static inline uint64_t top_bits(uint64_t word) { return ((word & WORD_OF(0x80)) * UINT64_C(0x0002040810204081)) >> 56; }

static inline uint64_t bytes_below(uint64_t word, int limit) {
  return top_bits(~(((word & WORD_OF(0x7F)) + WORD_OF(0x80 - limit)) | word));
}

static inline uint64_t bytes_equal(uint64_t word, char byte) { return bytes_below(word ^ WORD_OF(byte), 1); }

static inline Masks classify_portable(const char *block, char separator) {
  Masks masks = {0};
  for (int shift = 0; shift < BLOCK; shift += 8) {
    uint64_t word = word_load(block + shift);
    masks.separators |= bytes_equal(word, separator) << shift;
    masks.line_feeds |= bytes_equal(word, '\n') << shift;
    masks.returns |= bytes_equal(word, '\r') << shift;
    masks.quotes |= bytes_equal(word, '"') << shift;
    masks.spaces |= bytes_below(word, ' ' + 1) << shift;
    masks.non_ascii |= (top_bits(word) | bytes_below(word, 1)) << shift;
  }
  return masks;
}

#if defined(__x86_64__)
SIMD_TARGET SIMD_INLINE uint64_t lane_bits(__m256i lanes) { return (uint32_t)_mm256_movemask_epi8(lanes); }

SIMD_TARGET SIMD_INLINE Masks classify_simd(const char *block, char separator) {
  Masks masks = {0};
  for (int shift = 0; shift < BLOCK; shift += 32) {
    __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + shift));
    masks.separators |= lane_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(separator))) << shift;
    masks.line_feeds |= lane_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n'))) << shift;
    masks.returns |= lane_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r'))) << shift;
    masks.quotes |= lane_bits(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"'))) << shift;
    masks.spaces |= lane_bits(_mm256_cmpeq_epi8(bytes, _mm256_min_epu8(bytes, _mm256_set1_epi8(' ')))) << shift;
    masks.non_ascii |= lane_bits(_mm256_cmpgt_epi8(_mm256_set1_epi8(1), bytes)) << shift;
  }
  return masks;
}
#else
#define classify_simd classify_portable
#endif

/* Writes a few entries too many rather than branch on each. */
SIMD_INLINE size_t write_positions(uint32_t *out, uint32_t base, uint64_t bits) {
  size_t count = (size_t)__builtin_popcountll(bits);
  for (int round = 0; bits || round < 2; round++, out += UNROLLED) {
    for (int i = 0; i < UNROLLED; i++, bits &= bits - 1) {
      out[i] = base + (uint32_t)__builtin_ctzll(bits | UINT64_C(1) << (BLOCK - 1));
    }
  }
  return count;
}

SIMD_INLINE void search_stretch(Search *search, TextMarks *marks, Masks (*classify)(const char *, char)) {
  Search s = *search;
  size_t end = s.text.length - s.at > STRETCH ? s.at + STRETCH : s.text.length;
  size_t count = marks->count, line_feeds = 0, returns = 0;
  uint32_t *out = marks->after + 1;
  uint64_t quotes = 0, padding = 0, non_ascii = 0;
  for (; s.at < end; s.at += BLOCK) {
    char last[BLOCK];
    const char *block = s.text.bytes + s.at;
    if (end - s.at < BLOCK) block = memcpy(memset(last, '0' + (s.separator == '0'), BLOCK), block, end - s.at);
    if (s.text.length - s.at > PREFETCH_BYTES) __builtin_prefetch(s.text.bytes + s.at + PREFETCH_BYTES);
    Masks masks = classify(block, s.separator);
    uint64_t found = masks.separators | masks.line_feeds | masks.returns | masks.quotes;
    uint64_t spaces = masks.spaces & ~found;
    padding |= (spaces & (found << 1 | s.after_mark)) | (found & (spaces << 1 | s.after_space));
    s.after_mark = found >> (BLOCK - 1);
    s.after_space = spaces >> (BLOCK - 1);
    quotes |= masks.quotes;
    non_ascii |= masks.non_ascii;
    line_feeds += (size_t)__builtin_popcountll(masks.line_feeds);
    returns += (size_t)__builtin_popcountll(masks.returns);
    count += write_positions(out + count, (uint32_t)s.at + 1, found);
  }
  *search = s;
  marks->count = count;
  marks->line_feeds += line_feeds;
  marks->returns += returns;
  marks->quotes |= quotes != 0;
  marks->padding |= padding != 0;
  marks->non_ascii |= non_ascii != 0;
}

static void search_portable(Search *search, TextMarks *marks) { search_stretch(search, marks, classify_portable); }
SIMD_TARGET static void search_simd(Search *search, TextMarks *marks) { search_stretch(search, marks, classify_simd); }

bool marks_find(Job *job, TextMarks *marks, Text text, char separator) {
  *marks = (TextMarks){.after = marks->after, .room = marks->room};
  Search progress = {.text = text, .separator = separator, .after_mark = 1};
  do {
    size_t left = text.length - progress.at, needed = marks->count + (left < STRETCH ? left : STRETCH) + BLOCK;
    if (needed > marks->room) {
      if (!job_resize(job, &marks->after, needed + needed / 2, sizeof *marks->after)) return false;
      marks->room = needed + needed / 2;
    }
    SIMD_CHOOSE(job->engine.simd, search)(&progress, marks);
  } while (progress.at < text.length);
  marks->after[0] = 0;
  return true;
}

void marks_free(TextMarks *marks) { memory_free(marks->after); }
