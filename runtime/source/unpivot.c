#include "source/unpivot.h"

typedef struct Unpivot {
  Source source;
  Source *wide;
  int *columns; /* those of `wide`: the ones that are kept, then the ones that become rows */
  int kept;
  const Converter *converter;
  Batch **ready;
} Unpivot;

static void unpivot_destroy(void *object) {
  Unpivot *unpivot = object;
  shared_release(unpivot->wide);
  memory_free(unpivot->columns);
  memory_free(unpivot->ready);
  source_destroy(unpivot);
}

static bool add_row(Job *job, const Unpivot *unpivot, const Batch *wide, size_t row, int column, Batch *tall) {
  if (!batch_add_row(job, tall, wide->lines[row])) return false;
  for (int k = 0; k < unpivot->kept; k++) {
    if (!cell_list_add(job, tall->copies, batch_cell(wide, row, unpivot->columns[k]))) return false;
  }
  return cell_list_add(job, tall->copies, cell_list_at(unpivot->wide->names, (size_t)column)) &&
         cell_list_add(job, tall->copies, batch_cell(wide, row, column)) &&
         (!wide->faults[row] || batch_fault(tall, tall->rows - 1, "%s", wide->faults[row]));
}

static bool convert_wide(Job *job, const void *context, Batch *wide) {
  const Unpivot *unpivot = context;
  Batch *tall = wide->converted = batch_new(&wide->job);
  if (!tall) return false;
  for (size_t row = 0; row < wide->rows; row++) {
    for (int c = unpivot->kept; c < unpivot->wide->width; c++) {
      if (!add_row(job, unpivot, wide, row, unpivot->columns[c], tall)) return false;
    }
  }
  batch_seal(tall, unpivot->source.width);
  return !unpivot->converter || unpivot->converter->convert(job, unpivot->converter->context, tall);
}

static bool unpivot_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  Unpivot *unpivot = (Unpivot *)source;
  unpivot->converter = converter;
  if (!unpivot->wide->next(job, unpivot->wide, &(Converter){convert_wide, unpivot}, batches)) return false;
  if (!job_resize(job, &unpivot->ready, batches->count + 1, sizeof(Batch *))) return false;
  for (size_t b = 0; b < batches->count; b++) {
    unpivot->ready[b] = batches->items[b]->converted;
    unpivot->ready[b]->first_line = batches->items[b]->first_line;
  }
  batches->items = unpivot->ready;
  return true;
}

Source *unpivot_open(Job *job, Source *wide, const int *columns, int count, const CellList *names) {
  Unpivot *unpivot = job_new(job, sizeof *unpivot, unpivot_destroy);
  bool *turned = job_zeroed(job, (size_t)wide->width, sizeof *turned);
  if (!unpivot || !turned || !source_start(job, &unpivot->source, wide->name)) return NULL;
  if (!job_resize(job, &unpivot->columns, (size_t)wide->width, sizeof *unpivot->columns)) return NULL;
  Source *source = &unpivot->source;
  for (int c = 0; c < count; c++) turned[columns[c]] = true;
  for (int column = 0; column < wide->width; column++) {
    if (turned[column]) continue;
    unpivot->columns[unpivot->kept++] = column;
    if (!cell_list_add(job, source->names, cell_list_at(wide->names, (size_t)column))) return NULL;
  }
  for (int column = 0, next = unpivot->kept; column < wide->width; column++) {
    if (turned[column]) unpivot->columns[next++] = column;
  }
  for (size_t n = 0; n < names->count; n++) {
    if (!cell_list_add(job, source->names, cell_list_at(names, n))) return NULL;
  }
  unpivot->wide = shared_retain(wide);
  source_resemble(source, wide);
  source->next = unpivot_next;
  return source_seal_columns(job, source) ? source : NULL;
}
