#include "xlsx/merges.h"

#include <stdlib.h>

typedef struct Merge {
  uint32_t top;
  uint32_t bottom;
  int column;
} Merge;

/* The latest merged cell of a column. */
typedef struct Cover {
  uint32_t top;
  uint32_t bottom;
  XlsxCell cell;
  char *bytes;
} Cover;

struct XlsxMerges {
  Shared shared;
  Merge *ranges; /* by their top rows */
  size_t count;
  size_t room;
  size_t begun;
  int width; /* as far as the last column that has any */
  Cover *covers;
  XlsxCell *cells;
};

static void merges_destroy(void *object) {
  XlsxMerges *merges = object;
  for (int column = 0; merges->covers && column < merges->width; column++) memory_free(merges->covers[column].bytes);
  memory_free(merges->covers);
  memory_free(merges->ranges);
  memory_free(merges->cells);
}

static bool start_element(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes) {
  (void)part;
  XlsxMerges *merges = context;
  const char *range = xlsx_is(name, "mergeCell") ? xlsx_attribute(attributes, "ref") : NULL;
  Merge merge;
  int last_column;
  const char *colon = range ? xlsx_read_reference(range, &merge.column, &merge.top) : NULL;
  if (!colon || *colon != ':' || !xlsx_read_reference(colon + 1, &last_column, &merge.bottom)) return true;
  if (merge.bottom <= merge.top) return true;
  if (merges->count == merges->room) {
    if (!job_resize(job, &merges->ranges, 2 * merges->room + 1, sizeof merge)) return false;
    merges->room = 2 * merges->room + 1;
  }
  merges->ranges[merges->count++] = merge;
  if (merge.column >= merges->width) merges->width = merge.column + 1;
  return true;
}

static int by_top(const void *a, const void *b) {
  uint32_t left = ((const Merge *)a)->top, right = ((const Merge *)b)->top;
  return (left > right) - (left < right);
}

XlsxMerges *xlsx_merges_read(Job *job, const XlsxBook *book, XlsxTab tab) {
  XlsxMerges *merges = job_new(job, sizeof *merges, merges_destroy);
  bool any;
  if (!merges || !xlsx_part_mentions(job, book->archive, tab.part, "mergeCell", &any)) return NULL;
  XlsxHandler handler = {start_element, NULL, merges, XLSX_MAX_SHEET_MIB};
  if (any && !xlsx_part_parse(job, book->archive, tab.part, handler)) return NULL;
  if (merges->count == 0) return merges;
  qsort(merges->ranges, merges->count, sizeof *merges->ranges, by_top);
  if (!job_resize(job, &merges->covers, (size_t)merges->width, sizeof *merges->covers)) return NULL;
  memset(merges->covers, 0, (size_t)merges->width * sizeof *merges->covers);
  return job_resize(job, &merges->cells, XLSX_MAX_COLUMNS, sizeof *merges->cells) ? merges : NULL;
}

static bool remember(Job *job, Cover *cover, XlsxCell cell) {
  if (!job_resize(job, &cover->bytes, cell.text.length, 1)) return false;
  cover->cell = cell;
  cover->cell.text.bytes = memcpy(cover->bytes, cell.text.bytes, cell.text.length);
  cover->cell.repeated = true;
  return true;
}

bool xlsx_merges_fill(Job *job, XlsxMerges *merges, XlsxRow *row) {
  if (merges->count == 0 || row->count == 0) return true;
  for (; merges->begun < merges->count && merges->ranges[merges->begun].top <= row->number; merges->begun++) {
    Merge merge = merges->ranges[merges->begun];
    Cover *cover = &merges->covers[merge.column];
    *cover = (Cover){.top = merge.top, .bottom = merge.bottom, .bytes = cover->bytes};
  }
  size_t own = 0, count = 0;
  for (int column = 0; column < merges->width; column++) {
    Cover *cover = &merges->covers[column];
    if (own < row->count && row->cells[own].column == column) {
      if (cover->top == row->number && !remember(job, cover, row->cells[own])) return false;
      merges->cells[count++] = row->cells[own++];
    } else if (cover->cell.repeated && row->number <= cover->bottom) {
      merges->cells[count++] = cover->cell;
    }
  }
  while (own < row->count) merges->cells[count++] = row->cells[own++];
  *row = (XlsxRow){row->number, merges->cells, count};
  return true;
}
