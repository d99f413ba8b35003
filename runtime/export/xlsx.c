/* A workbook of one sheet. Rows go out as they are made, so memory does not grow with them. */
#include "export/export.h"
#include "export/xlsx_library.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

enum {
  DEEPEST_INDENT = 15,
  DEEPEST_GROUP = 7,
  NARROWEST = 8,
  WIDEST = 60,
  LONGEST_TEXT = 32767,
  LONGEST_SHEET_NAME = 31,
  MOST_DECIMALS = 15,
  HEADER_COLOUR = 0xE8EDF4,
  PIECE_SIZE = 64 * 1024,
};

typedef struct Writer {
  Job *job;
  const Exhibit *exhibit;
  XlsxWriterLibrary calls;
  lxw_workbook *book;
  lxw_worksheet *sheet;
  lxw_row_t row;
  Buffer *scratch;
  Buffer *cell;
  size_t *widths;                            /* by column */
  lxw_format *header[2];                     /* by whether it is over figures */
  lxw_format *labels[2][DEEPEST_INDENT + 1]; /* by whether it is bold, then by indent; NULL for plain text */
  lxw_format **figures;                      /* by measure and then by format of members, then by whether it is bold */
} Writer;

static bool succeeded(Writer *writer, lxw_error error) {
  return error == LXW_NO_ERROR ||
         job_fail(writer->job, "cannot make the workbook: %s", writer->calls.lxw_strerror(error));
}

static bool made(Writer *writer, const void *object) {
  return succeeded(writer, object ? LXW_NO_ERROR : LXW_ERROR_MEMORY_MALLOC_FAILED);
}

static lxw_format *new_format(Writer *writer, bool bold) {
  lxw_format *format = writer->calls.workbook_add_format(writer->book);
  if (made(writer, format) && bold) writer->calls.format_set_bold(format);
  return format;
}

/* The library looks a format up again for every cell if it equals an earlier one, or the default. */
static bool add_figure_format(Writer *writer, int place, bool bold, const char *pattern) {
  for (int earlier = 0; earlier < place; earlier++) {
    lxw_format *same = writer->figures[2 * place + bold] = writer->figures[2 * earlier + bold];
    if (strcmp(same->num_format, pattern) == 0) return true;
  }
  lxw_format *format = writer->figures[2 * place + bold] = new_format(writer, bold);
  if (format) writer->calls.format_set_num_format(format, pattern);
  return format != NULL;
}

static bool add_formats(Writer *writer, bool bold) {
  const Exhibit *exhibit = writer->exhibit;
  for (int indent = bold ? 0 : 1; indent <= DEEPEST_INDENT; indent++) {
    if (!(writer->labels[bold][indent] = new_format(writer, bold))) return false;
    writer->calls.format_set_indent(writer->labels[bold][indent], (uint8_t)indent);
  }
  for (int m = 0; m < exhibit->measures; m++) {
    char plain[] = "#,##0.000000000000000";
    int decimals = exhibit->decimals[m] < MOST_DECIMALS ? exhibit->decimals[m] : MOST_DECIMALS;
    plain[strlen("#,##0") + (size_t)(decimals ? decimals + 1 : 0)] = '\0';
    const DisplayStyle *style = exhibit->listing.columns[exhibit->listing.fields + m].style;
    if (!add_figure_format(writer, m, bold, style ? style->pattern : plain)) return false;
  }
  for (int s = 0; s < exhibit->listing.member_style_count; s++) {
    if (!add_figure_format(writer, exhibit->measures + s, bold, exhibit->listing.member_styles[s].pattern))
      return false;
  }
  return true;
}

static bool add_header_format(Writer *writer, bool over_figures) {
  lxw_format *format = writer->header[over_figures] = new_format(writer, true);
  if (!format) return false;
  writer->calls.format_set_bg_color(format, HEADER_COLOUR);
  if (over_figures) writer->calls.format_set_align(format, LXW_ALIGN_RIGHT);
  return true;
}

/* U+FFFE and U+FFFF, which XML does not allow. */
static bool is_forbidden(Text text, size_t at) {
  return at + 2 < text.length && memcmp(text.bytes + at, "\xEF\xBF", 2) == 0 && (uint8_t)text.bytes[at + 2] >= 0xBE;
}

/* Excel reads _x0041_ as "A", unless its first underscore is itself written that way. */
static bool is_code(Text text, size_t at) {
  if (text.bytes[at] != '_' || at + 6 >= text.length || text.bytes[at + 1] != 'x' || text.bytes[at + 6] != '_')
    return false;
  for (size_t i = at + 2; i < at + 6; i++) {
    if (!isxdigit((unsigned char)text.bytes[i])) return false;
  }
  return true;
}

