#include "source/scanner.h"

#include "source/field.h"
#include "source/in_place.h"

enum { GROUP_DIGITS = 3 };

/* What is known of a row once it has been passed. */
typedef struct RowNotes {
  int cells;
  bool filled;
  bool overfull;
  int flawed_column;
  Text flawed_cell; /* no bytes if there is none */
  const char *flaw;
} RowNotes;

SIMD_INLINE bool copy_field(Job *job, const Dialect *dialect, bool non_ascii, Field field, RowNotes *notes,
                            CellList *copies) {
  bool valid;
  if (!field_tidy(job, &field, non_ascii, &valid)) return false;
  if ((!valid || field.text_after_quote) && !notes->flaw) {
    notes->flawed_column = notes->cells;
    notes->flawed_cell = field.text;
    notes->flaw = valid ? "goes on after its closing quote; double each quote inside a quoted cell" : SCANNER_NOT_TEXT;
  }
  notes->filled |= field.text.length != 0;
  notes->overfull |= field.text.length != 0 && notes->cells >= dialect->width;
  if (dialect->missing && dictionary_find(dialect->missing, field.text) >= 0) field.text.length = 0;
  notes->cells++;
  return cell_list_add(job, copies, field.text);
}

/* Whether the last row has neighbours such as 1 and 200, which may be one number that lacks its quotes. */
static bool may_split_number(const CellList *copies, int cells) {
  for (size_t c = copies->count - (size_t)cells + 1; c < copies->count; c++) {
    Text before = cell_list_at(copies, c - 1), after = cell_list_at(copies, c);
    bool is_group = strspn(after.bytes, "0123456789") == GROUP_DIGITS;
    if (is_group && before.length && cell_is_digit(before.bytes[before.length - 1])) return true;
  }
  return false;
}

static bool has_width(const Dialect *dialect, const RowNotes *notes, const CellList *copies) {
  if (notes->cells < dialect->width || notes->overfull) return false;
  if (notes->cells <= dialect->width + dialect->spare_cells) return true;
  return dialect->last_is_filled && (dialect->separator != ',' || !may_split_number(copies, notes->cells));
}

static bool judge_row(const Dialect *dialect, const RowNotes *notes, size_t length, Batch *batch) {
  size_t row = batch->rows - 1;
  if (length > LAYOUT_MAX_ROW) {
    return batch_fault(batch, row, "the row is longer than %d MiB; look for a stray quote", LAYOUT_MAX_ROW_MIB);
  }
  if (notes->flaw && notes->flawed_column < dialect->width) {
    return batch_fault(batch, row, "column %s: %s %s", TEXT_QUOTED(cell_list_at(dialect->names, notes->flawed_column)),
                       TEXT_QUOTED(notes->flawed_cell), notes->flaw);
  }
  if (notes->flaw) return batch_fault(batch, row, "%s %s", TEXT_QUOTED(notes->flawed_cell), notes->flaw);
  if (has_width(dialect, notes, batch->copies)) return true;
  bool is_short = notes->cells < dialect->width;
  return batch_fault(
      batch, row, "the row has %d cell%s, but there %s %d column%s; %s %s", notes->cells, notes->cells == 1 ? "" : "s",
      dialect->width == 1 ? "is" : "are", dialect->width, dialect->width == 1 ? "" : "s",
      is_short ? "give it every cell, separated by" : "name every column, and quote each cell that holds",
      TEXT_QUOTED(((Text){&dialect->separator, 1})));
}

/* Every row of a batch has one width. The last cell of a bad row takes its surplus, so that rejects lose nothing. */
static bool fit_row(Job *job, const Dialect *dialect, size_t end, Batch *batch) {
  CellList *copies = batch->copies;
  while (copies->count < end) {
    if (!cell_list_add(job, copies, text_of(""))) return false;
  }
  if (batch->faults[batch->rows - 1]) {
    for (size_t cell = end; cell < copies->count; cell++) copies->bytes[copies->starts[cell] - 1] = dialect->separator;
    copies->starts[end] = copies->starts[copies->count];
  }
  cell_list_cut(copies, end);
  return true;
}

