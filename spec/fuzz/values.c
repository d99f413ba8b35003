/* A libFuzzer target for one cell, as a number and as a date. Whatever is read must survive being written and read
 * again, the quick readers must agree with the full one, and a plain number must be the one that strtod finds. */
#include "base/date.h"
#include "base/display.h"
#include "base/simd.h"
#include "ingest/digits.h"
#include "source/figure.h"
#include "source/spelling.h"
#include "xlsx/format.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

static void check_written(Number number) {
  char written[NUMBER_TEXT_SIZE], shown[DISPLAY_NUMBER_SIZE];
  Number again;
  assert(isfinite(number_to_double(number)));
  assert(number_parse((Text){written, number_format(number, written)}, &again));
  assert(number_to_double(again) == number_to_double(number));
  assert(number.kind == NUMBER_DOUBLE || number_compare(again, number) == 0);
  assert(display_number(number, 2, shown).length > 0);
  for (XlsxShows shows = XLSX_NUMBER; shows <= XLSX_TIME_OF_DAY; shows++) {
    (void)xlsx_format_moment((XlsxFormat){.shows = shows}, shows == XLSX_DATE, number, written);
  }
  assert(xlsx_format_number((XlsxFormat){.digits = 5}, number, written) > 0);
}

static void check_quick(Text cell, char decimal, int64_t mantissa, int scale) {
  if (scale == DIGITS_UNREAD) return;
  assert((cell.length == 0) == (mantissa == INT64_MIN));
  if (cell.length == 0) return;
  Number number;
  assert(figure_read(cell, decimal == '0' ? '.' : decimal, &number));
  if (scale > NUMBER_MAX_SCALE)
    assert(number.kind == NUMBER_DOUBLE && number.real == number_decimal_to_double(mantissa, scale));
  else
    assert(number.kind == NUMBER_DECIMAL && number_compare(number, number_decimal(mantissa, scale)) == 0);
}

/* The cell takes its turn in each lane. */
static void check_in_lanes(Text cell, char decimal) {
  enum { COPIES = 4, LONGEST = 48 };
  char bytes[(COPIES + 1) * (LONGEST + 1) + MEMORY_PADDING];
  memset(bytes, cell.length % 2 ? '7' : decimal, sizeof bytes);
  uint32_t starts[COPIES + 1] = {LONGEST / 2};
  uint8_t scales[COPIES];
  int64_t mantissas[COPIES];
  if (cell.length > LONGEST) return;
  for (int i = 0; i < COPIES; i++) {
    memcpy(bytes + starts[i], cell.bytes, cell.length);
    starts[i + 1] = starts[i] + (uint32_t)cell.length + 1;
  }
  for (int simd = 0; simd <= simd_supported(); simd++) {
    digits_read_decimals(simd, (Cells){bytes, starts, 1}, COPIES, decimal, mantissas, scales);
    for (int i = 0; i < COPIES; i++) check_quick(cell, decimal, mantissas[i], scales[i]);
  }
}

static void check_figure(Text cell, char decimal) {
  Number number;
  int64_t mantissa;
  int scale;
  bool read = figure_read(cell, decimal, &number);
  if (read) check_written(number);
  assert(!(read && figure_is_absent(cell)));
  if (figure_read_short(cell, decimal, &mantissa, &scale)) {
    assert(read && number_compare(number, number_decimal(mantissa, scale)) == 0);
  }
}

static void check_plain(Text cell) {
  Number number;
  if (!number_parse(cell, &number)) return;
  Number figure;
  assert(figure_read(cell, '.', &figure) && number_compare(figure, number) == 0);
  char *string = strndup(cell.bytes, cell.length);
  double expected = strtod(string, NULL);
  free(string);
  double slack = cell.length > NUMBER_MAX_DIGITS ? 4e-16 * fabs(expected) : 0;
  assert(fabs(number_to_double(number) - expected) <= slack);
  check_written(number);
}

static void check_date(Text cell, SpellingRules rules) {
  Spelling spelling = spelling_read(cell, rules);
  for (int reading = 0; reading < MOST_READINGS; reading++) {
    if (!(spelling.fits >> reading & 1)) continue;
    const char *key = spelling.keys[reading].string;
    int32_t days;
    int hour;
    assert(strlen(key) >= strlen("2024-01"));
    if (strlen(key) < strlen("2024-01-31")) continue;
    char written[DATE_TEXT_SIZE];
    assert(date_parse((Text){key, strlen("2024-01-31")}, &days, &hour));
    date_format(days, written);
    assert(strncmp(key, written, strlen(written)) == 0);
  }
}

/* The first byte chooses the rules for dates. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const Years YEARS[] = {{1990, 2030}, {2024, 2024}, {1, 9999}, {9950, 9999}};
  if (size == 0) return 0;
  Text cell = {(const char *)data + 1, size - 1};
  check_figure(cell, '.');
  check_figure(cell, ',');
  for (const char *mark = ".,0"; *mark; mark++) check_in_lanes(cell, *mark);
  check_plain(cell);
  check_date(cell, (SpellingRules){YEARS[data[0] & 3], data[0] & 4, data[0] & 8});
  return 0;
}
