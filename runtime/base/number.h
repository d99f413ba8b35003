/* One value: empty, an exact decimal, or a double where a decimal cannot hold it. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/text.h"

#include <math.h>

__extension__ typedef __int128 Wide;

enum { NUMBER_MAX_SCALE = 18, NUMBER_MAX_DIGITS = 37, NUMBER_TEXT_SIZE = 48 };

/* Mantissas stay below this, so that adding two cannot overflow. */
#define NUMBER_MANTISSA_LIMIT 1e37

typedef enum NumberKind { NUMBER_EMPTY, NUMBER_DECIMAL, NUMBER_DOUBLE } NumberKind;

/* All zeros is empty. A decimal is mantissa / 10^scale. A double is always finite. */
typedef struct Number {
  NumberKind kind;
  int scale;
  union {
    Wide mantissa;
    double real;
  };
} Number;

extern const int64_t NUMBER_POWERS[NUMBER_MAX_SCALE + 1];

static inline uint64_t number_power_of_five(int exponent) { return (uint64_t)NUMBER_POWERS[exponent] >> exponent; }

static inline Number number_empty(void) { return (Number){.kind = NUMBER_EMPTY}; }
static inline Number number_decimal(Wide mantissa, int scale) {
  return (Number){.kind = NUMBER_DECIMAL, .scale = scale, .mantissa = mantissa};
}

/* A double as it is; empty if it is not finite. */
static inline Number number_double(double real) {
  return isfinite(real) ? (Number){.kind = NUMBER_DOUBLE, .real = real} : number_empty();
}

/* The decimal of at most 15 digits that the double stands for, if there is one: 0.1 is one tenth. */
Number number_from_double(double real);
bool number_stands_for_decimal(double real);

/* The double nearest to mantissa / 10^scale, at any scale from 0 up. */
double number_decimal_to_double(Wide mantissa, int scale);

/* The nearest double; NaN for empty. */
static inline double number_to_double(Number number) {
  if (number.kind == NUMBER_DECIMAL) return number_decimal_to_double(number.mantissa, number.scale);
  return number.kind == NUMBER_DOUBLE ? number.real : NAN;
}

/* The same value with no zeros at the end of its fraction. */
Number number_reduced(Number number);

/* Reads a plain number such as -1200.5 or 1e6, in any locale. False unless the whole text is one. */
bool number_parse(Text text, Number *number);

/* Writes a value that is not negative, with zeros ahead up to `at_least` digits, and returns the end. */
char *number_write_digits(Wide value, int at_least, char *out);

/* Writes the shortest text that reads back as the number, "" for empty, and returns its length. */
size_t number_format(Number number, char text[NUMBER_TEXT_SIZE]);

/* A sum skips an empty operand; a product or quotient with one is empty, as is a division by zero.
 * So is a result beyond the largest double, which the caller must not let pass for a missing value. */
Number number_add(Number a, Number b);
Number number_negate(Number a);
Number number_multiply(Number a, Number b);
Number number_divide(Number a, Number b);

/* Negative, zero or positive. Neither may be empty. */
int number_compare(Number a, Number b);

#endif
