#include "source/batch.h"

#include <stdarg.h>
#include <stdio.h>

enum { FIRST_ROOM = 32 };

static const char PADDED_BLANK[MEMORY_PADDING];
static const uint32_t BLANK_STARTS[] = {0, 1};
const Cells CELLS_BLANK = {PADDED_BLANK, BLANK_STARTS, 0};

static void cell_list_destroy(void *object) {
  CellList *list = object;
  memory_free(list->bytes);
  memory_free(list->starts);
}

CellList *cell_list_new(Job *job) {
  CellList *list = job_new(job, sizeof *list, cell_list_destroy);
  if (!list || !cell_list_grow(job, list, 0)) return NULL;
  list->starts[0] = 0;
  return list;
}

bool cell_list_grow(Job *job, CellList *list, size_t length) {
  if (list->length + length >= UINT32_MAX)
    return job_fail(job, "a few rows hold more than 4 GiB of text; shorten them");
  if (list->length + length >= list->capacity) {
    size_t capacity = 2 * (list->length + length) + FIRST_ROOM;
    if (capacity > UINT32_MAX) capacity = UINT32_MAX;
    if (!job_resize(job, &list->bytes, capacity, 1)) return false;
    list->capacity = capacity;
  }
  if (list->count == list->room) {
    size_t room = 2 * list->room + FIRST_ROOM;
    if (!job_resize(job, &list->starts, room + 1, sizeof *list->starts)) return false;
    list->room = room;
  }
  return true;
}

static void batch_destroy(void *object) {
  Batch *batch = object;
  job_end(&batch->job);
  shared_release(batch->copies);
  memory_free(batch->lines);
  memory_free(batch->faults);
}

Batch *batch_new(Job *job) {
  Batch *batch = job_new(job, sizeof *batch, batch_destroy);
  if (!batch || !(batch->copies = shared_retain(cell_list_new(job)))) return NULL;
  batch_reset(job, batch);
  return batch;
}

void batch_reset(Job *job, Batch *batch) {
  job_end(&batch->job);
  batch->job = job_branch(job);
  batch->converted = NULL;
  batch->falses = NULL;
  batch->order = NULL;
  batch->column_step = 1;
  batch->columnar = NULL;
  batch->read_faults = NULL;
  batch->clues = NULL;
  batch->currencies = NULL;
  batch->rows = batch->fault_count = 0;
  cell_list_cut(batch->copies, 0);
}

bool batch_reserve(Job *job, Batch *batch, size_t rows) {
  if (rows <= batch->room) return true;
  size_t room = rows + rows / 2 + FIRST_ROOM;
  if (!job_resize(job, &batch->lines, room, sizeof *batch->lines)) return false;
  if (!job_resize(job, &batch->faults, room, sizeof *batch->faults)) return false;
  batch->room = room;
  return true;
}

bool batch_hold_columns(Batch *batch, const Columnar *columnar, size_t rows, int width) {
  batch->spelt = job_zeroed(&batch->job, (size_t)width, sizeof *batch->spelt);
  if (!batch->spelt || !batch_reserve(&batch->job, batch, rows)) return false;
  batch->columnar = columnar;
  batch->rows = rows;
  batch_seal(batch, width);
  memset(batch->faults, 0, rows * sizeof *batch->faults);
  for (size_t row = 0; row < rows; row++) batch->lines[row] = (uint32_t)row;
  return true;
}

bool batch_spell(Batch *batch, int column) {
  if (!batch->columnar || batch->spelt[column].bytes) return true;
  CellList *cells = cell_list_new(&batch->job);
  if (!cells || !batch->columnar->spell(batch, column, NULL, cells)) return false;
  batch->spelt[column] = cell_list_cells(cells, 1);
  return true;
}

bool batch_spell_all(Batch *batch, int width) {
  for (int column = 0; batch->columnar && column < width; column++) {
    if (!batch_spell(batch, column)) return false;
  }
  return true;
}

bool batch_fault(Batch *batch, size_t row, const char *format, ...) {
  if (batch->faults[row]) return true;
  char reason[JOB_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  size_t size = strlen(reason) + 1;
  char *kept = job_alloc(&batch->job, size, 1);
  if (!kept) return false;
  batch->faults[row] = memcpy(kept, reason, size);
  batch->fault_count++;
  return true;
}

static Batch *copy_rows(Job *job, const Batch *batch, int width, bool only_good) {
  /* Spelling changes no row. */
  Batch *copy = batch_spell_all((Batch *)batch, width) ? batch_new(job) : NULL;
  if (!copy) return NULL;
  if (batch->falses && !(copy->falses = job_alloc(&copy->job, batch->rows, (size_t)width))) return NULL;
  for (size_t row = 0; row < batch->rows; row++) {
    if (only_good && batch->faults[row]) continue;
    if (!batch_add_row(job, copy, batch->lines[row])) return NULL;
    const char *fault = batch->read_faults ? batch->read_faults[row] : NULL;
    if (fault && !batch_fault(copy, copy->rows - 1, "%s", fault)) return NULL;
    for (int column = 0; column < width; column++) {
      if (copy->falses) copy->falses[copy->copies->count] = batch_is_false(batch, row, column);
      if (!cell_list_add(job, copy->copies, batch_cell(batch, row, column))) return NULL;
    }
  }
  batch_seal(copy, width);
  return copy;
}

Batch *batch_good_rows(Job *job, const Batch *batch, int width) { return copy_rows(job, batch, width, true); }

Batch *batch_as_read(Job *job, const Batch *batch, int width) {
  Batch *copy = copy_rows(job, batch, width, false);
  if (copy) copy->first_line = batch->first_line;
  return copy;
}
