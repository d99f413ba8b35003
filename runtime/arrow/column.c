#include "arrow/column.h"

#include "base/date.h"
#include "base/simd.h"
#include "source/typed.h"

#include <inttypes.h>
#include <stdio.h>

enum { VIEW_BYTES = 16, INLINE_VIEW = 12 };
enum { LIMBS = 4, FIRST_DAY = -719162, LAST_DAY = 2932896 /* of the years 1 to 9999 */ };

/* Each decimal of 15 digits has a double of its own. This leaves room for the rounding of a product. */
#define FAITHFUL_MANTISSA 9e14

__extension__ typedef unsigned __int128 UnsignedWide;

/* One value, with any dictionary looked up. */
typedef struct Value {
  const ArrowType *type; /* NULL for a null */
  const ArrowArray *array;
  int64_t at;
} Value;

/* Buffers need not be aligned. */
#define LOAD(Type, bytes) (*(Type *)memcpy(&(Type){0}, bytes, sizeof(Type)))

static inline const char *bytes_of(Value value) {
  return (const char *)value.array->buffers[1] + value.at * value.type->width;
}

/* Of at most 8 bytes. An unsigned one of 8 keeps its bits. */
static inline int64_t integer_at(const char *bytes, int width, bool is_unsigned) {
  switch (width) {
  case 1: return is_unsigned ? (int64_t)LOAD(uint8_t, bytes) : (int64_t)LOAD(int8_t, bytes);
  case 2: return is_unsigned ? (int64_t)LOAD(uint16_t, bytes) : LOAD(int16_t, bytes);
  case 4: return is_unsigned ? (int64_t)LOAD(uint32_t, bytes) : LOAD(int32_t, bytes);
  default: return LOAD(int64_t, bytes);
  }
}

static inline int64_t integer_of(Value value) {
  return integer_at(bytes_of(value), value.type->width, value.type->kind == ARROW_UNSIGNED);
}

static inline bool find_value(const ArrowColumn *column, size_t row, Value *value) {
  const ArrowField *field = column->field;
  *value = (Value){&field->value, column->array, column->start + (int64_t)row};
  bool is_null = field->value.kind <= ARROW_NULL || arrow_is_null(value->array, value->at);
  if (!is_null && arrow_has_dictionary(field)) {
    int64_t index = integer_of((Value){&field->index, value->array, value->at});
    value->array = value->array->dictionary;
    if (index < 0 || index >= value->array->length) return false;
    value->at = value->array->offset + index;
    is_null = arrow_is_null(value->array, value->at);
  }
  if (is_null) value->type = NULL;
  return true;
}

/* A single is the shortest decimal that rounds to it, so that 0.1 stays 0.1. */
static double real_of(Value value) {
  if (value.type->width == sizeof(double)) return LOAD(double, bytes_of(value));
  float single = LOAD(float, bytes_of(value));
  for (int scale = 0; scale <= NUMBER_MAX_SCALE && isfinite(single); scale++) {
    double power = (double)NUMBER_POWERS[scale], decimal = rint(single * power) / power;
    if ((float)decimal == single) return decimal;
  }
  return single;
}

/* False where only text can say it exactly. */
static bool decimal_of(Value value, Number *number) {
  const char *bytes = bytes_of(value);
  int width = value.type->width, scale = value.type->scale;
  Wide mantissa = width < (int)sizeof(Wide) ? integer_of(value) : LOAD(Wide, bytes);
  if (width > (int)sizeof(Wide) && LOAD(Wide, bytes + sizeof(Wide)) != (mantissa < 0 ? -1 : 0)) return false;
  if (scale < 0) return false;
  *number = number_reduced(number_decimal(mantissa, scale));
  return number->scale <= NUMBER_MAX_SCALE && fabs((double)number->mantissa) < NUMBER_MANTISSA_LIMIT;
}

static bool number_of(Value value, Number *number) {
  switch (value.type->kind) {
  case ARROW_BOOLEAN: *number = number_decimal(arrow_bit(value.array->buffers[1], value.at), 0); return true;
  case ARROW_SIGNED: *number = number_decimal(integer_of(value), 0); return true;
  case ARROW_UNSIGNED: *number = number_decimal((uint64_t)integer_of(value), 0); return true;
  case ARROW_FLOAT: *number = typed_number(real_of(value)); return number->kind != NUMBER_EMPTY;
  case ARROW_DECIMAL: return decimal_of(value, number);
  default: return false;
  }
}

