/* Some rows of one Arrow column, read as numbers, as codes or as the text that a file would hold. */
#ifndef ARROW_COLUMN_H
#define ARROW_COLUMN_H

#include "arrow/type.h"
#include "column/vector.h"
#include "source/batch.h"

enum { ARROW_CELL_SIZE = 96 };

/* The array has passed `arrow_array_fits`. */
typedef struct ArrowColumn {
  const ArrowField *field;
  const ArrowArray *array;
  int64_t start; /* its offset included */
  size_t rows;
} ArrowColumn;

static inline bool arrow_bit(const void *bits, int64_t at) { return ((const uint8_t *)bits)[at / 8] >> at % 8 & 1; }

static inline bool arrow_is_null(const ArrowArray *array, int64_t at) {
  return array->null_count != 0 && array->buffers[0] && !arrow_bit(array->buffers[0], at);
}

/* Untidied text, raw bytes, or else what it writes to `buffer`. False where the array points outside itself. */
bool arrow_cell(const ArrowColumn *column, size_t row, char buffer[ARROW_CELL_SIZE], Text *cell);

/* As `Columnar` describes them. */
Vector *arrow_numbers(Job *job, const ArrowColumn *column);
const int64_t *arrow_codes(Job *job, const ArrowColumn *column, bool *are_numbers);
CellList *arrow_strings(Job *job, const ArrowColumn *column);

#endif
