#include "scan/sieve.h"

#include "base/simd.h"
#include "scan/marks.h"

#include <math.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

enum { ROWS_PER_FILLED = 3, FEW_RUNS = 4, WINDOW_IDS = 128 };

/* The first id from `from` on that is selected, or that is not, as `wanted` says; or one past the last selected. */
static int32_t next_with(const Selection *selection, int32_t from, bool wanted) {
  int32_t low = from, high = selection->last + 1;
  while (low < high) {
    int32_t middle = low + (high - low) / 2, selected = selection_count_between(selection, from, middle);
    if (wanted ? selected > 0 : selected <= middle - from)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

void sieve_prepare(Sieve *sieve, const Selection *selection) {
  sieve->selection = selection;
  sieve->run_count = 0;
  int32_t first = selection->first;
  while (first <= selection->last && sieve->run_count < SIEVE_MOST_RUNS) {
    int32_t end = next_with(selection, first, false);
    sieve->runs[sieve->run_count++] = (IdRange){first, end - 1};
    first = next_with(selection, end, true);
  }
  if (first <= selection->last) sieve->run_count = 0;
}

/* The runs that meet the block, cut to its range so that they fit the width of its ids. Returns how many, or 0 if they
 * are more than a few. Spare places repeat the first. */
SIMD_INLINE int runs_in_block(const SieveTest *test, IdRange *runs) {
  int count = 0;
  for (int r = 0; r < test->sieve->run_count; r++) {
    IdRange run = test->sieve->runs[r];
    if (run.least < test->range.least) run.least = test->range.least;
    if (run.greatest > test->range.greatest) run.greatest = test->range.greatest;
    if (run.least > run.greatest) continue;
    if (count == FEW_RUNS) return 0;
    runs[count++] = run;
  }
  for (int r = count; count > 0 && r < FEW_RUNS; r++) runs[r] = runs[0];
  return count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define MARK_RUNS(Id, Signed, flip)                                                                                    \
  for (size_t i = 0; i < count; i++) {                                                                                 \
    bool is_in = false;                                                                                                \
    for (int r = 0; r < run_count; r++) {                                                                              \
      is_in |= (Signed)(((const Id *)ids.cells)[i] - (Id)((Id)runs[r].least ^ (flip))) <                               \
               (Signed)((Id)(runs[r].greatest - runs[r].least + 1) ^ (flip));                                          \
    }                                                                                                                  \
    marks[i] &= is_in;                                                                                                 \
  }

#define MARK_FILLED(Cell, is_filled)                                                                                   \
  for (size_t i = 0; i < span.count; i++) {                                                                            \
    Cell cell = ((const Cell *)vector->data)[span.start + i];                                                          \
    marks[i] |= (is_filled);                                                                                           \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Flipping the top bits makes an unsigned comparison a signed one, which takes one instruction. `run_count` is a
 * constant at each call. */
SIMD_INLINE void mark_runs(NarrowIds ids, size_t count, const IdRange *restrict runs, int run_count,
                           uint8_t *restrict marks) {
  switch (ids.type) {
  case VECTOR_I8: MARK_RUNS(uint8_t, int8_t, 0x80U) break;
  case VECTOR_I16: MARK_RUNS(uint16_t, int16_t, 0x8000U) break;
  default: MARK_RUNS(uint32_t, int32_t, 0x80000000U)
  }
}

SIMD_INLINE void mark_as(NarrowIds ids, size_t count, const IdRange *runs, int run_count, uint8_t *marks) {
  if (run_count == 1)
    mark_runs(ids, count, runs, 1, marks);
  else if (run_count == 2)
    mark_runs(ids, count, runs, 2, marks);
  else
    mark_runs(ids, count, runs, FEW_RUNS, marks);
}

#if defined(__x86_64__)
/* Where a block's ids lie close together, their part of the selection fits a register, and shuffles look them up. */
SIMD_TARGET static void mark_in_window(NarrowIds ids, size_t count, const SieveTest *test, uint8_t *marks) {
  int32_t first = test->range.least / 32 * 32;
  uint32_t window[WINDOW_IDS / 32] = {0};
  for (int32_t w = 0; w <= (test->range.greatest - first) / 32; w++)
    window[w] = test->sieve->selection->words[first / 32 + w];
  Marks offsets;
  for (size_t i = 0; i < count; i++) offsets.bytes[i] = (uint8_t)(vector_narrow_id(ids.cells, ids.type, i) - first);
  memset(offsets.bytes + count, 0, sizeof(__m256i));
  __m256i bytes = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)window));
  __m256i bits = _mm256_set1_epi64x((int64_t)0x8040201008040201), low = _mm256_set1_epi8(15);
  for (size_t i = 0; i < count; i += sizeof(__m256i)) {
    __m256i offset = _mm256_load_si256((const __m256i *)(offsets.bytes + i)), *mark = (__m256i *)(marks + i);
    __m256i byte = _mm256_shuffle_epi8(bytes, _mm256_srli_epi16(offset, 3) & low);
    *mark = _mm256_min_epu8(*mark, byte & _mm256_shuffle_epi8(bits, offset));
  }
}
#endif

/* Returns false, and leaves the marks alone, where the test cannot take many rows at once. */
SIMD_INLINE bool mark_passing(Span span, const SieveTest *test, uint8_t *marks) {
  _Alignas(64) int32_t buffer[JOB_BLOCK_ROWS];
  IdRange runs[FEW_RUNS];
  int run_count = runs_in_block(test, runs);
  if (run_count > 0) mark_as(vector_narrow_ids(test->ids, span, buffer), span.count, runs, run_count, marks);
#if defined(__x86_64__)
  if (run_count == 0 && span.simd && test->range.greatest - test->range.least / 32 * 32 < WINDOW_IDS) {
    mark_in_window(vector_narrow_ids(test->ids, span, buffer), span.count, test, marks);
    return true;
  }
#endif
  return run_count > 0;
}

SIMD_INLINE size_t keep_selected(const int32_t *ids, Span span, const Selection *selection, uint16_t *rows) {
  const uint32_t *words = selection->words;
  size_t kept = 0;
  for (size_t i = 0; i < span.count; i++) {
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): `span.rows` may be `rows`, which is never NULL. */
    rows[kept] = span.rows ? span.rows[i] : (uint16_t)i;
    kept += (words[ids[i] >> 5] >> (ids[i] & 31)) & 1U;
  }
  return kept;
}

