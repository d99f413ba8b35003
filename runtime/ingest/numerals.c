#include "ingest/numerals.h"

#include "base/simd.h"
#include "ingest/currencies.h"
#include "ingest/digits.h"
#include "source/cell.h"
#include "source/clues.h"
#include "source/figure.h"

#include <math.h>

enum { POINT = 1 << READING_POINT, COMMA = 1 << READING_COMMA, GROUP_DIGITS = 3 };

typedef struct Numerals {
  const Source *source;
  Batch *batch;
  NumeralColumn column;
  Cells cells;
  Question question;
} Numerals;

static bool read_word(const Numerals *numerals, Text cell, Number *number) {
  bool is_true = cell_is_word(cell, "true"),
       takes_booleans = numerals->column.booleans || numerals->source->notation.booleans;
  bool is_boolean = takes_booleans && (is_true || cell_is_word(cell, "false"));
  *number = is_boolean ? number_decimal(is_true, 0) : number_empty();
  return is_boolean || cell.length == 0 || (numerals->source->is_file && figure_is_absent(cell));
}

static bool refuse_cell(const Numerals *numerals, size_t row, Text cell, bool fits_other_mark) {
  const char *advice = !numerals->source->is_file ? "correct it"
                       : fits_other_mark          ? "correct it, or the file option decimal"
                                                  : "correct it, list it in the file option missing if it means empty";
  return batch_fault(numerals->batch, row, "column %s: %s is not a number; %s",
                     TEXT_QUOTED(cell_list_at(numerals->source->names, (size_t)numerals->column.column)),
                     TEXT_QUOTED(cell), advice);
}

/* For a cell such as 1,200, which has another value with each mark. */
static bool note_doubt(Numerals *numerals, uint32_t line, Text cell) {
  Points points = memchr(cell.bytes, '.', cell.length) ? numerals->source->notation.points : POINTS_DOUBTED;
  if (points == POINTS_DECIMAL) return clues_note_fit(&numerals->question, line, cell, POINT);
  return clues_note_doubt(&numerals->question, line, cell, POINT | COMMA, points == POINTS_DOUBTED);
}

static bool read_figure(Numerals *numerals, size_t row, Number *number, Text *currency) {
  Text cell = cells_at(numerals->cells, row);
  Question *question = &numerals->question;
  unsigned first = question->open == COMMA ? COMMA : POINT, second = first ^ (POINT | COMMA);
  if (question->open == POINT && number_parse(cell, number)) return true;
  bool fits_first = figure_read_priced(cell, first == POINT ? '.' : ',', number, currency);
  if (fits_first && question->open == first) return true;
  Number other;
  bool fits_second = figure_read_priced(cell, second == POINT ? '.' : ',', &other, currency);
  if (!fits_first && (!fits_second || question->given)) {
    return read_word(numerals, cell, number) || numerals->column.lenient ||
           refuse_cell(numerals, row, cell, fits_second);
  }
  if (!fits_first) *number = other;
  if (numerals->batch->faults[row]) return true;
  uint32_t line = numerals->batch->lines[row];
  if (fits_first != fits_second) return clues_note_fit(question, line, cell, fits_first ? first : second);
  return number_compare(*number, other) == 0 || note_doubt(numerals, line, cell);
}

static bool read_cell(Numerals *numerals, size_t row, Number *number) {
  Text currency = {0};
  if (!read_figure(numerals, row, number, &currency)) return false;
  return currency.length == 0 || numerals->source->notation.mixed_currencies ||
         currencies_note(numerals->batch, numerals->column.column, row, currency);
}

static Number number_of(int64_t mantissa, int scale) {
  if (mantissa == VECTOR_EMPTY_I64) return number_empty();
  if (scale > NUMBER_MAX_SCALE) return number_double(number_decimal_to_double(mantissa, scale));
  return mantissa % 10 ? number_decimal(mantissa, scale) : number_reduced(number_decimal(mantissa, scale));
}

