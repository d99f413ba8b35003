/* Numbers as text. */
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRACTION_BITS = 52, EXPONENT_BIAS = 1023, MOST_DIGITS = 17, LEAST_PLAIN_EXPONENT = -4 };

__extension__ typedef unsigned __int128 Bits;

static const char PAIRS[] = "00010203040506070809101112131415161718192021222324252627282930313233343536373839"
                            "40414243444546474849505152535455565758596061626364656667686970717273747576777879"
                            "8081828384858687888990919293949596979899";

/* Writes the last `count` digits of the value, and returns what is left of it. */
static inline uint64_t write_last_digits(uint64_t value, int count, char *out) {
  for (; count >= 2; count -= 2, value /= 100) memcpy(out + count - 2, PAIRS + 2 * (value % 100), 2);
  if (count == 0) return value;
  *out = (char)('0' + value % 10);
  return value / 10;
}

/* The value is below 2^63. */
static inline int count_digits(uint64_t value) {
  int least = (64 - __builtin_clzll(value | 1)) * 1233 / 4096; /* times log10(2) */
  return least + ((value | 1) >= (uint64_t)NUMBER_POWERS[least]);
}

char *number_write_digits(Wide value, int at_least, char *out) {
  if (value > INT64_MAX) {
    out = number_write_digits(value / NUMBER_POWERS[NUMBER_MAX_SCALE], at_least - NUMBER_MAX_SCALE, out);
    return number_write_digits(value % NUMBER_POWERS[NUMBER_MAX_SCALE], NUMBER_MAX_SCALE, out);
  }
  int count = count_digits((uint64_t)value);
  if (count < at_least) count = at_least;
  (void)write_last_digits((uint64_t)value, count, out);
  return out + count;
}

/* value / 10^scale, with no zeros at the end of its fraction. The value is below 2^63. */
static inline char *write_narrow(uint64_t value, int scale, char *out) {
  for (; scale > 0 && value % 10 == 0; scale--) value /= 10;
  int digits = count_digits(value), whole = digits > scale ? digits - scale : 1;
  (void)write_last_digits(write_last_digits(value, scale, out + whole + 1), whole, out);
  out[whole] = '.';
  return out + whole + (scale ? scale + 1 : 0);
}

static char *write_wide(Number positive, char *out) {
  positive = number_reduced(positive);
  out = number_write_digits(positive.mantissa / NUMBER_POWERS[positive.scale], 1, out);
  if (positive.scale == 0) return out;
  *out++ = '.';
  return number_write_digits(positive.mantissa % NUMBER_POWERS[positive.scale], positive.scale, out);
}

static char *write_with_printf(double size, char *out) {
  int length = 0;
  for (int digits = 15; digits <= MOST_DIGITS; digits++) {
    length = snprintf(out, NUMBER_TEXT_SIZE - 1, "%.*g", digits, size);
    if (strtod(out, NULL) == size) break;
  }
  char *comma = strchr(out, ','); /* the host's locale may write one */
  if (comma) *comma = '.';
  return out + length;
}

/* Rounds exact / 2^shift to a multiple of `unit`, halves to even. */
static inline uint64_t rounded_to(Bits exact, int shift, uint64_t unit) {
  uint64_t below = (uint64_t)(exact >> shift) / unit;
  Bits twice_the_rest = 2 * (exact - ((Bits)(below * unit) << shift)), step = (Bits)unit << shift;
  return (below + (twice_the_rest + (below & 1) > step)) * unit;
}

/* Rounds a double from 1e-10 to 1e15 to the first of 15, 16 and 17 digits that reads back as it. Times 10^scale it is
 * exactly fraction * 5^scale / 2^shift, and in those units the next double is 5^scale away. */
static uint64_t shortest_digits(double size, int *scale) {
  uint64_t bits, hidden_bit = (uint64_t)1 << FRACTION_BITS;
  memcpy(&bits, &size, sizeof bits);
  uint64_t fraction = (bits & (hidden_bit - 1)) | hidden_bit;
  int exponent = (int)(bits >> FRACTION_BITS) - EXPONENT_BIAS;
  *scale = MOST_DIGITS - 1 - ((exponent + 4096) * 1233 / 4096 - 1233);
  uint64_t gap = number_power_of_five(*scale / 2) * number_power_of_five(*scale - *scale / 2);
  int shift = FRACTION_BITS - exponent - *scale;
  if ((Bits)fraction * gap >> shift >= (Bits)NUMBER_POWERS[MOST_DIGITS]) {
    --*scale;
    gap /= 5;
    shift++;
  }
  Bits exact = (Bits)fraction * gap;
  /* Below a power of two, doubles are twice as close. */
  Bits least = exact - gap / (fraction == hidden_bit ? 4 : 2), greatest = exact + gap / 2;
  uint64_t digits = rounded_to(exact, shift, 100);
  if (((Bits)digits << shift) - least <= greatest - least) return digits;
  digits = rounded_to(exact, shift, 10);
  return ((Bits)digits << shift) - least <= greatest - least ? digits : rounded_to(exact, shift, 1);
}

/* The same text as `write_with_printf`, some twenty times sooner for the sizes that measures have. */
static char *write_double(double size, char *out) {
  if (size == 0) return write_narrow(0, 0, out);
  if (size < 1e-10 || size >= 9e14) return write_with_printf(size, out);
  int scale;
  uint64_t digits = shortest_digits(size, &scale);
  int after_first = count_digits(digits) - 1, exponent = after_first - scale;
  if (exponent >= LEAST_PLAIN_EXPONENT) return write_narrow(digits, scale, out);
  return number_write_digits(-exponent, 2, mempcpy(write_narrow(digits, after_first, out), "e-", 2));
}

size_t number_format(Number number, char text[NUMBER_TEXT_SIZE]) {
  char *end = text;
  if (number.kind == NUMBER_DOUBLE) {
    if (number.real < 0) *end++ = '-';
    end = write_double(fabs(number.real), end);
  } else if (number.kind == NUMBER_DECIMAL) {
    if (number.mantissa < 0) *end++ = '-';
    Wide size = number.mantissa < 0 ? -number.mantissa : number.mantissa;
    end = size <= INT64_MAX ? write_narrow((uint64_t)size, number.scale, end)
                            : write_wide(number_decimal(size, number.scale), end);
  }
  *end = '\0';
  return (size_t)(end - text);
}
