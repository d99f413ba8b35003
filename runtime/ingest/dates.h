/* Reads a column of dates in whatever way the column is written. */
#ifndef INGEST_DATES_H
#define INGEST_DATES_H

#include "base/table.h"
#include "outline/outline.h"
#include "source/spelling.h"

typedef struct DateCell {
  PeriodKey key;       /* empty if the cell is no date */
  const char *problem; /* why not, where it looks like one; else NULL */
  bool guessed;        /* its batch will be converted again */
} DateCell;

/* `outline` has the dates that facts may name, or is NULL. False only if memory ran out. */
bool dates_read(Question *question, const Outline *outline, uint32_t line, Text cell, DateCell *date);

/* Rewrites the dates of the table's column with the role "start", if it has one, as 2024-01-31. */
bool dates_normalise(Job *job, const Source *source, Table *table);

#endif
