/* Percentiles and modes. Every value is kept, with a tag for each run of neighbours in one group, which clustering
 * makes long. */
#include "base/statistic.h"
#include "scan/samples.h"

#include <math.h>

static void prepare(Accumulator *accumulator) {
  accumulator->type = VECTOR_F64;
  accumulator->stride = sizeof(int64_t);
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  double values[JOB_BLOCK_ROWS];
  Tag runs[JOB_BLOCK_ROWS];
  uint32_t count = 0, run_count = 0;
  vector_read(addends->values, addends->span, VECTOR_F64, 0, values);
  if (!addends->groups && !addends->values->has_empty)
    runs[run_count++] = (Tag){addends->only, count = (uint32_t)addends->span.count};
  for (size_t i = count; i < addends->span.count; i++) {
    if (isnan(values[i])) continue;
    uint32_t group = accumulator_group(addends, i);
    if (run_count == 0 || runs[run_count - 1].group != group) runs[run_count++] = (Tag){group, 0};
    runs[run_count - 1].number++;
    values[count++] = values[i];
  }
  Samples *samples = samples_with_room(job, accumulator, (size_t)count + run_count);
  if (!samples) return false;
  memcpy(samples->cells + samples->count, values, count * sizeof *values);
  samples->count += count;
  for (uint32_t r = 0; r < run_count; r++) {
    *samples_tag(samples, samples->tag_count++) = runs[r];
    ((int64_t *)accumulator->states)[runs[r].group] += runs[r].number;
  }
  return true;
}

static bool find_statistics(Job *job, const Gathered *some) {
  (void)job;
  Intake intake = some->accumulator->intake;
  for (size_t i = 0; i < some->count; i++) {
    uint32_t start = samples_start(some, some->groups[i]), count = some->ends[some->groups[i]] - start;
    double *values = (double *)some->rows + start;
    ((double *)some->results)[i] = intake.reduction == REDUCE_MODE
                                       ? statistic_mode(values, count)
                                       : statistic_percentile(values, count, intake.fraction);
  }
  return true;
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *results) {
  uint32_t *ends = samples_starts(job, accumulator);
  double *values = ends ? job_alloc(job, ends[accumulator->capacity], sizeof *values) : NULL;
  if (!values) return false;
  for (Samples *samples = accumulator->samples; samples; samples = samples->next) {
    for (size_t r = 0, next = 0; r < samples->tag_count; r++) {
      Tag run = *samples_tag(samples, r);
      for (uint32_t i = 0; i < run.number; i++) values[ends[run.group] + i] = samples->cells[next++].value;
      ends[run.group] += run.number;
    }
  }
  return samples_finish(job, (Gathered){accumulator, values, ends, groups, results, count}, find_statistics);
}

const Reducer REDUCER_OF_SAMPLES = {prepare, add, samples_merge, finish, NULL, samples_release};
