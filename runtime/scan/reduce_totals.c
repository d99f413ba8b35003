/* Wide and inexact sums, and the reductions that keep one of the values. */
#include "base/simd.h"
#include "scan/accumulator.h"

#include <math.h>

enum { LANES = 8 };

/* In REDUCE_FIRST and REDUCE_LAST, `filled` is the kept value's claim: the greater one wins. */
typedef struct NarrowState {
  int64_t filled;
  int64_t value;
} NarrowState;

typedef struct WideState {
  int64_t filled;
  Wide value;
} WideState;

typedef struct RealState {
  int64_t filled;
  double value;
  double lost; /* what rounding has dropped from a sum */
} RealState;

VectorType totals_type(Intake intake) {
  if (intake.values.type == VECTOR_F64) return VECTOR_F64;
  double largest = intake.values.magnitude * (intake.reduction == REDUCE_SUM ? (double)intake.rows : 1);
  return largest <= VECTOR_I64_LIMIT ? VECTOR_I64 : largest < 0x1p126 ? VECTOR_I128 : VECTOR_F64;
}

static void prepare(Accumulator *accumulator) {
  VectorType type = accumulator->type = totals_type(accumulator->intake);
  accumulator->scale = type == VECTOR_F64 ? 0 : accumulator->intake.values.scale;
  accumulator->stride = type == VECTOR_I64    ? sizeof(NarrowState)
                        : type == VECTOR_I128 ? sizeof(WideState)
                                              : sizeof(RealState);
}

SIMD_INLINE void real_sum(RealState *state, double value) {
  double sum = state->value + value, taken = sum - state->value;
  state->lost += (state->value - (sum - taken)) + (value - taken);
  state->value = sum;
}

#define PLAIN_SUM(state, addend) ((state)->value += (addend))

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_STEP(step, State, Value, sum)                                                                           \
  SIMD_INLINE void step(State *state, Value value, Reduction reduction, int64_t claim) {                               \
    if (reduction == REDUCE_SUM) {                                                                                     \
      sum(state, value);                                                                                               \
      state->filled = 1;                                                                                               \
    } else if (claim > state->filled || (reduction == REDUCE_MIN && value < state->value) ||                           \
               (reduction == REDUCE_MAX && value > state->value)) {                                                    \
      state->value = value;                                                                                            \
      state->filled = claim;                                                                                           \
    }                                                                                                                  \
  }

