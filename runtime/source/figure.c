#include "source/figure.h"

#include "source/cell.h"

#include <utf8proc.h>

#define MINUS_SIGN "\xE2\x88\x92"
#define EN_DASH "\xE2\x80\x93"
#define EM_DASH "\xE2\x80\x94"

enum { GROUP_DIGITS = 3, LONGEST_GROUPED = 128, COUNTRY_LETTERS = 3, CENT_SIGN = 0xA2, PER_CENT_SCALE = 2 };

static const char *const SPACES[] = {" ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", NULL};
static const char *const APOSTROPHES[] = {"'", "\xE2\x80\x99", NULL};
static const char *const MINUSES[] = {"-", MINUS_SIGN, EN_DASH, NULL};
static const char *const CURRENCIES[] = {"USD", "EUR", "GBP", "CHF", "JPY", "CNY",       "CAD",       "AUD",
                                         "NZD", "INR", "SEK", "NOK", "DKK", "PLN",       "CZK",       "HUF",
                                         "BRL", "MXN", "ZAR", "HKD", "SGD", "KRW",       "TRY",       "kr.",
                                         "kr",  "Fr.", "Rs.", "Rs",  "Ft",  "z\xC5\x82", "K\xC4\x8D", NULL};

static bool starts_with_digit(Text text) { return text.length && cell_is_digit(text.bytes[0]); }

static void drop(Text *rest, size_t length) { *rest = (Text){rest->bytes + length, rest->length - length}; }

static bool take(Text *rest, char c) {
  if (rest->length == 0 || rest->bytes[0] != c) return false;
  drop(rest, 1);
  return true;
}

static bool take_one_of(Text *rest, const char *const *words) {
  for (; rest->length && *words; words++) {
    if (**words != rest->bytes[0]) continue;
    size_t length = strlen(*words);
    if (length > rest->length || memcmp(rest->bytes, *words, length) != 0) continue;
    drop(rest, length);
    return true;
  }
  return false;
}

/* A sign such as $ or US$, or a usual code. Cents are not taken, since they would need scaling. */
static bool take_currency(Text *rest) {
  size_t letters = 0;
  while (letters < COUNTRY_LETTERS && letters < rest->length && rest->bytes[letters] >= 'A' &&
         rest->bytes[letters] <= 'Z') {
    letters++;
  }
  utf8proc_int32_t point = 0;
  utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)rest->bytes + letters,
                                             (utf8proc_ssize_t)(rest->length - letters), &point);
  /* K$, M$ and the like scale the amount. */
  bool scales = letters && (point != '$' || (letters == 1 && strchr("BKMT", rest->bytes[0])));
  if (length <= 0 || scales || point == CENT_SIGN || utf8proc_category(point) != UTF8PROC_CATEGORY_SC) {
    return take_one_of(rest, CURRENCIES);
  }
  drop(rest, letters + (size_t)length);
  return true;
}

/* How often each has been seen around the digits. */
typedef struct Ornaments {
  int pluses;
  int minuses;
  int opened;
  int closed;
  int currencies;
  int per_cents;
  Text currency;
} Ornaments;

static bool take_ornament(Text *rest, bool leading, Ornaments *seen) {
  const char *start = rest->bytes;
  int *count = take_one_of(rest, MINUSES)    ? &seen->minuses
               : leading && take(rest, '+')  ? &seen->pluses
               : leading && take(rest, '(')  ? &seen->opened
               : !leading && take(rest, ')') ? &seen->closed
               : !leading && take(rest, '%') ? &seen->per_cents
               : take_currency(rest)         ? &seen->currencies
                                             : NULL;
  if (count == &seen->currencies) seen->currency = (Text){start, (size_t)(rest->bytes - start)};
  if (count) return ++*count == 1;
  return take_one_of(rest, SPACES);
}

/* The digits as `number_parse` reads them. */
typedef struct Plain {
  char bytes[LONGEST_GROUPED];
  size_t length;
} Plain;

static size_t take_digits(Text *rest, Plain *plain) {
  size_t count = 0;
  for (; count < rest->length && cell_is_digit(rest->bytes[count]); count++)
    plain->bytes[plain->length++] = rest->bytes[count];
  drop(rest, count);
  return count;
}

