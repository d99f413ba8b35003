/* Makes a source of any format that can give its rows one at a time. */
#ifndef SOURCE_SHEET_H
#define SOURCE_SHEET_H

#include "source/layout.h"

/* The first field of each format's reader. */
typedef struct Sheet {
  Shared shared;

  /* Adds the next row's cells to the empty list `cells`, and sets `*line`, which counts from 1 and only grows; 0 at the
   * end. Rows may have any number of cells, and need no tidying. A stored number is written plainly, with the decimal
   * mark of the options or else a point, and a stored date as 2024-01-31 or 2024-01-31T09:30:00. `job` ends soon. */
  bool (*next_row)(Job *job, struct Sheet *sheet, CellList *cells, uint64_t *line);
} Sheet;

/* Retains the sheet, and reads as far as its first rows of data. Cells to the right of the header are left out. */
Source *sheet_open(Job *job, Sheet *sheet, const char *path, const FileOptions *options);

#endif
