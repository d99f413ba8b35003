#include "source/in_place.h"

#include "source/field.h"

/* Whether the marks are rows of `stride` cells that need no tidying. The cells past the dialect's width are empty: the
 * one between CR and LF, and any after trailing separators. */
static bool rows_are_regular(const Dialect *dialect, Text text, const TextMarks *marks, size_t stride) {
  size_t width = (size_t)dialect->width, crlf = marks->returns != 0;
  if (stride < width + crlf || stride > width + crlf + (size_t)dialect->spare_cells) return false;
  bool regular = true;
  for (const uint32_t *row = marks->after; row < marks->after + marks->count; row += stride) {
    size_t length = row[stride] - row[0];
    const char *end = text.bytes + row[stride];
    regular &= length > stride && length <= LAYOUT_MAX_ROW && row[stride] - row[width] == stride - width &&
               end[-1] == '\n' && (!crlf || end[-2] == '\r');
    if (row[width] - row[width - 1] == 1) {
      Text first = {text.bytes + row[0], row[1] - row[0] - 1};
      regular &= !notes_suspect(dialect->notes, first, row[width] - row[1] == width - 1);
    }
  }
  return regular;
}

static bool is_plain(const Dialect *dialect, Text text, const TextMarks *marks) {
  size_t rows = marks->line_feeds;
  if (marks->quotes || marks->padding || marks->non_ascii || dialect->missing) return false;
  if (rows == 0 || marks->count % rows || (marks->returns && marks->returns != rows)) return false;
  return rows_are_regular(dialect, text, marks, marks->count / rows);
}

static bool read_plain(Job *job, Text text, const TextMarks *marks, Batch *batch, Scanned *scanned) {
  size_t rows = marks->line_feeds;
  if (!batch_reserve(job, batch, rows)) return false;
  for (size_t row = 0; row < rows; row++) batch->lines[row] = (uint32_t)row;
  memset(batch->faults, 0, rows * sizeof *batch->faults);
  batch->rows = rows;
  batch->cells = (Cells){text.bytes, marks->after, marks->count / rows};
  *scanned = (Scanned){text.length, (uint32_t)rows};
  return true;
}

/* Where cells have quotes or padding, each gets its start and its end listed. */
typedef struct Bounding {
  Job *job;
  const Dialect *dialect;
  Text text;
  bool non_ascii;
  char line_end; /* its first byte, in most rows */
  Batch *batch;
  char *copy; /* of the text, once a cell must change */
} Bounding;

static bool rewrite(Bounding *bounding, size_t start, Text cell) {
  if (!bounding->copy) {
    bounding->copy = job_alloc(&bounding->batch->job, bounding->text.length, 1);
    if (!bounding->copy) return false;
    memcpy(bounding->copy, bounding->text.bytes, bounding->text.length);
  }
  memcpy(bounding->copy + start, cell.bytes, cell.length);
  return true;
}

SIMD_INLINE bool bound_field(Bounding *bounding, Field field, uint32_t *bounds) {
  Text found = field.text;
  size_t start = (size_t)(found.bytes - bounding->text.bytes);
  bool valid;
  if (field.text_after_quote || !field_tidy(bounding->job, &field, bounding->non_ascii, &valid) || !valid) return false;
  if (field.text.bytes != found.bytes && (field.text.length > found.length || !rewrite(bounding, start, field.text)))
    return false;
  bounds[0] = (uint32_t)start;
  bounds[1] = (uint32_t)(start + field.text.length + 1);
  return true;
}

/* Takes a field that is a cell as it stands, or as it stands between its quotes, as most are. `ending` must follow. */
SIMD_INLINE bool bound_simple(Cursor *cursor, char ending, bool non_ascii, uint32_t *bounds) {
  const char *bytes = cursor->text.bytes;
  const uint32_t *mark = cursor->mark;
  uint32_t start = mark[0], after = *++mark;
  if (bytes[start] == '"') {
    if (cursor->last_mark - mark < 2 || bytes[mark[1] - 1] != '"' || mark[2] != mark[1] + 1) return false;
    start = after;
    after = mark[1];
    mark += 2;
  }
  Text cell = {bytes + start, after - 1 - start};
  if (bytes[*mark - 1] != ending) return false;
  if (cell.length && ((uint8_t)cell.bytes[0] <= ' ' || (uint8_t)cell.bytes[cell.length - 1] <= ' ')) return false;
  if (non_ascii && !cell_is_settled(cell)) return false;
  bounds[0] = start;
  bounds[1] = after;
  cursor->mark = mark;
  return true;
}

