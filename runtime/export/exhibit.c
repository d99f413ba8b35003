#include "export/exhibit.h"

#include <limits.h>

static bool check_size(Job *job, const Exhibit *exhibit, size_t most_rows, size_t most_columns, const char *medium) {
  size_t rows = exhibit->crosstab.rows.count, figures = exhibit->crosstab.columns.count * (size_t)exhibit->measures;
  size_t columns = (size_t)exhibit->listing.row_fields + figures;
  const char *advice = "ask for fewer, or save it as CSV";
  if (rows > most_rows)
    return job_fail(job, "the grid has %zu rows, and %s holds %zu; %s", rows, medium, most_rows, advice);
  if (columns > most_columns) {
    return job_fail(job, "the grid has %zu columns, and %s holds %zu; %s", columns, medium, most_columns, advice);
  }
  return true;
}

static int suitable_decimals(const Exhibit *exhibit, const Vector *measure) {
  if (measure->type != VECTOR_F64 && measure->scale == 0) return 0;
  DisplayPrecision precision = {0};
  for (size_t cell = 0; cell < exhibit->rows * exhibit->crosstab.columns.shown; cell++) {
    uint32_t record = exhibit->crosstab.cells[cell];
    if (record == VECTOR_NO_ROW || listing_member_style(&exhibit->listing, record)) continue;
    display_consider(&precision, vector_number(measure, record));
    if (measure->type != VECTOR_F64 && display_is_settled(precision, measure->scale)) break;
  }
  return display_decimals(precision);
}

static int least_depth(const ListingColumn *field, const CrosstabAxis *rows) {
  int least = INT_MAX;
  for (size_t row = 0; row < rows->shown && least > 0; row++) {
    int32_t id = vector_id(field->vector, rows->records[row]);
    int depth = id < 0 ? least : listing_depth(field, id);
    if (depth < least) least = depth;
  }
  return least;
}

static bool is_under(const Outline *outline, int32_t member, int32_t ancestor) {
  while (member >= 0) {
    member = outline_parent(outline, 0, member);
    if (member == ancestor) return true;
  }
  return false;
}

static bool begins_group(const Listing *listing, int field, uint32_t record, uint32_t before) {
  for (int outer = 0; outer < field; outer++) {
    const Vector *ids = listing->columns[outer].vector;
    if (vector_id(ids, record) != vector_id(ids, before)) return true;
  }
  return false;
}

/* A row is indented only under its ancestors, so that one whose parent has no row is not taken for a stranger's child.
 * A page that begins deep in the tree keeps its depth until a shallower row comes. */
static int *tree_indents(Job *job, const Listing *listing, int field, const CrosstabAxis *rows) {
  const ListingColumn *column = &listing->columns[field];
  int *indents = job_zeroed(job, rows->shown, sizeof(int));
  if (!indents) return NULL;
  int32_t ancestors[OUTLINE_MAX_DEPTH + 1];
  int count = 0, margin = INT_MAX, least = least_depth(column, rows);
  for (size_t row = 0; row < rows->shown; row++) {
    int32_t id = vector_id(column->vector, rows->records[row]);
    if (row > 0 && begins_group(listing, field, rows->records[row], rows->records[row - 1])) count = 0;
    if (id < 0) continue;
    int32_t member = listing_member(column, id);
    while (count > 0 && !is_under(column->outline, member, ancestors[count - 1])) count--;
    if (count == 0 && listing_depth(column, id) - least < margin) margin = listing_depth(column, id) - least;
    indents[row] = margin + count;
    ancestors[count++] = member;
  }
  return indents;
}

bool exhibit_arrange_first(Job *job, Exhibit *exhibit, size_t rows, size_t columns) {
  const Listing *listing = &exhibit->listing;
  exhibit->measures = listing->column_count - listing->fields;
  exhibit->decimals = job_zeroed(job, (size_t)exhibit->measures, sizeof(int));
  exhibit->indents = job_zeroed(job, (size_t)listing->row_fields, sizeof(int *));
  if (!exhibit->decimals || !exhibit->indents) return false;
  if (listing->records == 0) {
    exhibit->figure_columns = listing->row_fields == listing->fields ? (size_t)exhibit->measures : 0;
    return true;
  }
  if (!crosstab_arrange(job, listing, rows, columns, &exhibit->crosstab)) return false;
  exhibit->rows = exhibit->crosstab.rows.shown;
  exhibit->figure_columns = exhibit->crosstab.columns.shown * (size_t)exhibit->measures;
  for (int m = 0; m < exhibit->measures; m++) {
    const ListingColumn *measure = &listing->columns[listing->fields + m];
    if (!measure->style) exhibit->decimals[m] = suitable_decimals(exhibit, measure->vector);
  }
  for (int field = 0; field < listing->row_fields; field++) {
    if (!exhibit->is_tree[field]) continue;
    exhibit->indents[field] = tree_indents(job, listing, field, &exhibit->crosstab.rows);
    if (!exhibit->indents[field]) return false;
  }
  return true;
}

