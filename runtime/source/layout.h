/* Finds the table in a file of any format, from its first rows: the header under any title lines, and the first row of
 * data. */
#ifndef SOURCE_LAYOUT_H
#define SOURCE_LAYOUT_H

#include "base/dictionary.h"
#include "source/notes.h"
#include "source/source.h"

enum { LAYOUT_MAX_COLUMNS = 16384, LAYOUT_MAX_ROW_MIB = 16, LAYOUT_MAX_ROW = LAYOUT_MAX_ROW_MIB << 20 };
enum { PREVIEW_ROWS = 128 };

/* What the user said of a file. Each is 0 or NULL where nothing was said. */
typedef struct FileOptions {
  char separator;
  const char *encoding;
  char decimal;
  const char *dates;
  bool may_have_totals;
  bool mixed_currencies;
  Notes notes;
  uint64_t skip;
  const CellList *columns;
  const CellList *missing;
  const CellList *expected; /* names that the reader will look for, and so mark the header */
} FileOptions;

typedef struct PreviewRow {
  size_t first; /* in `cells` */
  size_t count;
  uint64_t line;
  const char *flaw; /* what is wrong with one of its cells, or NULL */
} PreviewRow;

/* The first rows that are not blank, with tidy cells. */
typedef struct Preview {
  CellList *cells;
  size_t count;
  PreviewRow rows[PREVIEW_ROWS];
} Preview;

static inline Text preview_cell(const Preview *preview, size_t row, size_t column) {
  const PreviewRow *cells = &preview->rows[row];
  return column < cells->count ? cell_list_at(preview->cells, cells->first + column) : text_of("");
}

/* The number of cells up to the last that is not blank. */
size_t preview_extent(const Preview *preview, size_t row);

typedef struct Layout {
  size_t header; /* unless the options name the columns */
  size_t first_data;
  size_t width;
  size_t expected_names; /* how many the header has */
} Layout;

bool layout_find(Job *job, const Preview *preview, const FileOptions *options, Layout *layout);

/* Names the columns of a started source, and gives it the options. It refuses a file with no header or too wide a one.
 */
bool layout_apply(Job *job, const Preview *preview, const FileOptions *options, Layout layout, Source *source);

#endif
