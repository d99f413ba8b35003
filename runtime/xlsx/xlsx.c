#include "xlsx/xlsx.h"

#include "source/cell.h"
#include "source/figure.h"
#include "source/sheet.h"
#include "xlsx/merges.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_NAMES_SHOWN = 8, MOST_NOTE_ROWS = 50, SAMPLED_ROWS = 1000 };

typedef struct Workbook {
  Sheet sheet;
  XlsxSheet *rows;
  XlsxMerges *merges;
  char *name;
  char decimal; /* 0 if each column settles its own */
  bool takes_uncalculated;
} Workbook;

typedef struct SheetNames {
  char string[(MOST_NAMES_SHOWN + 1) * (sizeof(Quoted) + 2)];
  size_t count;
} SheetNames;

static void list_name(SheetNames *names, Text name) {
  size_t length = strlen(names->string);
  if (names->count <= MOST_NAMES_SHOWN) {
    (void)snprintf(names->string + length, sizeof names->string - length, "%s%s", length ? ", " : "",
                   names->count < MOST_NAMES_SHOWN ? TEXT_QUOTED(name) : "...");
  }
  names->count++;
}

/* A few rows of one cell each are notes, and cannot be the rest of another sheet's table. */
typedef enum Content { CONTENT_NONE, CONTENT_NOTES, CONTENT_TABLE } Content;

static bool read_content(Job *job, const XlsxBook *book, XlsxTab tab, Content *content, bool *is_wide) {
  Job branch = job_branch(job);
  XlsxSheet *sheet = xlsx_sheet_open(&branch, book, tab);
  XlsxRow row = {0};
  int rows = 0;
  while (sheet && rows <= MOST_NOTE_ROWS && xlsx_sheet_next(&branch, sheet, &row) && row.count == 1) rows++;
  *is_wide = row.count > 1;
  *content = *is_wide || rows > MOST_NOTE_ROWS ? CONTENT_TABLE : rows ? CONTENT_NOTES : CONTENT_NONE;
  job_end(&branch);
  return !job_failed(job);
}

/* To take the first of several tables would leave out the others' rows without a word. */
static bool find_only_tab(Job *job, const XlsxBook *book, XlsxTab *chosen) {
  SheetNames filled = {0};
  size_t tables = 0, wide = 0;
  *chosen = xlsx_book_tab(book, 0);
  for (size_t t = 0; t < xlsx_book_tab_count(book); t++) {
    XlsxTab tab = xlsx_book_tab(book, t);
    Content content = CONTENT_NONE;
    bool is_wide = false;
    if (!tab.hidden && !read_content(job, book, tab, &content, &is_wide)) return false;
    if (content == CONTENT_NONE) continue;
    if (filled.count == 0 || (content == CONTENT_TABLE && tables == 0)) *chosen = tab;
    tables += content == CONTENT_TABLE;
    wide += is_wide;
    list_name(&filled, tab.name);
  }
  return filled.count <= 1 || (tables == 1 && wide == 1) ||
         job_fail(job, "%s has %zu sheets with cells (%s); name one, as in cuboid.xlsx(path, { sheet = %s })",
                  TEXT_QUOTED(text_of(book->archive->path)), filled.count, filled.string, TEXT_QUOTED(chosen->name));
}

static bool find_tab(Job *job, const XlsxBook *book, XlsxChoice choice, XlsxTab *chosen) {
  if (!choice.name && !choice.position) return find_only_tab(job, book, chosen);
  Text wanted = text_of(choice.name ? choice.name : "");
  SheetNames known = {0};
  bool valid;
  if (!cell_normalise(job, &wanted, CELL_FOLDED, &valid)) return false;
  for (size_t t = 0; t < xlsx_book_tab_count(book); t++) {
    *chosen = xlsx_book_tab(book, t);
    Text name = chosen->name;
    if (!cell_normalise(job, &name, CELL_FOLDED, &valid)) return false;
    if (choice.name ? text_equal(name, wanted) : (int64_t)t + 1 == choice.position) return true;
    list_name(&known, chosen->name);
  }
  Quoted asked = text_quoted(text_of(choice.name ? choice.name : ""));
  if (!choice.name) (void)snprintf(asked.string, sizeof asked.string, "%" PRId64, choice.position);
  return job_fail(job, "%s has no sheet %s; use one of %s", TEXT_QUOTED(text_of(book->archive->path)), asked.string,
                  known.string);
}

static bool is_figure(Text text, char decimal) { return figure_read(cell_trim(text), decimal, &(Number){0}); }

/* A stored 1.234 is certain, so the column's other cells must not get to decide what its point means. They may in a
 * sheet that has decimal commas in its text, and stores no fraction. */
