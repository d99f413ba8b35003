#include "arrow/arrow.h"

#include "arrow/column.h"
#include "source/cell.h"
#include "source/typed.h"

#include <inttypes.h>

enum { BLOCKS_PER_SLICE = 16, SLICES_PER_ROUND = 16, SLICES_PER_THREAD = 4 };

typedef struct Stream Stream;

/* Some rows of one record batch. */
typedef struct Slice {
  Columnar columnar;
  const Stream *stream;
  const ArrowArray *records;
  int64_t start;
  size_t rows;
} Slice;

struct Stream {
  TypedRows typed;
  ArrowArrayStream producer;
  ArrowSchema schema;
  ArrowField *fields;
  ArrowArray held[SLICES_PER_ROUND + 1]; /* the record batches of this round; the last may have rows left */
  size_t held_count;
  int64_t taken; /* of the last one's rows */
  Slice slices[SLICES_PER_ROUND];
  Batch *batches[SLICES_PER_ROUND];
  const Converter *converter;
};

static void stream_destroy(void *object) {
  Stream *stream = object;
  for (size_t b = 0; b < SLICES_PER_ROUND; b++) shared_release(stream->batches[b]);
  for (size_t h = 0; h < stream->held_count; h++) ARROW_RELEASE(&stream->held[h]);
  ARROW_RELEASE(&stream->schema);
  ARROW_RELEASE(&stream->producer);
  memory_free(stream->fields);
  typed_destroy(stream);
}

static bool fail_as_producer(Job *job, Stream *stream, int code) {
  ArrowArrayStream *producer = &stream->producer;
  const char *reason = producer->get_last_error ? producer->get_last_error(producer) : NULL;
  return job_fail(job, "cannot read %s: %s", stream->typed.source.name, reason ? reason : strerror(code));
}

static bool fail_as_malformed(Job *job, const Stream *stream, int column) {
  const Source *source = &stream->typed.source;
  return job_fail(job, "%s: column %s is not a valid Arrow array of its type; check what produced it", source->name,
                  TEXT_QUOTED(cell_list_at(source->names, (size_t)column)));
}

static ArrowColumn column_of(const Batch *batch, int column) {
  const Slice *slice = (const Slice *)batch->columnar;
  const ArrowField *field = &slice->stream->fields[column];
  if (field->value.kind == ARROW_UNREADABLE) return (ArrowColumn){.field = field, .rows = slice->rows};
  const ArrowArray *array = slice->records->children[column];
  return (ArrowColumn){field, array, array->offset + slice->records->offset + slice->start, slice->rows};
}

static bool mark_false(Batch *batch, size_t row, int column) {
  size_t width = batch->cells.stride;
  if (!batch->falses && !(batch->falses = job_zeroed(&batch->job, batch->rows, width))) return false;
  batch->falses[row * width + (size_t)column] = true;
  return true;
}

/* This is found while the batch is converted, but it is a fault of the row as it was read. */
static bool refuse_cell(const Source *source, Batch *batch, size_t row, int column, Text cell, const char *problem) {
  if (!batch->read_faults) batch->read_faults = job_zeroed(&batch->job, batch->rows, sizeof *batch->read_faults);
  if (!batch->read_faults || !typed_refuse(source, batch, row, column, cell, problem)) return false;
  batch->read_faults[row] = batch->faults[row];
  return true;
}

static bool tidy_cell(const Source *source, Batch *batch, size_t row, int column, Text *cell) {
  bool valid;
  if (!typed_tidy(&batch->job, cell, &valid)) return false;
  return valid || source->uses[column] == COLUMN_UNUSED ||
         refuse_cell(source, batch, row, column, *cell, TYPED_NOT_TEXT);
}

/* NaN, which often stands for a blank, would otherwise be a member beside the blank one. */
static bool check_float(const Source *source, Batch *batch, size_t row, int column, Text cell) {
  bool is_finite = cell.length == 0 || cell_is_digit(cell.bytes[cell.length - 1]);
  return is_finite || source->uses[column] != COLUMN_KEY ||
         refuse_cell(source, batch, row, column, cell, "is no key; make it a null or a finite number");
}