/* Every digit, and an exponent. */
static Text spell_long_decimal(Value value, char *buffer) {
  size_t width = (size_t)value.type->width;
  bool negative = bytes_of(value)[width - 1] & 0x80, carry = negative;
  uint64_t limbs[LIMBS];
  memset(limbs, negative ? 0xFF : 0, sizeof limbs);
  memcpy(limbs, bytes_of(value), width);
  for (int l = 0; negative && l < LIMBS; l++) carry = __builtin_add_overflow(~limbs[l], carry, &limbs[l]);
  char *exponent = buffer + ARROW_CELL_SIZE - sizeof "e-1000", *first = exponent;
  do {
    UnsignedWide rest = 0;
    for (int l = LIMBS - 1; l >= 0; l--, rest %= 10) {
      rest = rest << 64 | limbs[l];
      limbs[l] = (uint64_t)(rest / 10);
    }
    *--first = (char)('0' + rest);
  } while (limbs[0] | limbs[1] | limbs[2] | limbs[3]);
  if (negative) *--first = '-';
  *exponent = '\0';
  if (value.type->scale) (void)snprintf(exponent, sizeof "e-1000", "e%d", -value.type->scale % 10000);
  return text_of(first);
}

static char *write_time(int64_t ticks, int scale, char *out) {
  int64_t seconds = ticks / NUMBER_POWERS[scale];
  const int64_t parts[] = {seconds / 3600, seconds / 60 % 60, seconds % 60};
  for (int p = 0; p < 3; p++) {
    if (p) *out++ = ':';
    out = number_write_digits(parts[p], 2, out);
  }
  Number fraction = number_reduced(number_decimal(ticks % NUMBER_POWERS[scale], scale));
  if (fraction.mantissa == 0) return out;
  *out++ = '.';
  return number_write_digits(fraction.mantissa, fraction.scale, out);
}

static Text spell_moment(Value value, char *buffer) {
  const ArrowType *type = value.type;
  int64_t given = integer_of(value);
  int64_t ticks = given % type->per_day + type->zone * NUMBER_POWERS[type->scale], days = given / type->per_day;
  for (; ticks < 0; ticks += type->per_day) days--;
  for (; ticks >= type->per_day; ticks -= type->per_day) days++;
  if (days < FIRST_DAY || days > LAST_DAY) {
    return (Text){buffer, (size_t)snprintf(buffer, ARROW_CELL_SIZE, "day %" PRId64 " from 1970", days)};
  }
  char *end = buffer;
  if (type->kind != ARROW_TIME) {
    date_format((int32_t)days, buffer);
    end += DATE_TEXT_SIZE - 1;
  }
  if (type->kind == ARROW_TIMESTAMP) *end++ = ' ';
  if (type->kind != ARROW_DATE) end = write_time(ticks, type->scale, end);
  return (Text){buffer, (size_t)(end - buffer)};
}

SIMD_INLINE bool string_between_offsets(Value value, Text *cell) {
  const ArrowArray *array = value.array;
  int64_t start = integer_of(value), end = integer_of((Value){value.type, array, value.at + 1});
  int64_t last = integer_of((Value){value.type, array, array->offset + array->length});
  if (start < 0 || end < start || end > last || (end > start && !array->buffers[2])) return false;
  if (end > start) *cell = (Text){(const char *)array->buffers[2] + start, (size_t)(end - start)};
  return true;
}

/* A view is a length and then the string, or else a prefix, a buffer and an offset. The last buffer has the sizes. */
SIMD_INLINE bool string_in_view(Value value, Text *cell) {
  const char *view = bytes_of(value), *sizes = value.array->buffers[value.array->n_buffers - 1];
  int64_t length = LOAD(int32_t, view), buffer = LOAD(int32_t, view + 8), start = LOAD(int32_t, view + 12);
  *cell = (Text){view + 4, (size_t)length};
  if (length <= INLINE_VIEW) return length >= 0;
  if (buffer < 0 || buffer >= value.array->n_buffers - 3 || start < 0 || !sizes) return false;
  const char *bytes = value.array->buffers[2 + buffer];
  if (!bytes || start + length > LOAD(int64_t, sizes + buffer * 8)) return false;
  cell->bytes = bytes + start;
  return true;
}

