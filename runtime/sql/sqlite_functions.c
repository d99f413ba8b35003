#include "sql/sqlite_functions.h"

#include "base/number.h"
#include "ingest/digest.h"
#include "source/cell.h"
#include "sql/sqlite_keys.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static Text value_text(sqlite3_value *value) {
  const void *bytes = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
  return (Text){bytes ? bytes : "", (size_t)sqlite3_value_bytes(value)};
}

/* A double tells apart all decimals of fewer digits than this has. */
static const double FAITHFUL = 1e15;

/* What number_from_double would find, where the scale is known. */
static bool fits_scale(double real, int scale, int64_t *mantissa) {
  double power = (double)NUMBER_POWERS[scale], scaled = real * power;
  if (!(fabs(scaled) < FAITHFUL - 1)) return false;
  *mantissa = (int64_t)(scaled + copysign(0.5, scaled));
  return (double)*mantissa / power == real;
}

static Number from_double(double real) {
  int64_t cents;
  return fits_scale(real, 2, &cents) && cents % 100 != 0 ? number_decimal(cents, 2) : number_from_double(real);
}

static bool value_number(sqlite3_value *value, Number *number) {
  *number = number_empty();
  switch (sqlite3_value_type(value)) {
  case SQLITE_NULL: return true;
  case SQLITE_INTEGER: *number = number_decimal(sqlite3_value_int64(value), 0); return true;
  case SQLITE_FLOAT: *number = from_double(sqlite3_value_double(value)); return number->kind != NUMBER_EMPTY;
  case SQLITE_TEXT: {
    Text text = cell_trim(value_text(value));
    return text.length == 0 || number_parse(text, number);
  }
  default: return false;
  }
}

/* False once it has made the call fail. */
static bool read_number(sqlite3_context *context, sqlite3_value *value, Number *number) {
  if (value_number(value, number)) return true;
  char message[sizeof(Quoted) + sizeof " is not a plain number; correct it"];
  (void)snprintf(message, sizeof message, "%s is not a plain number; correct it", TEXT_QUOTED(value_text(value)));
  sqlite3_result_error(context, message, -1);
  return false;
}

/* A long fraction goes as text, which keeps every digit. */
static void give_number(sqlite3_context *context, Number number) {
  char text[NUMBER_TEXT_SIZE];
  if (number.kind == NUMBER_DOUBLE)
    sqlite3_result_double(context, number.real);
  else if (number.kind == NUMBER_DECIMAL && number.scale == 0 && number.mantissa == (int64_t)number.mantissa)
    sqlite3_result_int64(context, (int64_t)number.mantissa);
  else if (number.kind == NUMBER_DECIMAL && number.mantissa < (Wide)FAITHFUL && number.mantissa > -(Wide)FAITHFUL)
    sqlite3_result_double(context, (double)(int64_t)number.mantissa / (double)NUMBER_POWERS[number.scale]);
  else if (number.kind == NUMBER_DECIMAL)
    sqlite3_result_text(context, text, (int)number_format(number, text), SQLITE_TRANSIENT);
}

static void as_number(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  Number number;
  if (read_number(context, values[0], &number) && number.kind != NUMBER_EMPTY) sqlite3_result_value(context, values[0]);
}

static Number subtract(Number a, Number b) { return number_add(a, number_negate(b)); }

static Number compare(Number a, Number b) {
  return a.kind == NUMBER_EMPTY || b.kind == NUMBER_EMPTY ? number_empty() : number_decimal(number_compare(a, b), 0);
}

static Number lesser(Number a, Number b) { return a.kind == NUMBER_EMPTY || number_compare(b, a) < 0 ? b : a; }
static Number greater(Number a, Number b) { return a.kind == NUMBER_EMPTY || number_compare(b, a) > 0 ? b : a; }

typedef struct Operator {
  const char *name;
  Number (*apply)(Number, Number);
} Operator;

static Number apply(sqlite3_context *context, Number a, Number b) {
  Number result = ((const Operator *)sqlite3_user_data(context))->apply(a, b);
  if (result.kind == NUMBER_EMPTY && a.kind != NUMBER_EMPTY && b.kind != NUMBER_EMPTY) {
    sqlite3_result_error(context, "a value is beyond the largest number", -1);
  }
  return result;
}

static void operate(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  Number a, b;
  if (read_number(context, values[0], &a) && read_number(context, values[1], &b)) {
    give_number(context, apply(context, a, b));
  }
}

/* The commonest operator, mostly of integers. */
static void multiply(sqlite3_context *context, int count, sqlite3_value **values) {
  int64_t product;
  if (sqlite3_value_type(values[0]) == SQLITE_INTEGER && sqlite3_value_type(values[1]) == SQLITE_INTEGER &&
      !__builtin_mul_overflow(sqlite3_value_int64(values[0]), sqlite3_value_int64(values[1]), &product)) {
    sqlite3_result_int64(context, product);
  } else {
    operate(context, count, values);
  }
}

/* SQLite aligns its memory to eight bytes, which a Number exceeds, so that is copied in and out. */
typedef struct Total {
  char number[sizeof(Number)];
  int64_t pending; /* of a sum: the terms since, at `scale` */
  int scale;
  bool has_pending;
} Total;

static Number total_so_far(const Total *total) {
  Number number;
  memcpy(&number, total->number, sizeof number);
  return total->has_pending ? number_add(number, number_decimal(total->pending, total->scale)) : number;
}

