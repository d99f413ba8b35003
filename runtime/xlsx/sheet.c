#include "xlsx/sheet.h"

#include "source/cell.h"
#include "source/layout.h"

#include <inttypes.h>
#include <stdio.h>

enum { LETTERS = 26, MAX_ROW = 999999999 };

/* What a cell's attribute t says that its value is. Errors and ISO dates are stored as text. */
typedef enum Stored { STORED_NUMBER, STORED_SHARED, STORED_TEXT, STORED_BOOLEAN } Stored;

/* A cell that is parsed and not yet taken. A shared string is not copied, so that many uses of one take no room. */
typedef struct Waiting {
  uint32_t row;
  int column;
  XlsxKind kind;
  const CellList *texts;
  size_t index;
} Waiting;

struct XlsxSheet {
  Shared shared;
  const XlsxBook *book;
  XlsxTab tab;
  XlsxPart *part;
  bool in_data;
  uint32_t row;
  int column;
  Stored stored;
  XlsxFormat format;
  bool has_formula;
  bool has_value;
  CellList *texts;
  Waiting *waiting;
  size_t waiting_room;
  size_t waiting_count;
  size_t finished; /* how many of those are in rows that have ended */
  size_t taken;
  XlsxCell *cells;
};

const char *xlsx_read_reference(const char *name, int *column, uint32_t *row) {
  const char *at = name;
  for (*column = 0; *at >= 'A' && *at <= 'Z' && *column <= XLSX_MAX_COLUMNS; at++)
    *column = *column * LETTERS + (*at - 'A' + 1);
  for (*row = 0; *at >= '0' && *at <= '9' && *row <= MAX_ROW / 10; at++) *row = *row * 10 + (uint32_t)(*at - '0');
  return (*column)-- > 0 && *column<XLSX_MAX_COLUMNS && * row> 0 ? at : NULL;
}

XlsxReference xlsx_reference(int column, uint32_t row) {
  char letters[sizeof "XFD"] = "";
  char *first = letters + sizeof letters - 1;
  for (; column >= 0 && first > letters; column = column / LETTERS - 1) *--first = (char)('A' + column % LETTERS);
  XlsxReference reference;
  (void)snprintf(reference.string, sizeof reference.string, "%s%" PRIu32, first, row);
  return reference;
}

static bool fail_cell(Job *job, const XlsxSheet *sheet, const char *problem, Text value) {
  return xlsx_fail(job, sheet->book->archive, "row %" PRIu32 " of the sheet %s has %s %s", sheet->row,
                   TEXT_QUOTED(sheet->tab.name), problem, TEXT_QUOTED(value));
}

static bool start_row(Job *job, XlsxSheet *sheet, const char *number) {
  uint32_t row = sheet->row + 1;
  if (number && (!xlsx_read_index(number, &row) || row <= sheet->row))
    return fail_cell(job, sheet, "after it the misplaced row", text_of(number));
  sheet->row = row;
  sheet->column = -1;
  sheet->finished = sheet->waiting_count;
  return true;
}

static Stored stored_as(const char *type) {
  if (!type || xlsx_is(type, "n")) return STORED_NUMBER;
  if (xlsx_is(type, "s")) return STORED_SHARED;
  return xlsx_is(type, "b") ? STORED_BOOLEAN : STORED_TEXT;
}

static bool start_cell(Job *job, XlsxSheet *sheet, const char **attributes) {
  const char *name = xlsx_attribute(attributes, "r");
  int column = sheet->column + 1;
  uint32_t row, style = 0;
  if ((name && !xlsx_read_reference(name, &column, &row)) || column <= sheet->column || column >= XLSX_MAX_COLUMNS)
    return fail_cell(job, sheet, "the misplaced cell", text_of(name ? name : ""));
  sheet->column = column;
  sheet->stored = stored_as(xlsx_attribute(attributes, "t"));
  (void)xlsx_read_index(xlsx_attribute(attributes, "s"), &style);
  sheet->format = style < sheet->book->style_count ? sheet->book->styles[style] : (XlsxFormat){0};
  sheet->has_formula = sheet->has_value = false;
  return true;
}

static bool start_element(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  XlsxSheet *sheet = context;
  if (!sheet->in_data) {
    sheet->in_data = xlsx_is(name, "sheetData");
  } else if (xlsx_is(name, "c")) {
    return start_cell(job, sheet, attributes);
  } else if (xlsx_is(name, "v") || xlsx_is(name, "t")) {
    /* Some writers give an inline string in both. */
    if (name[0] == 'v') (void)xlsx_part_take(part);
    sheet->has_value = true;
    xlsx_part_gather(part);
  } else if (xlsx_is(name, "is")) {
    (void)xlsx_part_take(part);
  } else if (xlsx_is(name, "f")) {
    sheet->has_formula = true;
  } else if (xlsx_is(name, "row")) {
    return start_row(job, sheet, xlsx_attribute(attributes, "r"));
  }
  return true;
}

static bool add_cell(Job *job, XlsxSheet *sheet, XlsxKind kind, const CellList *texts, size_t index) {
  if (cell_trim(cell_list_at(texts, index)).length == 0) return true;
  if (sheet->waiting_count - sheet->finished == XLSX_MAX_COLUMNS || sheet->column < 0)
    return fail_cell(job, sheet, "a misplaced cell with", cell_list_at(texts, index));
  if (sheet->waiting_count == sheet->waiting_room) {
    size_t room = 2 * sheet->waiting_room + 1;
    if (!job_resize(job, &sheet->waiting, room, sizeof *sheet->waiting)) return false;
    if (!job_resize(job, &sheet->cells, room, sizeof *sheet->cells)) return false;
    sheet->waiting_room = room;
  }
  sheet->waiting[sheet->waiting_count++] = (Waiting){sheet->row, sheet->column, kind, texts, index};
  return true;
}

