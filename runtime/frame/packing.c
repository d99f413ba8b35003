#include "frame/packing.h"

#include "base/simd.h"

enum { FEW_CHANGES = 6, MOST_STEPS = 2 * FEW_CHANGES, MOST_THIN_STEPS = 4 * FEW_CHANGES, CODES_PER_CACHE_LINE = 16 };

/* Ids are read in the width that they are stored in. `width` and `is_first` are constants at each call. */
typedef struct Packing {
  const void *ids;
  size_t count;
  VectorType width;
  bool is_first;
  uint32_t base;
} Packing;

#define PACK_EACH(term)                                                                                                \
  for (size_t i = 0; i < packing.count; i++) {                                                                         \
    int32_t id = vector_narrow_id(packing.ids, packing.width, i);                                                      \
    words[i] = (packing.is_first ? packing.base : words[i]) + (term);                                                  \
  }

SIMD_INLINE uint32_t rise_to(int32_t id, const int32_t *before, const uint32_t *rises) {
  uint32_t rise = 0;
  for (int c = 0; c < FEW_CHANGES; c++) rise += -(uint32_t)(id > before[c]) & rises[c];
  return rise;
}

/* Where the code changes only a few times in the block's range, comparing with those ids beats looking each one up. */
SIMD_INLINE void add_by_steps(Coding coding, uint32_t first, const int32_t *changing, int changes, Packing packing,
                              uint32_t *restrict words) {
  const int32_t *codes = coding.grouping->codes;
  int32_t before[FEW_CHANGES];
  uint32_t rises[FEW_CHANGES];
  for (int c = 0; c < FEW_CHANGES; c++) {
    before[c] = c < changes ? changing[c] - 1 : INT32_MAX;
    rises[c] = c < changes ? (uint32_t)(codes[changing[c]] - codes[changing[c] - 1]) * coding.multiplier : 0;
  }
  PACK_EACH(first + rise_to(id, before, rises))
}

SIMD_INLINE void add_codes(Coding coding, Packing packing, uint32_t *restrict words) {
  const Grouping *grouping = coding.grouping;
  if (!grouping || grouping->by_id) {
    PACK_EACH((uint32_t)id * coding.multiplier)
    return;
  }
  int32_t first = selection_rank(grouping->changes, coding.range.least + 1);
  int32_t changes = selection_rank(grouping->changes, coding.range.greatest + 1) - first;
  const int32_t *restrict codes = grouping->codes, *changing = grouping->changing + first;
  bool is_thin = (size_t)(coding.range.greatest - coding.range.least) > CODES_PER_CACHE_LINE * packing.count;
  if (changes <= (is_thin ? MOST_THIN_STEPS : MOST_STEPS)) {
    add_by_steps(coding, (uint32_t)codes[coding.range.least] * coding.multiplier, changing, changes, packing, words);
    packing.is_first = false;
    for (int done = FEW_CHANGES; done < changes; done += FEW_CHANGES)
      add_by_steps(coding, 0, changing + done, changes - done, packing, words);
    return;
  }
  const uint16_t *restrict short_codes = grouping->short_codes;
  if (short_codes) {
    PACK_EACH((uint32_t)short_codes[id] * coding.multiplier)
    return;
  }
  PACK_EACH((uint32_t)codes[id] * coding.multiplier)
}

SIMD_INLINE void add_as(Coding coding, NarrowIds ids, size_t count, bool is_first, uint32_t base, uint32_t *words) {
  switch (ids.type) {
  case VECTOR_I8: add_codes(coding, (Packing){ids.cells, count, VECTOR_I8, is_first, base}, words); break;
  case VECTOR_I16: add_codes(coding, (Packing){ids.cells, count, VECTOR_I16, is_first, base}, words); break;
  default: add_codes(coding, (Packing){ids.cells, count, VECTOR_I32, is_first, base}, words);
  }
}

SIMD_KERNEL(add_ids, (Coding coding, NarrowIds ids, size_t count, const uint32_t *base, uint32_t *words),
            (coding, ids, count, base, words)) {
  if (base)
    add_as(coding, ids, count, true, *base, words);
  else
    add_as(coding, ids, count, false, 0, words);
}

void packing_add(Coding coding, const Vector *ids, Span span, const uint32_t *base, uint32_t *words) {
  int32_t buffer[JOB_BLOCK_ROWS];
  SIMD_CHOOSE(span.simd, add_ids)(coding, vector_narrow_ids(ids, span, buffer), span.count, base, words);
}

/* Doubles divide 32-bit words exactly, and many at once. */
SIMD_KERNEL(peel, (uint32_t *restrict words, size_t count, int32_t least, uint32_t range, int32_t *restrict out),
            (words, count, least, range, out)) {
  double inverse = 1.0 / range;
  for (size_t i = 0; i < count; i++) {
    uint32_t rest = (uint32_t)(((double)words[i] + 0.5) * inverse);
    out[i] = (int32_t)(words[i] - rest * range) + least;
    words[i] = rest;
  }
}

void packing_peel(bool simd, uint32_t *words, size_t count, int32_t least, uint32_t range, const int32_t *ids,
                  int32_t *out) {
  SIMD_CHOOSE(simd, peel)(words, count, least, range, out);
  for (size_t i = 0; ids && i < count; i++) out[i] = ids[out[i]];
}