bool arrow_cell(const ArrowColumn *column, size_t row, char buffer[ARROW_CELL_SIZE], Text *cell) {
  Value value;
  Number number;
  *cell = (Text){"", 0};
  if (!find_value(column, row, &value)) return false;
  if (!value.type) return true;
  switch (value.type->kind) {
  case ARROW_OFFSETS: return string_between_offsets(value, cell);
  case ARROW_VIEWS: return string_in_view(value, cell);
  case ARROW_FIXED: *cell = (Text){bytes_of(value), (size_t)value.type->width}; break;
  case ARROW_BOOLEAN: *cell = text_of(arrow_bit(value.array->buffers[1], value.at) ? "true" : "false"); break;
  case ARROW_FLOAT: *cell = typed_spell_double(real_of(value), buffer); break;
  case ARROW_DATE:
  case ARROW_TIME:
  case ARROW_TIMESTAMP: *cell = spell_moment(value, buffer); break;
  default:
    *cell =
        number_of(value, &number) ? (Text){buffer, number_format(number, buffer)} : spell_long_decimal(value, buffer);
  }
  return true;
}

#define WIDEN(width, is_unsigned)                                                                                      \
  for (size_t row = 0; row < rows; row++) out[row] = integer_at(bytes + row * (width), width, is_unsigned)

SIMD_KERNEL(widen, (Value first, size_t rows, int64_t *restrict out, bool *fits), (first, rows, out, fits)) {
  const char *restrict bytes = bytes_of(first);
  bool is_unsigned = first.type->kind == ARROW_UNSIGNED;
  switch (first.type->width) {
  case 1: WIDEN(1, is_unsigned); break;
  case 2: WIDEN(2, is_unsigned); break;
  case 4: WIDEN(4, is_unsigned); break;
  default: {
    int64_t least = is_unsigned ? 0 : -(int64_t)VECTOR_I64_LIMIT, strays = 0;
    for (size_t row = 0; row < rows; row++) {
      out[row] = LOAD(int64_t, bytes + row * 8);
      strays |= out[row] < least || out[row] > (int64_t)VECTOR_I64_LIMIT;
    }
    *fits = !strays;
  }
  }
}

static bool may_have_nulls(const ArrowArray *array) { return array->null_count != 0 && array->buffers[0]; }

/* The column's own integers, with the mark for empty at its nulls. False if one is too large. */
static bool read_integers(const Job *job, const ArrowColumn *column, const ArrowType *type, int64_t *out) {
  bool fits = true;
  SIMD_CHOOSE(job->engine.simd, widen)((Value){type, column->array, column->start}, column->rows, out, &fits);
  bool has_nulls = may_have_nulls(column->array);
  for (size_t row = 0; has_nulls && row < column->rows; row++) {
    if (arrow_is_null(column->array, column->start + (int64_t)row)) out[row] = VECTOR_EMPTY_I64;
  }
  return fits;
}

static bool is_integer(const ArrowField *field) {
  return !arrow_has_dictionary(field) && (field->value.kind == ARROW_SIGNED || field->value.kind == ARROW_UNSIGNED);
}

/* The column's own integers, if they can be read where they lie. */
static const void *in_place(const ArrowColumn *column, const ArrowType *type) {
  const void *cells = bytes_of((Value){type, column->array, column->start});
  bool is_plain = type->kind != ARROW_UNSIGNED && !may_have_nulls(column->array);
  return is_plain && (uintptr_t)cells % (size_t)type->width == 0 ? cells : NULL;
}

/* NULL, with the job intact, where they must be widened first. */
static Vector *narrowed(Job *job, const ArrowColumn *column) {
  const ArrowType *type = &column->field->value;
  Vector own = {.type = (VectorType)__builtin_ctz((unsigned)type->width), .count = column->rows};
  if (!(own.data = (void *)in_place(column, type))) return NULL;
  vector_measure(job, &own);
  /* The least integer of each width is a vector's mark for empty. */
  if (own.has_empty || own.magnitude > VECTOR_I64_LIMIT) return NULL;
  Vector *vector = vector_new(job, vector_type_for(own.magnitude), 0, own.count);
  if (!vector) return NULL;
  vector_read(&own, vector_span(job, 0, own.count), vector->type, 0, vector->data);
  vector->magnitude = own.magnitude;
  return vector;
}

