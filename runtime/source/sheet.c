#include "source/sheet.h"

#include "source/cell.h"

enum { BYTES_PER_BLOCK_ROW = 256 };

typedef struct SheetSource {
  Source source;
  Sheet *sheet;
  uint64_t skip;
  Notes notes;
  bool ended;
  Preview preview;
  size_t previewed; /* the next row of the preview to give */
  CellList *given;  /* one row, as the sheet gave it */
  CellList *tidy;
  Batch *batch;
} SheetSource;

static void sheet_source_destroy(void *object) {
  SheetSource *rows = object;
  shared_release(rows->sheet);
  shared_release(rows->preview.cells);
  shared_release(rows->given);
  shared_release(rows->tidy);
  shared_release(rows->batch);
  source_destroy(rows);
}

/* Adds the next row that is not blank to `cells`, without its last blank cells. At the end, its count is 0. */
static bool read_row(Job *job, SheetSource *rows, CellList *cells, PreviewRow *row) {
  *row = (PreviewRow){.first = cells->count};
  while (row->count == 0 && !rows->ended) {
    cell_list_cut(rows->given, 0);
    if (!rows->sheet->next_row(job, rows->sheet, rows->given, &row->line)) return false;
    rows->ended = row->line == 0;
    for (size_t c = 0; row->line > rows->skip && c < rows->given->count; c++) {
      Text cell = cell_list_at(rows->given, c);
      bool valid;
      if (!cell_normalise(job, &cell, CELL_TIDY, &valid) || !cell_list_add(job, cells, cell)) return false;
      if (cell.length) row->count = c + 1;
      if (!valid) row->flaw = "is not UTF-8 text, or holds a NUL; correct it";
    }
    cell_list_cut(cells, row->first + row->count);
  }
  return true;
}

static bool add_row(Job *job, SheetSource *rows, const CellList *cells, PreviewRow row) {
  Batch *batch = rows->batch;
  const Dictionary *missing = rows->source.missing;
  size_t first_cell = batch->copies->count;
  if (batch->rows == 0) batch->first_line = row.line;
  if (!batch_add_row(job, batch, (uint32_t)(row.line - batch->first_line))) return false;
  for (size_t c = 0; c < (size_t)rows->source.width; c++) {
    Text cell = c < row.count ? cell_list_at(cells, row.first + c) : text_of("");
    if (missing && dictionary_find(missing, cell) >= 0) cell.length = 0;
    if (!cell_list_add(job, batch->copies, cell)) return false;
  }
  if (row.flaw) return batch_fault(batch, batch->rows - 1, "a cell %s", row.flaw);
  return notes_judge_last(rows->notes, rows->source.width, first_cell, batch);
}

static bool add_next_row(Job *job, SheetSource *rows) {
  if (rows->previewed < rows->preview.count) {
    return add_row(job, rows, rows->preview.cells, rows->preview.rows[rows->previewed++]);
  }
  PreviewRow row;
  cell_list_cut(rows->tidy, 0);
  return read_row(job, rows, rows->tidy, &row) && (row.count == 0 || add_row(job, rows, rows->tidy, row));
}

static bool sheet_source_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  SheetSource *rows = (SheetSource *)source;
  Batch *batch = rows->batch;
  batch_reset(job, batch);
  size_t limit = (size_t)job->engine.block_rows * BYTES_PER_BLOCK_ROW;
  while (batch->copies->length < limit && (!rows->ended || rows->previewed < rows->preview.count)) {
    if (!add_next_row(&batch->job, rows)) return false;
  }
  batch_seal(batch, source->width);
  *batches = (Batches){&rows->batch, batch->rows != 0};
  return !converter || batch->rows == 0 || converter->convert(&batch->job, converter->context, batch);
}

Source *sheet_open(Job *job, Sheet *sheet, const char *path, const FileOptions *options) {
  SheetSource *rows = job_new(job, sizeof *rows, sheet_source_destroy);
  if (!rows || !source_start(job, &rows->source, path)) return NULL;
  Preview *preview = &rows->preview;
  rows->sheet = shared_retain(sheet);
  rows->skip = options->skip;
  rows->notes = options->notes;
  rows->given = shared_retain(cell_list_new(job));
  rows->tidy = shared_retain(cell_list_new(job));
  rows->batch = shared_retain(batch_new(job));
  preview->cells = shared_retain(cell_list_new(job));
  if (job_failed(job)) return NULL;
  while (!rows->ended && preview->count < PREVIEW_ROWS && preview->cells->length <= LAYOUT_MAX_ROW) {
    if (!read_row(job, rows, preview->cells, &preview->rows[preview->count])) return NULL;
    preview->count += !rows->ended;
  }
  Layout layout;
  if (!layout_find(job, preview, options, &layout) || !layout_apply(job, preview, options, layout, &rows->source)) {
    return NULL;
  }
  if (!options->decimal) rows->source.notation.points = POINTS_DOUBTED;
  rows->previewed = layout.first_data;
  rows->source.next = sheet_source_next;
  return &rows->source;
}
