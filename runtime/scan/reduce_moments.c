/* Sample standard deviations. A sum of squares would lose every digit where the mean dwarfs the spread, so values are
 * summed as distances from the mean so far, in lots that are never larger than all those before. */
#include "base/simd.h"
#include "scan/accumulator.h"

#include <math.h>

enum { LARGEST_LOT = 4096, ROWS_AHEAD = 16 };

/* Decimals are counted in units of their last place. */
typedef struct Moments {
  int64_t count; /* with the whole of the open lot */
  double mean;
  double squares; /* of the distances from the mean */
  int32_t lot;
  int32_t room; /* left in the lot */
  double lot_sum;
  double lot_squares;
  Wide origin; /* the first value, or a double's bits: the mean is kept relative to it, to have digits to spare */
} Moments;

static void prepare(Accumulator *accumulator) {
  accumulator->type = VECTOR_F64;
  accumulator->stride = sizeof(Moments);
}

static inline double real_origin(const Moments *state) {
  double origin;
  memcpy(&origin, &state->origin, sizeof origin);
  return origin;
}

static inline double units_between(Wide from, Wide to) {
  Wide units = to - from;
  return units == (int64_t)units ? (double)(int64_t)units : (double)units;
}

/* Adds `count` values whose mean is `gap` above the state's. */
static inline void combine(Moments *to, int64_t count, double gap, double squares) {
  double share = (double)count / (double)(to->count + count);
  to->squares += squares + gap * gap * share * (double)to->count;
  to->mean += gap * share;
  to->count += count;
}

static inline Moments closed(Moments state) {
  int64_t count = state.lot - state.room;
  double gap = count ? state.lot_sum / (double)count : 0;
  state.count -= state.lot;
  if (count) combine(&state, count, gap, state.lot_squares - state.lot_sum * gap);
  return (Moments){state.count, state.mean, state.squares, .origin = state.origin};
}

/* `type` is a constant at each call. */
SIMD_INLINE void add_value(Moments *state, VectorType type, const void *values, size_t row) {
  const int64_t *narrow = (const int64_t *)values + row;
  const Wide *wide = (const Wide *)values + row;
  const double *real = (const double *)values + row;
  if (type == VECTOR_I64    ? *narrow == VECTOR_EMPTY_I64
      : type == VECTOR_I128 ? *wide == VECTOR_EMPTY_I128
                            : isnan(*real))
    return;
  if (state->room == 0) {
    if (state->count > 0) *state = closed(*state);
    if (state->count == 0 && type == VECTOR_F64) memcpy(&state->origin, real, sizeof *real);
    if (state->count == 0 && type != VECTOR_F64) state->origin = type == VECTOR_I64 ? *narrow : *wide;
    state->lot = state->room = state->count == 0 ? 1 : state->count < LARGEST_LOT ? (int32_t)state->count : LARGEST_LOT;
    state->count += state->lot;
  }
  double offset = type == VECTOR_I64    ? (double)(*narrow - (int64_t)state->origin)
                  : type == VECTOR_I128 ? units_between(state->origin, *wide)
                                        : *real - real_origin(state);
  double distance = offset - state->mean;
  state->lot_sum += distance;
  state->lot_squares += distance * distance;
  state->room--;
}

SIMD_INLINE void add_as(Moments *restrict states, const Addends *addends, VectorType type,
                        const void *restrict values) {
  const uint32_t *restrict groups = addends->groups;
  size_t count = addends->span.count;
  for (size_t i = 0; groups && i < count; i++) {
    if (i + ROWS_AHEAD < count) {
      __builtin_prefetch(&states[groups[i + ROWS_AHEAD]].count, 1);
      __builtin_prefetch(&states[groups[i + ROWS_AHEAD]].origin, 1);
    }
    add_value(&states[groups[i]], type, values, i);
  }
  if (groups) return;
  Moments state = states[addends->only];
  for (size_t i = 0; i < count; i++) add_value(&state, type, values, i);
  states[addends->only] = state;
}

/* Narrow values must leave room for their differences. */
static VectorType working_type(const Accumulator *accumulator) {
  VectorShape values = accumulator->intake.values;
  return values.type == VECTOR_F64 ? VECTOR_F64 : 2 * values.magnitude < VECTOR_I64_LIMIT ? VECTOR_I64 : VECTOR_I128;
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  (void)job;
  AddendValues values;
  Moments *states = (Moments *)accumulator->states;
  VectorType type = working_type(accumulator);
  vector_read(addends->values, addends->span, type, accumulator->intake.values.scale, &values);
  switch (type) {
  case VECTOR_I64: add_as(states, addends, VECTOR_I64, &values); break;
  case VECTOR_I128: add_as(states, addends, VECTOR_I128, &values); break;
  default: add_as(states, addends, VECTOR_F64, &values);
  }
  return true;
}

static bool merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  for (size_t i = 0; i < count; i++) {
    Moments source = closed(((const Moments *)from->states)[i]), *target = accumulator_state(to, groups[i]);
    if (source.count == 0) continue;
    *target = closed(*target);
    double offset = working_type(to) == VECTOR_F64 ? real_origin(&source) - real_origin(target)
                                                   : units_between(target->origin, source.origin);
    if (target->count == 0)
      *target = source;
    else
      combine(target, source.count, offset + (source.mean - target->mean), source.squares);
  }
  return true;
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *values) {
  double units_in_one = (double)NUMBER_POWERS[accumulator->intake.values.scale];
  for (size_t i = 0; i < count; i++) {
    Moments state = closed(((const Moments *)accumulator->states)[groups[i]]);
    if (!isfinite(state.squares))
      return job_fail(job, "a variance is beyond 1e308, the largest number; check the facts for a placeholder value");
    ((double *)values)[i] = state.count > 1 ? sqrt(state.squares / (double)(state.count - 1)) / units_in_one : NAN;
  }
  return true;
}

const Reducer REDUCER_OF_MOMENTS = {prepare, add, merge, finish, NULL, NULL};
