/* A consumer may move a child away and release its parent first, so each child owns a block of its own. */
#include "export/listing_arrow.h"

#include "export/listing_texts.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FORMAT_SIZE = 16, ALIGNMENT = 64 };

typedef struct Heading {
  char format[FORMAT_SIZE];
  char *name;
} Heading;

typedef struct Export {
  ArrowArray records;
  int64_t width;
  Heading headings[];
} Export;

static size_t aligned(size_t bytes) { return (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

static void release_schema(ArrowSchema *schema) {
  for (int64_t c = 0; c < schema->n_children; c++) ARROW_RELEASE(schema->children[c]);
  free(schema->private_data);
  schema->release = NULL;
}

static void release_array(ArrowArray *array) {
  for (int64_t c = 0; c < array->n_children; c++) ARROW_RELEASE(array->children[c]);
  free(array->private_data);
  array->release = NULL;
}

static int export_schema(ArrowArrayStream *stream, ArrowSchema *schema) {
  const Export *export = stream->private_data;
  ArrowSchema *children = calloc((size_t) export->width + 1, sizeof *children + sizeof(ArrowSchema *));
  if (!children) return ENOMEM;
  *schema = (ArrowSchema){"+s", "", .children = (ArrowSchema **)(children + export->width), .release = release_schema,
                          .private_data = children};
  for (int64_t c = 0; c < export->width; c++) {
    const Heading *heading = &export->headings[c];
    size_t name_size = strlen(heading->name) + 1;
    char *texts = malloc(FORMAT_SIZE + name_size);
    if (!texts) {
      release_schema(schema);
      return ENOMEM;
    }
    children[c] = (ArrowSchema){memcpy(texts, heading->format, FORMAT_SIZE),
                                memcpy(texts + FORMAT_SIZE, heading->name, name_size), .flags = ARROW_NULLABLE,
                                .release = release_schema, .private_data = texts};
    schema->children[schema->n_children++] = &children[c];
  }
  return 0;
}

static int export_next(ArrowArrayStream *stream, ArrowArray *records) {
  Export *export = stream->private_data;
  *records = export->records;
  export->records.release = NULL;
  return 0;
}

static const char *export_error(ArrowArrayStream *stream) {
  (void)stream;
  return "not enough memory";
}

static void export_release(ArrowArrayStream *stream) {
  Export *export = stream->private_data;
  ARROW_RELEASE(&export->records);
  for (int64_t c = 0; c < export->width; c++) free(export->headings[c].name);
  free(export);
  stream->release = NULL;
}

/* A column with no nulls so far. It has a third buffer if `text_bytes` is not negative. */
static bool start_column(ArrowArray *array, size_t rows, size_t value_bytes, ptrdiff_t text_bytes) {
  size_t values_at = ALIGNMENT + aligned(rows / 8 + 1), texts_at = values_at + aligned(value_bytes);
  size_t bytes = texts_at + aligned((size_t)(text_bytes + 1));
  char *block = memory_expect_filled(aligned_alloc(ALIGNMENT, bytes), bytes);
  if (!block) return false;
  const void **buffers = memset(block, 0xFF, values_at);
  buffers[0] = block + ALIGNMENT;
  buffers[1] = block + values_at;
  buffers[2] = block + texts_at;
  *array = (ArrowArray){(int64_t)rows, .n_buffers = text_bytes < 0 ? 2 : 3, .buffers = buffers,
                        .release = release_array, .private_data = block};
  return true;
}

static inline void mark_null(ArrowArray *array, size_t row) {
  ((uint8_t *)array->buffers[0])[row / 8] &= ~(1U << row % 8);
  array->null_count++;
}

static bool export_field(Job *job, const Listing *listing, int field, ArrowArray *array) {
  size_t rows = listing->records;
  const int32_t *ids = listing_ids(job, listing, field);
  ListingTexts found;
  if (!ids || !listing_find_texts(job, listing, field, ids, rows, &found) ||
      !start_column(array, rows, (rows + 1) * sizeof(int64_t), (ptrdiff_t)found.bytes)) {
    return false;
  }
  for (size_t row = 0; listing->columns[field].vector->has_empty && row < rows; row++) {
    if (ids[row] < 0) mark_null(array, row);
  }
  return listing_pack_texts(job, &found, false, (char *)array->buffers[2], (int64_t *)array->buffers[1]);
}

static bool export_measure(Job *job, const Vector *values, size_t rows, bool is_exact, ArrowArray *array) {
  if (!start_column(array, rows, rows * (is_exact ? sizeof(Wide) : sizeof(double)), -1)) return false;
  void *cells = (void *)array->buffers[1];
  vector_read(values, vector_span(job, 0, rows), is_exact ? VECTOR_I128 : VECTOR_F64, is_exact ? values->scale : 0,
              cells);
  for (size_t row = 0; values->has_empty && row < rows; row++) {
    if (is_exact ? ((Wide *)cells)[row] != VECTOR_EMPTY_I128 : !isnan(((double *)cells)[row])) continue;
    mark_null(array, row);
    if (is_exact)
      ((Wide *)cells)[row] = 0;
    else
      ((double *)cells)[row] = 0;
  }
  return true;
}

static bool export_column(Job *job, const Listing *listing, int c, bool decimals, Heading *heading, ArrowArray *array) {
  const ListingColumn *column = &listing->columns[c];
  if (!(heading->name = strndup(column->name.bytes, column->name.length))) return false;
  if (c < listing->fields) {
    heading->format[0] = 'U';
    return export_field(job, listing, c, array);
  }
  bool outgrows_double = column->vector->magnitude / (double)NUMBER_POWERS[column->vector->scale] >= 0x1p53;
  bool is_exact = (decimals || outgrows_double) && column->vector->type != VECTOR_F64;
  (void)snprintf(heading->format, FORMAT_SIZE, is_exact ? "d:38,%hhd" : "g", (signed char)column->vector->scale);
  return export_measure(job, column->vector, listing->records, is_exact, array);
}

static bool export_records(Job *job, const Listing *listing, bool decimals, Export *export) {
  static const void *const NO_NULLS[] = {NULL};
  ArrowArray *children = calloc((size_t) export->width + 1, sizeof *children + sizeof(ArrowArray *));
  if (!children) return false;
  ArrowArray *records = &export->records;
  *records = (ArrowArray){(int64_t)listing->records,          .n_buffers = 1,
                          .buffers = (const void **)NO_NULLS, .children = (ArrowArray **)(children + export->width),
                          .release = release_array,           .private_data = children};
  for (int c = 0; c < listing->column_count; c++) {
    records->children[records->n_children++] = &children[c];
    Job turn = job_branch(job);
    bool exported =
        job_may_go_on(job) && export_column(&turn, listing, c, decimals, &export->headings[c], &children[c]);
    job_end(&turn);
    if (!exported) return false;
  }
  return true;
}

bool listing_export_arrow(Job *job, const Listing *listing, bool decimals, ArrowArrayStream *stream) {
  Export *export = calloc(1, sizeof *export + (size_t)listing->column_count * sizeof *export->headings);
  ArrowArrayStream made = {export_schema, export_next, export_error, export_release, export};
  if (export) {
    export->width = listing->column_count;
    if (export_records(job, listing, decimals, export)) {
      *stream = made;
      return true;
    }
    export_release(&made);
  }
  return job_fail(job, "not enough memory for the result; ask for fewer rows");
}
