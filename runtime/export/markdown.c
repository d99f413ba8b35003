/* A table in GitHub's Markdown, padded so that it also reads well as it is. */
#include "export/export.h"
#include "export/listing_texts.h"
#include "export/stretches.h"

enum { NARROWEST = 3, WIDEST_PADDED = 60, CELL_MARKS = 8 };

typedef struct Writer {
  Job *job;
  const Exhibit *exhibit;
  Buffer *scratch;
  Buffer *cell;
  size_t cell_width;
  size_t *widths; /* by column; while they are measured, each worker has its own after the others' */
  size_t columns;
  Buffer *text;
} Writer;

static bool add_markup(Writer *writer, const char *markup) {
  writer->cell_width += strlen(markup);
  return buffer_add(writer->job, writer->cell, text_of(markup));
}

static bool is_word(char c) { return (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z'); }

static const bool IS_SIGN[256] = {
    ['\\'] = true, ['`'] = true, ['*'] = true, ['['] = true, [']'] = true, ['<'] = true, ['>'] = true, ['|'] = true,
    ['~'] = true,  ['^'] = true, ['$'] = true, ['&'] = true, ['_'] = true, [':'] = true, ['.'] = true};

/* Of a sign. Most are markup wherever they stand. */
static bool is_markup(Text text, size_t at) {
  const char *c = text.bytes + at;
  bool has_next = at + 1 < text.length;
  switch (*c) {
  /* It takes two to make mathematics. */
  case '$': return memchr(text.bytes, '$', text.length) != memrchr(text.bytes, '$', text.length);
  case '&': return has_next && c[1] != ' ';
  case '_': return !(at > 0 && has_next && is_word(c[-1]) && is_word(c[1]));
  /* These two would make a link of an address. */
  case ':': return has_next && c[1] == '/';
  case '.': return at >= 3 && (c[-1] | ' ') == 'w' && strncasecmp(c - 3, "www", 3) == 0;
  default: return true;
  }
}

static bool add_text(Writer *writer, Text text) {
  size_t width;
  char *out = buffer_printable(writer->job, writer->scratch, &text, 0, &width)
                  ? buffer_room(writer->job, writer->cell, 2 * text.length)
                  : NULL;
  if (!out) return false;
  for (size_t i = 0; i < text.length; i++) {
    if (IS_SIGN[(uint8_t)text.bytes[i]] && is_markup(text, i)) *out++ = '\\', width++;
    *out++ = text.bytes[i];
  }
  writer->cell->length = (size_t)(out - writer->cell->bytes);
  writer->cell_width += width;
  return true;
}

static bool add_heading(Writer *writer, ExhibitHeading heading) {
  for (int i = 0; i < heading.indent; i++) {
    if (!add_markup(writer, "&emsp;")) return false;
  }
  if (!heading.is_total || heading.text.length == 0) return add_text(writer, heading.text);
  return add_markup(writer, "**") && add_text(writer, heading.text) && add_markup(writer, "**");
}

/* Markdown has one line of headings, so those of a column are joined. */
static bool add_column_headings(Writer *writer, size_t column) {
  for (int line = 0; line < exhibit_header_lines(writer->exhibit); line++) {
    Text text = exhibit_column_heading(writer->exhibit, column, line).text;
    if (text.length && !(add_markup(writer, line ? " / " : "") && add_text(writer, text))) return false;
  }
  return true;
}

/* Line 0 is the header. */
static bool compose_cell(Writer *writer, size_t line, size_t column) {
  const Exhibit *exhibit = writer->exhibit;
  size_t fields = (size_t)exhibit->listing.row_fields;
  char figure[DISPLAY_STYLED_SIZE];
  writer->cell->length = writer->cell_width = 0;
  if (column < fields) {
    return line ? add_heading(writer, exhibit_row_heading(exhibit, line - 1, (int)column))
                : add_text(writer, exhibit->listing.columns[column].name);
  }
  return line ? add_text(writer, exhibit_figure(exhibit, line - 1, column - fields, figure))
              : add_column_headings(writer, column - fields);
}

static bool measure_line(Writer *writer, size_t line) {
  for (size_t column = 0; column < writer->columns; column++) {
    if (!compose_cell(writer, line, column)) return false;
    size_t width = writer->cell_width < NARROWEST ? NARROWEST : writer->cell_width;
    if (width > WIDEST_PADDED) width = WIDEST_PADDED;
    if (width > writer->widths[column]) writer->widths[column] = width;
  }
  return true;
}

static bool is_figure(const Writer *writer, size_t column) {
  return column >= (size_t)writer->exhibit->listing.row_fields;
}

/* Writes the composed cell, with `filler` on the side that it is not aligned to. */
static bool write_cell(Writer *writer, size_t column, char filler) {
  size_t padding = writer->widths[column] > writer->cell_width ? writer->widths[column] - writer->cell_width : 0;
  char *out = buffer_room(writer->job, writer->text, writer->cell->length + padding + CELL_MARKS);
  if (!out) return false;
  *out++ = '|';
  *out++ = ' ';
  memset(out, filler, writer->cell->length + padding);
  if (writer->cell->length)
    memcpy(out + (is_figure(writer, column) ? padding : 0), writer->cell->bytes, writer->cell->length);
  out += writer->cell->length + padding;
  *out++ = ' ';
  if (column + 1 == writer->columns) out = mempcpy(out, "|\n", 2);
  writer->text->length = (size_t)(out - writer->text->bytes);
  return true;
}

static bool write_line(Writer *writer, size_t line) {
  for (size_t column = 0; column < writer->columns; column++) {
    if (!compose_cell(writer, line, column) || !write_cell(writer, column, ' ')) return false;
  }
  return true;
}

static bool write_rule(Writer *writer) {
  for (size_t column = 0; column < writer->columns; column++) {
    writer->cell->length = writer->cell_width = 0;
    if (!add_markup(writer, is_figure(writer, column) ? ":" : "") || !write_cell(writer, column, '-')) return false;
  }
  return true;
}

/* After the asterisks, no first character can begin a heading or a list. */
static bool write_caption(Writer *writer) {
  Text caption = writer->exhibit->caption;
  while (caption.length && *caption.bytes == ' ') caption = (Text){caption.bytes + 1, caption.length - 1};
  while (caption.length && caption.bytes[caption.length - 1] == ' ') caption.length--;
  return caption.length == 0 ||
         (add_markup(writer, "**") && add_text(writer, caption) && add_markup(writer, "**\n\n") &&
          buffer_add(writer->job, writer->text, buffer_text(writer->cell)));
}

static bool do_rows(Job *job, const void *context, size_t first, size_t end, int worker, Buffer *text) {
  Writer writer = *(const Writer *)context;
  writer.job = job;
  writer.text = text;
  if (!text) writer.widths += (size_t)worker * writer.columns;
  if (!(writer.scratch = buffer_new(job)) || !(writer.cell = buffer_new(job))) return false;
  for (size_t row = first; row < end; row++) {
    listing_fetch_ahead(&writer.exhibit->listing, writer.exhibit->crosstab.rows.records[row]);
    if (!(text ? write_line : measure_line)(&writer, row + 1)) return false;
  }
  return true;
}

bool export_markdown(Job *job, const void *document, const Output *output) {
  Exhibit exhibit = *(const Exhibit *)document;
  if (!exhibit_arrange_first(job, &exhibit, CROSSTAB_ALL, CROSSTAB_ALL)) return false;
  Writer writer = {job, &exhibit, buffer_new(job), buffer_new(job), .text = buffer_new(job)};
  writer.columns = (size_t)exhibit.listing.row_fields + exhibit.figure_columns;
  Stretches rows = stretches_of(job, exhibit.rows, writer.columns);
  writer.widths = job_zeroed(job, rows.workers * writer.columns, sizeof(size_t));
  if (job_failed(job) || !write_caption(&writer) || !measure_line(&writer, 0) ||
      !stretches_run(job, rows, do_rows, &writer, NULL)) {
    return false;
  }
  for (size_t i = writer.columns; i < rows.workers * writer.columns; i++) {
    if (writer.widths[i] > writer.widths[i % writer.columns]) writer.widths[i % writer.columns] = writer.widths[i];
  }
  return write_line(&writer, 0) && write_rule(&writer) && output_write(job, output, buffer_text(writer.text)) &&
         stretches_run(job, rows, do_rows, &writer, output);
}
