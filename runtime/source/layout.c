#include "source/layout.h"

#include "source/cell.h"
#include "source/clues.h"
#include "source/figure.h"

#include <inttypes.h>

/* No name that a reader looks for is longer, and folding a long cell is slow. */
enum { LONGEST_NAME = 512, YEAR_DIGITS = 4 };

size_t preview_extent(const Preview *preview, size_t row) {
  size_t extent = preview->rows[row].count;
  while (extent && preview_cell(preview, row, extent - 1).length == 0) extent--;
  return extent;
}

static size_t cell_count(const Preview *preview, size_t row) { return preview->rows[row].count; }

/* The greatest of the values that most rows have. */
static size_t usual(const Preview *preview, size_t (*measure)(const Preview *, size_t)) {
  size_t values[PREVIEW_ROWS], best = 0, best_rows = 0;
  for (size_t row = 0; row < preview->count; row++) {
    size_t rows = 0, value = values[row] = measure(preview, row);
    for (size_t other = 0; other <= row; other++) rows += values[other] == value;
    if (rows > best_rows || (rows == best_rows && value > best)) {
      best = value;
      best_rows = rows;
    }
  }
  return best;
}

static bool is_number(Text cell) {
  Number number;
  return figure_read(cell, '.', &number) || figure_read(cell, ',', &number);
}

/* Years are the numbers that headers have. */
static bool holds_data(const Preview *preview, size_t row) {
  for (size_t column = 0; column < cell_count(preview, row); column++) {
    Text cell = preview_cell(preview, row, column);
    bool is_year = cell.length == YEAR_DIGITS && (memcmp(cell.bytes, "19", 2) == 0 || memcmp(cell.bytes, "20", 2) == 0);
    if (!is_year && is_number(cell)) return true;
  }
  return false;
}

static bool is_mostly_filled(const Preview *preview, size_t row) {
  size_t filled = 0, extent = preview_extent(preview, row);
  for (size_t column = 0; column < extent; column++) filled += preview_cell(preview, row, column).length != 0;
  return 2 * filled >= extent;
}

/* Title lines are narrower than the table. If the first row as wide as that is data, the header is just too narrow. */
static size_t header_by_shape(const Preview *preview) {
  size_t extent = usual(preview, preview_extent), count = usual(preview, cell_count);
  for (size_t row = 0; row < preview->count; row++) {
    size_t own = preview_extent(preview, row);
    bool is_wide = own >= extent && (cell_count(preview, row) + 1 >= count || own > extent) && (own > 1 || count == 1);
    if (is_wide && is_mostly_filled(preview, row))
      return holds_data(preview, row) || row + 1 == preview->count ? 0 : row;
  }
  return 0;
}

static Dictionary *folded_names(Job *job, const CellList *names) {
  Dictionary *folded = dictionary_new(job);
  for (size_t n = 0; folded && n < names->count; n++) {
    Text name = cell_list_at(names, n);
    bool valid;
    if (!cell_normalise(job, &name, CELL_FOLDED, &valid) || dictionary_add(job, folded, name) < 0) return NULL;
  }
  return folded;
}

/* How many different ones of the names each row has. */
static bool count_names(Job *job, const Preview *preview, const CellList *names, size_t counts[PREVIEW_ROWS]) {
  const Dictionary *folded = folded_names(job, names);
  size_t *seen_until = folded ? job_zeroed(job, (size_t)folded->count, sizeof *seen_until) : NULL;
  if (!seen_until) return false;
  for (size_t row = 0; row < preview->count; row++) {
    for (size_t column = 0; column < cell_count(preview, row); column++) {
      Text cell = preview_cell(preview, row, column);
      bool valid;
      if (cell.length == 0 || cell.length > LONGEST_NAME) continue;
      if (!cell_normalise(job, &cell, CELL_FOLDED, &valid)) return false;
      int32_t code = dictionary_find(folded, cell);
      if (code < 0 || seen_until[code] > row) continue;
      seen_until[code] = row + 1;
      counts[row]++;
    }
  }
  return true;
}