/* For a column that 64 bits cannot hold. `narrow` has the cells that were read before that was known. */
static Vector *read_wide(Job *job, Numerals *numerals, const int64_t *narrow, const uint8_t *scales) {
  size_t rows = numerals->batch->rows;
  Number *numbers = job_alloc(job, rows, sizeof *numbers);
  if (!numbers) return NULL;
  for (size_t row = 0; row < rows; row++) {
    if (scales[row] != DIGITS_UNREAD)
      numbers[row] = number_of(narrow[row], scales[row]);
    else if (!read_cell(numerals, row, &numbers[row]))
      return NULL;
  }
  return vector_from_numbers(job, numbers, rows);
}

/* For a column in which some cell is too fine for a decimal. */
static Vector *as_doubles(Job *job, const Vector *mantissas, const uint8_t *scales) {
  Vector *reals = vector_new(job, VECTOR_F64, 0, mantissas->count);
  for (size_t row = 0; reals && row < reals->count; row++) {
    int64_t mantissa = ((const int64_t *)mantissas->data)[row];
    ((double *)reals->data)[row] = mantissa == VECTOR_EMPTY_I64 ? NAN : number_decimal_to_double(mantissa, scales[row]);
  }
  return vector_seal(job, reals);
}

/* For a column whose cells 64 bits hold only at scales of their own. */
static Vector *as_wide(Job *job, const Vector *narrow, const uint8_t *scales) {
  const int64_t *mantissas = narrow->data;
  int scale = 0;
  for (size_t row = 0; row < narrow->count; row++) {
    int own = scales[row] > scale ? number_of(mantissas[row], scales[row]).scale : 0;
    scale = own > scale ? own : scale;
  }
  Vector *wide = vector_new(job, VECTOR_I128, scale, narrow->count);
  for (size_t row = 0; wide && row < narrow->count; row++) {
    int gap = scale - scales[row];
    ((Wide *)wide->data)[row] = mantissas[row] == VECTOR_EMPTY_I64 ? VECTOR_EMPTY_I128
                                : gap < 0                          ? mantissas[row] / NUMBER_POWERS[-gap]
                                                                   : (Wide)mantissas[row] * NUMBER_POWERS[gap];
  }
  return vector_seal(job, wide);
}

static inline bool scale_up(int64_t mantissa, int gap, int64_t *scaled) {
  return !__builtin_mul_overflow(mantissa, NUMBER_POWERS[gap & -(mantissa != VECTOR_EMPTY_I64)], scaled);
}

/* Brings the mantissas to the greatest of their scales; false, with none changed, if one would overflow. */
static bool unify_scales(Vector *vector, const uint8_t *scales, int greatest) {
  int64_t *mantissas = vector->data, scaled;
  size_t rows = vector->count;
  for (size_t row = 0; row < rows; row++) {
    if (!scale_up(mantissas[row], greatest - scales[row], &scaled)) return false;
  }
  for (size_t row = 0; row < rows; row++) (void)scale_up(mantissas[row], greatest - scales[row], &mantissas[row]);
  return true;
}

/* Sets the least scale that holds mantissas of that one. */
static void reduce_scale(Vector *vector, int greatest) {
  int64_t *mantissas = vector->data;
  size_t rows = vector->count;
  for (vector->scale = greatest; vector->scale > 0; vector->scale--) {
    for (size_t row = 0; row < rows; row++) {
      if (mantissas[row] % 10 != 0 && mantissas[row] != VECTOR_EMPTY_I64) return;
    }
    for (size_t row = 0; row < rows; row++) mantissas[row] /= mantissas[row] == VECTOR_EMPTY_I64 ? 1 : 10;
  }
}

/* Of the cells that are not empty. */
typedef struct ScaleRange {
  uint8_t least;
  uint8_t greatest;
} ScaleRange;

SIMD_KERNEL(measure_scales, (const int64_t *mantissas, const uint8_t *scales, size_t rows, ScaleRange *range),
            (mantissas, scales, rows, range)) {
  uint8_t least = UINT8_MAX, greatest = 0;
  for (size_t row = 0; row < rows; row++) {
    uint8_t scale = scales[row] | (uint8_t) - (mantissas[row] == VECTOR_EMPTY_I64);
    least = scale < least ? scale : least;
    greatest = scales[row] > greatest ? scales[row] : greatest;
  }
  *range = (ScaleRange){least, greatest};
}

/* '0' unless the set has just one reading. */
static char mark_of(unsigned readings) { return readings == POINT ? '.' : readings == COMMA ? ',' : '0'; }

