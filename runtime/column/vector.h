/* A column of member ids or of values, stored as narrowly as they allow.
 *
 * V1: the least value of an integer type, or NaN, marks an empty cell. Among ids, empty means a total.
 * V2: `magnitude` and `has_empty` may overstate but never understate: kernels choose their arithmetic by them.
 * V3: a vector never changes once a frame holds it.
 * V4: a column of stored facts may be slim. It then has no `data`, and no empty cell, and is read only by the functions
 *     here, which give its cells as those of its type. */
#ifndef COLUMN_VECTOR_H
#define COLUMN_VECTOR_H

#include "base/job.h"
#include "base/number.h"
#include "column/slim.h"

typedef enum VectorType { VECTOR_I8, VECTOR_I16, VECTOR_I32, VECTOR_I64, VECTOR_I128, VECTOR_F64 } VectorType;

#define VECTOR_EMPTY_I32 INT32_MIN
#define VECTOR_EMPTY_I64 INT64_MIN
#define VECTOR_EMPTY_I128 (-((Wide)1 << 126) * 2)

/* The widest magnitude that callers may trust to fit 64 bits, with room for the rounding of a double. */
#define VECTOR_I64_LIMIT 9.2e18

/* In a list of rows to take: no row, so an empty cell. */
#define VECTOR_NO_ROW UINT32_MAX

typedef struct Vector {
  Shared shared;
  VectorType type;
  int scale; /* an integer cell stands for its value / 10^scale */
  bool has_empty;
  double magnitude; /* bounds the absolute value of the integers, or of the doubles */
  size_t count;
  size_t capacity;
  void *data;
  Slim slim;
  struct Paging *paging; /* NULL unless the cells are in a file: see paging/paging.h */
} Vector;

static inline bool vector_is_slim(const Vector *vector) { return vector->slim.bytes != NULL; }

/* A type and scale that can hold every cell of the vectors that were added to it. Starts as all zeros. */
typedef struct VectorShape {
  VectorType type;
  int scale;
  double magnitude;
} VectorShape;

VectorShape vector_shape_with(VectorShape shape, const Vector *vector);

/* The narrowest type for integers up to `magnitude`; VECTOR_F64 past NUMBER_MANTISSA_LIMIT. */
VectorType vector_type_for(double magnitude);
size_t vector_width(VectorType type);

/* `count` cells for the caller to fill. It must then set what V2 names, or call `vector_seal`. */
Vector *vector_new(Job *job, VectorType type, int scale, size_t count);

/* Sets what V2 names, exactly. */
void vector_measure(const Job *job, Vector *vector);

/* Measures a filled vector and narrows it in place. Returns it, or NULL on failure or if it is NULL. */
Vector *vector_seal(Job *job, Vector *vector);

/* Copies the first cell to the first `count`, in place. */
void vector_repeat_first(const Vector *vector, size_t count);

Vector *vector_constant(Job *job, Number number, size_t count);
Vector *vector_from_numbers(Job *job, const Number *numbers, size_t count);

/* Some of the cells, in place. It lasts as long as the vector, and cannot be retained. */
Vector vector_view(const Vector *vector, size_t start, size_t count);

/* The same cells, in a vector that is not slim. */
Vector *vector_copy(Job *job, const Vector *vector, size_t start, size_t count);

/* Negative ids become empty. */
Vector *vector_from_ids(Job *job, const int32_t *ids, size_t count);

Number vector_number(const Vector *vector, size_t row);

/* Negative where the cell is empty. */
int32_t vector_id(const Vector *vector, size_t row);

/* Adds `count` cells of `from` to the end of `to`, which widens and rescales as needed. Start with a vector of no
 * cells. */
bool vector_append(Job *job, Vector *to, const Vector *from, size_t start, size_t count);

/* Likewise, but `to` is slim for as long as that saves memory. */
bool vector_append_slim(Job *job, Vector *to, const Vector *from, size_t start, size_t count);

/* Gives it that type, scale and capacity, which must hold its cells. It is not slim afterwards. */
bool vector_reshape(Job *job, Vector *vector, VectorType type, int scale, size_t capacity);

/* Sets how many cells can be appended to before the vector must grow, counting those that it has. */
bool vector_reserve(Job *job, Vector *vector, size_t capacity);

/* The cells at `rows`. Only with `gaps` may a row be VECTOR_NO_ROW. */
Vector *vector_take(Job *job, const Vector *vector, const uint32_t *rows, size_t count, bool gaps);

/* Likewise, into the cells of a vector or view of the same type. */
void vector_gather(const Vector *vector, const uint32_t *rows, bool gaps, Vector *taken);

/* Empties, in place, those of the cells from `start` to `end` that have a bit in `marks`. */
void vector_empty_marked(const Vector *vector, const uint64_t *marks, size_t start, size_t end);

/* Takes every row, in place, and gives up any room to grow. Nobody else may hold the vector. `spare` is scratch for as
 * many cells. */
bool vector_reorder(Job *job, Vector *vector, const uint32_t *rows, void *spare);

/* Cells to read: `count` from `start`, or those at `start + rows[i]`. */
typedef struct Span {
  size_t start;
  size_t count;
  const uint16_t *rows;
  bool simd;
} Span;

static inline Span vector_span(const Job *job, size_t start, size_t count) {
  return (Span){.start = start, .count = count, .simd = job->engine.simd};
}

/* A block of cells from `start`, or fewer where it would pass `end`. */
static inline Span vector_block(const Job *job, size_t start, size_t end) {
  return vector_span(job, start, end - start < JOB_BLOCK_ROWS ? end - start : JOB_BLOCK_ROWS);
}

/* Writes cells to `out` as `type` at `scale`, with that type's mark for empty. They must fit: see `vector_shape_with`.
 */
void vector_read(const Vector *vector, Span span, VectorType type, int scale, void *out);

/* For a slim vector and up to a block of cells: a view of `buffer`, which receives them. The span becomes theirs there.
 */
Vector vector_unfold(const Vector *vector, Span *span, int32_t *buffer);

/* As `vector_read`, for up to a block of cells, which go to the given rows of `to`. */
void vector_scatter(const Vector *vector, Span span, const uint32_t *rows, const Vector *to);

/* Has the cells fetched from memory, to be read soon. The vector may be NULL. */
void vector_fetch(const Vector *vector, Span span);

/* Sets `filled[row]` to 1 for each cell that has a value, and returns whether any has. */
bool vector_mark_filled(const Job *job, const Vector *vector, uint8_t *filled);

static inline void vector_read_ids(const Vector *vector, Span span, int32_t *out) {
  vector_read(vector, span, VECTOR_I32, 0, out);
}

/* Ids of 8, 16 or 32 bits, for the few kernels that are worth compiling for each. */
typedef struct NarrowIds {
  const void *cells;
  VectorType type;
} NarrowIds;

/* The span's ids where they lie or, if they are slim or not side by side, in `buffer`. */
static inline NarrowIds vector_narrow_ids(const Vector *vector, Span span, int32_t *buffer) {
  if (!span.rows && vector->data && vector->type <= VECTOR_I32 && vector->scale == 0 && !vector->has_empty)
    return (NarrowIds){(const char *)vector->data + (span.start << vector->type), vector->type};
  vector_read_ids(vector, span, buffer);
  return (NarrowIds){buffer, VECTOR_I32};
}

static inline int32_t vector_narrow_id(const void *cells, VectorType type, size_t index) {
  if (type == VECTOR_I32) return ((const int32_t *)cells)[index];
  return type == VECTOR_I16 ? ((const int16_t *)cells)[index] : ((const int8_t *)cells)[index];
}

#endif