static bool is_unit(Text cell) {
  static const char *const UNITS[] = {
      "%",   "#",   "kg", "g",     "t",   "lb",   "lbs",  "m",     "km",     "l",      "h",         "hours",    "days",
      "kwh", "pcs", "pc", "units", "qty", "000s", "'000", "(000)", "(000s)", "('000)", "thousands", "millions", NULL};
  if (cell.length == 0) return false;
  char first = cell.bytes[0], last = cell.bytes[cell.length - 1];
  bool bracketed = (first == '(' && last == ')') || (first == '[' && last == ']');
  return (bracketed && !is_number(cell)) || figure_is_currency(cell) || cell_is_one_of(cell, UNITS);
}

static bool is_over_number(const Preview *preview, size_t row, size_t column) {
  while (++row < preview->count) {
    if (is_number(preview_cell(preview, row, column))) return true;
  }
  return false;
}

/* Nothing but units and dashes, one of them over a number. */
static bool is_units_row(const Preview *preview, size_t row) {
  bool over_number = false;
  for (size_t column = 0; row + 1 < preview->count && column < cell_count(preview, row); column++) {
    Text cell = preview_cell(preview, row, column);
    if (cell.length == 0) continue;
    if (!is_unit(cell) && !text_equal(cell, text_of("-"))) return false;
    over_number |= is_over_number(preview, row, column);
  }
  return over_number;
}

bool layout_find(Job *job, const Preview *preview, const FileOptions *options, Layout *layout) {
  const CellList *names = options->columns ? options->columns : options->expected;
  size_t counts[PREVIEW_ROWS] = {0};
  if (names && !count_names(job, preview, names, counts)) return false;
  if (options->columns) {
    /* A file that has that very header must not gain a row by it. */
    *layout = (Layout){.first_data = counts[0] == options->columns->count, .width = options->columns->count};
    return true;
  }
  *layout = (Layout){.header = header_by_shape(preview)};
  if (preview->count == 0) return true;
  for (size_t row = 0; row < preview->count; row++) {
    size_t best = layout->header;
    /* A title may be one of the names too. */
    bool is_under_title =
        counts[row] && row > best && preview_extent(preview, best) == 1 && preview_extent(preview, row) > 1;
    if (counts[row] > counts[best] || (counts[row] == counts[best] && is_under_title)) layout->header = row;
  }
  layout->expected_names = counts[layout->header];
  layout->width = preview_extent(preview, layout->header);
  layout->first_data = layout->header + 1 + is_units_row(preview, layout->header + 1);
  return true;
}

static bool learn_missing(Job *job, Source *source, const CellList *words) {
  Dictionary *missing = dictionary_new(job);
  source->missing = shared_retain(missing);
  for (size_t word = 0; missing && word < words->count; word++) {
    if (dictionary_add(job, missing, cell_list_at(words, word)) < 0) return false;
  }
  return missing != NULL;
}

bool layout_apply(Job *job, const Preview *preview, const FileOptions *options, Layout layout, Source *source) {
  if (layout.width == 0) {
    return job_fail(job, "%s has no header%s; give it one, or pass columns", TEXT_QUOTED(text_of(source->name)),
                    options->skip ? " after the lines to skip" : ": it is empty");
  }
  if (layout.width > LAYOUT_MAX_COLUMNS) {
    return job_fail(job, "%s:%" PRIu64 ": the file has %zu columns, and the limit is %d; use fewer", source->name,
                    preview->rows[layout.header].line, layout.width, LAYOUT_MAX_COLUMNS);
  }
  const PreviewRow *header = &preview->rows[layout.header];
  if (!options->columns && header->flaw) {
    return job_fail(job, "%s:%" PRIu64 ": a cell of the header %s", source->name, header->line, header->flaw);
  }
  for (size_t c = 0; c < layout.width; c++) {
    Text name = options->columns ? cell_list_at(options->columns, c) : preview_cell(preview, layout.header, c);
    if (!cell_list_add(job, source->names, name)) return false;
  }
  source->is_file = true;
  source->may_have_totals = options->may_have_totals;
  source->notation.mixed_currencies = options->mixed_currencies;
  if (options->decimal)
    source->notation.given[TOPIC_NUMBERS] = 1U << (options->decimal == '.' ? READING_POINT : READING_COMMA);
  source->notation.given[TOPIC_DATES] = clues_date_order(options->dates);
  return source_seal_columns(job, source) && (!options->missing || learn_missing(job, source, options->missing));
}
