#include "equations/solver.h"

#include "equations/iteration.h"
#include "equations/loop.h"

#include <math.h>

enum { USUAL_SWEEPS = 4 };

typedef struct Solving {
  const Frame *frame;
  Equations equations;
  Vector **results;
  Vector *parts;    /* by batch, then equation: measured views of the results */
  size_t *unsolved; /* by batch */
  size_t batch_rows;
  Operand **operands;
  const Loop *loop; /* NULL unless the equations are one */
} Solving;

/* `has_input` gets a 1 for each row in which an input from outside has a value, or for all if there is no such input.
 */
static bool open_batch(Job *job, const Solving *solving, Iteration *batch, size_t start, uint8_t *has_input) {
  bool any_input = false;
  if (!iteration_open(job, batch)) return false;
  for (int e = 0; e < batch->count; e++) {
    size_t count = (size_t)expression_input_count(batch->expressions[e]);
    ExpressionCells *inputs = batch->inputs[e] = job_zeroed(job, count, sizeof *inputs);
    Vector *parts = job_alloc(job, count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
      if (job_failed(job)) return false;
      const Vector *column = solving->operands[e][i].column;
      if (column) parts[i] = vector_view(column, start, batch->rows);
      inputs[i].numbers = column ? &parts[i] : &batch->views[solving->operands[e][i].place];
      if (column && solving->equations.multiply) (void)vector_mark_filled(job, &parts[i], has_input);
      any_input |= column != NULL;
    }
  }
  if (!any_input) memset(has_input, 1, batch->rows);
  return !job_failed(job);
}

/* Tries each method in turn from the present guesses, on the rows that those before it have not solved. */
static size_t solve_rows(Job *job, Iteration *batch) {
  static size_t (*const fallbacks[])(Job *, Iteration *) = {iteration_newton, iteration_plain};
  size_t cells = (size_t)batch->count * batch->rows;
  double *start = job_alloc(job, cells, sizeof *start);
  if (!start) return 0;
  memcpy(start, batch->guesses, cells * sizeof *start);
  size_t unsolved = iteration_accelerated(job, batch);
  for (size_t method = 0; method < 2 && unsolved < batch->rows && !job_failed(job); method++) {
    for (size_t row = 0; row < batch->rows; row++) {
      if (iteration_is_solved(batch, row)) continue;
      iteration_reset(batch, row);
      for (size_t at = row; at < cells; at += batch->rows) batch->guesses[at] = start[at];
    }
    unsolved = fallbacks[method](job, batch);
  }
  return unsolved;
}

/* Where unknowns multiply or divide each other, empty solves them trivially. So rows that have inputs try again from 1,
 * and keep a solution that is more than zeros. */
static void solve_empty_rows(Job *job, Iteration *batch, const uint8_t *has_input) {
  size_t cells = (size_t)batch->count * batch->rows;
  double *first = job_alloc(job, cells, sizeof *first);
  bool any = false;
  for (size_t at = 0; first && at < cells; at++) {
    first[at] = batch->guesses[at];
    if (!isnan(first[at]) || !has_input[at % batch->rows]) continue;
    batch->guesses[at] = 1;
    iteration_reset(batch, at % batch->rows);
    any = true;
  }
  if (any) (void)solve_rows(job, batch);
  for (size_t row = 0; any && !job_failed(job) && row < batch->rows; row++) {
    bool gained = false;
    for (size_t at = row; at < cells; at += batch->rows) gained |= isnan(first[at]) && fabs(batch->guesses[at]) > 1e-12;
    for (size_t at = row; !(gained && iteration_is_solved(batch, row)) && at < cells; at += batch->rows)
      batch->guesses[at] = first[at];
  }
}

static bool measure_parts(Job *job, const Solving *solving, size_t index, size_t rows) {
  for (int e = 0; e < solving->equations.count; e++) {
    Vector *part = &solving->parts[index * (size_t)solving->equations.count + (size_t)e];
    *part = vector_view(solving->results[e], index * solving->batch_rows, rows);
    vector_measure(job, part);
  }
  return true;
}

