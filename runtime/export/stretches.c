#include "export/stretches.h"

enum { CELLS_PER_STRETCH = 32 * 1024, STRETCHES_PER_WORKER = 4 };

typedef struct Round {
  Stretches stretches;
  StretchTask *task;
  const void *context;
  size_t first;   /* stretch */
  Buffer **texts; /* NULL, or by stretch of the round */
} Round;

Stretches stretches_of(const Job *job, size_t lines, size_t cells_per_line) {
  size_t cells = (size_t)CELLS_PER_STRETCH / JOB_BLOCK_ROWS * job->engine.block_rows;
  size_t length = 1 + size_min(cells / (cells_per_line ? cells_per_line : 1), lines);
  size_t count = (lines + length - 1) / length, all = lines * cells_per_line;
  return (Stretches){lines, all, length, count, (size_t)job_workers(job, count, all)};
}

static bool run_one(Job *job, void *context, size_t task, int worker) {
  const Round *round = context;
  size_t first = (round->first + task) * round->stretches.length;
  size_t end = size_min(first + round->stretches.length, round->stretches.lines);
  if (!round->texts) return round->task(job, round->context, first, end, worker, NULL);
  /* A copy, as the buffers of two workers may share a line of the cache. */
  Buffer *kept = round->texts[task], text = {.bytes = kept->bytes, .capacity = kept->capacity};
  bool is_done = round->task(job, round->context, first, end, worker, &text);
  kept->bytes = text.bytes;
  kept->length = text.length;
  kept->capacity = text.capacity;
  return is_done;
}

bool stretches_run(Job *job, Stretches stretches, StretchTask *task, const void *context, const Output *output) {
  Round round = {stretches, task, context, 0, NULL};
  if (!output) return job_parallel(job, stretches.count, stretches.cells, run_one, &round);
  size_t count = size_min(stretches.count, stretches.workers * STRETCHES_PER_WORKER);
  if (!(round.texts = job_alloc(job, count, sizeof(Buffer *)))) return false;
  for (size_t i = 0; i < count; i++) {
    if (!(round.texts[i] = buffer_new(job))) return false;
  }
  for (; round.first < stretches.count; round.first += count) {
    count = size_min(count, stretches.count - round.first);
    if (!job_parallel(job, count, stretches.cells, run_one, &round)) return false;
    for (size_t i = 0; i < count; i++) {
      if (!output_write(job, output, buffer_text(round.texts[i]))) return false;
    }
  }
  return true;
}