/* Returns the kind of mark before a further group of digits, or 0. */
static char take_group_mark(Text *rest, char decimal) {
  Text after = *rest;
  char other = decimal == '.' ? ',' : '.';
  if (after.length == 0 || after.bytes[0] == decimal) return 0;
  char mark = take(&after, other)                ? other
              : take_one_of(&after, SPACES)      ? ' '
              : take_one_of(&after, APOSTROPHES) ? '\''
                                                 : 0;
  if (!mark || !starts_with_digit(after)) return 0;
  *rest = after;
  return mark;
}

/* Digits alone, or grouped like 1,234,567 or, as in India, 12,34,567. */
static bool take_whole(Text *rest, char decimal, Plain *plain, bool *grouped) {
  size_t first = take_digits(rest, plain), last = 0, inner = 0;
  char mark = 0;
  for (char next; (next = take_group_mark(rest, decimal)); mark = next) {
    if ((mark && next != mark) || (inner && last != inner)) return false;
    inner = last;
    last = take_digits(rest, plain);
  }
  *grouped = mark != 0;
  if (!mark) return true;
  if (inner == 0) inner = GROUP_DIGITS;
  bool regular = inner == GROUP_DIGITS || (inner == GROUP_DIGITS - 1 && mark == ',');
  return regular && last == GROUP_DIGITS && first >= 1 && first <= inner && plain->bytes[0] != '0';
}

static void take_exponent(Text *rest, Plain *plain) {
  Text after = *rest;
  if (!take(&after, 'e') && !take(&after, 'E')) return;
  bool negative = take(&after, '-');
  if (!negative) (void)take(&after, '+');
  if (!starts_with_digit(after)) return;
  plain->bytes[plain->length++] = 'e';
  if (negative) plain->bytes[plain->length++] = '-';
  (void)take_digits(&after, plain);
  *rest = after;
}

static bool take_magnitude(Text *rest, char decimal, Number *number) {
  Plain plain;
  bool grouped;
  plain.length = 0;
  if (!take_whole(rest, decimal, &plain, &grouped)) return false;
  if (take(rest, decimal)) {
    plain.bytes[plain.length++] = '.';
    /* In 12,- the dash stands for no cents, and is no minus. */
    if (take_digits(rest, &plain) == 0) (void)take_one_of(rest, MINUSES);
  }
  if (!grouped) take_exponent(rest, &plain);
  Text text = {plain.bytes, plain.length};
  int64_t mantissa;
  int scale;
  if (!figure_read_short(text, '.', &mantissa, &scale)) return number_parse(text, number);
  *number = number_decimal(mantissa, scale);
  return true;
}

bool figure_read(Text cell, char decimal, Number *number) {
  Text currency = {0};
  return figure_read_priced(cell, decimal, number, &currency);
}

bool figure_read_priced(Text cell, char decimal, Number *number, Text *currency) {
  if (cell.length > LONGEST_GROUPED) return decimal == '.' && number_parse(cell, number);
  /* A row of units says "in thousands" this way. */
  if (text_equal(cell, text_of("(000)"))) return false;
  Ornaments seen = {0};
  while (cell.length && !cell_is_digit(cell.bytes[0]) && cell.bytes[0] != decimal) {
    if (!take_ornament(&cell, true, &seen)) return false;
  }
  if (!take_magnitude(&cell, decimal, number)) return false;
  while (cell.length) {
    if (!take_ornament(&cell, false, &seen)) return false;
  }
  if (seen.opened != seen.closed || seen.pluses + seen.minuses + seen.opened > 1) return false;
  if (seen.minuses || seen.opened) *number = number_negate(*number);
  if (seen.per_cents) *number = number_multiply(*number, number_decimal(1, PER_CENT_SCALE));
  if (seen.per_cents && seen.currencies) return false;
  *currency = seen.currency;
  return true;
}

bool figure_is_absent(Text cell) {
  static const char *const WORDS[] = {"-", EN_DASH, EM_DASH, "na", "n/a", "n.a.", "null", "none", "nil", "\\n", NULL};
  /* Accounting formats keep the currency beside the dash. */
  if (take_currency(&cell)) {
    while (take_one_of(&cell, SPACES)) continue;
  } else if (take(&cell, '-')) {
    while (take_one_of(&cell, SPACES)) continue;
    return cell.length == 0 || text_equal(cell, text_of("-")) || figure_is_currency(cell);
  }
  return cell_is_one_of(cell, WORDS);
}

bool figure_is_currency(Text cell) { return take_currency(&cell) && cell.length == 0; }