static bool solve_batch(Job *job, void *context, size_t index, int worker) {
  (void)worker;
  const Solving *solving = context;
  size_t start = index * solving->batch_rows, left = solving->frame->rows - start;
  Iteration batch = {left < solving->batch_rows ? left : solving->batch_rows, solving->equations.count,
                     .expressions = solving->equations.expressions};
  uint8_t has_input[JOB_BLOCK_ROWS] = {0};
  for (size_t earlier = index > WORKERS_MAX ? index - WORKERS_MAX : 0; earlier < index; earlier++) {
    if (__atomic_load_n(&solving->unsolved[earlier], __ATOMIC_RELAXED) == 0) continue;
    __atomic_store_n(&solving->unsolved[index], SIZE_MAX, __ATOMIC_RELAXED); /* one failure is enough */
    return true;
  }
  bool solved[JOB_BLOCK_ROWS] = {0};
  if (solving->loop && loop_solve(job, solving->loop, vector_span(job, start, batch.rows), solving->results, solved))
    return measure_parts(job, solving, index, batch.rows);
  if (!open_batch(job, solving, &batch, start, has_input)) return false;
  for (size_t row = 0; row < batch.rows; row++) {
    for (int e = 0; solved[row] && e < batch.count; e++)
      ((double *)batch.views[e].data)[row] = ((const double *)solving->results[e]->data)[start + row];
  }
  size_t unsolved = solve_rows(job, &batch);
  if (unsolved == batch.rows && solving->equations.multiply) solve_empty_rows(job, &batch, has_input);
  if (job_failed(job)) return false;
  if (unsolved < batch.rows) __atomic_store_n(&solving->unsolved[index], start + unsolved + 1, __ATOMIC_RELAXED);
  for (int e = 0; e < batch.count; e++)
    memcpy((double *)solving->results[e]->data + start, batch.views[e].data, batch.rows * sizeof(double));
  return measure_parts(job, solving, index, batch.rows);
}

Frame *solver_solve(Job *job, const Frame *frame, Equations equations, size_t *unsolved) {
  size_t batch_rows = job->engine.block_rows, batches = (frame->rows + batch_rows - 1) / batch_rows;
  Solving solving = {frame,
                     equations,
                     job_alloc(job, (size_t)equations.count, sizeof(Vector *)),
                     job_alloc(job, batches * (size_t)equations.count, sizeof(Vector)),
                     job_zeroed(job, batches, sizeof(size_t)),
                     batch_rows,
                     equations_operands(job, frame, equations, true),
                     NULL};
  for (int e = 0; e < equations.count && !job_failed(job); e++)
    solving.results[e] = vector_new(job, VECTOR_F64, 0, frame->rows);
  Loop loop = {equations, solving.operands, {0}};
  if (!job_failed(job) && loop_arrange(&loop)) solving.loop = &loop;
  if (job_failed(job) ||
      !job_parallel(job, batches, frame->rows * (size_t)equations.count * USUAL_SWEEPS, solve_batch, &solving))
    return NULL;
  *unsolved = SIZE_MAX;
  for (size_t index = 0; index < batches && *unsolved == SIZE_MAX; index++) *unsolved = solving.unsolved[index] - 1;
  Frame *result = frame_copy(job, frame);
  for (int e = 0; result && *unsolved == SIZE_MAX && e < equations.count; e++) {
    Vector *whole = solving.results[e];
    for (size_t at = (size_t)e; at < batches * (size_t)equations.count; at += (size_t)equations.count) {
      whole->magnitude = fmax(whole->magnitude, solving.parts[at].magnitude);
      whole->has_empty |= solving.parts[at].has_empty;
    }
    if (!frame_put(job, result, equations.names[e], whole)) return NULL;
  }
  return result;
}
