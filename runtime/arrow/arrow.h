/* An Arrow stream as a source. */
#ifndef ARROW_ARROW_H
#define ARROW_ARROW_H

#include "base/arrow.h"
#include "source/source.h"

/* The source takes the stream over, leaving `producer` released, and calls it only on the thread that reads or frees
 * it. After a failure the stream is the caller's if it still has `release`. */
Source *arrow_open(Job *job, const char *name, ArrowArrayStream *producer);

#endif
