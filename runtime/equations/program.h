/* Runs many equations over a frame a batch of rows at a time, so that what only later equations need stays in the cache
 * and is never stored. */
#ifndef EQUATIONS_PROGRAM_H
#define EQUATIONS_PROGRAM_H

#include "equations/equations.h"

/* Each equation reads the frame's columns and earlier equations. The result is the frame with those that are `kept`. */
Frame *program_run(Job *job, const Frame *frame, Equations equations, const bool *kept);

#endif
