/* Distinct counts where a bitmap for each group would be too large. Each row leaves a tag of its group and its code;
 * the codes are then gathered by group, and one bitmap serves each group in turn. */
#include "scan/samples.h"

#include <math.h>

static void prepare(Accumulator *accumulator) {
  accumulator->type = VECTOR_I64;
  accumulator->stride = sizeof(int64_t);
}

static bool add(Job *job, Accumulator *accumulator, const Addends *addends) {
  double values[JOB_BLOCK_ROWS];
  bool has_empty = addends->values && addends->values->has_empty;
  if (has_empty) vector_read(addends->values, addends->span, VECTOR_F64, 0, values);
  Samples *samples = samples_with_room(job, accumulator, addends->span.count);
  if (!samples) return false;
  Tag *first = samples_tag(samples, samples->tag_count), *next = first;
  int64_t *sizes = (int64_t *)accumulator->states;
  for (size_t i = 0, count = addends->span.count; i < count; i++) {
    if (has_empty && isnan(values[i])) continue;
    uint32_t group = accumulator_group(addends, i);
    *next-- = (Tag){group, addends->codes[i]};
    sizes[group]++;
  }
  samples->tag_count += (size_t)(first - next);
  return true;
}

static bool count_codes(Job *job, const Gathered *some) {
  const uint32_t *codes = some->rows;
  uint32_t *seen = job_zeroed(job, some->accumulator->intake.codes / 32 + 1, sizeof *seen);
  for (size_t i = 0; seen && i < some->count; i++) {
    uint32_t start = samples_start(some, some->groups[i]), end = some->ends[some->groups[i]];
    int64_t size = 0;
    for (uint32_t row = start; row < end; row++) {
      size += !(seen[codes[row] / 32] >> codes[row] % 32 & 1);
      seen[codes[row] / 32] |= 1U << codes[row] % 32;
    }
    for (uint32_t row = start; row < end; row++) seen[codes[row] / 32] = 0;
    ((int64_t *)some->results)[i] = size;
  }
  return seen != NULL;
}

static bool finish(Job *job, const Accumulator *accumulator, const uint32_t *groups, size_t count, void *results) {
  uint32_t *ends = samples_starts(job, accumulator);
  uint32_t *codes = ends ? job_alloc(job, ends[accumulator->capacity], sizeof *codes) : NULL;
  if (!codes) return false;
  for (Samples *samples = accumulator->samples; samples; samples = samples->next) {
    for (const Tag *tag = samples_tag(samples, 0), *end = tag - samples->tag_count; tag > end; tag--)
      codes[ends[tag->group]++] = tag->number;
  }
  return samples_finish(job, (Gathered){accumulator, codes, ends, groups, results, count}, count_codes);
}

const Reducer REDUCER_OF_LISTS = {prepare, add, samples_merge, finish, NULL, samples_release};
