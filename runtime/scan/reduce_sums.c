/* Counts, and exact sums that fit 62 bits: the commonest reductions of all. In a small table a state is a flag and a
 * sum, which is quickest to add to. In a large one it is twice the sum plus the flag, which takes half the memory.
 * A table of very few groups has lanes. */
#include "base/simd.h"
#include "scan/lanes.h"

#include <math.h>

enum { ROWS_AHEAD = 48 };

static inline bool is_packed(const Accumulator *accumulator) { return accumulator->intake.is_large; }

static inline bool has_lanes(const Accumulator *accumulator) { return accumulator->reducer == &REDUCER_OF_LANES; }

static void prepare(Accumulator *accumulator) {
  accumulator->type = VECTOR_I64;
  accumulator->scale = accumulator->intake.reduction == REDUCE_COUNT ? 0 : accumulator->intake.values.scale;
  accumulator->stride = (has_lanes(accumulator) ? LANES : is_packed(accumulator) ? 1 : 2) * sizeof(int64_t);
}

/* `type` and `has_empty` are constants at each call, so nothing is decided for each row. */
typedef struct Cells {
  const void *data;
  VectorType type;
  bool has_empty;
  const Slim *slim; /* NULL, or in place of `data` */
} Cells;

SIMD_INLINE int64_t cell_at(Cells cells, size_t row) {
  if (cells.slim) return slim_at(*cells.slim, row);
  return cells.type == VECTOR_I64 ? ((const int64_t *)cells.data)[row] : vector_narrow_id(cells.data, cells.type, row);
}

SIMD_INLINE bool is_filled(Cells cells, int64_t cell) {
  static const int64_t EMPTY[] = {
      [VECTOR_I8] = INT8_MIN, [VECTOR_I16] = INT16_MIN, [VECTOR_I32] = INT32_MIN, [VECTOR_I64] = INT64_MIN};
  return !cells.has_empty || cell != EMPTY[cells.type];
}

SIMD_INLINE void add_to(int64_t *states, bool packed, size_t group, int64_t value) {
  if (packed) {
    states[group] = (states[group] + 2 * value) | 1;
  } else {
    states[2 * group] = 1;
    states[2 * group + 1] += value;
  }
}

static inline void add_to_one(Accumulator *accumulator, size_t group, int64_t value) {
  if (has_lanes(accumulator))
    ((uint64_t *)accumulator->states)[group * LANES] += lanes_addend(value);
  else
    add_to((int64_t *)accumulator->states, is_packed(accumulator), group, value);
}

SIMD_INLINE void add_to_lane(uint64_t *restrict lanes, const uint32_t *restrict groups, Cells cells, size_t row) {
  int64_t cell = cell_at(cells, row);
  lanes[(size_t)groups[row] * LANES] += is_filled(cells, cell) ? lanes_addend(cell) : 0;
}

SIMD_INLINE void add_to_lanes(uint64_t *restrict lanes, const uint32_t *restrict groups, Cells cells, size_t count) {
  size_t row = 0;
  for (; row + LANES <= count; row += LANES) {
    for (size_t lane = 0; lane < LANES; lane++) add_to_lane(lanes + lane, groups, cells, row + lane);
  }
  for (; row < count; row++) add_to_lane(lanes + row % LANES, groups, cells, row);
}

SIMD_INLINE void add_cells(Accumulator *accumulator, const Addends *addends, Cells cells) {
  int64_t *restrict states = (int64_t *)accumulator->states;
  const uint32_t *restrict groups = addends->groups;
  Span span = addends->span;
  if (!groups) {
    int64_t sum = 0, filled = 0;
    for (size_t i = 0; i < span.count; i++) {
      int64_t cell = cell_at(cells, i);
      sum += is_filled(cells, cell) ? cell : 0;
      filled |= is_filled(cells, cell);
    }
    if (filled) add_to_one(accumulator, addends->only, sum);
  } else if (has_lanes(accumulator)) {
    add_to_lanes((uint64_t *)states, groups, cells, span.count);
  } else if (is_packed(accumulator)) {
    for (size_t i = 0; i < span.count; i++) {
      size_t coming = i + ROWS_AHEAD;
      int64_t cell = cell_at(cells, i);
      if (coming < span.count && is_filled(cells, cell_at(cells, coming)))
        __builtin_prefetch(&states[groups[coming]], 1);
      if (is_filled(cells, cell)) add_to(states, true, groups[i], cell);
    }
  } else {
#pragma GCC unroll 4
    for (size_t i = 0; i < span.count; i++) {
      int64_t cell = cell_at(cells, i);
      if (is_filled(cells, cell)) add_to(states, false, groups[i], cell);
    }
  }
}

SIMD_INLINE void add_as(Accumulator *accumulator, const Addends *addends, const void *data, VectorType type,
                        bool has_empty) {
  if (has_empty)
    add_cells(accumulator, addends, (Cells){data, type, true, NULL});
  else
    add_cells(accumulator, addends, (Cells){data, type, false, NULL});
}

SIMD_INLINE void add_slim_as(Accumulator *accumulator, const Addends *addends, size_t width) {
  Slim slim = slim_from(addends->values->slim, addends->span.start);
  slim.width = width;
  add_cells(accumulator, addends, (Cells){.slim = &slim});
}

