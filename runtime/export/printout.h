/* An exhibit as plain text for a terminal. `printout.c` chooses how much fits, and `printout_lines.c` what each line
 * says.
 */
#ifndef EXPORT_PRINTOUT_H
#define EXPORT_PRINTOUT_H

#include "export/exhibit.h"
#include "export/typeset.h"

typedef struct Printout {
  Exhibit exhibit;
  size_t most_rows;
  size_t most_columns;
  size_t width;      /* to fit it to, unless it is 0 */
  size_t mark_width; /* of bars and sparklines: from 4 to GLYPHS_WIDEST */
  size_t gap_after;  /* how many rows come before those that were cut, unless it is 0 */
  Text corner;       /* if it has bytes, all fields of the rows are indented in one column, under this heading */
  int bars;          /* a measure, or negative */
  bool sparklines;
  bool color;
  bool is_of_facts; /* which, unlike totals, can be read without some of their fields */
  bool tells_apart; /* members that would read the same */

  /* Set by `printout_write`. First how many of the first are printed. */
  size_t columns;
  size_t measures;
  size_t fields;
  size_t longest; /* the width of a label, unless it is 0 */
  bool is_whole;  /* nothing had to go for the width's sake */
  bool *adds_up;  /* by row, where there are bars */
} Printout;

/* The exhibit is yet to be arranged, and has a record. */
bool printout_write(Job *job, Printout *printout, Buffer *text);

/* Measures the lines of an arranged printout, and writes them if there is a buffer. */
bool printout_lines(Job *job, const Printout *printout, Buffer *text, size_t *width);

#endif
