#include "equations/iteration.h"

#include "base/simd.h"

#include <math.h>

enum { FUSSY_SWEEPS = 12, ACCELERATED_SWEEPS = 60, PLAIN_SWEEPS = 2000, NEWTON_STEPS = 40, NEWTON_MOST_EQUATIONS = 40 };
#define AIMED_RESIDUAL 1e-11
#define ALLOWED_RESIDUAL 1e-10
#define ROUNDING 1e-14
#define TINY 1e-100
/* Far enough out, x + 1 is x to the last digit. Such a value has run away, and solves nothing. */
#define GREATEST_GROWTH 1e6
#define NUDGE 1e-6

bool iteration_open(Job *job, Iteration *batch) {
  size_t count = (size_t)batch->count, cells = count * batch->rows;
  batch->views = job_zeroed(job, count, sizeof(Vector));
  batch->inputs = job_alloc(job, count, sizeof(ExpressionCells *));
  batch->guesses = job_alloc(job, 4 * cells, sizeof(double));
  batch->scales = job_zeroed(job, batch->rows, sizeof(double));
  batch->residuals = job_alloc(job, batch->rows, sizeof(double));
  batch->best_shares = job_zeroed(job, batch->rows, sizeof(double));
  batch->overflows = job_zeroed(job, batch->rows, sizeof(bool));
  if (job_failed(job)) return false;
  for (size_t i = 0; i < 4 * cells; i++) batch->guesses[i] = NAN;
  batch->before = batch->guesses + cells;
  batch->last_guesses = batch->before + cells;
  batch->last_residuals = batch->last_guesses + cells;
  for (size_t e = 0; e < count; e++) {
    batch->views[e] = (Vector){.shared = {1, NULL},
                               .type = VECTOR_F64,
                               .has_empty = true,
                               .magnitude = HUGE_VAL,
                               .count = batch->rows,
                               .capacity = batch->rows,
                               .data = batch->guesses + e * batch->rows};
  }
  return true;
}

bool iteration_is_solved(const Iteration *batch, size_t row) { return batch->residuals[row] <= ALLOWED_RESIDUAL; }

void iteration_reset(Iteration *batch, size_t row) {
  batch->scales[row] = 0;
  batch->best_shares[row] = HUGE_VAL;
  batch->overflows[row] = false;
  for (size_t at = row; at < (size_t)batch->count * batch->rows; at += batch->rows)
    batch->last_guesses[at] = batch->last_residuals[at] = NAN;
}

static bool sweep(Job *job, Iteration *batch) {
  memcpy(batch->before, batch->guesses, (size_t)batch->count * batch->rows * sizeof(double));
  for (int e = 0; e < batch->count && !job_failed(job); e++) {
    Job turn = job_branch(job);
    const Vector *values = expression_numbers(
        &turn, batch->expressions[e], (ExpressionBatch){batch->inputs[e], 0, batch->rows, batch->overflows, true});
    if (values && values != &batch->views[e])
      vector_read(values, vector_span(job, 0, batch->rows), VECTOR_F64, 0, batch->views[e].data);
    job_end(&turn);
  }
  return !job_failed(job);
}

/* Each value is judged against its own size. A small one may be no more than the rounding of its row's large ones, so
 * once it has stopped getting better, it is judged against those. */