static bool choose_decimal(Job *job, const XlsxBook *book, XlsxTab tab, char *decimal) {
  Job branch = job_branch(job);
  XlsxSheet *sheet = xlsx_sheet_open(&branch, book, tab);
  XlsxRow row;
  bool has_comma = false, has_fraction = false;
  for (size_t rows = 0; sheet && !has_fraction && (has_comma || rows < SAMPLED_ROWS); rows++) {
    if (!job_may_go_on(&branch) || !xlsx_sheet_next(&branch, sheet, &row) || row.count == 0) break;
    for (const XlsxCell *cell = row.cells; cell < row.cells + row.count; cell++) {
      has_fraction |= cell->kind == XLSX_CELL_NUMBER && memchr(cell->text.bytes, '.', cell->text.length);
      has_comma = has_comma || (is_figure(cell->text, ',') && !is_figure(cell->text, '.'));
    }
  }
  job_end(&branch);
  *decimal = has_comma && !has_fraction ? 0 : '.';
  return !job_failed(job);
}

/* An amount merged over several rows must count once. A number that begins its row is a label, such as a year. */
static bool would_count_twice(const Workbook *workbook, XlsxRow row, size_t index) {
  XlsxCell cell = row.cells[index];
  return cell.repeated && index > 0 &&
         (cell.kind == XLSX_CELL_NUMBER || (workbook->decimal != ',' && is_figure(cell.text, '.')) ||
          (workbook->decimal != '.' && is_figure(cell.text, ',')));
}

static bool add_cell(Job *job, const Workbook *workbook, XlsxCell cell, uint32_t row, CellList *cells) {
  if (cell.kind == XLSX_CELL_UNCALCULATED && !workbook->takes_uncalculated) {
    return job_fail(job,
                    "%s:%" PRIu32 ": the formula in %s was never calculated; recalculate and save the workbook in a "
                    "spreadsheet program, or read such cells as empty with missing = \"" XLSX_UNCALCULATED "\"",
                    workbook->name, row, xlsx_reference(cell.column, row).string);
  }
  if (cells->length + cell.text.length > LAYOUT_MAX_ROW) {
    return job_fail(job, "%s:%" PRIu32 ": the row is longer than %d MiB; shorten it", workbook->name, row,
                    LAYOUT_MAX_ROW_MIB);
  }
  while (cells->count < (size_t)cell.column) {
    if (!cell_list_add(job, cells, text_of(""))) return false;
  }
  size_t start = cells->length;
  if (!cell_list_add(job, cells, cell.text)) return false;
  char *point = cell.kind == XLSX_CELL_NUMBER ? strchr(cells->bytes + start, '.') : NULL;
  if (point) *point = workbook->decimal;
  return true;
}

static bool next_row(Job *job, Sheet *sheet, CellList *cells, uint64_t *line) {
  Workbook *workbook = (Workbook *)sheet;
  XlsxRow row;
  if (!xlsx_sheet_next(job, workbook->rows, &row) || !xlsx_merges_fill(job, workbook->merges, &row)) return false;
  *line = row.count ? row.number : 0;
  for (size_t c = 0; c < row.count; c++) {
    if (!would_count_twice(workbook, row, c) && !add_cell(job, workbook, row.cells[c], row.number, cells)) return false;
  }
  return true;
}

static void workbook_destroy(void *object) {
  Workbook *workbook = object;
  shared_release(workbook->rows);
  shared_release(workbook->merges);
  memory_free(workbook->name);
}

static bool lists(const CellList *words, const char *word) {
  for (size_t w = 0; words && w < words->count; w++) {
    if (text_equal(cell_list_at(words, w), text_of(word))) return true;
  }
  return false;
}

Source *xlsx_open(Job *job, const char *path, XlsxChoice choice, const FileOptions *options) {
  Workbook *workbook = job_new(job, sizeof *workbook, workbook_destroy);
  const XlsxBook *book = workbook ? xlsx_book_open(job, path) : NULL;
  XlsxTab tab;
  if (!book || !find_tab(job, book, choice, &tab)) return NULL;
  if (!job_resize(job, &workbook->name, strlen(path) + sizeof(Quoted) + sizeof "[]", 1)) return NULL;
  (void)sprintf(workbook->name, choice.name || choice.position ? "%s[%s]" : "%s", path, TEXT_QUOTED(tab.name));
  FileOptions settled = *options;
  if (!settled.decimal && !choose_decimal(job, book, tab, &settled.decimal)) return NULL;
  workbook->decimal = settled.decimal;
  workbook->takes_uncalculated = lists(options->missing, XLSX_UNCALCULATED);
  workbook->sheet.next_row = next_row;
  workbook->merges = shared_retain(xlsx_merges_read(job, book, tab));
  workbook->rows = shared_retain(xlsx_sheet_open(job, book, tab));
  return workbook->merges && workbook->rows ? sheet_open(job, &workbook->sheet, workbook->name, &settled) : NULL;
}