/* The tests that take many rows at once go first; the others then see only the rows that are left. */
SIMD_KERNEL(keep_passing, (Span * span, const SieveTest *tests, int count, uint16_t *rows),
            (span, tests, count, rows)) {
  int32_t ids[JOB_BLOCK_ROWS];
  Marks marks;
  uint64_t scattered = 0;
  memset(marks.bytes, 1, span->count + MARKS_PER_WORD);
  for (int t = 0; t < count; t++) {
    if (span->rows || !mark_passing(*span, &tests[t], marks.bytes)) scattered |= (uint64_t)1 << t;
  }
  if (__builtin_popcountll(scattered) < count) {
    span->count = marks_list(span->simd, &marks, span->count, span->count, rows);
    span->rows = rows;
  }
  for (; scattered && span->count > 0; scattered &= scattered - 1) {
    const SieveTest *test = &tests[__builtin_ctzll(scattered)];
    vector_read_ids(test->ids, *span, ids);
    span->count = keep_selected(ids, *span, test->sieve->selection, rows);
    span->rows = rows;
  }
}

Span sieve_selected(Span span, const SieveTest *tests, int count, uint16_t rows[JOB_BLOCK_ROWS]) {
  SIMD_CHOOSE(span.simd, keep_passing)(&span, tests, count, rows);
  return span;
}

SIMD_KERNEL(mark_filled, (Span span, const Vector *vector, uint8_t *restrict marks), (span, vector, marks)) {
  switch (vector->type) {
  case VECTOR_I8: MARK_FILLED(int8_t, cell != INT8_MIN) break;
  case VECTOR_I16: MARK_FILLED(int16_t, cell != INT16_MIN) break;
  case VECTOR_I32: MARK_FILLED(int32_t, cell != INT32_MIN) break;
  case VECTOR_I64: MARK_FILLED(int64_t, cell != INT64_MIN) break;
  case VECTOR_I128: MARK_FILLED(Wide, cell != VECTOR_EMPTY_I128) break;
  case VECTOR_F64: MARK_FILLED(double, !isnan(cell)) break;
  }
}

Span sieve_filled(Span span, const Vector *const *vectors, int count, uint16_t rows[JOB_BLOCK_ROWS]) {
  Marks marks = {0};
  for (int v = 0; v < count; v++) {
    if (vectors[v] && !vectors[v]->has_empty) return span;
    if (vectors[v]) SIMD_CHOOSE(span.simd, mark_filled)(span, vectors[v], marks.bytes);
  }
  size_t most = span.count / ROWS_PER_FILLED, filled = marks_list(span.simd, &marks, span.count, most, rows);
  return filled > most ? span : (Span){span.start, filled, rows, span.simd};
}

SIMD_KERNEL(mark_at_most, (const uint32_t *restrict codes, size_t count, uint32_t most, uint8_t *restrict marks),
            (codes, count, most, marks)) {
  for (size_t i = 0; i < count; i++) marks[i] = codes[i] <= most;
}

Span sieve_at_most(Span span, const uint32_t *codes, uint32_t most, uint16_t rows[JOB_BLOCK_ROWS]) {
  Marks marks;
  uint16_t places[JOB_BLOCK_ROWS];
  SIMD_CHOOSE(span.simd, mark_at_most)(codes, span.count, most, marks.bytes);
  size_t count = marks_list(span.simd, &marks, span.count, span.count, span.rows ? places : rows);
  for (size_t i = 0; span.rows && i < count; i++) rows[i] = span.rows[places[i]];
  return (Span){span.start, count, rows, span.simd};
}
