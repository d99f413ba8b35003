#include "frame/frame.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 4, FREE_SLOT = -1, BYTES_PER_COLUMN = sizeof(Column) + 2 * sizeof(int32_t) };

/* Columns are only ever added, so a frame's names are a chain, and a copy shares all of it by one reference. */
typedef struct ColumnName {
  Shared shared;
  struct ColumnName *earlier;
  char text[];
} ColumnName;

/* A loop, because a chain may be too long to recurse down. */
static void release_names(ColumnName *name) {
  while (name && atomic_fetch_sub(&name->shared.references, 1) == 1) {
    ColumnName *earlier = name->earlier;
    memory_free(name);
    name = earlier;
  }
}

static void name_destroy(void *object) { release_names(((ColumnName *)object)->earlier); }

static void frame_destroy(void *object) {
  Frame *frame = object;
  for (int c = 0; c < frame->column_count; c++) {
    shared_release(frame->columns[c].vector);
    shared_release(frame->columns[c].ranges);
  }
  memory_free(frame->columns);
  shared_release(frame->names);
  shared_release(frame->blocks);
}

bool frame_check_rows(Job *job, size_t rows) {
  return rows <= FRAME_MAX_ROWS ||
         job_fail(job, "the result would have more than %d cells; select fewer members", FRAME_MAX_ROWS);
}

bool frame_check_filled(Job *job, size_t rows) {
  return rows <= FRAME_MAX_FILLED ||
         job_fail(job,
                  "a formula or a join would fill more than %d cells, which is the limit; select fewer members, or "
                  "make the formula empty where its inputs are, as in: if x then x + 1",
                  FRAME_MAX_FILLED);
}

Frame *frame_new(Job *job, size_t rows) {
  Frame *frame = frame_check_rows(job, rows) ? job_new(job, sizeof *frame, frame_destroy) : NULL;
  if (frame) frame->rows = rows;
  return frame;
}

Frame *frame_copy(Job *job, const Frame *frame) {
  Frame *copy = frame_new(job, frame->rows);
  if (!copy) return NULL;
  copy->blocks = shared_retain(frame->blocks);
  if (frame->capacity == 0) return copy;
  if (!job_resize(job, &copy->columns, (size_t)frame->capacity, BYTES_PER_COLUMN)) return NULL;
  memcpy(copy->columns, frame->columns, (size_t)frame->capacity * BYTES_PER_COLUMN);
  copy->capacity = frame->capacity;
  copy->column_count = frame->column_count;
  copy->names = shared_retain(frame->names);
  for (int c = 0; c < frame->column_count; c++) {
    shared_retain(frame->columns[c].vector);
    shared_retain(frame->columns[c].ranges);
  }
  return copy;
}

static int32_t *slots_of(const Frame *frame) { return (int32_t *)(frame->columns + frame->capacity); }

/* The slot that holds the column's place, or the free one where it would go. */
static int32_t *slot_for(const Frame *frame, const char *name) {
  int32_t *slots = slots_of(frame);
  size_t mask = 2 * (size_t)frame->capacity - 1, at = XXH3_64bits(name, strlen(name)) & mask;
  while (slots[at] != FREE_SLOT && strcmp(frame->columns[slots[at]].name, name) != 0) at = (at + 1) & mask;
  return &slots[at];
}

const Column *frame_find(const Frame *frame, const char *name) {
  int32_t place = frame->capacity ? *slot_for(frame, name) : FREE_SLOT;
  return place == FREE_SLOT ? NULL : &frame->columns[place];
}

const Vector *frame_vector(Job *job, const Frame *frame, const char *name) {
  const Column *column = frame_find(frame, name);
  if (!column) job_record_error(job, "the frame has no column %s", TEXT_QUOTED(text_of(name)));
  return column ? column->vector : NULL;
}

static bool grow_columns(Job *job, Frame *frame) {
  int capacity = frame->capacity ? 2 * frame->capacity : FIRST_CAPACITY;
  if (!job_resize(job, &frame->columns, (size_t)capacity, BYTES_PER_COLUMN)) return false;
  frame->capacity = capacity;
  memset(slots_of(frame), FREE_SLOT, 2 * (size_t)capacity * sizeof(int32_t));
  for (int c = 0; c < frame->column_count; c++) *slot_for(frame, frame->columns[c].name) = c;
  return true;
}

static Column *add_column(Job *job, Frame *frame, const char *text) {
  bool is_full = !frame->columns || frame->column_count == frame->capacity;
  if (is_full && !grow_columns(job, frame)) return NULL;
  size_t size = strlen(text) + 1;
  ColumnName *name = NULL;
  if (!job_resize(job, &name, 1, sizeof *name + size)) return NULL;
  *name = (ColumnName){{1, name_destroy}, frame->names};
  frame->names = name;
  *slot_for(frame, text) = frame->column_count;
  Column *column = &frame->columns[frame->column_count++];
  *column = (Column){.name = memcpy(name->text, text, size)};
  return column;
}

bool frame_put_column(Job *job, Frame *frame, const char *name, const Column *column) {
  Column from = *column;
  Column *to = (Column *)frame_find(frame, name);
  if (!to) to = add_column(job, frame, name);
  if (!to) return false;
  Column former = *to;
  to->vector = shared_retain(from.vector);
  to->ranges = shared_retain(from.ranges);
  shared_release(former.vector);
  shared_release(former.ranges);
  return true;
}