static bool add_text(Job *job, XlsxSheet *sheet, XlsxKind kind, Text text) {
  if (sheet->texts->length > LAYOUT_MAX_ROW) {
    return job_fail(job, "%s: row %" PRIu32 " of the sheet %s is longer than %d MiB; shorten it",
                    sheet->book->archive->path, sheet->row, TEXT_QUOTED(sheet->tab.name), LAYOUT_MAX_ROW_MIB);
  }
  return cell_trim(text).length == 0 ||
         (cell_list_add(job, sheet->texts, text) && add_cell(job, sheet, kind, sheet->texts, sheet->texts->count - 1));
}

/* Libraries that write formulas cannot compute them. They store no value, or a zero and a request to compute all. */
static bool is_uncalculated(const XlsxSheet *sheet, Text value) {
  if (!sheet->has_formula) return false;
  if (value.length == 0) return !sheet->has_value || sheet->stored != STORED_TEXT;
  return sheet->book->awaits_calculation && text_equal(value, text_of("0"));
}

static bool add_number(Job *job, XlsxSheet *sheet, Text value) {
  Number number;
  if (!number_parse(cell_trim(value), &number)) return add_text(job, sheet, XLSX_CELL_TEXT, value);
  char written[NUMBER_TEXT_SIZE];
  size_t length = xlsx_format_moment(sheet->format, sheet->book->from_1904, number, written);
  if (length) return add_text(job, sheet, XLSX_CELL_TEXT, (Text){written, length});
  return add_text(job, sheet, XLSX_CELL_NUMBER, (Text){written, xlsx_format_number(sheet->format, number, written)});
}

static bool end_cell(Job *job, XlsxSheet *sheet, Text value) {
  if (is_uncalculated(sheet, value)) return add_text(job, sheet, XLSX_CELL_UNCALCULATED, text_of(XLSX_UNCALCULATED));
  if (value.length == 0) return true;
  uint32_t index;
  switch (sheet->stored) {
  case STORED_NUMBER: return add_number(job, sheet, value);
  case STORED_SHARED:
    if (!xlsx_read_index(value.bytes, &index) || index >= sheet->book->strings->count)
      return fail_cell(job, sheet, "the unknown shared string", value);
    return add_cell(job, sheet, XLSX_CELL_TEXT, sheet->book->strings, index);
  case STORED_BOOLEAN:
    return add_text(job, sheet, XLSX_CELL_TEXT, text_of(strchr("1tT", value.bytes[0]) ? "true" : "false"));
  default: return add_text(job, sheet, XLSX_CELL_TEXT, value);
  }
}

static bool end_element(Job *job, void *context, XlsxPart *part, const char *name) {
  XlsxSheet *sheet = context;
  if (!sheet->in_data) return true;
  if (xlsx_is(name, "c")) return end_cell(job, sheet, xlsx_part_take(part));
  sheet->in_data = !xlsx_is(name, "sheetData");
  if (!sheet->in_data || xlsx_is(name, "row")) sheet->finished = sheet->waiting_count;
  return true;
}

static void sheet_destroy(void *object) {
  XlsxSheet *sheet = object;
  shared_release(sheet->part);
  shared_release(sheet->book);
  shared_release(sheet->texts);
  memory_free(sheet->waiting);
  memory_free(sheet->cells);
}

XlsxSheet *xlsx_sheet_open(Job *job, const XlsxBook *book, XlsxTab tab) {
  XlsxSheet *sheet = job_new(job, sizeof *sheet, sheet_destroy);
  if (!sheet) return NULL;
  sheet->book = shared_retain(book);
  sheet->tab = tab;
  sheet->column = -1;
  sheet->texts = shared_retain(cell_list_new(job));
  XlsxHandler handler = {start_element, end_element, sheet, XLSX_MAX_SHEET_MIB};
  sheet->part = shared_retain(xlsx_part_open(job, book->archive, tab.part, handler));
  return sheet->texts && sheet->part ? sheet : NULL;
}

/* Keeps only the row that the last piece left unfinished. */
static bool drop_taken(Job *job, XlsxSheet *sheet) {
  CellList *kept = cell_list_new(job);
  if (!kept) return false;
  sheet->waiting_count -= sheet->taken;
  for (size_t c = 0; c < sheet->waiting_count; c++) {
    Waiting cell = sheet->waiting[sheet->taken + c];
    if (cell.texts == sheet->texts) {
      if (!cell_list_add(job, kept, cell_list_at(cell.texts, cell.index))) return false;
      cell.texts = kept;
      cell.index = kept->count - 1;
    }
    sheet->waiting[c] = cell;
  }
  shared_release(sheet->texts);
  sheet->texts = shared_retain(kept);
  sheet->taken = sheet->finished = 0;
  return true;
}

bool xlsx_sheet_next(Job *job, XlsxSheet *sheet, XlsxRow *row) {
  while (sheet->taken == sheet->finished && !xlsx_part_ended(sheet->part)) {
    Job branch = job_branch(job);
    bool advanced = (sheet->taken == 0 || drop_taken(&branch, sheet)) && xlsx_part_advance(&branch, sheet->part);
    job_end(&branch);
    if (!advanced) return false;
  }
  *row = (XlsxRow){.cells = sheet->cells};
  for (; sheet->taken < sheet->finished; sheet->taken++) {
    const Waiting *cell = &sheet->waiting[sheet->taken];
    if (row->count && (cell->row != row->number || cell->column <= row->cells[row->count - 1].column)) break;
    row->number = cell->row;
    sheet->cells[row->count++] = (XlsxCell){cell_list_at(cell->texts, cell->index), cell->column, cell->kind, false};
  }
  return true;
}
