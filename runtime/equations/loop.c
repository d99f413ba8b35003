#include "equations/loop.h"

#include "base/simd.h"
#include "column/arithmetic_kernels.h"
#include "column/expression_program.h"

#include <fenv.h>
#include <math.h>

enum { MOST_STEPS = 512, MOST_SWEEPS = 8 };
/* Close to rounding, since the other unknowns are not measured and may magnify it. */
#define ALLOWED_RESIDUAL 1e-13
/* Far enough out, x + 1 is x to the last digit. */
#define GREATEST_GROWTH 1e6
#define LEAST_SLOPE 1e-6

static bool is_plain(const Step *step) {
  if (step->kind != STEP_ARITHMETIC) return step->kind == STEP_INPUT || step->kind == STEP_NUMBER;
  return step->variant <= ARITHMETIC_DIVIDE || step->variant == ARITHMETIC_MIN || step->variant == ARITHMETIC_MAX ||
         step->variant == ARITHMETIC_ABS;
}

/* `reads` has a bit for each unknown that an equation reads. */
static bool order_before(Loop *loop, const uint64_t *reads, int last) {
  int count = loop->equations.count, placed = 0;
  uint64_t known = (uint64_t)1 << last;
  for (int before = -1; placed > before;) {
    before = placed;
    for (int e = 0; e < count; e++) {
      if (known >> e & 1 || reads[e] & ~known) continue;
      known |= (uint64_t)1 << e;
      loop->order[placed++] = e;
    }
  }
  loop->order[placed] = last;
  return placed == count - 1;
}

bool loop_arrange(Loop *loop) {
  if (loop->equations.multiply || loop->equations.count > LOOP_MOST_EQUATIONS) return false;
  uint64_t reads[LOOP_MOST_EQUATIONS] = {0};
  size_t steps = 0;
  for (int e = 0; e < loop->equations.count; e++) {
    const Expression *expression = loop->equations.expressions[e];
    for (size_t s = 0; s < expression->step_count; s++) {
      const Step *step = &expression->steps[s];
      if (++steps > MOST_STEPS || !is_plain(step)) return false;
      if (step->kind == STEP_INPUT && !loop->operands[e][step->input].column)
        reads[e] |= (uint64_t)1 << loop->operands[e][step->input].place;
    }
    if (!reads[e]) return false;
  }
  for (int last = 0; last < loop->equations.count; last++) {
    if (order_before(loop, reads, last)) return true;
  }
  return false;
}

typedef struct Operation {
  ArithmeticOp op;
  Pairs pairs;
  double *out;
} Operation;

/* The operations that depend on the guess, with their cells in place. The others are done once, and exactly. */
typedef struct Sweep {
  const Loop *loop;
  Span span;
  Vector *const *results;
  const double *guesses;
  Operation *operations;
  size_t count;
} Sweep;

typedef struct Term {
  const double *varying; /* NULL where it is fixed */
  Numbers fixed;
} Term;

static double *results_of(const Sweep *sweep, int equation) {
  return (double *)sweep->results[equation]->data + sweep->span.start;
}

static const double *cells_of(Job *job, Term term) {
  if (term.varying) return term.varying;
  const Vector *vector = term.fixed.vector;
  if (vector->type == VECTOR_F64) return vector->data;
  double *cells = job_alloc(job, vector->count, sizeof *cells);
  if (cells) vector_read(vector, vector_span(job, 0, vector->count), VECTOR_F64, 0, cells);
  return cells;
}

static Term term_of(Job *job, const Sweep *sweep, Operand operand) {
  if (!operand.column) {
    bool is_guessed = operand.place == sweep->loop->order[sweep->loop->equations.count - 1];
    return (Term){.varying = is_guessed ? sweep->guesses : results_of(sweep, operand.place)};
  }
  Vector *view = job_alloc(job, 1, sizeof *view);
  if (view) *view = vector_view(operand.column, sweep->span.start, sweep->span.count);
  return (Term){.fixed = numbers_of(view)};
}

static Term combine(Job *job, Sweep *sweep, ArithmeticOp op, Term a, Term b, double *out) {
  if (!a.varying && !b.varying) return (Term){.fixed = arithmetic_apply(job, op, a.fixed, b.fixed, false)};
  Pairs pairs = {VECTOR_F64, sweep->span.count, cells_of(job, a), cells_of(job, b), a.fixed.constant, b.fixed.constant,
                 false};
  if (!out) out = job_alloc(job, pairs.count, sizeof *out);
  sweep->operations[sweep->count++] = (Operation){op, pairs, out};
  return (Term){.varying = out};
}