/* Returns the text as a string that the file can hold, until the next call. NULL on failure. */
static char *cell_string(Writer *writer, Text text, size_t *width) {
  if (!buffer_printable(writer->job, writer->scratch, &text, 0, width)) return NULL;
  char *string = buffer_room(writer->job, writer->cell, 3 * text.length + 1), *out = string;
  if (!string) return NULL;
  for (size_t i = 0; i < text.length; i++) {
    if (is_forbidden(text, i)) {
      out = stpcpy(out, "\xEF\xBF\xBD");
      i += 2;
    } else if (is_code(text, i)) {
      out = stpcpy(out, "_x005F_");
    } else {
      *out++ = text.bytes[i];
    }
  }
  *out = '\0';
  return string;
}

static void widen(Writer *writer, size_t column, size_t width) {
  if (width > writer->widths[column]) writer->widths[column] = width;
}

static bool write_text(Writer *writer, size_t column, ExhibitHeading heading, lxw_format *format) {
  size_t width;
  const char *string = cell_string(writer, heading.text, &width);
  if (!string) return false;
  widen(writer, column, width + 2 * (size_t)heading.indent);
  lxw_error error = writer->calls.worksheet_write_string(writer->sheet, writer->row, (lxw_col_t)column, string, format);
  if (error != LXW_ERROR_MAX_STRING_LENGTH_EXCEEDED) return succeeded(writer, error);
  return job_fail(writer->job, "%s is longer than the %d characters that a workbook's cell holds; save as CSV",
                  TEXT_QUOTED(heading.text), LONGEST_TEXT);
}

static bool write_header(Writer *writer) {
  const Exhibit *exhibit = writer->exhibit;
  size_t fields = (size_t)exhibit->listing.row_fields;
  if (exhibit->caption.length) {
    if (!write_text(writer, 0, (ExhibitHeading){.text = exhibit->caption}, writer->labels[true][0])) return false;
    writer->widths[0] = 0; /* it runs on over the empty cells beside it */
    writer->row++;
  }
  for (int line = 0, lines = exhibit_header_lines(exhibit); line < lines; line++, writer->row++) {
    for (size_t column = 0; column < fields + exhibit->figure_columns; column++) {
      ExhibitHeading heading = {.text = text_of("")};
      if (column >= fields) heading = exhibit_column_heading(exhibit, column - fields, line);
      if (column < fields && line + 1 == lines) heading.text = exhibit->listing.columns[column].name;
      if (!write_text(writer, column, heading, writer->header[column >= fields])) return false;
    }
  }
  writer->calls.worksheet_freeze_panes(writer->sheet, writer->row, (lxw_col_t)(exhibit->figure_columns ? fields : 0));
  return true;
}

static int named_fields(const Exhibit *exhibit, size_t row) {
  int named = 0;
  for (int field = 0; field < exhibit->listing.row_fields; field++)
    named += !exhibit_row_heading(exhibit, row, field).is_total;
  return named;
}

/* Where there are totals, the rows that each adds up are a group that the reader can collapse. */
static bool write_row(Writer *writer, size_t row, bool grouped) {
  const Exhibit *exhibit = writer->exhibit;
  int fields = exhibit->listing.row_fields, named = named_fields(exhibit, row);
  bool bold = named < fields;
  lxw_row_col_options group = {.level = (uint8_t)(named < DEEPEST_GROUP ? named : DEEPEST_GROUP)};
  if (grouped && !succeeded(writer, writer->calls.worksheet_set_row_opt(writer->sheet, writer->row, LXW_DEF_ROW_HEIGHT,
                                                                        NULL, &group))) {
    return false;
  }
  for (int field = 0; field < fields; field++) {
    ExhibitHeading heading = exhibit_row_heading(exhibit, row, field);
    if (heading.indent > DEEPEST_INDENT) heading.indent = DEEPEST_INDENT;
    if (!write_text(writer, (size_t)field, heading, writer->labels[bold][heading.indent])) return false;
  }
  for (size_t column = 0; column < exhibit->figure_columns; column++) {
    Number value = exhibit_value(exhibit, row, column);
    if (value.kind == NUMBER_EMPTY) continue;
    char figure[DISPLAY_STYLED_SIZE];
    size_t place = (size_t)fields + column;
    widen(writer, place, exhibit_figure(exhibit, row, column, figure).length);
    const DisplayStyle *own = exhibit_member_style(exhibit, row, column);
    size_t kind =
        own ? (size_t)(exhibit->measures + (own - exhibit->listing.member_styles)) : column % (size_t)exhibit->measures;
    lxw_format *format = writer->figures[2 * kind + bold];
    lxw_error error = writer->calls.worksheet_write_number(writer->sheet, writer->row, (lxw_col_t)place,
                                                           number_to_double(value), format);
    if (!succeeded(writer, error)) return false;
  }
  writer->row++;
  return true;
}

static bool set_widths(Writer *writer, size_t columns) {
  for (size_t column = 0; column < columns; column++) {
    size_t width = writer->widths[column];
    double room = 2 + 1.1 * (double)(width < NARROWEST ? NARROWEST : width > WIDEST ? WIDEST : width);
    lxw_col_t place = (lxw_col_t)column;
    if (!succeeded(writer, writer->calls.worksheet_set_column(writer->sheet, place, place, room, NULL))) return false;
  }
  return true;
}