static bool has_mark(Text cell) { return memchr(cell.bytes, '.', cell.length) || memchr(cell.bytes, ',', cell.length); }

/* Once a cell has shown which mark is the decimal one, plain cells with that mark tell nothing more, and are read the
 * quick way. Not so one such as 1,200, which fits both. Returns whether that is done. */
static bool read_proven(const Job *job, const Numerals *numerals, size_t first, int64_t *mantissas, uint8_t *scales) {
  const Question *question = &numerals->question;
  char mark = mark_of(question->open & ~(question->clues ? question->clues->excluded : 0));
  if (mark == '0') return false;
  Cells cells = numerals->cells;
  size_t rows = numerals->batch->rows;
  cells.starts += first * cells.stride;
  if (first < rows)
    digits_read_decimals(job->engine.simd, cells, rows - first, mark, mantissas + first, scales + first);
  for (size_t row = first; row < rows; row++) scales[row] = scales[row] == GROUP_DIGITS ? DIGITS_UNREAD : scales[row];
  return true;
}

static Vector *read_mixed(Job *job, Numerals *numerals) {
  size_t rows = numerals->batch->rows;
  Vector *vector = vector_new(job, VECTOR_I64, 0, rows);
  uint8_t *scales = job_alloc(job, rows, sizeof *scales);
  if (!vector || !scales) return NULL;
  int64_t *mantissas = vector->data;
  /* While the mark is not settled, each cell that has one is a clue. */
  char mark = mark_of(numerals->question.open);
  bool is_proven = mark != '0';
  if (is_proven || rows == 0 || !has_mark(cells_at(numerals->cells, 0)))
    digits_read_decimals(job->engine.simd, numerals->cells, rows, mark, mantissas, scales);
  else
    memset(scales, DIGITS_UNREAD, rows);
  const uint8_t *first = memchr(scales, DIGITS_UNREAD, rows);
  for (size_t row = first ? (size_t)(first - scales) : rows; row < rows; row++) {
    if (scales[row] != DIGITS_UNREAD) continue;
    Text cell = cells_at(numerals->cells, row);
    Number number = number_empty();
    int places;
    if (figure_read_short(cell, mark, &mantissas[row], &places)) {
      scales[row] = (uint8_t)places;
      continue;
    }
    if (cell.length && !read_cell(numerals, row, &number)) return NULL;
    if (number.kind == NUMBER_DOUBLE || fabs((double)number.mantissa) > VECTOR_I64_LIMIT)
      return read_wide(job, numerals, mantissas, scales);
    mantissas[row] = number.kind == NUMBER_EMPTY ? VECTOR_EMPTY_I64 : (int64_t)number.mantissa;
    scales[row] = (uint8_t)number.scale;
    is_proven = is_proven || read_proven(job, numerals, row + 1, mantissas, scales);
  }
  ScaleRange range;
  SIMD_CHOOSE(job->engine.simd, measure_scales)(mantissas, scales, rows, &range);
  int least = range.least, greatest = range.greatest;
  if (greatest > NUMBER_MAX_SCALE) return as_doubles(job, vector, scales);
  if (least < greatest && !unify_scales(vector, scales, greatest)) return as_wide(job, vector, scales);
  reduce_scale(vector, greatest);
  return vector_seal(job, vector);
}

static Vector *read_column(Job *job, Numerals *numerals) {
  size_t rows = numerals->batch->rows;
  Vector *vector = vector_new(job, VECTOR_I32, 0, rows);
  if (!vector) return NULL;
  uint32_t *wholes = vector->data, marks = 0;
  if (rows > 0 && digits_read(cells_at(numerals->cells, 0)) >= DIGITS_PADDED) return read_mixed(job, numerals);
  digits_read_all(job->engine.simd, numerals->cells, rows, wholes);
  for (size_t row = 0; row < rows; row++) marks |= wholes[row];
  return marks < DIGITS_PADDED ? vector_seal(job, vector) : read_mixed(job, numerals);
}

Vector *numerals_read(Job *job, const Source *source, Batch *batch, NumeralColumn column) {
  Question question = clues_question(source, batch, column.column, TOPIC_NUMBERS);
  return read_column(job, &(Numerals){source, batch, column, batch_column(batch, column.column), question});
}