/* False also where a fixed part overflows. */
static bool add_equation(Job *job, Sweep *sweep, int e) {
  const Expression *expression = sweep->loop->equations.expressions[e];
  Term *stack = job_zeroed(job, expression->depth, sizeof *stack);
  for (size_t s = 0, depth = 0; s < expression->step_count && !job_failed(job); s++, depth++) {
    const Step *step = &expression->steps[s];
    depth -= (size_t)step->operands;
    Term *top = &stack[depth];
    if (step->kind == STEP_INPUT)
      *top = term_of(job, sweep, sweep->loop->operands[e][step->input]);
    else if (step->kind == STEP_NUMBER)
      *top = (Term){.fixed = {.count = sweep->span.count, .vector = step->number, .constant = true}};
    else
      *top = combine(job, sweep, step->variant, top[0], top[step->operands - 1],
                     s + 1 == expression->step_count ? results_of(sweep, e) : NULL);
    if (top->fixed.overflows) return false;
  }
  if (job_failed(job)) return false;
  if (expression->step_count == 1) (void)combine(job, sweep, ARITHMETIC_MAX, *stack, *stack, results_of(sweep, e));
  return true;
}

/* By row. */
typedef struct Search {
  double guesses[JOB_BLOCK_ROWS];
  double last_guesses[JOB_BLOCK_ROWS];
  double last_gaps[JOB_BLOCK_ROWS];
  double bounds[JOB_BLOCK_ROWS]; /* past which a value has run away */
  int64_t solved[JOB_BLOCK_ROWS];
  int64_t all_solved;
} Search;

/* Takes a secant step, counting an empty guess as 0. A solved row keeps its guess, so no row depends on the others. */
SIMD_KERNEL(improve, (Search *restrict search, const double *restrict values, size_t rows), (search, values, rows)) {
  int64_t all_solved = 1;
  for (size_t row = 0; row < rows; row++) {
    double value = values[row], guess = search->guesses[row], from = isnan(guess) ? 0 : guess, gap = value - from;
    double change = gap - search->last_gaps[row], stepped = from - gap * (from - search->last_guesses[row]) / change;
    int64_t is_near = (fabs(value - guess) <= ALLOWED_RESIDUAL * fabs(value)) & (fabs(value) <= search->bounds[row]);
    int64_t solved = is_near | ((value != value) & (guess != guess));
    double next = fabs(change) > LEAST_SLOPE * fabs(gap) ? stepped : value;
    search->guesses[row] = solved ? guess : next;
    search->last_guesses[row] = from;
    search->last_gaps[row] = gap;
    search->solved[row] = solved;
    all_solved &= solved;
  }
  search->all_solved = all_solved;
}

bool loop_solve(Job *job, const Loop *loop, Span span, Vector *const *results, bool *solved) {
  Search *search = job_alloc(job, 1, sizeof *search);
  if (!search) return false;
  Sweep sweep = {loop, span, results, search->guesses, job_alloc(job, MOST_STEPS, sizeof(Operation)), 0};
  for (int e = 0; e < loop->equations.count; e++) {
    if (!sweep.operations || !add_equation(job, &sweep, loop->order[e])) return false;
  }
  for (size_t row = 0; row < span.count; row++)
    search->guesses[row] = search->last_guesses[row] = search->last_gaps[row] = NAN;
  const double *values = results_of(&sweep, loop->order[loop->equations.count - 1]);
  /* The processor notes an overflow for nothing, where looking for one would double the work. */
  if (fetestexcept(FE_OVERFLOW)) (void)feclearexcept(FE_OVERFLOW);
  search->all_solved = false;
  for (int turn = 0; turn < MOST_SWEEPS && !search->all_solved; turn++) {
    for (const Operation *next = sweep.operations; next < sweep.operations + sweep.count; next++)
      arithmetic_on_pairs(job->engine.simd, next->op, &next->pairs, next->out);
    for (size_t row = 0; turn == 0 && row < span.count; row++)
      search->bounds[row] = fabs(values[row]) * GREATEST_GROWTH;
    SIMD_CHOOSE(job->engine.simd, improve)(search, values, span.count);
  }
  if (fetestexcept(FE_OVERFLOW)) return false;
  for (size_t row = 0; row < span.count; row++) solved[row] = search->solved[row];
  return search->all_solved;
}
