/* Solves simultaneous equations for every row of a frame at once. */
#ifndef EQUATIONS_SOLVER_H
#define EQUATIONS_SOLVER_H

#include "equations/equations.h"

/* The frame with a column for each name. `*unsolved` is the first row whose equations do not hold to 1e-9 of their
 * values or overflow, or SIZE_MAX. */
Frame *solver_solve(Job *job, const Frame *frame, Equations equations, size_t *unsolved);

#endif