/* Copies the cells of the next row. It leaves none if that is blank or the text ends inside it. */
SIMD_INLINE bool copy_row(Job *job, const Dialect *dialect, bool non_ascii, Cursor *cursor, RowNotes *notes,
                          CellList *copies, Scanned *scanned) {
  size_t first_cell = copies->count;
  Field field = {0};
  *notes = (RowNotes){0};
  while (!field.ends_row && field_next(cursor, dialect->separator, &field)) {
    if (!copy_field(job, dialect, non_ascii, field, notes, copies)) return false;
  }
  if (field.ends_row) *scanned = (Scanned){*cursor->mark, cursor->line};
  notes->filled &= field.ends_row;
  if (!notes->filled) cell_list_cut(copies, first_cell);
  return true;
}

static inline Text last_cell(const Dialect *dialect, size_t first_cell, const Batch *batch) {
  return cell_list_at(batch->copies, first_cell + (size_t)dialect->width - 1);
}

static bool read_copies(Job *job, const Dialect *dialect, Text text, const TextMarks *marks, Batch *batch,
                        Scanned *scanned) {
  Cursor cursor = {text, marks->after, marks->after + marks->count, 0};
  *scanned = (Scanned){0};
  while (cursor.mark < cursor.last_mark) {
    size_t first_cell = batch->copies->count;
    Scanned start = *scanned;
    RowNotes notes;
    if (!copy_row(job, dialect, marks->non_ascii, &cursor, &notes, batch->copies, scanned)) return false;
    if (!notes.filled) continue;
    if (!batch_add_row(job, batch, start.lines)) return false;
    bool may_be_note =
        !notes.flaw && (notes.cells < dialect->width || last_cell(dialect, first_cell, batch).length == 0);
    if (may_be_note && !notes_judge_last(dialect->notes, dialect->width, first_cell, batch)) return false;
    if (batch->copies->count == first_cell) continue;
    if (!judge_row(dialect, &notes, scanned->bytes - start.bytes, batch)) return false;
    if (!fit_row(job, dialect, first_cell + (size_t)dialect->width, batch)) return false;
  }
  batch_seal(batch, dialect->width);
  return true;
}

bool scanner_read(Job *job, const Dialect *dialect, Text text, TextMarks *marks, Batch *batch, Scanned *scanned) {
  batch_reset(job, batch);
  if (!marks_find(job, marks, text, dialect->separator)) return false;
  if (marks->non_ascii && cell_is_settled(text)) marks->non_ascii = false;
  if (in_place_read(job, dialect, text, marks, batch, scanned)) return true;
  return !job_failed(job) && read_copies(job, dialect, text, marks, batch, scanned);
}

bool scanner_preview(Job *job, char separator, Text text, Preview *preview, Scanned starts[PREVIEW_ROWS + 1]) {
  TextMarks marks = {0};
  bool ok = (preview->cells = cell_list_new(job)) && marks_find(job, &marks, text, separator);
  Cursor cursor = {text, marks.after, ok ? marks.after + marks.count : NULL, 0};
  Scanned scanned = starts[0] = (Scanned){0};
  while (ok && cursor.mark < cursor.last_mark && preview->count < PREVIEW_ROWS) {
    size_t first = preview->cells->count;
    RowNotes notes;
    ok = copy_row(job, &(Dialect){.separator = separator}, marks.non_ascii, &cursor, &notes, preview->cells, &scanned);
    if (notes.filled) preview->rows[preview->count++] = (PreviewRow){first, (size_t)notes.cells, .flaw = notes.flaw};
    starts[preview->count] = scanned;
  }
  marks_free(&marks);
  return ok;
}