static bool spell_cell(Batch *batch, const ArrowColumn *values, size_t row, int column, char *buffer, Text *cell) {
  const Stream *stream = ((const Slice *)batch->columnar)->stream;
  const ArrowType *type = &values->field->value;
  if (!arrow_cell(values, row, buffer, cell)) return fail_as_malformed(&batch->job, stream, column);
  if (type->is_binary) return typed_spell_bytes(&batch->job, cell);
  if (type->kind >= ARROW_OFFSETS) return tidy_cell(&stream->typed.source, batch, row, column, cell);
  if (type->kind == ARROW_FLOAT) return check_float(&stream->typed.source, batch, row, column, *cell);
  return type->kind != ARROW_BOOLEAN || !text_equal(*cell, text_of("false")) || mark_false(batch, row, column);
}

static bool slice_spell(Batch *batch, int column, const int32_t *ids, CellList *cells) {
  ArrowColumn values = column_of(batch, column);
  for (size_t row = 0; row < values.rows; row++) {
    char buffer[ARROW_CELL_SIZE];
    Text cell = {"", 0};
    if ((!ids || ids[row] < 0) && !spell_cell(batch, &values, row, column, buffer, &cell)) return false;
    if (!cell_list_add(&batch->job, cells, cell)) return false;
  }
  return true;
}

static Vector *slice_numbers(Job *job, const Batch *batch, int column) {
  ArrowColumn values = column_of(batch, column);
  return arrow_numbers(job, &values);
}

static const int64_t *slice_codes(Job *job, const Batch *batch, int column, bool *are_numbers) {
  ArrowColumn values = column_of(batch, column);
  return arrow_codes(job, &values, are_numbers);
}

static CellList *slice_strings(Job *job, const Batch *batch, int column) {
  ArrowColumn values = column_of(batch, column);
  return arrow_strings(job, &values);
}

static bool slice_peek(const Batch *batch, int column, size_t row, char buffer[COLUMNAR_PEEK_SIZE], size_t *length) {
  ArrowColumn values = column_of(batch, column);
  char spelt[ARROW_CELL_SIZE];
  Text cell;
  if (!arrow_cell(&values, row, spelt, &cell) || cell.length > COLUMNAR_PEEK_SIZE) return false;
  memcpy(buffer, cell.bytes, *length = cell.length);
  return true;
}

static bool check_records(Job *job, const Stream *stream, const ArrowArray *records) {
  const Source *source = &stream->typed.source;
  if (records->length < 0 || records->offset < 0 || records->offset > INT64_MAX - records->length ||
      records->n_children != source->width || !records->children) {
    return job_fail(job, "%s: a record batch does not match the schema; check what produced it", source->name);
  }
  int64_t end = records->offset + records->length;
  bool may_have_nulls = records->null_count != 0 && records->n_buffers > 0 && records->buffers;
  for (int64_t at = records->offset; may_have_nulls && at < end; at++) {
    if (arrow_is_null(records, at)) return job_fail(job, "%s has a row that is null as a whole; drop it", source->name);
  }
  for (int column = 0; column < source->width; column++) {
    const ArrowField *field = &stream->fields[column];
    if (field->value.kind != ARROW_UNREADABLE && !arrow_array_fits(field, records->children[column], end))
      return fail_as_malformed(job, stream, column);
  }
  return true;
}

static bool has_rows_left(const Stream *stream) {
  return stream->held_count && stream->taken < stream->held[stream->held_count - 1].length;
}

/* Holds the next record batch that has rows, unless the stream ends. */
static bool fetch_records(Job *job, Stream *stream) {
  while (!stream->typed.ended && job_may_go_on(job)) {
    ArrowArray records = {0};
    int code = stream->producer.get_next(&stream->producer, &records);
    stream->typed.ended = code != 0 || !records.release;
    if (code != 0) return fail_as_producer(job, stream, code);
    if (records.release && records.length != 0 && check_records(job, stream, &records)) {
      stream->held[stream->held_count++] = records;
      stream->taken = 0;
      return true;
    }
    ARROW_RELEASE(&records);
    if (job_failed(job)) return false;
  }
  return !job_failed(job);
}

static void release_finished(Stream *stream) {
  size_t kept = has_rows_left(stream), finished = stream->held_count - kept;
  for (size_t h = 0; h < finished; h++) ARROW_RELEASE(&stream->held[h]);
  if (kept) stream->held[0] = stream->held[finished];
  stream->held_count = kept;
}

