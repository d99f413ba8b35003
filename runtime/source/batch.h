/* A few thousand rows of tidy text cells: what every kind of source yields. */
#ifndef SOURCE_BATCH_H
#define SOURCE_BATCH_H

#include "base/job.h"
#include "base/text.h"

/* One column of cells. Each ends one byte before the next entry of `starts`, and MEMORY_PADDING bytes may be read past
 * it. That is the layout of a plain file, so its cells are used where they lie. */
typedef struct Cells {
  const char *bytes;
  const uint32_t *starts;
  size_t stride;
} Cells;

static inline Text cells_at(Cells cells, size_t row) {
  const uint32_t *start = cells.starts + row * cells.stride;
  return (Text){cells.bytes + start[0], start[1] - start[0] - 1};
}

/* Cells one after another, each followed by a NUL. */
typedef struct CellList {
  Shared shared;
  char *bytes;
  size_t length;
  size_t capacity;
  uint32_t *starts; /* count + 1 */
  size_t count;
  size_t room;
} CellList;

CellList *cell_list_new(Job *job);

/* Makes room for one more cell of `length` bytes. */
bool cell_list_grow(Job *job, CellList *list, size_t length);

static inline bool cell_list_add(Job *job, CellList *list, Text cell) {
  bool fits = list->count < list->room && list->length + cell.length < list->capacity;
  if (!fits && !cell_list_grow(job, list, cell.length)) return false;
  if (cell.length) memcpy(list->bytes + list->length, cell.bytes, cell.length);
  list->length += cell.length;
  list->bytes[list->length++] = '\0';
  list->starts[++list->count] = (uint32_t)list->length;
  return true;
}

static inline void cell_list_cut(CellList *list, size_t count) {
  list->count = count;
  list->length = list->starts[count];
}

/* Every `stride`th cell. Valid until the next addition. */
static inline Cells cell_list_cells(const CellList *list, size_t stride) {
  return (Cells){list->bytes, list->starts, stride};
}

static inline Text cell_list_at(const CellList *list, size_t index) {
  return cells_at(cell_list_cells(list, 1), index);
}

enum { BATCH_NO_COLUMN = -1 };

/* Any number of blank cells. */
extern const Cells CELLS_BLANK;

struct Batch;

enum { COLUMNAR_PEEK_SIZE = 192 };

/* Rows that come as typed columns. Text is made only for the columns that need it. */
typedef struct Columnar {
  /* Adds the column's tidy cells to the list, but a blank for each row that has an id already. `ids` may be NULL. */
  bool (*spell)(struct Batch *batch, int column, const int32_t *ids, CellList *cells);

  /* The sealed numbers that its cells would be read as. NULL, with the job intact, where the cells must be read. */
  struct Vector *(*numbers)(Job *job, const struct Batch *batch, int column);

  /* Integers that are equal only where the cells are, or likewise NULL. `are_numbers` says that the cells spell them.
   */
  const int64_t *(*codes)(Job *job, const struct Batch *batch, int column, bool *are_numbers);

  /* A column of strings as they stand, untidied, or likewise NULL. */
  CellList *(*strings)(Job *job, const struct Batch *batch, int column);

  /* Copies one cell of a column that has codes, untidied. False if it is too long. */
  bool (*peek)(const struct Batch *batch, int column, size_t row, char buffer[COLUMNAR_PEEK_SIZE], size_t *length);
} Columnar;

/* A source fills its batches again and again, so that a long file allocates once. */
typedef struct Batch {
  Shared shared;
  Job job; /* holds what is derived from the rows, until the batch is filled again */
  void *converted;
  size_t rows;
  size_t room;
  Cells cells;        /* the first column; the others follow it in `starts` */
  size_t column_step; /* how many entries of `starts` apart they are */
  const int *order;   /* NULL, or the place in `cells` of each of the source's columns */
  CellList *copies;
  uint64_t first_line;
  uint32_t *lines;     /* by row, counted from `first_line` */
  const char **faults; /* by row: why it is bad, or NULL */
  size_t fault_count;
  const char **read_faults; /* NULL, or those from before it was converted */
  struct Clues *clues;
  struct Currencies *currencies;
  bool *falses;             /* by cell: whether it is a boolean false rather than that word; NULL if none is */
  const Columnar *columnar; /* NULL, or where the cells come from: see `batch_spell` */
  Cells *spelt;             /* then, by column; no bytes until it is spelt */
} Batch;

typedef struct Batches {
  Batch **items;
  size_t count;
} Batches;

Batch *batch_new(Job *job);

/* Empties the batch, and ties it to the job's error. */
void batch_reset(Job *job, Batch *batch);

bool batch_reserve(Job *job, Batch *batch, size_t rows);

/* Begins a row whose cells the caller adds to `copies`. `batch_seal` follows the last one. */
static inline bool batch_add_row(Job *job, Batch *batch, uint32_t line) {
  if (batch->rows == batch->room && !batch_reserve(job, batch, batch->rows + 1)) return false;
  batch->faults[batch->rows] = NULL;
  batch->lines[batch->rows++] = line;
  return true;
}

static inline void batch_seal(Batch *batch, int width) { batch->cells = cell_list_cells(batch->copies, (size_t)width); }

/* Gives an empty batch rows that `columnar` holds. */
bool batch_hold_columns(Batch *batch, const Columnar *columnar, size_t rows, int width);

/* A converter calls one of these before it reads cells. Others get batches that are spelt already. */
bool batch_spell(Batch *batch, int column);
bool batch_spell_all(Batch *batch, int width);

static inline Cells batch_column(const Batch *batch, int column) {
  if (batch->columnar) return batch->spelt[column];
  if (batch->order && (column = batch->order[column]) == BATCH_NO_COLUMN) return CELLS_BLANK;
  return (Cells){batch->cells.bytes, batch->cells.starts + (size_t)column * batch->column_step, batch->cells.stride};
}

static inline Text batch_cell(const Batch *batch, size_t row, int column) {
  return cells_at(batch_column(batch, column), row);
}

static inline uint64_t batch_line(const Batch *batch, size_t row) { return batch->first_line + batch->lines[row]; }

static inline bool batch_is_false(const Batch *batch, size_t row, int column) {
  return batch->falses && batch->falses[row * batch->cells.stride + (size_t)column];
}

/* TextMarks a row as bad, unless it already is. False only if memory ran out. */
__attribute__((format(printf, 3, 4))) bool batch_fault(Batch *batch, size_t row, const char *format, ...);

/* A copy of the rows that are not bad. */
Batch *batch_good_rows(Job *job, const Batch *batch, int width);

/* A copy of all the rows, as they were before they were converted. */
Batch *batch_as_read(Job *job, const Batch *batch, int width);

#endif
