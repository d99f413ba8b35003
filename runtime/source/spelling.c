#include "source/spelling.h"

#include "base/date.h"
#include "source/cell.h"

#include <stdio.h>

/* Spreadsheets count from 1899-12-30. */
enum { SERIAL_OF_1970 = 25569, SERIAL_DIGITS = 5, MONTH_CODE_DIGITS = 6, YEAR_DIGITS = 4, LONGEST_SPELLING = 64 };
enum { MOST_PIECES = 3, MONTHS = 12, QUARTERS = 4, HALF_DAY = 12, CENTURY = 100, SHORT_NAME = 3, ANY_ORDER = 07 };

static const char *const MONTH_NAMES[] = {"january", "february",  "march",   "april",    "may",      "june", "july",
                                          "august",  "september", "october", "november", "december", NULL};
static const char *const DAY_NAMES[] = {"monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL};
static const char *const FILLERS[] = {"st", "nd", "rd", "th", "of", NULL};
static const char *const QUARTER_WORDS[] = {"q", "qtr", "quarter", NULL};

typedef struct Piece {
  int value;
  size_t digits;
} Piece;

/* A cell taken apart. Its shape has a letter for each piece: n is a small number, y four digits, m a month's name,
 * q the word for a quarter and p the M of 2024M01. */
typedef struct Pieces {
  char shape[MOST_PIECES + 1];
  Piece items[MOST_PIECES];
  int count;
  char mark; /* the first between two pieces */
  int hour;
} Pieces;

static bool is_letter(char c) { return (c | ' ') >= 'a' && (c | ' ') <= 'z'; }

static Text take_while(Text *rest, bool (*belongs)(char)) {
  Text run = {rest->bytes, 0};
  while (run.length < rest->length && belongs(run.bytes[run.length])) run.length++;
  *rest = (Text){rest->bytes + run.length, rest->length - run.length};
  return run;
}

static int value_of(Text digits) {
  int value = 0;
  for (size_t i = 0; i < digits.length; i++) value = value * 10 + (digits.bytes[i] - '0');
  return value;
}

/* Counted from 1; 0 unless the word is three or more letters of one of the names. */
static int find_name(Text word, const char *const *names) {
  for (int n = 0; word.length >= SHORT_NAME && names[n]; n++) {
    size_t same = 0;
    while (same < word.length && (word.bytes[same] | ' ') == names[n][same]) same++;
    if (same == word.length) return n + 1;
  }
  return 0;
}

static bool add_piece(Pieces *pieces, char kind, Piece piece) {
  if (pieces->count == MOST_PIECES) return false;
  pieces->shape[pieces->count] = kind;
  pieces->items[pieces->count++] = piece;
  return true;
}

static bool add_word(Pieces *pieces, Text word) {
  int month = find_name(word, MONTH_NAMES);
  if (month) return add_piece(pieces, 'm', (Piece){month, 0});
  if (cell_is_one_of(word, QUARTER_WORDS)) return add_piece(pieces, 'q', (Piece){0});
  if (cell_is_word(word, "m")) return add_piece(pieces, 'p', (Piece){0});
  return pieces->count ? cell_is_one_of(word, FILLERS) : find_name(word, DAY_NAMES) != 0;
}

/* What follows a whole date. */
static bool read_time(Text rest, int *hour) {
  if (rest.bytes[0] == ',') rest = (Text){rest.bytes + 1, rest.length - 1};
  Text half = rest.length > 2 ? (Text){rest.bytes + rest.length - 2, 2} : text_of("");
  bool is_pm = cell_is_word(half, "pm"), in_halves = is_pm || cell_is_word(half, "am");
  if (in_halves) rest.length -= half.length;
  if (rest.length > SHORT_NAME && memcmp(rest.bytes + rest.length - SHORT_NAME, "\xE2\x80\xAF", SHORT_NAME) == 0) {
    rest.length -= SHORT_NAME;
  }
  if (!date_parse_time(rest, hour)) return false;
  if (!in_halves) return true;
  if (*hour < 1 || *hour > HALF_DAY) return false;
  *hour = *hour % HALF_DAY + (is_pm ? HALF_DAY : 0);
  return true;
}

static bool take_apart(Text rest, Pieces *pieces) {
  while (rest.length && pieces->count < MOST_PIECES) {
    char c = rest.bytes[0];
    if (cell_is_digit(c)) {
      Text digits = take_while(&rest, cell_is_digit);
      if (digits.length > 2 && digits.length != YEAR_DIGITS) return false;
      (void)add_piece(pieces, digits.length == YEAR_DIGITS ? 'y' : 'n', (Piece){value_of(digits), digits.length});
    } else if (is_letter(c)) {
      if (!add_word(pieces, take_while(&rest, is_letter))) return false;
    } else if (c && strchr("-/., '", c)) {
      if (!pieces->mark && pieces->count) pieces->mark = c;
      rest = (Text){rest.bytes + 1, rest.length - 1};
    } else {
      return false;
    }
  }
  return rest.length == 0 || text_equal(rest, text_of(".")) || read_time(rest, &pieces->hour);
}

/* 0 if the piece is no year. */
static int year_of(Piece piece, Years years, Spelling *spelling) {
  if (piece.digits != 2) return piece.digits == YEAR_DIGITS ? piece.value : 0;
  int year = years.first + (piece.value - years.first % CENTURY + CENTURY) % CENTURY;
  bool is_only = year <= years.last && year + CENTURY > years.last;
  spelling->lacks_century |= !is_only;
  return is_only ? year : 0;
}

static void offer(Spelling *spelling, unsigned orders, PeriodKey key) {
  spelling->fits |= orders;
  for (int reading = 0; reading < MOST_READINGS; reading++) {
    if (orders >> reading & 1) spelling->keys[reading] = key;
  }
}

static void offer_day(Spelling *spelling, unsigned orders, Date date, int hour) {
  if (!date_is_real(date)) return;
  PeriodKey key;
  date_format(date_to_days(date), key.string);
  if (hour >= 0) (void)snprintf(key.string + DATE_TEXT_SIZE - 1, sizeof "T09", "T%02u", (unsigned)hour % CENTURY);
  offer(spelling, orders, key);
}

static void offer_period(Spelling *spelling, int year, int number, bool is_quarter) {
  if (year < 1 || number < 1 || number > (is_quarter ? QUARTERS : MONTHS)) return;
  PeriodKey key;
  (void)snprintf(key.string, sizeof key.string, is_quarter ? "%04d-Q%d" : "%04d-%02d", (int16_t)year, (int8_t)number);
  offer(spelling, ANY_ORDER, key);
}

/* 202401, or a serial with or without the fraction of its day. */
static bool read_code(Text cell, SpellingRules rules, Spelling *spelling) {
  Text digits = take_while(&cell, cell_is_digit), fraction = {0};
  if (digits.length != SERIAL_DIGITS && digits.length != MONTH_CODE_DIGITS) return false;
  int value = value_of(digits);
  if (digits.length == MONTH_CODE_DIGITS) {
    if (cell.length == 0) offer_period(spelling, value / CENTURY, value % CENTURY, false);
    return true;
  }
  if (cell.length && (cell.bytes[0] == '.' || cell.bytes[0] == ',')) {
    cell = (Text){cell.bytes + 1, cell.length - 1};
    fraction = take_while(&cell, cell_is_digit);
  }
  if (cell.length || !rules.serials || digits.bytes[0] == '0') return true;
  double part = 0;
  for (size_t i = fraction.length; i--;) part = (part + (fraction.bytes[i] - '0')) / 10;
  /* The digits of a whole hour may fall just short of it. */
  int hour = (int)((part * 86400 + 0.5) / 3600);
  offer_day(spelling, ANY_ORDER, date_from_days(value - SERIAL_OF_1970), part == 0 ? -1 : hour < 24 ? hour : 23);
  return true;
}

/* Where a shape has its year, its month or quarter, and its day; -1 for none. */
typedef struct Pattern {
  const char *shape;
  int year;
  int period;
  int day;
  unsigned orders;
} Pattern;

enum { DMY = 1 << READING_DMY, MDY = 1 << READING_MDY, YMD = 1 << READING_YMD };

static const Pattern PATTERNS[] = {
    {"nny", 2, 1, 0, DMY},        {"nny", 2, 0, 1, MDY},        {"nnn", 2, 1, 0, DMY},
    {"nnn", 2, 0, 1, MDY},        {"nnn", 0, 1, 2, YMD},        {"ynn", 0, 1, 2, ANY_ORDER},
    {"nmy", 2, 1, 0, ANY_ORDER},  {"nmn", 2, 1, 0, ANY_ORDER},  {"mny", 2, 0, 1, ANY_ORDER},
    {"mnn", 2, 0, 1, ANY_ORDER},  {"ymn", 0, 1, 2, ANY_ORDER},  {"my", 1, 0, -1, ANY_ORDER},
    {"mn", 1, 0, -1, ANY_ORDER},  {"ym", 0, 1, -1, ANY_ORDER},  {"ny", 1, 0, -1, ANY_ORDER},
    {"yn", 0, 1, -1, ANY_ORDER},  {"ypn", 0, 2, -1, ANY_ORDER}, {"qny", 2, 1, -1, ANY_ORDER},
    {"qnn", 2, 1, -1, ANY_ORDER}, {"yqn", 0, 2, -1, ANY_ORDER}, {"nqy", 2, 0, -1, ANY_ORDER},
    {"nqn", 2, 0, -1, ANY_ORDER},
};

static bool applies(const Pattern *pattern, const Pieces *pieces, SpellingRules rules) {
  if (strcmp(pattern->shape, pieces->shape) != 0 || (pattern->day < 0 && pieces->hour >= 0)) return false;
  /* 2024.1 may be a quarter, or October with its zero lost. */
  if (strcmp(pattern->shape, "yn") == 0) return pieces->mark != '.' || pieces->items[1].digits == 2;
  return pattern->orders != YMD || rules.year_first || pieces->mark == '-';
}

Spelling spelling_read(Text cell, SpellingRules rules) {
  Spelling spelling = {0};
  Pieces pieces = {.hour = -1};
  if (cell.length > LONGEST_SPELLING || read_code(cell, rules, &spelling) || !take_apart(cell, &pieces))
    return spelling;
  for (const Pattern *pattern = PATTERNS; pattern < PATTERNS + sizeof PATTERNS / sizeof *PATTERNS; pattern++) {
    if (!applies(pattern, &pieces, rules)) continue;
    int year = year_of(pieces.items[pattern->year], rules.years, &spelling),
        period = pieces.items[pattern->period].value;
    if (pattern->day < 0)
      offer_period(&spelling, year, period, strchr(pattern->shape, 'q') != NULL);
    else
      offer_day(&spelling, pattern->orders, (Date){year, period, pieces.items[pattern->day].value}, pieces.hour);
  }
  return spelling;
}