/* Adding to a group waits on memory, and hides the cost of unfolding each cell on the way. */
SIMD_KERNEL(add_slim, (Accumulator * accumulator, const Addends *addends), (accumulator, addends)) {
  switch (addends->values->slim.width) {
  case 0: add_slim_as(accumulator, addends, 0); break;
  case 1: add_slim_as(accumulator, addends, 1); break;
  case 2: add_slim_as(accumulator, addends, 2); break;
  default: add_slim_as(accumulator, addends, 3);
  }
}

SIMD_KERNEL(add_stored, (Accumulator * accumulator, const Addends *addends), (accumulator, addends)) {
  const Vector *values = addends->values;
  const char *data = (const char *)values->data + addends->span.start * vector_width(values->type);
  switch (values->type) {
  case VECTOR_I8: add_as(accumulator, addends, data, VECTOR_I8, values->has_empty); break;
  case VECTOR_I16: add_as(accumulator, addends, data, VECTOR_I16, values->has_empty); break;
  case VECTOR_I32: add_as(accumulator, addends, data, VECTOR_I32, values->has_empty); break;
  default: add_as(accumulator, addends, data, VECTOR_I64, values->has_empty);
  }
}

static void add_whole_numbers(Accumulator *accumulator, Addends addends) {
  int32_t buffer[JOB_BLOCK_ROWS];
  Vector unfolded;
  if (vector_is_slim(addends.values)) {
    Span span = addends.span;
    if (!span.rows) {
      if (addends.groups)
        SIMD_CHOOSE(span.simd, add_slim)(accumulator, &addends);
      else if (span.count > 0)
        add_to_one(accumulator, addends.only,
                   slim_sum(span.simd, slim_from(addends.values->slim, span.start), span.count));
      return;
    }
    unfolded = vector_unfold(addends.values, &addends.span, buffer);
    addends.values = &unfolded;
  }
  SIMD_CHOOSE(addends.span.simd, add_stored)(accumulator, &addends);
}

bool sums_condense(const Addends *addends, Vector *sum, int64_t *cell) {
  const Vector *values = addends->values;
  double magnitude = values->magnitude * JOB_BLOCK_ROWS;
  if (addends->groups || addends->span.rows || values->type > VECTOR_I64 || magnitude > VECTOR_I64_LIMIT) return false;
  int64_t state[2] = {0};
  add_whole_numbers(&(Accumulator){.states = (char *)state}, (Addends){.values = values, .span = addends->span});
  *cell = state[0] ? state[1] : VECTOR_EMPTY_I64;
  *sum = (Vector){
      .type = VECTOR_I64, .scale = values->scale, .has_empty = true, .magnitude = magnitude, .count = 1, .data = cell};
  return true;
}

/* 1 for each value, and empty for each empty one. */
static void read_ones(const Vector *values, Span span, int64_t *ones) {
  for (size_t i = 0; i < span.count; i++) ones[i] = 1;
  if (!values || !values->has_empty) return;
  double reals[JOB_BLOCK_ROWS];
  vector_read(values, span, VECTOR_F64, 0, reals);
  for (size_t i = 0; i < span.count; i++) ones[i] = isnan(reals[i]) ? VECTOR_EMPTY_I64 : 1;
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  (void)job;
  const Vector *values = addends->values;
  if (has_lanes(accumulator)) lanes_expect(accumulator, addends->groups ? addends->span.count : 1, addends->span.simd);
  bool counts = !values || accumulator->intake.reduction == REDUCE_COUNT;
  if (counts && !addends->groups && addends->span.count > 0 && !(values && values->has_empty)) {
    add_to_one(accumulator, addends->only, (int64_t)addends->span.count);
    return true;
  }
  int64_t buffer[JOB_BLOCK_ROWS];
  Vector converted = {.type = VECTOR_I64, .has_empty = values && values->has_empty, .data = buffer};
  Addends ready = *addends;
  Vector sum;
  int64_t cell;
  if (!counts && values->scale != accumulator->scale && sums_condense(addends, &sum, &cell)) {
    values = &sum;
    ready.span = (Span){.count = 1};
    converted.has_empty = true;
  }
  if (counts || (addends->span.rows && !vector_is_slim(values)) || values->type > VECTOR_I64 ||
      values->scale != accumulator->scale) {
    if (counts)
      read_ones(values, addends->span, buffer);
    else
      vector_read(values, ready.span, VECTOR_I64, accumulator->scale, buffer);
    ready.values = &converted;
    ready.span.start = 0;
    ready.span.rows = NULL;
  }
  add_whole_numbers(accumulator, ready);
  return true;
}

static bool merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  int64_t *restrict targets = (int64_t *)to->states;
  const int64_t *restrict sources = (const int64_t *)from->states;
  if (is_packed(to)) {
    for (size_t i = 0; i < count; i++) targets[groups[i]] = (targets[groups[i]] + (sources[i] & ~1)) | (sources[i] & 1);
    return true;
  }
  for (size_t i = 0; i < count; i++) {
    if (sources[2 * i]) add_to(targets, false, groups[i], sources[2 * i + 1]);
  }
  return true;
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values) {
  (void)job;
  bool packed = is_packed(accumulator);
  for (size_t i = 0; i < count; i++) {
    const int64_t *state = accumulator_state(accumulator, groups[i]);
    ((int64_t *)values)[i] = (packed ? state[0] >> 1 : state[1]) | (VECTOR_EMPTY_I64 & ((state[0] & 1) - 1));
  }
  return true;
}

const Reducer REDUCER_OF_SUMS = {prepare, add, merge, finish, NULL, NULL};
const Reducer REDUCER_OF_LANES = {prepare, add, lanes_merge, lanes_finish, lanes_mark, NULL};
