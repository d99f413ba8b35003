#include "source/source.h"

#include <inttypes.h>

bool source_start(Job *job, Source *source, const char *name) {
  source->names = shared_retain(cell_list_new(job));
  return source->names && job_copy_string(job, &source->name, name);
}

bool source_seal_columns(Job *job, Source *source) {
  source->width = (int)source->names->count;
  if (!job_resize(job, &source->uses, source->names->count, sizeof *source->uses)) return false;
  memset(source->uses, 0, source->names->count * sizeof *source->uses);
  if (!job_resize(job, &source->excluded, source->names->count + 1, sizeof *source->excluded)) return false;
  memset(source->excluded, 0, (source->names->count + 1) * sizeof *source->excluded);
  return true;
}

void source_resemble(Source *source, const Source *other) {
  source->is_file = other->is_file;
  source->may_have_totals = other->may_have_totals;
  source->notation = other->notation;
}

bool source_next_file(Job *job, Source *source, bool *found) {
  *found = false;
  return !source->next_file || source->next_file(job, source, found);
}

bool source_next(Job *job, Source *source, Batches *batches) {
  for (bool found = true; found;) {
    if (!source->next(job, source, NULL, batches)) return false;
    if (batches->count) break;
    if (!source_next_file(job, source, &found)) return false;
  }
  return true;
}

void source_destroy(void *object) {
  Source *source = object;
  memory_free(source->name);
  memory_free(source->uses);
  memory_free(source->excluded);
  shared_release(source->names);
  shared_release(source->missing);
}

bool source_require_good(Job *job, const Source *source, const Batch *batch, const char *advice) {
  if (batch->fault_count == 0) return true;
  size_t row = 0;
  while (!batch->faults[row]) row++;
  return job_fail(job, "%s:%" PRIu64 ": %s%s", source->name, batch_line(batch, row), batch->faults[row], advice);
}