/* Likewise for the last of a row. */
SIMD_INLINE bool bound_simple_last(Cursor *cursor, char ending, bool non_ascii, uint32_t *bounds) {
  if (!bound_simple(cursor, ending, non_ascii, bounds)) return false;
  cursor->mark += !field_ends_line(cursor->text, *cursor->mark);
  cursor->line++;
  return true;
}

static Text bounded(const Bounding *bounding, const uint32_t *bounds) {
  return cells_at((Cells){bounding->copy ? bounding->copy : bounding->text.bytes, bounds, 0}, 0);
}

/* For a row whose last cell is blank: whether it is neither all blank nor perhaps a note. */
static bool is_data(const Bounding *bounding, const uint32_t *bounds, size_t width) {
  size_t extent = width;
  while (extent > 0 && bounded(bounding, bounds + 2 * (extent - 1)).length == 0) extent--;
  return extent > 0 && !notes_suspect(bounding->dialect->notes, bounded(bounding, bounds), extent == 1);
}

SIMD_INLINE bool bound_row(Bounding *bounding, Cursor *cursor, uint32_t *bounds) {
  const Dialect *dialect = bounding->dialect;
  size_t width = (size_t)dialect->width, start = *cursor->mark;
  Field field = {0};
  for (size_t c = 0; c < width; c++) {
    if (field.ends_row) return false;
    field.ends_row =
        c + 1 == width && bound_simple_last(cursor, bounding->line_end, bounding->non_ascii, bounds + 2 * c);
    if (field.ends_row || bound_simple(cursor, dialect->separator, bounding->non_ascii, bounds + 2 * c)) continue;
    if (!field_next(cursor, dialect->separator, &field) || !bound_field(bounding, field, bounds + 2 * c)) return false;
  }
  for (int spare = 0; !field.ends_row; spare++) {
    if (spare == dialect->spare_cells || !field_next(cursor, dialect->separator, &field) || field.text.length)
      return false;
  }
  for (size_t c = 0; dialect->missing && c < width; c++) {
    if (dictionary_find(dialect->missing, bounded(bounding, bounds + 2 * c)) >= 0)
      bounds[2 * c + 1] = bounds[2 * c] + 1;
  }
  return *cursor->mark - start <= LAYOUT_MAX_ROW &&
         (bounded(bounding, bounds + 2 * (width - 1)).length || is_data(bounding, bounds, width));
}

static bool read_bounded(Job *job, const Dialect *dialect, Text text, const TextMarks *marks, Batch *batch,
                         Scanned *scanned) {
  size_t stride = 2 * (size_t)dialect->width, most = marks->count / (size_t)dialect->width + 1, rows = 0;
  if (most > marks->line_feeds + marks->returns) most = marks->line_feeds + marks->returns;
  uint32_t *bounds = job_alloc(&batch->job, most * stride, sizeof *bounds);
  if (!bounds || !batch_reserve(job, batch, most)) return false;
  Bounding bounding = {job, dialect, text, marks->non_ascii, marks->returns ? '\r' : '\n', batch, NULL};
  Cursor cursor = {text, marks->after, marks->after + marks->count, 0};
  for (; cursor.mark < cursor.last_mark; rows++) {
    if (rows == most) return false;
    batch->lines[rows] = cursor.line;
    if (!bound_row(&bounding, &cursor, bounds + rows * stride)) return false;
  }
  if (rows == 0) return false;
  memset(batch->faults, 0, rows * sizeof *batch->faults);
  batch->rows = rows;
  batch->cells = (Cells){bounding.copy ? bounding.copy : text.bytes, bounds, stride};
  batch->column_step = 2;
  *scanned = (Scanned){*cursor.mark, cursor.line};
  return true;
}

bool in_place_read(Job *job, const Dialect *dialect, Text text, const TextMarks *marks, Batch *batch,
                   Scanned *scanned) {
  if (is_plain(dialect, text, marks)) return read_plain(job, text, marks, batch, scanned);
  return read_bounded(job, dialect, text, marks, batch, scanned);
}