bool frame_put(Job *job, Frame *frame, const char *name, const Vector *vector) {
  return vector && frame_put_column(job, frame, name, &(Column){.vector = (Vector *)vector});
}

bool frame_fail_not_members(Job *job, const char *column) {
  return job_fail(job, "the column %s does not hold members of that dimension", TEXT_QUOTED(text_of(column)));
}

int32_t *frame_ids(Job *job, const Frame *frame, const char *name, int32_t size) {
  const Vector *vector = frame_vector(job, frame, name);
  int32_t *ids = vector ? job_alloc(job, frame->rows, sizeof *ids) : NULL;
  if (!ids) return NULL;
  bool members = vector->type <= VECTOR_I32 && vector->scale == 0;
  if (members) vector_read_ids(vector, vector_span(job, 0, frame->rows), ids);
  int32_t greatest = -1;
  for (size_t row = 0; members && row < frame->rows; row++) greatest = ids[row] > greatest ? ids[row] : greatest;
  return (members && greatest < size) || frame_fail_not_members(job, name) ? ids : NULL;
}

/* Builds the columns of a frame in parallel, one to a task. */
typedef struct Assembly {
  Frames sources;
  const uint32_t *rows;
  bool gaps;
  Frame *result;
} Assembly;

static bool assembly_put(const Assembly *assembly, size_t c, const Vector *vector) {
  Column *column = &assembly->result->columns[c];
  if (!vector) return false;
  shared_release(column->vector);
  column->vector = shared_retain(vector);
  return true;
}

static Frame *assemble(Job *job, Assembly *assembly, size_t rows, JobTask *task) {
  Frame *result = assembly->result = frame_new(job, rows);
  if (!result) return NULL;
  for (size_t f = 0; f < assembly->sources.count; f++) {
    const Frame *source = assembly->sources.items[f];
    for (int c = 0; c < source->column_count; c++) {
      if (!frame_put(job, result, source->columns[c].name, source->columns[c].vector)) return NULL;
    }
  }
  return job_parallel(job, (size_t)result->column_count, rows, task, assembly) ? result : NULL;
}

static bool take_column(Job *job, void *context, size_t c, int worker) {
  (void)worker;
  const Assembly *assembly = context;
  const Vector *source = assembly->result->columns[c].vector;
  return assembly_put(assembly, c, vector_take(job, source, assembly->rows, assembly->result->rows, assembly->gaps));
}

Frame *frame_take(Job *job, const Frame *frame, const uint32_t *rows, size_t count, bool gaps) {
  Assembly assembly = {.sources = {(Frame **)&frame, 1}, .rows = rows, .gaps = gaps};
  return assemble(job, &assembly, count, take_column);
}

Frame *frame_slice(Job *job, const Frame *frame, size_t start, size_t count) {
  Frame *result = frame_new(job, count);
  for (int c = 0; result && c < frame->column_count; c++) {
    if (!frame_put(job, result, frame->columns[c].name, vector_copy(job, frame->columns[c].vector, start, count)))
      return NULL;
  }
  return result;
}

Vector *frame_room_for(Job *job, Frames frames, const char *name) {
  VectorShape shape = {0};
  bool has_empty = false;
  for (size_t f = 0; f < frames.count; f++) {
    const Column *column = frame_find(frames.items[f], name);
    if (column) shape = vector_shape_with(shape, column->vector);
    has_empty |= frames.items[f]->rows > 0 && (!column || column->vector->has_empty);
  }
  Vector *room = vector_new(job, shape.type, shape.scale, frame_total_rows(frames));
  if (!room) return NULL;
  room->magnitude = shape.magnitude;
  room->has_empty = has_empty;
  return room;
}

Vector *frame_concat_column(Job *job, Frames frames, const char *name) {
  Vector *whole = frame_room_for(job, frames, name);
  if (!whole) return NULL;
  whole->count = 0;
  for (size_t f = 0; f < frames.count; f++) {
    const Frame *source = frames.items[f];
    if (source->rows == 0) continue;
    const Column *column = frame_find(source, name);
    const Vector *part = column ? column->vector : vector_constant(job, number_empty(), source->rows);
    if (!part || !vector_append(job, whole, part, 0, source->rows)) return NULL;
  }
  return whole;
}

static bool concat_column(Job *job, void *context, size_t c, int worker) {
  (void)worker;
  const Assembly *assembly = context;
  return assembly_put(assembly, c, frame_concat_column(job, assembly->sources, assembly->result->columns[c].name));
}

Frame *frame_concat(Job *job, Frames frames) {
  if (frames.count == 1 && !frames.items[0]->blocks) return job_keep(job, frames.items[0]);
  return assemble(job, &(Assembly){.sources = frames}, frame_total_rows(frames), concat_column);
}

size_t frame_total_rows(Frames frames) {
  size_t rows = 0;
  for (size_t f = 0; f < frames.count; f++) rows += frames.items[f]->rows;
  return rows;
}

size_t frame_bytes(const Frame *frame) {
  size_t bytes = 0;
  for (int c = 0; c < frame->column_count; c++) {
    bytes += frame->rows * vector_width(frame->columns[c].vector->type);
    if (frame->columns[c].ranges) bytes += frame->blocks->count * sizeof(IdRange);
  }
  return bytes;
}