SIMD_KERNEL(measure_residuals, (Iteration * batch), (batch)) {
  double sizes[JOB_BLOCK_ROWS] = {0}, moves[JOB_BLOCK_ROWS] = {0}, shares[JOB_BLOCK_ROWS] = {0};
  int64_t gains[JOB_BLOCK_ROWS] = {0};
  size_t rows = batch->rows;
  for (size_t at = 0; at < (size_t)batch->count * rows; at += rows) {
    const double *guesses = batch->guesses + at, *before = batch->before + at;
    for (size_t row = 0; row < rows; row++) {
      double size = fabs(guesses[row]), moved = fabs(guesses[row] - before[row]), share = moved / (size + moved + TINY);
      gains[row] |= !isnan(guesses[row]) ^ !isnan(before[row]);
      sizes[row] = size > sizes[row] ? size : sizes[row];
      moves[row] = moved > moves[row] ? moved : moves[row];
      shares[row] = share > shares[row] ? share : shares[row];
    }
  }
  for (size_t row = 0; row < rows; row++) {
    double *scale = &batch->scales[row], *best = &batch->best_shares[row];
    if (*scale == 0 || (gains[row] && *scale > 0 && sizes[row] > *scale)) *scale = sizes[row];
    if (*scale > 0 && sizes[row] > *scale * GREATEST_GROWTH) *scale = -1;
    bool is_noise = moves[row] <= ROUNDING * (sizes[row] > *scale ? sizes[row] : *scale) && shares[row] >= *best;
    *best = gains[row] ? HUGE_VAL : is_noise ? 0 : shares[row];
    batch->residuals[row] = gains[row] || *scale < 0 || batch->overflows[row] ? HUGE_VAL : *best;
  }
}

static size_t first_unsolved(const Job *job, Iteration *batch, double allowed) {
  size_t row = 0;
  SIMD_CHOOSE(job->engine.simd, measure_residuals)(batch);
  while (row < batch->rows && batch->residuals[row] <= allowed) row++;
  return row;
}

/* Takes the secant step in each row whose residual is above `allowed`. */
SIMD_KERNEL(accelerate, (Iteration * batch, double allowed), (batch, allowed)) {
  double along[JOB_BLOCK_ROWS] = {0}, squared[JOB_BLOCK_ROWS] = {0}, length[JOB_BLOCK_ROWS] = {0};
  size_t rows = batch->rows, cells = (size_t)batch->count * rows;
  const double *residuals = batch->residuals;
  for (size_t at = 0; at < cells; at += rows) {
    const double *guesses = batch->guesses + at, *before = batch->before + at;
    double *restrict last = batch->last_residuals + at;
    for (size_t row = 0; row < rows; row++) {
      double former = last[row], residual = guesses[row] - before[row], change = residual - former;
      last[row] = residuals[row] <= allowed ? former : residual;
      double weight = 1 / (fabs(guesses[row]) + fabs(before[row]) + fabs(batch->scales[row]) * NUDGE +
                           TINY); /* so that small values count too */
      residual = isnan(change) ? 0 : residual * weight;
      change = isnan(change) ? 0 : change * weight;
      along[row] += residual * change;
      squared[row] += change * change;
      length[row] += residual * residual;
    }
  }
  double *steps = along;
  for (size_t row = 0; row < rows; row++)
    steps[row] = squared[row] > length[row] * 1e-12 ? along[row] / squared[row] : 0;
  for (size_t at = 0; at < cells; at += rows) {
    double *restrict guesses = batch->guesses + at, *restrict last = batch->last_guesses + at;
    for (size_t row = 0; row < rows; row++) {
      double guess = guesses[row], former = last[row], stepped = guess - steps[row] * (guess - former);
      bool solved = residuals[row] <= allowed;
      guesses[row] = solved || isnan(former) ? guess : stepped;
      last[row] = solved ? former : guess;
    }
  }
}

static size_t iterate(Job *job, Iteration *batch, int sweeps, bool accelerated) {
  size_t unsolved = 0;
  for (int turn = 1; turn <= sweeps && unsolved < batch->rows && sweep(job, batch); turn++) {
    double allowed = turn < FUSSY_SWEEPS || (!accelerated && turn < sweeps) ? AIMED_RESIDUAL : ALLOWED_RESIDUAL;
    unsolved = first_unsolved(job, batch, allowed);
    if (accelerated && unsolved < batch->rows) SIMD_CHOOSE(job->engine.simd, accelerate)(batch, allowed);
  }
  return unsolved;
}

