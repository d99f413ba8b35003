/* Reads the usual chunk of a delimited file, in which no row is at fault, and leaves its cells where they lie. */
#ifndef SOURCE_IN_PLACE_H
#define SOURCE_IN_PLACE_H

#include "source/scanner.h"

/* False, with the batch still empty, where some row needs a closer look or the job has failed. */
bool in_place_read(Job *job, const Dialect *dialect, Text text, const TextMarks *marks, Batch *batch, Scanned *scanned);

#endif