static Vector *widened(Job *job, const ArrowColumn *column) {
  Vector *vector = vector_new(job, VECTOR_I64, 0, column->rows);
  return vector && read_integers(job, column, &column->field->value, vector->data) ? vector_seal(job, vector) : NULL;
}

/* At the least scale that holds them all. NULL where one needs more than 64 bits. */
static Vector *short_decimals(Job *job, const ArrowColumn *column) {
  const ArrowType *type = &column->field->value;
  bool is_short = type->width <= (int)sizeof(Wide) && type->scale >= 0 && type->scale <= NUMBER_MAX_SCALE;
  Vector *vector = is_short ? vector_new(job, VECTOR_I64, 0, column->rows) : NULL;
  if (!vector) return NULL;
  int64_t *cells = vector->data;
  int zeros = type->scale;
  for (size_t row = 0; row < column->rows; row++) {
    Value value = {type, column->array, column->start + (int64_t)row};
    cells[row] = VECTOR_EMPTY_I64;
    if (arrow_is_null(value.array, value.at)) continue;
    Wide mantissa = type->width == sizeof(Wide) ? LOAD(Wide, bytes_of(value)) : integer_of(value);
    if (mantissa > (int64_t)VECTOR_I64_LIMIT || mantissa < -(int64_t)VECTOR_I64_LIMIT) return NULL;
    cells[row] = (int64_t)mantissa;
    while (zeros > 0 && cells[row] % NUMBER_POWERS[zeros] != 0) zeros--;
  }
  for (size_t row = 0; zeros > 0 && row < column->rows; row++)
    cells[row] /= cells[row] == VECTOR_EMPTY_I64 ? 1 : NUMBER_POWERS[zeros];
  vector->scale = type->scale - zeros;
  return vector_seal(job, vector);
}

/* Returns the first row whose double does not stand for a decimal of this scale, or the number of rows. */
static size_t scale_doubles(const Vector *reals, Vector *decimals) {
  const double *given = reals->data;
  double power = (double)NUMBER_POWERS[decimals->scale];
  int64_t *cells = decimals->data;
  for (size_t row = 0; row < reals->count; row++) {
    double real = given[row], scaled = real * power;
    cells[row] = VECTOR_EMPTY_I64;
    if (isnan(real)) continue;
    if (!(fabs(scaled) < FAITHFUL_MANTISSA)) return row;
    cells[row] = (int64_t)(scaled + copysign(0.5, scaled));
    if ((double)cells[row] / power != real) return row;
  }
  return reals->count;
}

/* What `typed_number` makes of each, with one search for a scale in place of one for every row. NULL where one is not
 * finite, or they need more digits together than a double keeps. */
static Vector *doubles(Job *job, const ArrowColumn *column) {
  Vector *reals = vector_new(job, VECTOR_F64, 0, column->rows),
         *decimals = vector_new(job, VECTOR_I64, 0, column->rows);
  if (!reals || !decimals) return NULL;
  double *cells = reals->data;
  for (size_t row = 0; row < column->rows; row++) {
    Value value = {&column->field->value, column->array, column->start + (int64_t)row};
    bool is_null = arrow_is_null(value.array, value.at);
    /* The sum turns -0 into 0. */
    cells[row] = is_null ? NAN : LOAD(double, bytes_of(value)) + 0.0;
    if (!is_null && !isfinite(cells[row])) return NULL;
  }
  for (size_t row; (row = scale_doubles(reals, decimals)) < column->rows;) {
    Number misfit = typed_number(cells[row]);
    if (misfit.kind == NUMBER_DOUBLE) return vector_seal(job, reals);
    if (misfit.scale <= decimals->scale) return NULL;
    decimals->scale = misfit.scale;
  }
  return vector_seal(job, decimals);
}

/* NULL, with the job intact, where the values must be read one by one. */
static Vector *all_at_once(Job *job, const ArrowColumn *column) {
  const ArrowType *type = &column->field->value;
  if (arrow_has_dictionary(column->field)) return NULL;
  if (type->kind == ARROW_DECIMAL) return short_decimals(job, column);
  if (type->kind == ARROW_FLOAT) return type->width == sizeof(double) ? doubles(job, column) : NULL;
  if (!is_integer(column->field)) return NULL;
  Vector *vector = narrowed(job, column);
  return vector || job_failed(job) ? vector : widened(job, column);
}

