/* Named formulas over a frame's columns and one another. */
#ifndef EQUATIONS_EQUATIONS_H
#define EQUATIONS_EQUATIONS_H

#include "column/expression.h"
#include "frame/frame.h"

typedef struct Equations {
  const char *const *names;             /* all different */
  const Expression *const *expressions; /* over the names, and the frame's columns */
  int count;
  bool multiply; /* some unknowns multiply or divide each other */
} Equations;

/* A column, or else an equation. */
typedef struct Operand {
  int32_t place; /* among the frame's columns, or among the equations */
  const Vector *column;
} Operand;

/* What each input of each equation is. Unless they are `simultaneous`, an equation sees only earlier ones. */
Operand **equations_operands(Job *job, const Frame *frame, Equations equations, bool simultaneous);

#endif
