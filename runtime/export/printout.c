#include "export/printout.h"

#include "export/namesakes.h"

enum {
  LEAST_COLUMNS = 3, /* measures go before the columns are so few that nothing is left to compare */
  LEAST_FIELDS = 3,
  LONGEST_LABEL = 24,
  FACT_LABEL = 14,
  SHORTEST_LABEL = 4,
};

static bool fits(Job *job, const Printout *printout) {
  Job branch = job_branch(job);
  size_t width;
  bool is_measured = printout_lines(&branch, printout, NULL, &width);
  job_end(&branch);
  return is_measured && width <= printout->width;
}

/* Gives one of the printout's settings the greatest value with which it fits, or else `least`. */
static bool take_most(Job *job, Printout *printout, size_t *setting, size_t least, size_t most) {
  while (least < most) {
    *setting = (least + most + 1) / 2;
    if (fits(job, printout))
      least = *setting;
    else
      most = *setting - 1;
  }
  *setting = least;
  return fits(job, printout);
}

/* Cuts long labels, then columns, then measures, then the labels further. A figure is never cut. */
static void fit(Job *job, Printout *printout) {
  size_t columns = size_min(printout->columns, printout->width / 3 + 1), few = size_min(columns, LEAST_COLUMNS);
  size_t fields = printout->fields, measures = printout->measures;
  printout->columns = columns;
  printout->is_whole = fits(job, printout);
  if (printout->is_whole) {
    printout->is_whole = columns == printout->exhibit.crosstab.columns.shown;
    return;
  }
  if (take_most(job, printout, &printout->longest, LONGEST_LABEL, printout->width)) return;
  if (printout->is_of_facts && (take_most(job, printout, &printout->longest, FACT_LABEL, LONGEST_LABEL) ||
                                take_most(job, printout, &printout->fields, size_min(fields, LEAST_FIELDS), fields))) {
    return;
  }
  if (take_most(job, printout, &printout->columns, few, columns)) return;
  if (take_most(job, printout, &printout->measures, size_min(measures, 1), measures) &&
      take_most(job, printout, &printout->columns, few, columns)) {
    return;
  }
  if (take_most(job, printout, &printout->columns, 1, columns)) return;
  (void)take_most(job, printout, &printout->longest, SHORTEST_LABEL, LONGEST_LABEL);
}

/* A row that adds up others would dwarf them, so it has no bar. */
static bool *find_sums(Job *job, const Exhibit *exhibit) {
  size_t fields = (size_t)exhibit->listing.row_fields;
  bool *adds_up = job_zeroed(job, exhibit->rows, sizeof *adds_up);
  const uint32_t *parents =
      crosstab_parents(job, &exhibit->listing, &exhibit->crosstab.rows, 0, (int)fields, exhibit->is_tree);
  if (!adds_up || !parents) return NULL;
  for (size_t row = 0; row < exhibit->rows; row++) {
    if (parents[row] != VECTOR_NO_ROW) adds_up[parents[row]] = true;
    if (fields > 0 && exhibit_row_level(exhibit, row) == 0) adds_up[row] = true;
  }
  return adds_up;
}

bool printout_write(Job *job, Printout *printout, Buffer *text) {
  Exhibit *exhibit = &printout->exhibit;
  if (!exhibit_arrange_first(job, exhibit, printout->most_rows,
                             printout->sparklines ? CROSSTAB_ALL : printout->most_columns) ||
      (printout->tells_apart && !namesakes_tell_apart(job, exhibit))) {
    return false;
  }
  if (printout->bars >= 0 && !(printout->adds_up = find_sums(job, exhibit))) return false;
  printout->sparklines &= exhibit->listing.fields > exhibit->listing.row_fields;
  printout->columns = size_min(printout->most_columns, exhibit->crosstab.columns.shown);
  printout->measures = (size_t)exhibit->measures;
  printout->fields = (size_t)exhibit->listing.row_fields;
  printout->is_whole = true;
  if (printout->width) fit(job, printout);
  size_t width;
  return !job_failed(job) && printout_lines(job, printout, text, &width);
}