size_t iteration_accelerated(Job *job, Iteration *batch) {
  return iterate(job, batch, ACCELERATED_SWEEPS + batch->count, true);
}

size_t iteration_plain(Job *job, Iteration *batch) { return iterate(job, batch, PLAIN_SWEEPS, false); }

/* Gaussian elimination of `n` rows of `n + 1`, leaving the solution in the last column. False if there is none. */
static bool eliminate(double *matrix, size_t n) {
  for (size_t column = 0; column < n; column++) {
    double *top = matrix + column * (n + 1), *pivot = top;
    for (double *row = top; row < matrix + n * (n + 1); row += n + 1)
      pivot = fabs(row[column]) > fabs(pivot[column]) ? row : pivot;
    if (!(fabs(pivot[column]) > NUDGE / 100)) return false;
    double divisor = pivot[column];
    for (size_t c = 0; c <= n; c++) {
      double former = top[c];
      top[c] = pivot[c] / divisor;
      if (pivot != top) pivot[c] = former;
    }
    for (double *row = matrix; row < matrix + n * (n + 1); row += n + 1) {
      double factor = row == top ? 0 : row[column];
      for (size_t c = 0; c <= n; c++) row[c] -= factor * top[c];
    }
  }
  return true;
}

static double unit_of(double value) { return fabs(value) > 1 ? fabs(value) : 1; }

/* `start` and `swept` are the guesses before and after a sweep. Each row's matrix is in units of its own values. */
static bool measure_slopes(Job *job, Iteration *batch, const double *start, const double *swept, double *matrices) {
  size_t n = (size_t)batch->count, rows = batch->rows;
  for (size_t nudged = 0; nudged < n; nudged++) {
    memcpy(batch->guesses, start, n * rows * sizeof *start);
    for (size_t at = nudged * rows; at < (nudged + 1) * rows; at++) batch->guesses[at] += NUDGE * unit_of(start[at]);
    if (!sweep(job, batch)) return false;
    for (size_t e = 0, at = 0; e < n; e++) {
      for (size_t row = 0; row < rows; row++, at++) {
        double *line = matrices + (row * n + e) * (n + 1), unit = unit_of(start[at]);
        double slope = (batch->guesses[at] - swept[at]) / NUDGE / unit, gap = (swept[at] - start[at]) / unit;
        line[nudged] = (e == nudged) - (isnan(slope) ? 0 : slope);
        line[n] = isnan(gap) ? 0 : gap;
      }
    }
  }
  return true;
}

size_t iteration_newton(Job *job, Iteration *batch) {
  size_t n = (size_t)batch->count, rows = batch->rows, cells = n * rows;
  size_t unsolved = iterate(job, batch, 2, false);
  double *start = n <= NEWTON_MOST_EQUATIONS ? job_alloc(job, (n + 3) * cells, sizeof *start) : NULL;
  for (int step = 1; start && step <= NEWTON_STEPS && sweep(job, batch); step++) {
    double *swept = start + cells, *matrices = swept + cells;
    unsolved = first_unsolved(job, batch, step < FUSSY_SWEEPS ? AIMED_RESIDUAL : ALLOWED_RESIDUAL);
    if (unsolved == rows || step == NEWTON_STEPS) break;
    memcpy(start, batch->before, cells * sizeof *start);
    memcpy(swept, batch->guesses, cells * sizeof *start);
    if (!measure_slopes(job, batch, start, swept, matrices)) break;
    for (size_t row = 0; row < rows; row++) {
      double *matrix = matrices + row * n * (n + 1);
      bool moves = batch->residuals[row] > AIMED_RESIDUAL && eliminate(matrix, n);
      for (size_t e = 0, at = row; e < n; e++, at += rows) {
        batch->guesses[at] =
            moves && !isnan(start[at]) ? start[at] + matrix[e * (n + 1) + n] * unit_of(start[at]) : swept[at];
      }
    }
  }
  return unsolved;
}