bool exhibit_arrange(Job *job, Exhibit *exhibit, size_t most_rows, size_t most_columns, const char *medium) {
  /* The first position alone tells the size, before anything is made for every cell. */
  return exhibit_arrange_first(job, exhibit, 1, 1) && check_size(job, exhibit, most_rows, most_columns, medium) &&
         exhibit_arrange_first(job, exhibit, exhibit->crosstab.rows.count, exhibit->crosstab.columns.count);
}

static ExhibitHeading heading_of(const Exhibit *exhibit, const CrosstabAxis *axis, size_t position, int field,
                                 int first_field) {
  size_t record = axis->records[position];
  const ListingColumn *column = &exhibit->listing.columns[field];
  int32_t id = vector_id(column->vector, record);
  if (id < 0) {
    bool follows_total = field > first_field && vector_id(column[-1].vector, record) < 0;
    return (ExhibitHeading){.text = follows_total ? text_of("") : exhibit->total, .is_total = true};
  }
  const Text *names = exhibit->names ? exhibit->names[field] : NULL;
  Text text = names && names[position].bytes ? names[position] : listing_text(&exhibit->listing, field, id);
  bool indented = field < exhibit->listing.row_fields && exhibit->is_tree[field];
  return (ExhibitHeading){text.length ? text : text_of("(blank)"), false,
                          indented ? exhibit->indents[field][position] : 0};
}

ExhibitHeading exhibit_row_heading(const Exhibit *exhibit, size_t row, int field) {
  return heading_of(exhibit, &exhibit->crosstab.rows, row, field, 0);
}

static int level_of(const Listing *listing, size_t record, int first, int end) {
  int level = 0;
  for (int field = first; field < end; field++) level += vector_id(listing->columns[field].vector, record) >= 0;
  return level;
}

int exhibit_row_level(const Exhibit *exhibit, size_t row) {
  return level_of(&exhibit->listing, exhibit->crosstab.rows.records[row], 0, exhibit->listing.row_fields);
}

int exhibit_column_level(const Exhibit *exhibit, size_t position) {
  return level_of(&exhibit->listing, exhibit->crosstab.columns.records[position], exhibit->listing.row_fields,
                  exhibit->listing.fields);
}

int exhibit_header_lines(const Exhibit *exhibit) {
  int fields = exhibit->listing.fields - exhibit->listing.row_fields;
  return fields + (fields == 0 || !exhibit->measure_is_captioned);
}

ExhibitHeading exhibit_column_heading(const Exhibit *exhibit, size_t column, int line) {
  const Listing *listing = &exhibit->listing;
  size_t position = column / (size_t)exhibit->measures, measure = column % (size_t)exhibit->measures;
  int field = listing->row_fields + line;
  if (field == listing->fields) return (ExhibitHeading){.text = listing->columns[(size_t)field + measure].name};
  return heading_of(exhibit, &exhibit->crosstab.columns, position, field, listing->row_fields);
}

static uint32_t record_at(const Exhibit *exhibit, size_t row, size_t column) {
  return exhibit->crosstab
      .cells[row * exhibit->crosstab.columns.shown + (uint32_t)column / (uint32_t)exhibit->measures];
}

Number exhibit_value(const Exhibit *exhibit, size_t row, size_t column) {
  uint32_t record = record_at(exhibit, row, column), measure = (uint32_t)column % (uint32_t)exhibit->measures;
  if (record == VECTOR_NO_ROW) return number_empty();
  return vector_number(exhibit->listing.columns[(uint32_t)exhibit->listing.fields + measure].vector, record);
}

const DisplayStyle *exhibit_member_style(const Exhibit *exhibit, size_t row, size_t column) {
  uint32_t record = exhibit->listing.member_style_count ? record_at(exhibit, row, column) : VECTOR_NO_ROW;
  return record == VECTOR_NO_ROW ? NULL : listing_member_style(&exhibit->listing, record);
}

Text exhibit_figure(const Exhibit *exhibit, size_t row, size_t column, char out[DISPLAY_STYLED_SIZE]) {
  int measure = (int)column % exhibit->measures;
  const DisplayStyle *style = exhibit_member_style(exhibit, row, column);
  if (!style) style = exhibit->listing.columns[exhibit->listing.fields + measure].style;
  Number value = exhibit_value(exhibit, row, column);
  return style ? display_styled(value, style, out) : display_number(value, exhibit->decimals[measure], out);
}