#define ADD_ROWS(step, State, Value, is_empty)                                                                         \
  do {                                                                                                                 \
    State *restrict states = (State *)accumulator->states;                                                             \
    const Value *restrict values = buffer;                                                                             \
    if (groups) {                                                                                                      \
      for (size_t i = 0; i < count; i++) {                                                                             \
        if (!has_empty || !(is_empty)) step(&states[groups[i]], values[i], reduction, claim_of(reduction, codes, i));  \
      }                                                                                                                \
    } else {                                                                                                           \
      State state = states[addends->only];                                                                             \
      for (size_t i = 0; i < count; i++) {                                                                             \
        if (!has_empty || !(is_empty)) step(&state, values[i], reduction, claim_of(reduction, codes, i));              \
      }                                                                                                                \
      states[addends->only] = state;                                                                                   \
    }                                                                                                                  \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_STEP(narrow_step, NarrowState, int64_t, PLAIN_SUM)
DEFINE_STEP(wide_step, WideState, Wide, PLAIN_SUM)
DEFINE_STEP(real_step, RealState, double, real_sum)

SIMD_INLINE int64_t claim_of(Reduction reduction, const uint32_t *codes, size_t row) {
  if (reduction == REDUCE_FIRST) return INT64_MAX - codes[row];
  return reduction == REDUCE_LAST ? (int64_t)codes[row] + 1 : 1;
}

/* `reduction` and `has_empty` are constants at each call, so nothing is decided for each row. */
SIMD_INLINE void add_as(Accumulator *accumulator, const Addends *addends, const void *buffer, Reduction reduction,
                        bool has_empty) {
  const uint32_t *restrict groups = addends->groups, *restrict codes = addends->codes;
  size_t count = addends->span.count;
  if (accumulator->type == VECTOR_I64)
    ADD_ROWS(narrow_step, NarrowState, int64_t, values[i] == VECTOR_EMPTY_I64);
  else if (accumulator->type == VECTOR_I128)
    ADD_ROWS(wide_step, WideState, Wide, values[i] == VECTOR_EMPTY_I128);
  else
    ADD_ROWS(real_step, RealState, double, isnan(values[i]));
}

SIMD_KERNEL(add_values, (Accumulator * accumulator, const Addends *addends, const void *buffer),
            (accumulator, addends, buffer)) {
  switch (accumulator->intake.reduction) {
  case REDUCE_MIN: add_as(accumulator, addends, buffer, REDUCE_MIN, true); break;
  case REDUCE_MAX: add_as(accumulator, addends, buffer, REDUCE_MAX, true); break;
  case REDUCE_FIRST: add_as(accumulator, addends, buffer, REDUCE_FIRST, true); break;
  case REDUCE_LAST: add_as(accumulator, addends, buffer, REDUCE_LAST, true); break;
  default:
    if (addends->values->has_empty)
      add_as(accumulator, addends, buffer, REDUCE_SUM, true);
    else
      add_as(accumulator, addends, buffer, REDUCE_SUM, false);
  }
}

/* Less one, the mark of an empty cell wraps round to the greatest value, and so never wins a minimum either. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define FIND_EXTREME(Cell, Bits, empty)                                                                                \
  do {                                                                                                                 \
    const Cell *cells = (const Cell *)values->data + span.start;                                                       \
    Cell greatest = (empty), least = (Cell)((Bits)(empty)-1U);                                                         \
    for (size_t i = 0; i < span.count; i++) {                                                                          \
      Cell lowered = (Cell)((Bits)cells[i] - 1U);                                                                      \
      greatest = cells[i] > greatest ? cells[i] : greatest;                                                            \
      least = lowered < least ? lowered : least;                                                                       \
    }                                                                                                                  \
    *cell = greatest == (empty) ? VECTOR_EMPTY_I64 : reduction == REDUCE_MAX ? greatest : least + 1;                   \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

SIMD_KERNEL(find_extreme, (const Vector *values, Span span, Reduction reduction, int64_t *cell),
            (values, span, reduction, cell)) {
  switch (values->type) {
  case VECTOR_I8: FIND_EXTREME(int8_t, uint8_t, INT8_MIN); break;
  case VECTOR_I16: FIND_EXTREME(int16_t, uint16_t, INT16_MIN); break;
  default: FIND_EXTREME(int32_t, uint32_t, INT32_MIN);
  }
}

/* As `sums_condense`, for any reduction that can. */
static bool condense(Reduction reduction, const Addends *addends, Vector *one, int64_t *cell) {
  if (reduction == REDUCE_SUM) return sums_condense(addends, one, cell);
  const Vector *values = addends->values;
  if (accumulator_needs_codes(reduction) || addends->groups || addends->span.rows || values->type > VECTOR_I32)
    return false;
  int32_t buffer[JOB_BLOCK_ROWS];
  Span span = addends->span;
  Vector cells = vector_is_slim(values) ? vector_unfold(values, &span, buffer) : vector_view(values, 0, values->count);
  SIMD_CHOOSE(span.simd, find_extreme)(&cells, span, reduction, cell);
  *one = (Vector){.type = VECTOR_I64,
                  .scale = values->scale,
                  .has_empty = true,
                  .magnitude = values->magnitude,
                  .count = 1,
                  .data = cell};
  return true;
}

/* Doubles of one group, with none empty, in lanes that work side by side. */
SIMD_KERNEL(sum_in_lanes, (RealState *restrict state, const double *restrict values, size_t count),
            (state, values, count)) {
  double sums[LANES] = {0}, losses[LANES] = {0};
  size_t start = 0;
  for (; start + LANES <= count; start += LANES) {
#pragma GCC unroll 1
    for (size_t lane = 0; lane < LANES; lane++) {
      RealState part = {1, sums[lane], losses[lane]};
      real_sum(&part, values[start + lane]);
      sums[lane] = part.value;
      losses[lane] = part.lost;
    }
  }
  for (; start < count; start++) real_sum(state, values[start]);
  for (size_t lane = 0; lane < LANES; lane++) {
    real_sum(state, sums[lane]);
    state->lost += losses[lane];
  }
  state->filled = 1;
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  (void)job;
  Reduction reduction = accumulator->intake.reduction;
  const Vector *values = addends->values;
  Span span = addends->span;
  if (reduction == REDUCE_SUM && values->type == VECTOR_F64 && !values->has_empty && !addends->groups && !span.rows &&
      span.count > 0) {
    SIMD_CHOOSE(span.simd, sum_in_lanes)
    (accumulator_state(accumulator, addends->only), (const double *)values->data + span.start, span.count);
    return true;
  }
  AddendValues buffer;
  Vector one;
  int64_t cell;
  Addends condensed = {&one, {.count = 1}, NULL, addends->only, NULL};
  if (condense(reduction, addends, &one, &cell)) addends = &condensed;
  vector_read(addends->values, addends->span, accumulator->type, accumulator->scale, &buffer);
  SIMD_CHOOSE(addends->span.simd, add_values)(accumulator, addends, &buffer);
  return true;
}

static bool merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  Reduction reduction = to->intake.reduction;
  for (size_t i = 0; i < count; i++) {
    const void *source = accumulator_state(from, i);
    void *target = accumulator_state(to, groups[i]);
    int64_t claim = *(const int64_t *)source;
    if (!claim) continue;
    if (to->type == VECTOR_I64) {
      narrow_step(target, ((const NarrowState *)source)->value, reduction, claim);
    } else if (to->type == VECTOR_I128) {
      wide_step(target, ((const WideState *)source)->value, reduction, claim);
    } else {
      real_step(target, ((const RealState *)source)->value, reduction, claim);
      ((RealState *)target)->lost += ((const RealState *)source)->lost;
    }
  }
  return true;
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values) {
  const NarrowState *narrow = (const NarrowState *)accumulator->states;
  const WideState *wide = (const WideState *)accumulator->states;
  const RealState *real = (const RealState *)accumulator->states;
  for (size_t i = 0; accumulator->type == VECTOR_I64 && i < count; i++) {
    ((int64_t *)values)[i] = narrow[groups[i]].filled ? narrow[groups[i]].value : VECTOR_EMPTY_I64;
  }
  for (size_t i = 0; accumulator->type == VECTOR_I128 && i < count; i++) {
    ((Wide *)values)[i] = wide[groups[i]].filled ? wide[groups[i]].value : VECTOR_EMPTY_I128;
  }
  for (size_t i = 0; accumulator->type == VECTOR_F64 && i < count; i++) {
    double total = real[groups[i]].value + real[groups[i]].lost;
    if (!isfinite(total))
      return job_fail(job, "a total is beyond 1e308, the largest number; check the facts for a placeholder value");
    ((double *)values)[i] = real[groups[i]].filled ? total : NAN;
  }
  return true;
}

const Reducer REDUCER_OF_TOTALS = {prepare, add, merge, finish, NULL, NULL};
