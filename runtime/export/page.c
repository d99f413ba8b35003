#include "export/page.h"

#include <limits.h>

static bool check_size(Job *job, const Page *page, size_t most_rows, size_t most_columns, const char *medium) {
  size_t rows = page->crosstab.rows.count, figures = page->crosstab.columns.count * (size_t)page->measures;
  size_t columns = (size_t)page->listing.row_fields + figures;
  const char *advice = "ask for fewer, or save it as CSV";
  if (rows > most_rows)
    return job_fail(job, "the grid has %zu rows, and %s holds %zu; %s", rows, medium, most_rows, advice);
  if (columns > most_columns) {
    return job_fail(job, "the grid has %zu columns, and %s holds %zu; %s", columns, medium, most_columns, advice);
  }
  return true;
}

static int suitable_decimals(const Page *page, const Vector *measure) {
  if (measure->type != VECTOR_F64 && measure->scale == 0) return 0;
  DisplayPrecision precision = {0};
  for (size_t cell = 0; cell < page->rows * page->crosstab.columns.shown; cell++) {
    uint32_t record = page->crosstab.cells[cell];
    if (record == VECTOR_NO_ROW || listing_member_style(&page->listing, record)) continue;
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

bool page_arrange_first(Job *job, Page *page, size_t rows, size_t columns) {
  const Listing *listing = &page->listing;
  page->measures = listing->column_count - listing->fields;
  page->decimals = job_zeroed(job, (size_t)page->measures, sizeof(int));
  page->shallowest = job_zeroed(job, (size_t)listing->row_fields, sizeof(int));
  if (!page->decimals || !page->shallowest) return false;
  if (listing->records == 0) {
    page->figure_columns = listing->row_fields == listing->fields ? (size_t)page->measures : 0;
    return true;
  }
  if (!crosstab_arrange(job, listing, rows, columns, &page->crosstab)) return false;
  page->rows = page->crosstab.rows.shown;
  page->figure_columns = page->crosstab.columns.shown * (size_t)page->measures;
  for (int m = 0; m < page->measures; m++) {
    const ListingColumn *measure = &listing->columns[listing->fields + m];
    if (!measure->style) page->decimals[m] = suitable_decimals(page, measure->vector);
  }
  for (int field = 0; field < listing->row_fields; field++) {
    if (page->is_tree[field]) page->shallowest[field] = least_depth(&listing->columns[field], &page->crosstab.rows);
  }
  return true;
}

bool page_arrange(Job *job, Page *page, size_t most_rows, size_t most_columns, const char *medium) {
  /* The first position alone tells the size, before anything is made for every cell. */
  return page_arrange_first(job, page, 1, 1) && check_size(job, page, most_rows, most_columns, medium) &&
         page_arrange_first(job, page, page->crosstab.rows.count, page->crosstab.columns.count);
}

static PageHeading heading_of(const Page *page, const CrosstabAxis *axis, size_t position, int field, int first_field) {
  size_t record = axis->records[position];
  const ListingColumn *column = &page->listing.columns[field];
  int32_t id = vector_id(column->vector, record);
  if (id < 0) {
    bool follows_total = field > first_field && vector_id(column[-1].vector, record) < 0;
    return (PageHeading){.text = follows_total ? text_of("") : page->total, .is_total = true};
  }
  const Text *names = page->names ? page->names[field] : NULL;
  Text text = names && names[position].bytes ? names[position] : listing_text(&page->listing, field, id);
  bool indented = field < page->listing.row_fields && page->is_tree[field];
  return (PageHeading){text.length ? text : text_of("(blank)"), false,
                       indented ? listing_depth(column, id) - page->shallowest[field] : 0};
}

PageHeading page_row_heading(const Page *page, size_t row, int field) {
  return heading_of(page, &page->crosstab.rows, row, field, 0);
}

static int level_of(const Listing *listing, size_t record, int first, int end) {
  int level = 0;
  for (int field = first; field < end; field++) level += vector_id(listing->columns[field].vector, record) >= 0;
  return level;
}

int page_row_level(const Page *page, size_t row) {
  return level_of(&page->listing, page->crosstab.rows.records[row], 0, page->listing.row_fields);
}

int page_column_level(const Page *page, size_t position) {
  return level_of(&page->listing, page->crosstab.columns.records[position], page->listing.row_fields,
                  page->listing.fields);
}

int page_header_lines(const Page *page) {
  int fields = page->listing.fields - page->listing.row_fields;
  return fields + (fields == 0 || !page->measure_is_captioned);
}

PageHeading page_column_heading(const Page *page, size_t column, int line) {
  const Listing *listing = &page->listing;
  size_t position = column / (size_t)page->measures, measure = column % (size_t)page->measures;
  int field = listing->row_fields + line;
  if (field == listing->fields) return (PageHeading){.text = listing->columns[(size_t)field + measure].name};
  return heading_of(page, &page->crosstab.columns, position, field, listing->row_fields);
}

static uint32_t record_at(const Page *page, size_t row, size_t column) {
  return page->crosstab.cells[row * page->crosstab.columns.shown + (uint32_t)column / (uint32_t)page->measures];
}

Number page_value(const Page *page, size_t row, size_t column) {
  uint32_t record = record_at(page, row, column), measure = (uint32_t)column % (uint32_t)page->measures;
  if (record == VECTOR_NO_ROW) return number_empty();
  return vector_number(page->listing.columns[(uint32_t)page->listing.fields + measure].vector, record);
}

const DisplayStyle *page_member_style(const Page *page, size_t row, size_t column) {
  uint32_t record = page->listing.member_style_count ? record_at(page, row, column) : VECTOR_NO_ROW;
  return record == VECTOR_NO_ROW ? NULL : listing_member_style(&page->listing, record);
}

Text page_figure(const Page *page, size_t row, size_t column, char out[DISPLAY_STYLED_SIZE]) {
  int measure = (int)column % page->measures;
  const DisplayStyle *style = page_member_style(page, row, column);
  if (!style) style = page->listing.columns[page->listing.fields + measure].style;
  Number value = page_value(page, row, column);
  return style ? display_styled(value, style, out) : display_number(value, page->decimals[measure], out);
}
