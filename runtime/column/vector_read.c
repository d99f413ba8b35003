/* The conversions between widths, so that every other kernel is written for one. */
#include "base/simd.h"
#include "column/vector.h"

#include <math.h>

#define EXACT_IN_DOUBLE 9007199254740992.0

#define SMALL_INTEGER 0x1p51

/* AVX2 cannot convert 64-bit integers, but a small one can be added to the bits of a double whose last place is 1. */
SIMD_INLINE double small_to_double(int64_t integer) {
  uint64_t bits = 0x4338000000000000 + (uint64_t)integer;
  double shifted;
  memcpy(&shifted, &bits, sizeof shifted);
  return shifted - 0x1.8p52;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define READ_EACH(From, To, value)                                                                                     \
  do {                                                                                                                 \
    const From *restrict cells = (const From *)vector->data + span.start;                                              \
    To *restrict results = out;                                                                                        \
    if (span.rows) {                                                                                                   \
      for (size_t i = 0; i < span.count; i++) {                                                                        \
        From cell = cells[span.rows[i]];                                                                               \
        results[i] = (value);                                                                                          \
      }                                                                                                                \
    } else {                                                                                                           \
      for (size_t i = 0; i < span.count; i++) {                                                                        \
        From cell = cells[i];                                                                                          \
        results[i] = (value);                                                                                          \
      }                                                                                                                \
    }                                                                                                                  \
  } while (0)

#define READ_INTEGERS(From, from_empty, To, to_empty)                                                                  \
  do {                                                                                                                 \
    if (!vector->has_empty && factor == 1)                                                                             \
      READ_EACH(From, To, (To)cell);                                                                                   \
    else                                                                                                               \
      READ_EACH(From, To, cell == (from_empty) ? (to_empty) : (To)((To)cell * (To)factor));                            \
  } while (0)

#define READ_DOUBLES(From, empty)                                                                                      \
  do {                                                                                                                 \
    if (sizeof(From) > sizeof(int32_t) && !(vector->magnitude < SMALL_INTEGER))                                        \
      READ_EACH(From, double, cell == (empty) ? NAN : (double)cell / divisor);                                         \
    else if (divisor == 1)                                                                                             \
      READ_EACH(From, double, cell == (empty) ? NAN : small_to_double((int64_t)cell));                                 \
    else                                                                                                               \
      READ_EACH(From, double, cell == (empty) ? NAN : small_to_double((int64_t)cell) / divisor);                       \
  } while (0)

#define READ_FROM(From, empty)                                                                                         \
  switch (type) {                                                                                                      \
  case VECTOR_I8: READ_INTEGERS(From, empty, int8_t, INT8_MIN); break;                                                 \
  case VECTOR_I16: READ_INTEGERS(From, empty, int16_t, INT16_MIN); break;                                              \
  case VECTOR_I32: READ_INTEGERS(From, empty, int32_t, INT32_MIN); break;                                              \
  case VECTOR_I64: READ_INTEGERS(From, empty, int64_t, INT64_MIN); break;                                              \
  case VECTOR_I128: READ_INTEGERS(From, empty, Wide, VECTOR_EMPTY_I128); break;                                        \
  case VECTOR_F64: READ_DOUBLES(From, empty); break;                                                                   \
  }
/* NOLINTEND(bugprone-macro-parentheses) */

SIMD_KERNEL(convert, (const Vector *vector, Span span, VectorType type, int scale, void *out),
            (vector, span, type, scale, out)) {
  int64_t factor = scale > vector->scale ? NUMBER_POWERS[scale - vector->scale] : 1;
  double divisor = (double)NUMBER_POWERS[vector->scale];
  switch (vector->type) {
  case VECTOR_I8: READ_FROM(int8_t, INT8_MIN) break;
  case VECTOR_I16: READ_FROM(int16_t, INT16_MIN) break;
  case VECTOR_I32: READ_FROM(int32_t, INT32_MIN) break;
  case VECTOR_I64: READ_FROM(int64_t, INT64_MIN) break;
  case VECTOR_I128: READ_FROM(Wide, VECTOR_EMPTY_I128) break;
  case VECTOR_F64: READ_EACH(double, double, cell); break;
  }
}

static void read_plain(const Vector *vector, Span span, VectorType type, int scale, void *out) {
  if (type == vector->type && scale == vector->scale && !span.rows) {
    size_t width = vector_width(type);
    if (span.count) memcpy(out, (const char *)vector->data + span.start * width, span.count * width);
    return;
  }
  bool rounds_twice = type == VECTOR_F64 && vector->type >= VECTOR_I64 && vector->type != VECTOR_F64 &&
                      vector->scale > 0 && vector->magnitude > EXACT_IN_DOUBLE;
  if (!rounds_twice) {
    SIMD_CHOOSE(span.simd, convert)(vector, span, type, scale, out);
    return;
  }
  if (vector->type == VECTOR_I128)
    READ_EACH(Wide, double, cell == VECTOR_EMPTY_I128 ? NAN : number_decimal_to_double(cell, vector->scale));
  else
    READ_EACH(int64_t, double, cell == VECTOR_EMPTY_I64 ? NAN : number_decimal_to_double(cell, vector->scale));
}

static void read_slim(Slim slim, Span span, int32_t *restrict cells) {
  if (span.rows)
    slim_pick(span.simd, slim_from(slim, span.start), span.rows, span.count, cells);
  else
    slim_read(span.simd, slim_from(slim, span.start), span.count, cells);
}

Vector vector_unfold(const Vector *vector, Span *span, int32_t *buffer) {
  read_slim(vector->slim, *span, buffer);
  *span = (Span){.count = span->count, .simd = span->simd};
  return (Vector){
      .type = VECTOR_I32, .scale = vector->scale, .magnitude = vector->magnitude, .count = span->count, .data = buffer};
}

static void convert_slim(const Vector *vector, Span span, VectorType type, int scale, char *out) {
  for (size_t done = 0; done < span.count; done += JOB_BLOCK_ROWS) {
    int32_t buffer[JOB_BLOCK_ROWS];
    size_t count = span.count - done < JOB_BLOCK_ROWS ? span.count - done : JOB_BLOCK_ROWS;
    Span part = span.rows ? (Span){span.start, count, span.rows + done, span.simd}
                          : (Span){span.start + done, count, NULL, span.simd};
    Vector cells = vector_unfold(vector, &part, buffer);
    read_plain(&cells, part, type, scale, out + done * vector_width(type));
  }
}

void vector_read(const Vector *vector, Span span, VectorType type, int scale, void *out) {
  if (!vector_is_slim(vector))
    read_plain(vector, span, type, scale, out);
  else if (type == VECTOR_I32 && scale == vector->scale)
    read_slim(vector->slim, span, out);
  else
    convert_slim(vector, span, type, scale, out);
}

bool vector_mark_filled(const Job *job, const Vector *vector, uint8_t *filled) {
  if (!vector->has_empty) memset(filled, 1, vector->count);
  bool any = !vector->has_empty;
  for (size_t start = 0; vector->has_empty && start < vector->count; start += JOB_BLOCK_ROWS) {
    double values[JOB_BLOCK_ROWS];
    size_t count = vector->count - start < JOB_BLOCK_ROWS ? vector->count - start : JOB_BLOCK_ROWS;
    vector_read(vector, vector_span(job, start, count), VECTOR_F64, 0, values);
    for (size_t i = 0; i < count; i++) {
      filled[start + i] |= !isnan(values[i]);
      any |= !isnan(values[i]);
    }
  }
  return any;
}
