/* Recognises the rows in which a file adds up its other rows. */
#ifndef INGEST_TOTALS_H
#define INGEST_TOTALS_H

#include "base/table.h"
#include "frame/frame.h"
#include "ingest/load.h"

#define TOTALS_ADVICE "which would count twice; remove it, use the file option totals = false if it is data"
#define TOTALS_ROW "%s looks like a totals row, " TOTALS_ADVICE

/* Whether the key is Total, Subtotal or the like. */
bool totals_is_word(Text key);

/* TextMarks a row as bad if one of its cells is such a word. With `only_unused`, those in the columns that are read do
 * not count, as they may name members. False only if memory ran out. */
bool totals_check_row(const Source *source, Batch *batch, size_t row, bool only_unused);

/* Refuses a key such as "Bern Total" in a column that also has "Bern". */
bool totals_refuse_subtotals(Job *job, const Table *table, const TableColumn *column);

/* Lines whose keys are blank or hint at a total, and the sums of their measures. */
typedef struct Suspects {
  size_t rows;
  Number *sums;
  char place[JOB_MESSAGE_SIZE / 2]; /* of the first */
} Suspects;

/* Watches the first and the last line of each file, where a total without a plain name would be. */
typedef struct Totals {
  const LoadPlan *plan;
  const Source *source;
  bool in_file;
  Suspects first_lines;
  Suspects last_lines;
  Suspects latest;
  int opening_lines; /* how many at the top of the file have been added up */
  Number *opening_sums;
  size_t rows; /* these two are of the facts that have been counted */
  Number *sums;
} Totals;

bool totals_start(Job *job, Totals *totals, const LoadPlan *plan, const Source *source);

/* `values` has a vector for each measure. It refuses a subtotal of the first lines. */
bool totals_watch(Job *job, Totals *totals, const Batch *batch, const Vector *const *values);
void totals_end_file(Totals *totals);

/* For facts that will not be among the segments at the end. */
bool totals_count(Job *job, Totals *totals, Frames facts);

/* Refuses the load if those lines hold the sum of all the others. */
bool totals_check(Job *job, Totals *totals, Frames segments);

#endif
