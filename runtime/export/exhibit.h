/* A listing as a cross-tab for people to read: headings at the left and on top, and a column of figures for each
 * measure under each position of the columns. */
#ifndef EXPORT_EXHIBIT_H
#define EXPORT_EXHIBIT_H

#include "export/crosstab.h"
#include "export/output.h"

typedef struct Exhibit {
  Listing listing; /* its columns are named by their labels */
  bool *is_tree;   /* by field */
  Text title;
  Text caption; /* a line above the table, if it has bytes */
  Text total;
  bool measure_is_captioned; /* so the headings need not name it */

  /* Set by `exhibit_arrange`. */
  Crosstab crosstab;
  int measures;
  size_t rows;
  size_t figure_columns;
  int *decimals; /* by measure, for those that have no format */
  int **indents; /* by field of the rows: NULL, or a tree's by row */

  const Text **names; /* NULL, or by field: NULL, or by position: one that has bytes replaces the label */
} Exhibit;

/* Arranges at most so many positions of each axis. */
bool exhibit_arrange_first(Job *job, Exhibit *exhibit, size_t rows, size_t columns);

/* Arranges all. Fails if the rows, or the columns with their headings, are more than `medium` holds. */
bool exhibit_arrange(Job *job, Exhibit *exhibit, size_t most_rows, size_t most_columns, const char *medium);

typedef struct ExhibitHeading {
  Text text; /* empty below a total */
  bool is_total;
  int indent;
} ExhibitHeading;

ExhibitHeading exhibit_row_heading(const Exhibit *exhibit, size_t row, int field);

/* How many fields of a position name a member. */
int exhibit_row_level(const Exhibit *exhibit, size_t row);
int exhibit_column_level(const Exhibit *exhibit, size_t position);

/* How many lines of headings the figures have. */
int exhibit_header_lines(const Exhibit *exhibit);
ExhibitHeading exhibit_column_heading(const Exhibit *exhibit, size_t column, int line);

Number exhibit_value(const Exhibit *exhibit, size_t row, size_t column);
/* The format of the cell's member, in place of its measure's; NULL if it has none. */
const DisplayStyle *exhibit_member_style(const Exhibit *exhibit, size_t row, size_t column);
Text exhibit_figure(const Exhibit *exhibit, size_t row, size_t column, char out[DISPLAY_STYLED_SIZE]);

#endif
