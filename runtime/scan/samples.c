#include "scan/samples.h"

#include "frame/frame.h"

enum { MOST_CELLS = 1 << 20 };

/* Stretches grow, as large pages are far cheaper to touch. */
Samples *samples_with_room(Job *job, Accumulator *accumulator, size_t cells) {
  Samples *last = accumulator->samples, *samples = NULL;
  if (last && last->count + last->tag_count + cells <= last->capacity) return last;
  size_t capacity = !last ? cells : last->capacity < MOST_CELLS / 4 ? 4 * last->capacity + cells : MOST_CELLS;
  if (!job_resize(job, &samples, 1, sizeof *samples + capacity * sizeof *samples->cells)) return NULL;
  *samples = (Samples){.next = last, .capacity = capacity};
  return accumulator->samples = samples;
}

bool samples_merge(Job *job, Accumulator *to, Accumulator *from, const uint32_t *groups, size_t count) {
  (void)job;
  for (size_t i = 0; i < count; i++) ((int64_t *)to->states)[groups[i]] += ((const int64_t *)from->states)[i];
  while (from->samples) {
    Samples *samples = from->samples;
    for (size_t t = 0; t < samples->tag_count; t++)
      samples_tag(samples, t)->group = groups[samples_tag(samples, t)->group];
    from->samples = samples->next;
    samples->next = to->samples;
    to->samples = samples;
  }
  return true;
}

void samples_release(Accumulator *accumulator) {
  while (accumulator->samples) {
    Samples *samples = accumulator->samples;
    accumulator->samples = samples->next;
    memory_free(samples);
  }
}

uint32_t *samples_starts(Job *job, const Accumulator *accumulator) {
  uint32_t *starts = job_alloc(job, accumulator->capacity + 1, sizeof *starts);
  size_t total = 0;
  for (size_t group = 0; starts && group < accumulator->capacity; group++) {
    starts[group] = (uint32_t)total;
    total += (size_t)((const int64_t *)accumulator->states)[group];
  }
  if (!starts || !frame_check_rows(job, total)) return NULL;
  starts[accumulator->capacity] = (uint32_t)total;
  return starts;
}

typedef struct Finishing {
  Gathered all;
  size_t tasks;
  bool (*finish)(Job *job, const Gathered *some);
} Finishing;

static bool finish_share(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Finishing *finishing = context;
  Gathered some = finishing->all;
  size_t first = some.count * task / finishing->tasks;
  some.count = some.count * (task + 1) / finishing->tasks - first;
  some.groups += first;
  some.results = (int64_t *)some.results + first;
  return finishing->finish(job, &some);
}

bool samples_finish(Job *job, Gathered all, bool (*finish)(Job *job, const Gathered *some)) {
  size_t rows = all.ends[all.accumulator->capacity];
  size_t tasks = job_workers(job, all.count, rows) > 1 ? (all.count < WORKERS_MAX ? all.count : WORKERS_MAX) : 1;
  return job_parallel(job, tasks, rows, finish_share, &(Finishing){all, tasks, finish});
}