/* Excel refuses a name that is long, that has certain signs, or that is the one it keeps for itself. */
static bool add_sheet(Writer *writer) {
  size_t width;
  char *name = cell_string(writer, writer->exhibit->title, &width), *end = name;
  if (!name) return false;
  for (int units = 0; *end; end++) {
    uint8_t byte = (uint8_t)*end;
    units += byte >= 0xF0 ? 2 : (byte & 0xC0) != 0x80;
    if (units > LONGEST_SHEET_NAME) break;
    if (strchr("[]:*?/\\'", *end)) *end = ' ';
  }
  *end = '\0';
  bool usable = end > name && strcasecmp(name, "History") != 0;
  writer->sheet = writer->calls.workbook_add_worksheet(writer->book, usable ? name : NULL);
  return made(writer, writer->sheet);
}

static bool fill_book(Writer *writer) {
  const Exhibit *exhibit = writer->exhibit;
  size_t columns = (size_t)exhibit->listing.row_fields + exhibit->figure_columns;
  writer->scratch = buffer_new(writer->job);
  writer->cell = buffer_new(writer->job);
  writer->widths = job_zeroed(writer->job, columns + 1, sizeof(size_t));
  writer->figures = job_alloc(writer->job, 2 * (size_t)(exhibit->measures + exhibit->listing.member_style_count),
                              sizeof(lxw_format *));
  if (job_failed(writer->job) || !add_sheet(writer) || !add_formats(writer, false) || !add_formats(writer, true) ||
      !add_header_format(writer, false) || !add_header_format(writer, true) || !write_header(writer)) {
    return false;
  }
  bool grouped = exhibit->rows > 0 && named_fields(exhibit, exhibit->rows - 1) < exhibit->listing.row_fields;
  for (size_t row = 0; row < exhibit->rows; row++) {
    if (!job_may_go_on(writer->job) || !write_row(writer, row, grouped)) return false;
  }
  return set_widths(writer, columns);
}

/* The library does not notice when its file of rows could not be written. */
static bool write_book(Writer *writer, const char *path, char *folder) {
  lxw_workbook_options options = {.constant_memory = true, .tmpdir = folder};
  writer->book = writer->calls.workbook_new_opt(path, &options);
  if (!made(writer, writer->book)) return false;
  bool filled = fill_book(writer);
  FILE *rows = writer->sheet ? writer->sheet->optimize_tmpfile : NULL;
  if (filled && rows && (fflush(rows) != 0 || ferror(rows))) {
    filled = job_fail(writer->job, "cannot make the workbook: %s is full; free some space there",
                      TEXT_QUOTED(text_of(folder)));
  }
  if (filled) return succeeded(writer, writer->calls.workbook_close(writer->book));
  if (rows) {
    (void)fclose(rows);
    writer->sheet->optimize_tmpfile = NULL;
  }
  writer->calls.lxw_workbook_free(writer->book);
  return false;
}

static bool copy_out(Job *job, int file, const Output *output) {
  char *piece = job_alloc(job, PIECE_SIZE, 1);
  ssize_t size = 0;
  while (piece && (size = read(file, piece, PIECE_SIZE)) > 0) {
    if (!output_write(job, output, (Text){piece, (size_t)size})) return false;
  }
  return piece && (size == 0 || job_fail(job, "cannot make the workbook: %s", strerror(errno)));
}

bool export_xlsx(Job *job, const void *document, const Output *output) {
  Exhibit exhibit = *(const Exhibit *)document;
  Writer writer = {.job = job, .exhibit = &exhibit};
  size_t rows = LXW_ROW_MAX - (size_t)exhibit_header_lines(&exhibit) - (exhibit.caption.length > 0);
  if (!xlsx_writer_library_load(job, &writer.calls) ||
      !exhibit_arrange(job, &exhibit, rows, LXW_COL_MAX, "a worksheet"))
    return false;

  char *folder = getenv("TMPDIR"), path[PATH_MAX];
  if (!folder || !*folder) folder = P_tmpdir;
  (void)snprintf(path, sizeof path, "%s/cuboid-XXXXXX", folder);
  int file = mkostemp(path, O_CLOEXEC);
  if (file < 0)
    return job_fail(job, "cannot make the workbook in %s: %s; set TMPDIR", TEXT_QUOTED(text_of(folder)),
                    strerror(errno));
  /* The library prints numbers in the thread's locale, and a decimal comma would ruin them. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), former = uselocale(plain);
  bool written = made(&writer, plain) && write_book(&writer, path, folder) && copy_out(job, file, output);
  (void)uselocale(former);
  if (plain) freelocale(plain);
  (void)unlink(path);
  (void)close(file);
  return written;
}
