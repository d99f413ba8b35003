/* Reads a column of cells as exact numbers. */
#ifndef INGEST_NUMERALS_H
#define INGEST_NUMERALS_H

#include "column/vector.h"
#include "source/source.h"

typedef struct NumeralColumn {
  int column;
  bool booleans; /* whatever the source's notation says */
  bool lenient;  /* a cell that is no number is empty, instead of making its row bad */
} NumeralColumn;

/* A sealed vector. Unless an option gives the decimal mark, it leaves clues in the batch: see ingest/conventions.h. */
Vector *numerals_read(Job *job, const Source *source, Batch *batch, NumeralColumn column);

#endif
