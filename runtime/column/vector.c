#include "column/vector.h"

#include "base/simd.h"

#include <math.h>

enum { CACHE_LINE = 64, CACHED_BYTES = 256 << 10 };

size_t vector_width(VectorType type) { return type == VECTOR_F64 ? sizeof(double) : (size_t)1 << type; }

VectorType vector_type_for(double magnitude) {
  if (magnitude <= INT8_MAX) return VECTOR_I8;
  if (magnitude <= INT16_MAX) return VECTOR_I16;
  if (magnitude <= INT32_MAX) return VECTOR_I32;
  if (magnitude <= VECTOR_I64_LIMIT) return VECTOR_I64;
  return magnitude <= NUMBER_MANTISSA_LIMIT ? VECTOR_I128 : VECTOR_F64;
}

static VectorShape shape_union(VectorShape a, VectorShape b) {
  if (a.type != VECTOR_F64 && b.type != VECTOR_F64) {
    int scale = a.scale > b.scale ? a.scale : b.scale;
    double first = a.magnitude * (double)NUMBER_POWERS[scale - a.scale];
    double second = b.magnitude * (double)NUMBER_POWERS[scale - b.scale];
    double magnitude = first > second ? first : second;
    if (vector_type_for(magnitude) != VECTOR_F64) return (VectorShape){vector_type_for(magnitude), scale, magnitude};
  }
  double magnitude = fmax(a.magnitude / (double)NUMBER_POWERS[a.scale], b.magnitude / (double)NUMBER_POWERS[b.scale]);
  return (VectorShape){VECTOR_F64, 0, magnitude};
}

VectorShape vector_shape_with(VectorShape shape, const Vector *vector) {
  return shape_union(shape, (VectorShape){vector->type, vector->scale, vector->magnitude});
}

static void vector_destroy(void *object) {
  memory_free(((Vector *)object)->data);
  memory_free(((Vector *)object)->slim.bytes);
}

