#include "source/header.h"

#include "source/cell.h"

#define USUAL_SEPARATORS ",;\t|"
#define DECLARATION "sep="

static bool fits(const Header *header, size_t row) {
  const PreviewRow *cells = &header->preview.rows[row];
  size_t width = header->layout.width;
  return !cells->flaw && cells->count >= width && preview_extent(&header->preview, row) <= width;
}

/* A spare separator could also be a stray one inside a cell, which pushed a blank last cell over the edge. */
static void judge_spare_cells(Header *header, bool has_header) {
  const Preview *preview = &header->preview;
  size_t width = header->layout.width, least = SIZE_MAX, rows = 0;
  header->dialect.last_is_filled = true;
  for (size_t row = header->layout.first_data; row < preview->count; row++) {
    if (!fits(header, row)) continue;
    if (preview->rows[row].count < least) least = preview->rows[row].count;
    header->dialect.last_is_filled &= preview_extent(preview, row) == width;
    rows++;
  }
  size_t cells = has_header ? preview->rows[header->layout.header].count : width;
  header->dialect.spare_cells = (int)((rows > 1 && least > cells ? least : cells) - width);
}

static Header *try_separator(Job *job, Text lines, uint64_t first_line, const FileOptions *options, char separator) {
  Header *header = job_zeroed(job, 1, sizeof *header);
  if (!header || !scanner_preview(job, separator, lines, &header->preview, header->starts)) return NULL;
  if (!layout_find(job, &header->preview, options, &header->layout)) return NULL;
  for (size_t row = 0; row < header->preview.count; row++) {
    header->preview.rows[row].line = first_line + header->starts[row].lines;
    header->fitting_rows += row >= header->layout.header && header->layout.width > 1 && fits(header, row);
  }
  header->dialect = (Dialect){.separator = separator, .width = (int)header->layout.width};
  if (header->layout.width) judge_spare_cells(header, !options->columns);
  return header;
}

static int compare_sizes(size_t a, size_t b) { return (a > b) - (a < b); }

static int compare_headers(const Header *a, const Header *b) {
  int order = compare_sizes(a->layout.expected_names, b->layout.expected_names);
  if (order == 0) order = compare_sizes(a->fitting_rows != 0, b->fitting_rows != 0);
  if (order == 0 && a->fitting_rows) {
    /* Rows that do not fit count against it: the wrong separator misses quotes, and so finds more rows of both kinds.
     */
    order = compare_sizes(2 * a->fitting_rows + b->preview.count, 2 * b->fitting_rows + a->preview.count);
  }
  return order ? order : compare_sizes(a->layout.width, b->layout.width);
}

Header *header_find(Job *job, Text lines, uint64_t first_line, const FileOptions *options) {
  if (options->separator) return try_separator(job, lines, first_line, options, options->separator);
  Header *best = NULL;
  for (const char *separator = USUAL_SEPARATORS; *separator; separator++) {
    if (best && !memchr(lines.bytes, *separator, lines.length)) continue;
    Header *header = try_separator(job, lines, first_line, options, *separator);
    if (!header) return NULL;
    int order = best ? compare_headers(header, best) : 1;
    if (order > 0) best = header;
    if (order == 0 && header->fitting_rows) best->rival = *separator;
  }
  return best;
}

char header_declared_separator(Text line) {
  size_t quotes = line.length && line.bytes[0] == '"', length = strlen(DECLARATION), at = quotes + length;
  if (line.length <= at || !cell_is_word((Text){line.bytes + quotes, length}, DECLARATION)) return 0;
  char separator = line.bytes[at];
  /* A spreadsheet that saves the file again quotes the line, or pads it with separators. */
  for (at += 1 + quotes; at < line.length; at++) {
    if (line.bytes[at] != separator && !cell_is_space(line.bytes[at])) return 0;
  }
  return (unsigned char)separator < 0x80 && !strchr("\"\r\n", separator) ? separator : 0;
}
