#include "analysis/batches.h"

/* A row here costs as much as this many do in a scan. */
enum { SERIES_PER_BATCH = 64, COST_OF_A_ROW = 64 };

typedef struct Batching {
  Series series;
  BatchTask *task;
  void *context;
} Batching;

static bool run_batch(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Batching *batching = context;
  SeriesBatch batch = {task * SERIES_PER_BATCH, task * SERIES_PER_BATCH, 0};
  for (; batch.end < batching->series.count && batch.end < batch.first + SERIES_PER_BATCH; batch.end++) {
    size_t rows = batching->series.starts[batch.end + 1] - batching->series.starts[batch.end];
    batch.longest = rows > batch.longest ? rows : batch.longest;
  }
  return batching->task(job, batching->context, batch);
}

bool batches_run(Job *job, Series series, BatchTask *task, void *context) {
  return job_parallel(job, (series.count + SERIES_PER_BATCH - 1) / SERIES_PER_BATCH,
                      (size_t)series.starts[series.count] * COST_OF_A_ROW, run_batch,
                      &(Batching){series, task, context});
}

double *batches_doubles(Job *job, const Frame *frame, const char *column) {
  if (!column) return job_zeroed(job, frame->rows, sizeof(double));
  const Vector *vector = frame_vector(job, frame, column);
  double *doubles = vector ? job_alloc(job, frame->rows, sizeof *doubles) : NULL;
  if (!doubles) return NULL;
  for (size_t start = 0; start < frame->rows; start += JOB_BLOCK_ROWS)
    vector_read(vector, vector_block(job, start, frame->rows), VECTOR_F64, 0, doubles + start);
  for (size_t row = 0; vector->has_empty && row < frame->rows; row++) {
    if (!isnan(doubles[row])) continue;
    job_record_error(job, "the column %s has an empty value; filter such rows out", TEXT_QUOTED(text_of(column)));
    return NULL;
  }
  return doubles;
}

Vector *batches_vector(Job *job, const double *doubles, size_t count) {
  Number *numbers = job_alloc(job, count, sizeof *numbers);
  for (size_t i = 0; numbers && i < count; i++) numbers[i] = number_from_double(doubles[i]);
  return numbers ? vector_from_numbers(job, numbers, count) : NULL;
}
