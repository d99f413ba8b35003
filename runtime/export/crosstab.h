/* Arranges the first positions of a listing as rows and columns, with each total after what it adds up. */
#ifndef EXPORT_CROSSTAB_H
#define EXPORT_CROSSTAB_H

#include "export/listing.h"

enum { CROSSTAB_ALL = INT32_MAX, CROSSTAB_MAX_CELLS = 50000000 };

typedef struct CrosstabAxis {
  size_t count; /* of all positions */
  size_t shown;
  uint32_t *records; /* for each one shown, the first record at that position */
  uint32_t *later;   /* likewise, the totals of those shown that come too late to be shown themselves */
  size_t later_count;
} CrosstabAxis;

typedef struct Crosstab {
  CrosstabAxis rows;
  CrosstabAxis columns;
  uint32_t *cells; /* by row and then column: a record, or VECTOR_NO_ROW */
} Crosstab;

/* The records of one row must be adjacent, and a total must precede what it adds up. There must be a record.
 * As a sparse grid has far more cells than records, it fails past CROSSTAB_MAX_CELLS. */
bool crosstab_arrange(Job *job, const Listing *listing, size_t most_rows, size_t most_columns, Crosstab *crosstab);

/* Arranges only the rows, or the columns where there are none. */
bool crosstab_arrange_lines(Job *job, const Listing *listing, size_t most, CrosstabAxis *lines);

/* The record after the last one of the line that starts at `record`. */
size_t crosstab_line_end(const Listing *listing, size_t record);

/* How many of the fields from `first` up to `end` two records have in common, before any that they have not. */
int crosstab_shared_fields(const Listing *listing, int first, int end, size_t a, size_t b);

/* By position of the axis that has those fields: the one that adds it up, or VECTOR_NO_ROW. `is_tree` is by field. */
uint32_t *crosstab_parents(Job *job, const Listing *listing, const CrosstabAxis *axis, int first, int end,
                           const bool *is_tree);

#endif