Vector *arrow_numbers(Job *job, const ArrowColumn *column) {
  if (column->field->value.kind > ARROW_DECIMAL) return NULL;
  Vector *whole = all_at_once(job, column);
  if (whole || job_failed(job)) return whole;
  Number *numbers = job_alloc(job, column->rows, sizeof *numbers);
  for (size_t row = 0; numbers && row < column->rows; row++) {
    Value value;
    numbers[row] = number_empty();
    if (!find_value(column, row, &value) || (value.type && !number_of(value, &numbers[row]))) return NULL;
  }
  return numbers ? vector_from_numbers(job, numbers, column->rows) : NULL;
}

const int64_t *arrow_codes(Job *job, const ArrowColumn *column, bool *are_numbers) {
  const ArrowField *field = column->field;
  *are_numbers = is_integer(field);
  bool is_moment = field->value.kind == ARROW_DATE || field->value.kind == ARROW_TIMESTAMP;
  if (field->value.is_binary || !(*are_numbers || is_moment || arrow_has_dictionary(field))) return NULL;
  const ArrowType *type = arrow_has_dictionary(field) ? &field->index : &field->value;
  const int64_t *own = type->width == sizeof *own ? in_place(column, type) : NULL;
  if (own) return own;
  int64_t *codes = job_alloc(job, column->rows, sizeof *codes);
  return codes && read_integers(job, column, type, codes) ? codes : NULL;
}

/* `width` is a constant in each copy of the loop. A short string is moved in one step of a fixed size, where its
 * buffer goes on that far. */
SIMD_INLINE bool copy_strings(Job *job, const ArrowColumn *column, ArrowKind kind, int width, CellList *list) {
  const ArrowType type = {.kind = kind, .width = width};
  const ArrowArray array = *column->array;
  int64_t last = kind == ARROW_VIEWS ? 0 : integer_of((Value){&type, &array, array.offset + array.length});
  CellList own = *list; /* in registers, which the bytes written cannot alias */
  for (int64_t at = column->start, end = at + (int64_t)column->rows; at < end; at++) {
    Value value = {&type, &array, at};
    Text cell = {"", 0};
    bool is_null = arrow_is_null(&array, at);
    if (!is_null && !(kind == ARROW_VIEWS ? string_in_view : string_between_offsets)(value, &cell)) return false;
    if (own.length + cell.length >= own.capacity) {
      list->length = own.length;
      if (!cell_list_grow(job, list, cell.length)) return false;
      own.bytes = list->bytes;
      own.capacity = list->capacity;
    }
    bool is_short = cell.length - 1 < INLINE_VIEW && (kind == ARROW_VIEWS || integer_of(value) + INLINE_VIEW <= last);
    if (is_short) {
      memcpy(own.bytes + own.length, cell.bytes, INLINE_VIEW);
    } else {
      memcpy(own.bytes + own.length, cell.bytes, cell.length);
    }
    own.length += cell.length;
    own.bytes[own.length++] = '\0';
    own.starts[++own.count] = (uint32_t)own.length;
  }
  list->length = own.length;
  list->count = own.count;
  return true;
}

CellList *arrow_strings(Job *job, const ArrowColumn *column) {
  const ArrowType *type = &column->field->value;
  bool is_text = !type->is_binary && (type->kind == ARROW_OFFSETS || type->kind == ARROW_VIEWS);
  CellList *list = is_text && !arrow_has_dictionary(column->field) ? cell_list_new(job) : NULL;
  if (!list || !job_resize(job, &list->starts, column->rows + 2, sizeof *list->starts)) return NULL;
  list->room = column->rows + 1;
  if (!cell_list_grow(job, list, column->rows * sizeof(int32_t))) return NULL;
  bool copied = type->kind == ARROW_VIEWS        ? copy_strings(job, column, ARROW_VIEWS, VIEW_BYTES, list)
                : type->width == sizeof(int32_t) ? copy_strings(job, column, ARROW_OFFSETS, sizeof(int32_t), list)
                                                 : copy_strings(job, column, ARROW_OFFSETS, sizeof(int64_t), list);
  return copied ? list : NULL;
}
