#include "xlsx/format.h"

#include "base/date.h"
#include "base/rounding.h"

#include <math.h>
#include <stdio.h>

/* Spreadsheets show 15 digits, and store 17: 1.1 is written as 1.1000000000000001. */
enum { SHOWN_DIGITS = 15, MAX_PADDED_DIGITS = 30 };

enum { SECONDS_PER_MINUTE = 60, SECONDS_PER_HOUR = 3600, SECONDS_PER_DAY = 86400, LAST_YEAR = 9999 };

/* The 1900 system counts a 29 February 1900 that never was. */
enum { FALSE_LEAP_DAY = 60, SERIAL_LIMIT = 3000000 };

/* The ids from 27 on are those of East Asian and Thai editions. Durations (46, 79) stay numbers, so that they add up.
 */
XlsxFormat xlsx_format_built_in(uint32_t id) {
  static const struct {
    uint32_t first, last;
    XlsxShows shows;
  } ranges[] = {
      {14, 17, XLSX_DATE},        {18, 21, XLSX_TIME_OF_DAY}, {22, 22, XLSX_DATE}, {27, 31, XLSX_DATE},
      {32, 33, XLSX_TIME_OF_DAY}, {34, 36, XLSX_DATE},        {50, 58, XLSX_DATE}, {71, 74, XLSX_DATE},
      {75, 76, XLSX_TIME_OF_DAY}, {77, 77, XLSX_DATE},        {81, 81, XLSX_DATE},
  };
  for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
    if (id >= ranges[r].first && id <= ranges[r].last) return (XlsxFormat){.shows = ranges[r].shows};
  }
  return (XlsxFormat){0};
}

/* The last character of the quoted text, escaped character or bracket that begins at `at`. */
static const char *literal_end(const char *at) {
  if (*at == '\\' || *at == '_' || *at == '*') return at[1] ? at + 1 : at;
  const char *end = *at == '"' ? strchr(at + 1, '"') : *at == '[' ? strchr(at, ']') : NULL;
  return end ? end : at;
}

static bool is_elapsed_time(const char *at) { return *at == '[' && at[1 + strspn(at + 1, "hHmMsS")] == ']'; }

XlsxFormat xlsx_format_of_code(const char *code) {
  size_t zeros = strspn(code, "0");
  if (code[zeros] == '\0') return (XlsxFormat){.digits = zeros <= MAX_PADDED_DIGITS ? (int)zeros : 0};
  bool days = false, months_or_minutes = false, hours = false, seconds = false;
  for (const char *at = code; *at && *at != ';'; at = literal_end(at) + 1) {
    if (is_elapsed_time(at) || *at == '#' || *at == '?' || (*at == '0' && !seconds)) return (XlsxFormat){0};
    days |= strchr("dDyY", *at) != NULL;
    months_or_minutes |= *at == 'm' || *at == 'M';
    hours |= *at == 'h' || *at == 'H';
    seconds |= *at == 's' || *at == 'S';
  }
  if (days || (months_or_minutes && !hours && !seconds)) return (XlsxFormat){.shows = XLSX_DATE};
  return (XlsxFormat){.shows = hours ? XLSX_TIME_OF_DAY : XLSX_NUMBER};
}

static size_t write_time(long long second, char *out) {
  return (size_t)sprintf(out, "%02d:%02d:%02d", (int)(second / SECONDS_PER_HOUR),
                         (int)(second % SECONDS_PER_HOUR / SECONDS_PER_MINUTE), (int)(second % SECONDS_PER_MINUTE));
}

size_t xlsx_format_moment(XlsxFormat format, bool from_1904, Number stored, char out[NUMBER_TEXT_SIZE]) {
  if (format.shows == XLSX_NUMBER) return 0;
  double serial = number_to_double(stored);
  if (serial < 0 || serial > SERIAL_LIMIT) return 0;
  long long seconds = llround(serial * SECONDS_PER_DAY), second = seconds % SECONDS_PER_DAY;
  int32_t day = (int32_t)(seconds / SECONDS_PER_DAY);
  if (day == 0 && format.shows == XLSX_TIME_OF_DAY) return write_time(second, out);
  if (!from_1904 && (day == 0 || day == FALSE_LEAP_DAY)) return 0;
  day += date_to_days(from_1904 ? (Date){1904, 1, 1} : (Date){1899, 12, day < FALSE_LEAP_DAY ? 31 : 30});
  if (date_from_days(day).year > LAST_YEAR) return 0;
  date_format(day, out);
  if (second == 0) return DATE_TEXT_SIZE - 1;
  out[DATE_TEXT_SIZE - 1] = 'T';
  return DATE_TEXT_SIZE + write_time(second, out + DATE_TEXT_SIZE);
}

static Number as_shown(Number number) {
  bool is_short = number.mantissa < NUMBER_POWERS[SHOWN_DIGITS] && number.mantissa > -NUMBER_POWERS[SHOWN_DIGITS];
  if (number.kind == NUMBER_DECIMAL && (number.scale == 0 || is_short)) return number;
  double real = number_to_double(number);
  if (real == 0) return number;
  int decimals = SHOWN_DIGITS - 1 - (int)floor(log10(fabs(real)));
  return decimals < 0 || decimals > NUMBER_MAX_SCALE ? number : rounding_to_digits(number, decimals);
}

static size_t pad_with_zeros(char *text, size_t length, size_t digits) {
  if (length >= digits || strspn(text, "0123456789") < length) return length;
  memmove(text + digits - length, text, length);
  memset(text, '0', digits - length);
  return digits;
}

size_t xlsx_format_number(XlsxFormat format, Number stored, char out[NUMBER_TEXT_SIZE]) {
  return pad_with_zeros(out, number_format(as_shown(stored), out), (size_t)format.digits);
}
