/* What changes a vector's room or form, while nobody else holds it. */
#include "column/vector.h"

static bool resize_slim(Job *job, Slim *slim, size_t capacity) {
  return job_resize(job, &slim->bytes, capacity * slim->width + SLIM_SPARE, 1);
}

bool vector_reshape(Job *job, Vector *vector, VectorType type, int scale, size_t capacity) {
  if (type == vector->type && scale == vector->scale && !vector_is_slim(vector)) {
    if (capacity != vector->capacity && !job_resize(job, &vector->data, capacity, vector_width(type))) return false;
  } else {
    void *data = NULL;
    if (!job_resize(job, &data, capacity, vector_width(type))) return false;
    vector_read(vector, vector_span(job, 0, vector->count), type, scale, data);
    memory_free(vector->data);
    memory_free(vector->slim.bytes);
    vector->slim = (Slim){0};
    vector->data = data;
    vector->type = type;
    vector->scale = scale;
  }
  vector->capacity = capacity;
  return true;
}

bool vector_reserve(Job *job, Vector *vector, size_t capacity) {
  if (!vector_is_slim(vector)) return vector_reshape(job, vector, vector->type, vector->scale, capacity);
  if (capacity != vector->capacity && !resize_slim(job, &vector->slim, capacity)) return false;
  vector->capacity = capacity;
  return true;
}

static size_t capacity_for(const Vector *vector, size_t arriving) {
  size_t needed = vector->count + arriving, grown = vector->capacity + vector->capacity / 2;
  return needed <= vector->capacity ? vector->capacity : needed > grown ? needed : grown;
}

static VectorShape shape_of_both(const Vector *a, const Vector *b) {
  return vector_shape_with(vector_shape_with((VectorShape){0}, a), b);
}

bool vector_append(Job *job, Vector *to, const Vector *from, size_t start, size_t count) {
  VectorShape shape = shape_of_both(to, from);
  if (!vector_reshape(job, to, shape.type, shape.scale, capacity_for(to, count))) return false;
  char *end = (char *)to->data + to->count * vector_width(to->type);
  vector_read(from, vector_span(job, start, count), to->type, to->scale, end);
  to->count += count;
  to->magnitude = shape.magnitude;
  to->has_empty |= from->has_empty;
  return true;
}

/* Gives the vector a slim form that also covers `range`. False, with the job intact, if that would save nothing. */
static bool refit(Job *job, Vector *vector, VectorShape shape, SlimRange range) {
  int32_t cells[JOB_BLOCK_ROWS];
  for (Span span = {0}; (span = vector_block(job, span.start + span.count, vector->count)).count;) {
    vector_read(vector, span, VECTOR_I32, shape.scale, cells);
    range = slim_measure(span.simd, range, cells, span.count);
  }
  Slim slim = slim_for(range);
  if (slim.width >= vector_width(shape.type) || !resize_slim(job, &slim, vector->capacity)) return false;
  for (Span span = {0}; (span = vector_block(job, span.start + span.count, vector->count)).count;) {
    vector_read(vector, span, VECTOR_I32, shape.scale, cells);
    slim_write(span.simd, slim_from(slim, span.start), span.count, cells);
  }
  memory_free(vector->data);
  memory_free(vector->slim.bytes);
  vector->data = NULL;
  vector->slim = slim;
  vector->scale = shape.scale;
  return true;
}

bool vector_append_slim(Job *job, Vector *to, const Vector *from, size_t start, size_t count) {
  VectorShape shape = shape_of_both(to, from);
  bool may_be_slim = (to->count == 0 || vector_is_slim(to)) && !from->has_empty && shape.type <= VECTOR_I32;
  if (may_be_slim && !vector_reserve(job, to, capacity_for(to, count))) return false;
  size_t end = start + count;
  for (Span span; may_be_slim && (span = vector_block(job, start, end)).count; start += span.count) {
    int32_t cells[JOB_BLOCK_ROWS];
    vector_read(from, span, VECTOR_I32, shape.scale, cells);
    SlimRange range = slim_measure(span.simd, SLIM_NO_CELLS, cells, span.count);
    bool fits = vector_is_slim(to) && to->scale == shape.scale && slim_covers(to->slim, range);
    if (!fits && !refit(job, to, shape, range)) break;
    slim_write(span.simd, slim_from(to->slim, to->count), span.count, cells);
    to->count += span.count;
    to->type = shape.type;
    to->magnitude = shape.magnitude;
  }
  return start == end || (!job_failed(job) && vector_append(job, to, from, start, end - start));
}

static void reorder_slim(const Job *job, Vector *vector, const Vector *copy, const uint32_t *rows) {
  int32_t cells[JOB_BLOCK_ROWS];
  for (Span span = {0}; (span = vector_block(job, span.start + span.count, vector->count)).count;) {
    vector_gather(copy, rows + span.start, false, &(Vector){.type = VECTOR_I32, .count = span.count, .data = cells});
    slim_write(span.simd, slim_from(vector->slim, span.start), span.count, cells);
  }
}

bool vector_reorder(Job *job, Vector *vector, const uint32_t *rows, void *spare) {
  Vector copy = vector_view(vector, 0, vector->count);
  if (!vector_is_slim(vector)) {
    copy.data = memcpy(spare, vector->data, copy.count * vector_width(copy.type));
    vector_gather(&copy, rows, false, vector);
  } else if (copy.slim.width > 0) {
    copy.slim.bytes = memcpy(spare, vector->slim.bytes, copy.count * copy.slim.width);
    reorder_slim(job, vector, &copy, rows);
  }
  return vector_reserve(job, vector, vector->count);
}
