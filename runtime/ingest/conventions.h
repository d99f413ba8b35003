/* Decides how each column of a file is written from all of its cells, in one pass.
 *
 * C1: a cell that fits one reading is converted at once, since a column that needs two readings fails the load.
 * C2: a batch with a cell that fits several is held back, with all after it, until other cells have left only one. */
#ifndef INGEST_CONVENTIONS_H
#define INGEST_CONVENTIONS_H

#include "source/clues.h"

/* Begins with a Shared. */
typedef struct Conventions Conventions;

/* For the file that the source is at. The source and the converter must outlive it. */
Conventions *conventions_new(Job *job, Source *source, const Converter *converter);

/* As the source's `next`, but no batch was converted on a guess. */
bool conventions_next(Job *job, Conventions *conventions, Batches *batches);

#endif
