/* Writing one cell of a CSV file, as in RFC 4180. */
#ifndef BASE_CSV_CELL_H
#define BASE_CSV_CELL_H

#include "base/text.h"

/* The most bytes that `csv_cell_write` writes for the text. */
static inline size_t csv_cell_bound(Text text) { return 2 * text.length + 3; }

/* Writes the text, with a leading ' if it is a formula and in quotes if it needs them. Returns the end. */
char *csv_cell_write(Text text, char *out);

#endif