Vector *vector_new(Job *job, VectorType type, int scale, size_t count) {
  Vector *vector = job_new(job, sizeof *vector, vector_destroy);
  if (!vector || !job_resize(job, &vector->data, count, vector_width(type))) return NULL;
  vector->type = type;
  vector->scale = type == VECTOR_F64 ? 0 : scale;
  vector->count = vector->capacity = count;
  return vector;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define MEASURE(Cell, empty)                                                                                           \
  do {                                                                                                                 \
    const Cell *cells = vector->data;                                                                                  \
    Cell least = 0, largest = 0;                                                                                       \
    for (size_t i = 0; i < count; i++) {                                                                               \
      Cell value = cells[i] == (empty) ? 0 : cells[i], size = (Cell)(value < 0 ? -value : value);                      \
      least = cells[i] < least ? cells[i] : least;                                                                     \
      largest = size > largest ? size : largest;                                                                       \
    }                                                                                                                  \
    vector->has_empty = least == (empty);                                                                              \
    vector->magnitude = (double)largest;                                                                               \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Without their signs, doubles are in the order of their bits, and a maximum of integers can be vectorized. */
SIMD_INLINE void measure_doubles(Vector *vector) {
  const int64_t infinity = (int64_t)0x7FF << 52;
  double *cells = vector->data;
  size_t count = vector->count;
  int64_t largest = 0, empties = 0, infinities = 0;
  for (size_t i = 0; i < count; i++) {
    int64_t size;
    memcpy(&size, &cells[i], sizeof size);
    size &= INT64_MAX;
    int64_t finite = -(int64_t)(size < infinity);
    empties |= ~finite;
    infinities |= -(int64_t)(size == infinity);
    size &= finite;
    largest = size > largest ? size : largest;
  }
  for (size_t i = 0; infinities && i < count; i++) cells[i] = isinf(cells[i]) ? NAN : cells[i];
  vector->has_empty = empties != 0;
  memcpy(&vector->magnitude, &largest, sizeof largest);
}

SIMD_KERNEL(measure, (Vector * vector), (vector)) {
  size_t count = vector->count;
  switch (vector->type) {
  case VECTOR_I8: MEASURE(int8_t, INT8_MIN); break;
  case VECTOR_I16: MEASURE(int16_t, INT16_MIN); break;
  case VECTOR_I32: MEASURE(int32_t, INT32_MIN); break;
  case VECTOR_I64: MEASURE(int64_t, INT64_MIN); break;
  case VECTOR_I128: MEASURE(Wide, VECTOR_EMPTY_I128); break;
  case VECTOR_F64: measure_doubles(vector); break;
  }
}

void vector_measure(const Job *job, Vector *vector) { SIMD_CHOOSE(job->engine.simd, measure)(vector); }

Vector *vector_seal(Job *job, Vector *vector) {
  if (!vector) return NULL;
  vector_measure(job, vector);
  VectorShape shape = vector_shape_with((VectorShape){0}, vector);
  if (!vector_reshape(job, vector, shape.type, shape.scale, vector->count)) return NULL;
  vector->magnitude = shape.magnitude;
  return vector;
}

static VectorShape shape_of_numbers(const Number *numbers, size_t count) {
  Wide largest[NUMBER_MAX_SCALE + 1] = {0};
  uint32_t scales = 0;
  for (size_t i = 0; i < count; i++) {
    if (numbers[i].kind == NUMBER_DOUBLE) return (VectorShape){.type = VECTOR_F64};
    if (numbers[i].kind == NUMBER_EMPTY) continue;
    Wide size = numbers[i].mantissa < 0 ? -numbers[i].mantissa : numbers[i].mantissa;
    if (size > largest[numbers[i].scale]) largest[numbers[i].scale] = size;
    scales |= 1U << numbers[i].scale;
  }
  VectorShape shape = {0};
  for (int scale = 0; scales >> scale; scale++) {
    if (scales >> scale & 1) shape = shape_union(shape, (VectorShape){VECTOR_I128, scale, (double)largest[scale]});
  }
  return shape;
}

Vector *vector_from_numbers(Job *job, const Number *numbers, size_t count) {
  VectorShape shape = shape_of_numbers(numbers, count);
  Vector *vector = vector_new(job, shape.type < VECTOR_I64 ? VECTOR_I64 : shape.type, shape.scale, count);
  if (!vector) return NULL;
  for (size_t i = 0; i < count; i++) {
    const Number *number = &numbers[i];
    if (shape.type == VECTOR_F64) {
      ((double *)vector->data)[i] = number_to_double(*number);
      continue;
    }
    bool empty = number->kind == NUMBER_EMPTY;
    Wide cell = empty ? 0 : number->mantissa * NUMBER_POWERS[shape.scale - number->scale];
    if (shape.type == VECTOR_I128)
      ((Wide *)vector->data)[i] = empty ? VECTOR_EMPTY_I128 : cell;
    else
      ((int64_t *)vector->data)[i] = empty ? VECTOR_EMPTY_I64 : (int64_t)cell;
  }
  return vector_seal(job, vector);
}

Vector vector_view(const Vector *vector, size_t start, size_t count) {
  Vector view = {.type = vector->type,
                 .scale = vector->scale,
                 .has_empty = vector->has_empty,
                 .magnitude = vector->magnitude,
                 .count = count};
  if (vector_is_slim(vector))
    view.slim = slim_from(vector->slim, start);
  else
    view.data = (char *)vector->data + start * vector_width(vector->type);
  return view;
}

Vector *vector_copy(Job *job, const Vector *vector, size_t start, size_t count) {
  Vector *copy = vector_new(job, vector->type, vector->scale, count);
  if (!copy) return NULL;
  vector_read(vector, vector_span(job, start, count), copy->type, copy->scale, copy->data);
  copy->magnitude = vector->magnitude;
  copy->has_empty = vector->has_empty;
  return copy;
}

void vector_repeat_first(const Vector *vector, size_t count) {
  size_t bytes = count * vector_width(vector->type);
  for (size_t filled = vector_width(vector->type); filled < bytes; filled *= 2)
    memcpy((char *)vector->data + filled, vector->data, filled < bytes - filled ? filled : bytes - filled);
}

Vector *vector_constant(Job *job, Number number, size_t count) {
  Vector *vector = vector_from_numbers(job, &number, 1);
  if (!vector || !vector_reshape(job, vector, vector->type, vector->scale, count ? count : 1)) return NULL;
  vector_repeat_first(vector, count);
  vector->count = count;
  return vector;
}

Vector *vector_from_ids(Job *job, const int32_t *ids, size_t count) {
  Vector *vector = vector_new(job, VECTOR_I32, 0, count);
  if (!vector) return NULL;
  int32_t *cells = vector->data;
  for (size_t i = 0; i < count; i++) cells[i] = ids[i] < 0 ? VECTOR_EMPTY_I32 : ids[i];
  return vector_seal(job, vector);
}

#define CELL(Cell, empty)                                                                                              \
  (((const Cell *)vector->data)[row] == (empty) ? number_empty()                                                       \
                                                : number_decimal(((const Cell *)vector->data)[row], vector->scale))

Number vector_number(const Vector *vector, size_t row) {
  if (vector_is_slim(vector)) return number_decimal(slim_at(vector->slim, row), vector->scale);
  switch (vector->type) {
  case VECTOR_I8: return CELL(int8_t, INT8_MIN);
  case VECTOR_I16: return CELL(int16_t, INT16_MIN);
  case VECTOR_I32: return CELL(int32_t, INT32_MIN);
  case VECTOR_I64: return CELL(int64_t, INT64_MIN);
  case VECTOR_I128: return CELL(Wide, VECTOR_EMPTY_I128);
  default: return number_double(((const double *)vector->data)[row]);
  }
}

int32_t vector_id(const Vector *vector, size_t row) {
  Number number = vector_number(vector, row);
  return number.kind == NUMBER_DECIMAL ? (int32_t)number.mantissa : -1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define TAKE(Cell, empty)                                                                                              \
  do {                                                                                                                 \
    const Cell *restrict cells = vector->data;                                                                         \
    Cell *restrict results = taken->data;                                                                              \
    for (size_t i = 0; i < count; i++) results[i] = gaps && rows[i] == VECTOR_NO_ROW ? (empty) : cells[rows[i]];       \
  } while (0)

#define TAKE_SLIM(Cell, empty)                                                                                         \
  do {                                                                                                                 \
    Cell *restrict results = taken->data;                                                                              \
    for (size_t i = 0; i < count; i++)                                                                                 \
      results[i] = gaps && rows[i] == VECTOR_NO_ROW ? (empty) : (Cell)slim_at(slim, rows[i]);                          \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static size_t stored_width(const Vector *vector) {
  return vector_is_slim(vector) ? vector->slim.width : vector_width(vector->type);
}

static const char *stored_cells(const Vector *vector) {
  return vector_is_slim(vector) ? (const char *)vector->slim.bytes : vector->data;
}

void vector_fetch(const Vector *vector, Span span) {
  if (!vector || span.count == 0) return;
  size_t width = stored_width(vector), bytes = (span.rows ? span.rows[span.count - 1] + 1U : span.count) * width;
  const char *cells = stored_cells(vector) + span.start * width;
  if (span.rows && span.count * CACHE_LINE < bytes) {
    for (size_t i = 0; i < span.count; i++) __builtin_prefetch(cells + span.rows[i] * width, 0, 2);
  } else {
    for (size_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(cells + at, 0, 2);
  }
}

static void gather_slim(Slim slim, const uint32_t *rows, bool gaps, Vector *taken) {
  size_t count = taken->count;
  switch (taken->type) {
  case VECTOR_I8: TAKE_SLIM(int8_t, INT8_MIN); break;
  case VECTOR_I16: TAKE_SLIM(int16_t, INT16_MIN); break;
  default: TAKE_SLIM(int32_t, INT32_MIN);
  }
}

void vector_gather(const Vector *vector, const uint32_t *rows, bool gaps, Vector *taken) {
  if (vector_is_slim(vector)) {
    gather_slim(vector->slim, rows, gaps, taken);
    return;
  }
  size_t count = taken->count;
  switch (vector->type) {
  case VECTOR_I8: TAKE(int8_t, INT8_MIN); break;
  case VECTOR_I16: TAKE(int16_t, INT16_MIN); break;
  case VECTOR_I32: TAKE(int32_t, INT32_MIN); break;
  case VECTOR_I64: TAKE(int64_t, INT64_MIN); break;
  case VECTOR_I128: TAKE(Wide, VECTOR_EMPTY_I128); break;
  case VECTOR_F64: TAKE(double, NAN); break;
  }
}

Vector *vector_take(Job *job, const Vector *vector, const uint32_t *rows, size_t count, bool gaps) {
  Vector *taken = vector_new(job, vector->type, vector->scale, count);
  if (!taken) return NULL;
  taken->magnitude = vector->magnitude;
  taken->has_empty = vector->has_empty || gaps;
  /* The processor fetches ahead only for reads in order, so a small vector that will all be read is asked for first. */
  size_t bytes = vector->count * stored_width(vector);
  for (size_t at = 0; count >= vector->count && bytes <= CACHED_BYTES && at < bytes; at += CACHE_LINE)
    __builtin_prefetch(stored_cells(vector) + at);
  vector_gather(vector, rows, gaps, taken);
  return taken;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define SCATTER(Cell)                                                                                                  \
  for (size_t i = 0; i < span.count; i++)                                                                              \
  memcpy(targets + rows[i] * sizeof(Cell), (char *)cells + i * sizeof(Cell), sizeof(Cell))
/* NOLINTEND(bugprone-macro-parentheses) */

void vector_scatter(const Vector *vector, Span span, const uint32_t *rows, const Vector *to) {
  Wide cells[JOB_BLOCK_ROWS];
  char *targets = to->data;
  vector_read(vector, span, to->type, to->scale, cells);
  switch (to->type) {
  case VECTOR_I8: SCATTER(int8_t); break;
  case VECTOR_I16: SCATTER(int16_t); break;
  case VECTOR_I32: SCATTER(int32_t); break;
  case VECTOR_I128: SCATTER(Wide); break;
  default: SCATTER(int64_t);
  }
}

void vector_empty_marked(const Vector *vector, const uint64_t *marks, size_t start, size_t end) {
  for (size_t word = start / 64; word * 64 < end; word++) {
    for (uint64_t bits = marks[word]; bits; bits &= bits - 1) {
      size_t row = word * 64 + (size_t)__builtin_ctzll(bits);
      if (row < start || row >= end) continue;
      switch (vector->type) {
      case VECTOR_I8: ((int8_t *)vector->data)[row] = INT8_MIN; break;
      case VECTOR_I16: ((int16_t *)vector->data)[row] = INT16_MIN; break;
      case VECTOR_I32: ((int32_t *)vector->data)[row] = INT32_MIN; break;
      case VECTOR_I64: ((int64_t *)vector->data)[row] = INT64_MIN; break;
      case VECTOR_I128: ((Wide *)vector->data)[row] = VECTOR_EMPTY_I128; break;
      case VECTOR_F64: ((double *)vector->data)[row] = NAN; break;
      }
    }
  }
}