static void take_term(sqlite3_context *context, Total *total, sqlite3_value *value) {
  Number term;
  if (!total) {
    sqlite3_result_error_nomem(context);
  } else if (read_number(context, value, &term) && term.kind != NUMBER_EMPTY) {
    Number number = apply(context, total_so_far(total), term);
    *total = (Total){.scale = term.kind == NUMBER_DECIMAL && term.scale > total->scale ? term.scale : total->scale};
    memcpy(total->number, &number, sizeof number);
  }
}

static void total_step(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  take_term(context, sqlite3_aggregate_context(context, sizeof(Total)), values[0]);
}

/* Most terms have no more decimals than one before them, and are added as integers. */
static void sum_step(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  Total *total = sqlite3_aggregate_context(context, sizeof *total);
  int type = total ? sqlite3_value_type(values[0]) : SQLITE_NULL;
  int64_t term, sum;
  bool fits = type == SQLITE_FLOAT
                  ? fits_scale(sqlite3_value_double(values[0]), total->scale, &term)
                  : type == SQLITE_INTEGER &&
                        !__builtin_mul_overflow(sqlite3_value_int64(values[0]), NUMBER_POWERS[total->scale], &term);
  if (fits && !__builtin_add_overflow(total->pending, term, &sum)) {
    total->pending = sum;
    total->has_pending = true;
  } else {
    take_term(context, total, values[0]);
  }
}

/* As 20240131; negative for anything but text that begins like 2024-01-31. */
static int64_t day_in_text(sqlite3_value *value) {
  static const int DIGITS[] = {0, 1, 2, 3, 5, 6, 8, 9};
  Text text = sqlite3_value_type(value) == SQLITE_TEXT ? value_text(value) : text_of("");
  if (text.length < sizeof "2024-01-31" - 1 || text.bytes[4] != '-' || text.bytes[7] != '-') return -1;
  int64_t day = 0;
  for (size_t i = 0; i < sizeof DIGITS / sizeof *DIGITS; i++) {
    if (!cell_is_digit(text.bytes[DIGITS[i]])) return -1;
    day = day * 10 + (text.bytes[DIGITS[i]] - '0');
  }
  return day;
}

static void expected_day(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  enum { LEAST_DAY = 10000101 };
  int64_t day = !sqlite3_value_int(values[3])                     ? day_in_text(values[0])
                : sqlite3_value_type(values[0]) == SQLITE_INTEGER ? sqlite3_value_int64(values[0])
                                                                  : -1;
  if (day >= LEAST_DAY && day >= sqlite3_value_int64(values[1]) && day <= sqlite3_value_int64(values[2]))
    sqlite3_result_int64(context, day);
  else
    sqlite3_result_error(context, "a value is not a plain date that was expected", -1);
}

static void is_date(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  sqlite3_result_int(context, day_in_text(values[0]) >= 0);
}

static void total_finish(sqlite3_context *context) {
  const Total *kept = sqlite3_aggregate_context(context, 0);
  Number sum = kept ? total_so_far(kept) : number_empty();
  char text[NUMBER_TEXT_SIZE];
  if (sum.kind != NUMBER_EMPTY) sqlite3_result_text(context, text, (int)number_format(sum, text), SQLITE_TRANSIENT);
}

static void hash(sqlite3_context *context, int count, sqlite3_value **values) {
  uint64_t state = 0;
  for (int v = 0; v < count; v++) {
    int type = sqlite3_value_type(values[v]);
    int64_t whole = type == SQLITE_INTEGER ? sqlite3_value_int64(values[v]) : 0;
    double real = type == SQLITE_FLOAT ? sqlite3_value_double(values[v]) : 0;
    Text bytes = type == SQLITE_INTEGER ? (Text){(const char *)&whole, sizeof whole}
                 : type == SQLITE_FLOAT ? (Text){(const char *)&real, sizeof real}
                                        : value_text(values[v]);
    state = XXH3_64bits_withSeed(bytes.bytes, bytes.length, state);
  }
  sqlite3_result_int64(context, (int64_t)(state >> (64 - DIGEST_CONTENT_BITS)));
}

int sql_sqlite_add_functions(sqlite3 *database) {
  int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
  static Operator totals[] = {{"cuboid_sum", number_add}, {"cuboid_min", lesser}, {"cuboid_max", greater}};
  static Operator operators[] = {{"cuboid_add", number_add},
                                 {"cuboid_subtract", subtract},
                                 {"cuboid_multiply", number_multiply},
                                 {"cuboid_compare", compare}};
  static const struct {
    const char *name;
    int count;
    void (*call)(sqlite3_context *, int, sqlite3_value **);
  } OTHERS[] = {{"cuboid_number", 1, as_number},
                {"cuboid_is_date", 1, is_date},
                {"cuboid_day", 4, expected_day},
                {"cuboid_hash", -1, hash}};
  int status = sql_sqlite_add_key_functions(database, flags);
  for (size_t i = 0; status == SQLITE_OK && i < sizeof totals / sizeof *totals; i++) {
    status = sqlite3_create_function(database, totals[i].name, 1, flags, &totals[i], NULL,
                                     totals[i].apply == number_add ? sum_step : total_step, total_finish);
  }
  for (size_t i = 0; status == SQLITE_OK && i < sizeof operators / sizeof *operators; i++) {
    status = sqlite3_create_function(database, operators[i].name, 2, flags, &operators[i],
                                     operators[i].apply == number_multiply ? multiply : operate, NULL, NULL);
  }
  for (size_t i = 0; status == SQLITE_OK && i < sizeof OTHERS / sizeof *OTHERS; i++) {
    status =
        sqlite3_create_function(database, OTHERS[i].name, OTHERS[i].count, flags, NULL, OTHERS[i].call, NULL, NULL);
  }
  return status;
}
