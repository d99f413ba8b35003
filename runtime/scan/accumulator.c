#include "scan/accumulator.h"

#include "scan/lanes.h"

static const Reducer *reducer_of_sums(Intake intake) {
  bool counts = intake.reduction == REDUCE_COUNT;
  double most = (counts ? 1 : intake.values.magnitude) * (double)intake.rows;
  if (!counts && (intake.values.type == VECTOR_F64 || most >= 0x1p61)) return &REDUCER_OF_TOTALS;
  return intake.is_small && most < LANE_SUM_LIMIT ? &REDUCER_OF_LANES : &REDUCER_OF_SUMS;
}

static void prepare(Accumulator *accumulator, Intake intake) {
  accumulator->intake = intake;
  switch (intake.reduction) {
  case REDUCE_COUNT:
  case REDUCE_SUM: accumulator->reducer = reducer_of_sums(intake); break;
  case REDUCE_DISTINCT: accumulator->reducer = intake.is_listed ? &REDUCER_OF_LISTS : &REDUCER_OF_SETS; break;
  case REDUCE_STDDEV: accumulator->reducer = &REDUCER_OF_MOMENTS; break;
  case REDUCE_MODE:
  case REDUCE_PERCENTILE: accumulator->reducer = &REDUCER_OF_SAMPLES; break;
  default: accumulator->reducer = &REDUCER_OF_TOTALS;
  }
  accumulator->reducer->prepare(accumulator);
}

size_t accumulator_stride(Intake intake) {
  Accumulator accumulator = {0};
  prepare(&accumulator, intake);
  return accumulator.stride;
}

static void accumulator_destroy(void *object) {
  Accumulator *accumulator = object;
  memory_free(accumulator->states);
  if (accumulator->reducer->release) accumulator->reducer->release(accumulator);
}

Accumulator *accumulator_new(Job *job, Intake intake) {
  Accumulator *accumulator = job_new(job, sizeof *accumulator, accumulator_destroy);
  if (accumulator) prepare(accumulator, intake);
  return accumulator;
}

bool accumulator_reserve(Job *job, Accumulator *accumulator, size_t groups) {
  size_t former = accumulator->capacity, stride = accumulator->stride;
  if (groups <= former) return true;
  size_t capacity = groups > former * 2 ? groups : former * 2;
  if (!job_resize(job, &accumulator->states, capacity, stride)) return false;
  memset(accumulator->states + former * stride, 0, (capacity - former) * stride);
  accumulator->capacity = capacity;
  return true;
}

void accumulator_mark(const Accumulator *accumulator, size_t count, uint8_t *restrict filled) {
  if (accumulator->reducer->mark) {
    accumulator->reducer->mark(accumulator, count, filled);
    return;
  }
  const char *states = accumulator->states;
  size_t stride = accumulator->stride;
  for (size_t group = 0; group < count; group++) filled[group] |= *(const int64_t *)(states + group * stride) != 0;
}

Vector *accumulator_result(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count) {
  Vector *result = vector_new(job, accumulator->type, accumulator->scale, count);
  return result && accumulator->reducer->finish(job, accumulator, groups, count, result->data)
             ? vector_seal(job, result)
             : NULL;
}