static bool check_types(Job *job, const Stream *stream) {
  const Source *source = &stream->typed.source;
  for (int column = 0; column < source->width; column++) {
    const ArrowType *type = &stream->fields[column].value;
    if (source->uses[column] == COLUMN_UNUSED || type->kind != ARROW_UNREADABLE) continue;
    const ArrowSchema *schema = stream->schema.children[column];
    const char *format = (schema->dictionary ? schema->dictionary : schema)->format;
    return job_fail(job, "%s: column %s has the Arrow type %s, which cannot be loaded; %s", source->name,
                    TEXT_QUOTED(cell_list_at(source->names, (size_t)column)),
                    TEXT_QUOTED(text_of(format ? format : "")), type->advice);
  }
  return true;
}

static bool read_slice(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  Stream *stream = context;
  Batch *batch = stream->batches[task];
  Slice *slice = &stream->slices[task];
  int width = stream->typed.source.width;
  if (!batch_hold_columns(batch, &slice->columnar, slice->rows, width)) return false;
  const Converter *converter = stream->converter;
  return converter ? converter->convert(job, converter->context, batch) : batch_spell_all(batch, width);
}

static bool stream_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  Stream *stream = (Stream *)source;
  *batches = (Batches){stream->batches, 0};
  release_finished(stream);
  if (!check_types(job, stream)) return false;
  size_t count = 0, rows = 0, wanted = SLICES_PER_THREAD * (size_t)job->engine.threads;
  /* Keys are learnt between rounds, and until then each slice looks them all up. So rounds start small, and double. */
  size_t blocks = stream->typed.rows_read / wanted / job->engine.block_rows + 1;
  size_t most = (blocks < BLOCKS_PER_SLICE ? blocks : BLOCKS_PER_SLICE) * job->engine.block_rows;
  for (; count < wanted && count < SLICES_PER_ROUND; count++) {
    if (!has_rows_left(stream) && !fetch_records(job, stream)) return false;
    if (!has_rows_left(stream)) break;
    if (!stream->batches[count] && !(stream->batches[count] = shared_retain(batch_new(job)))) return false;
    const ArrowArray *records = &stream->held[stream->held_count - 1];
    size_t left = (size_t)(records->length - stream->taken), taken = left < most + most / 2 ? left : most;
    stream->slices[count] = (Slice){
        {slice_spell, slice_numbers, slice_codes, slice_strings, slice_peek}, stream, records, stream->taken, taken};
    batch_reset(job, stream->batches[count]);
    stream->batches[count]->first_line = stream->typed.rows_read + rows + 1;
    stream->taken += (int64_t)taken;
    rows += taken;
  }
  stream->typed.rows_read += rows;
  stream->converter = converter;
  batches->count = count;
  return job_parallel(job, count, rows * (size_t)source->width, read_slice, stream);
}

static bool read_schema(Job *job, Stream *stream) {
  Source *source = &stream->typed.source;
  ArrowSchema given = {0}, *schema = &stream->schema;
  int code = stream->producer.get_schema(&stream->producer, &given);
  if (code != 0) return fail_as_producer(job, stream, code);
  *schema = given;
  if (!schema->format || strcmp(schema->format, "+s") != 0 || schema->n_children < 1 || !schema->children)
    return job_fail(job, "%s has no columns; give a table, not a single array", source->name);
  for (int64_t column = 0; column < schema->n_children; column++) {
    const ArrowSchema *child = schema->children[column];
    if (!child) return job_fail(job, "%s: its schema lacks a column; check what produced it", source->name);
    if (!typed_add_name(job, &stream->typed, text_of(child->name ? child->name : ""))) return false;
  }
  if (!job_resize(job, &stream->fields, source->names->count, sizeof *stream->fields)) return false;
  for (size_t column = 0; column < source->names->count; column++)
    stream->fields[column] = arrow_field(schema->children[column]);
  return source_seal_columns(job, source);
}

Source *arrow_open(Job *job, const char *name, ArrowArrayStream *producer) {
  Stream *stream = job_new(job, sizeof *stream, stream_destroy);
  if (!stream || !typed_start(job, &stream->typed, name, NULL)) return NULL;
  stream->typed.source.next = stream_next;
  stream->producer = *producer;
  producer->release = NULL;
  return read_schema(job, stream) ? &stream->typed.source : NULL;
}
