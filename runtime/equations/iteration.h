/* Simultaneous equations over one batch of rows, each row a system of its own. Each method works on every row that is
 * not solved yet, and returns the first that still is not, or the number of rows. */
#ifndef EQUATIONS_ITERATION_H
#define EQUATIONS_ITERATION_H

#include "column/expression.h"

/* Each array of doubles is by equation, then row, unless it says otherwise. */
typedef struct Iteration {
  size_t rows;
  int count;
  const Expression *const *expressions;
  Vector *views; /* of `guesses`, by equation */
  ExpressionCells **inputs;
  double *guesses;
  double *before;
  double *last_guesses;
  double *last_residuals;
  double *scales;      /* by row: the size of its first values, or negative once it has run away */
  double *best_shares; /* by row: its last finite residual */
  bool *overflows;     /* by row */
  double *residuals;   /* by row: the most that the last sweep moved a value, as a share of that value */
} Iteration;

/* Every guess starts empty. The caller then fills `inputs`, with `views` for the unknowns. */
bool iteration_open(Job *job, Iteration *batch);

bool iteration_is_solved(const Iteration *batch, size_t row);

/* Forgets what went before in a row. Its guesses stay. */
void iteration_reset(Iteration *batch, size_t row);

/* Gauss-Seidel sweeps, each followed by a secant step (Anderson's method, depth one). That solves a linear loop in
 * three sweeps, even one that plain iteration would run away from. */
size_t iteration_accelerated(Job *job, Iteration *batch);

/* For loops that are coupled too tightly for a single step. */
size_t iteration_newton(Job *job, Iteration *batch);

/* For kinks, at which both of the above may go astray. */
size_t iteration_plain(Job *job, Iteration *batch);

#endif
