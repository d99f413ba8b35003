/* The usual kind of simultaneous equations: plain arithmetic in which every cycle passes through one unknown, as with
 * interest on an average balance. The rest follow from that one, so each row is a search for a single number. */
#ifndef EQUATIONS_LOOP_H
#define EQUATIONS_LOOP_H

#include "equations/equations.h"

enum { LOOP_MOST_EQUATIONS = 64 };

typedef struct Loop {
  Equations equations;
  Operand **operands;
  int order[LOOP_MOST_EQUATIONS]; /* each reads only those before it, and a guess at the last */
} Loop;

/* Sets `order`. False if the equations are of another kind. */
bool loop_arrange(Loop *loop);

/* Fills a span of at most a block in `results`, a vector of doubles for each equation, and marks the rows that it has
 * `solved`. Returns whether that is all of them. */
bool loop_solve(Job *job, const Loop *loop, Span span, Vector *const *results, bool *solved);

#endif
