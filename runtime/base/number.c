#include "base/number.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

const int64_t NUMBER_POWERS[NUMBER_MAX_SCALE + 1] = {1,
                                                     10,
                                                     100,
                                                     1000,
                                                     10000,
                                                     100000,
                                                     1000000,
                                                     10000000,
                                                     100000000,
                                                     1000000000,
                                                     10000000000,
                                                     100000000000,
                                                     1000000000000,
                                                     10000000000000,
                                                     100000000000000,
                                                     1000000000000000,
                                                     10000000000000000,
                                                     100000000000000000,
                                                     1000000000000000000};

#define EXACT_IN_DOUBLE ((Wide)1 << 53)
#define FAITHFUL_IN_DOUBLE 1e15
#define MANTISSA_LIMIT ((Wide)1000000000000000000 * 1000000000000000000 * 10)
enum { LARGEST_EXPONENT = 100000, EXPONENT_BIAS = 1023, FRACTION_BITS = 52 };

__extension__ typedef unsigned __int128 Bits;

/* With no branch, as signs are often random. */
static Wide magnitude_of(Wide value) { return (value ^ value >> 127) - (value >> 127); }

static int bit_length(Bits value) {
  uint64_t high = (uint64_t)(value >> 64), has_high = -(uint64_t)(high != 0);
  return 64 + (int)(has_high & 64) - __builtin_clzll(high | ((uint64_t)value & ~has_high) | 1);
}

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + EXPONENT_BIAS) << FRACTION_BITS;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/* The double nearest to a positive value / 10^scale. The quotient gets at least two bits more than a double holds, and
 * the last is set if anything was left over, so that it is rounded only once. */
static double nearest_quotient(Bits value, int scale) {
  Bits divisor = (Bits)number_power_of_five(scale / 2) * number_power_of_five(scale - scale / 2);
  int wanted = bit_length(divisor) + 62, shift = (wanted < 128 ? wanted : 128) - bit_length(value);
  Bits dividend = shift < 0 ? value >> -shift : value << shift;
  bool cut = shift < 0 && dividend << -shift != value;
  uint64_t quotient = (uint64_t)(dividend / divisor);
  Bits rest = dividend - quotient * divisor;
  for (; quotient >> (FRACTION_BITS + 2) == 0; shift += 8) {
    quotient = quotient << 8 | (uint64_t)((rest << 8) / divisor);
    rest = (rest << 8) % divisor;
  }
  return (double)(int64_t)(quotient | (cut || rest)) * power_of_two(-shift - scale);
}

/* The leading 64 bits of one over each power of five that fits a word, at most one unit short. */
#define RECIPROCAL(power)                                                                                              \
  { (uint64_t)((((Bits)1 << (127 - __builtin_clzll(power))) - 1) / (power)), 127 - __builtin_clzll(power) }
#define RECIPROCALS(power)                                                                                             \
  RECIPROCAL(power), RECIPROCAL(5 * (power)), RECIPROCAL(25 * (power)), RECIPROCAL(125 * (power))
static const struct {
  uint64_t bits;
  int shift;
} FIFTHS[] = {RECIPROCALS(1ULL),
              RECIPROCALS(625ULL),
              RECIPROCALS(390625ULL),
              RECIPROCALS(244140625ULL),
              RECIPROCALS(152587890625ULL),
              RECIPROCALS(95367431640625ULL),
              RECIPROCALS(59604644775390625ULL)};

/* The same by a multiplication, which gives the quotient as 62 or 63 bits, up to three units short. False, for about
 * one value in 200, where the two ends of that range round differently. */
static inline bool nearest_product(Bits value, int scale, double *real) {
  if ((size_t)scale >= sizeof FIFTHS / sizeof *FIFTHS) return false;
  int length = bit_length(value);
  uint64_t leading = (uint64_t)(value << (128 - length) >> 64);
  int64_t least = (int64_t)((Bits)leading * FIFTHS[scale].bits >> 65);
  *real = (double)least * power_of_two(length + 1 - FIFTHS[scale].shift - scale);
  return least < INT64_MAX - 3 && (double)least == (double)(least + 3);
}

static double scaled_to_double(Wide mantissa, int exponent) {
  double real;
  if (mantissa != 0 && exponent <= 0 && exponent >= -2 * NUMBER_MAX_SCALE) {
    real = nearest_quotient((Bits)magnitude_of(mantissa), -exponent);
  } else {
    /* Text with no decimal mark reads the same in every locale. */
    char text[NUMBER_TEXT_SIZE + 16];
    (void)snprintf(number_write_digits(magnitude_of(mantissa), 1, text), 16, "e%d", exponent);
    real = strtod(text, NULL);
  }
  return mantissa < 0 ? -real : real;
}

/* A decimal that fits at any scale also fits at the finest that keeps 15 digits, so one try settles it. */
static inline bool find_decimal(double real, int64_t *mantissa, int *scale) {
  double size = fabs(real);
  if (!(size < FAITHFUL_IN_DOUBLE)) return false;
  uint64_t bits;
  memcpy(&bits, &size, sizeof bits);
  int spare_bits = 50 - ((int)(bits >> FRACTION_BITS) - EXPONENT_BIAS); /* 2^50 is just above 1e15 */
  int finest = spare_bits * 1233 / 4096;                                /* times log10(2) */
  if (finest > NUMBER_MAX_SCALE) finest = NUMBER_MAX_SCALE;
  *scale = finest - (size * (double)NUMBER_POWERS[finest] >= FAITHFUL_IN_DOUBLE);
  double power = (double)NUMBER_POWERS[*scale];
  *mantissa = (int64_t)(real * power + copysign(0.5, real));
  return (double)*mantissa / power == real;
}

bool number_stands_for_decimal(double real) {
  int64_t mantissa;
  int scale;
  return find_decimal(real, &mantissa, &scale);
}

Number number_from_double(double real) {
  if (fabs(real) < FAITHFUL_IN_DOUBLE && (double)(int64_t)real == real) return number_decimal((int64_t)real, 0);
  int64_t mantissa;
  int scale;
  if (!find_decimal(real, &mantissa, &scale)) return number_double(real);
  for (; scale >= 4 && mantissa % 10000 == 0; scale -= 4) mantissa /= 10000;
  return number_reduced(number_decimal(mantissa, scale));
}

double number_decimal_to_double(Wide mantissa, int scale) {
  Bits value = (Bits)magnitude_of(mantissa);
  if (value <= EXACT_IN_DOUBLE && scale <= NUMBER_MAX_SCALE)
    return (double)(int64_t)mantissa / (double)NUMBER_POWERS[scale];
  double real;
  if (value == 0 || !nearest_product(value, scale, &real)) return scaled_to_double(mantissa, -scale);
  return copysign(real, (double)(int64_t)(mantissa >> 64));
}

Number number_reduced(Number number) {
  if (number.kind != NUMBER_DECIMAL) return number;
  if (number.mantissa == (int64_t)number.mantissa) {
    int64_t narrow = (int64_t)number.mantissa;
    for (; number.scale > 0 && narrow % 10 == 0; number.scale--) narrow /= 10;
    return number_decimal(narrow, number.scale);
  }
  for (; number.scale > 0 && number.mantissa % 10 == 0; number.scale--) number.mantissa /= 10;
  return number;
}

/* mantissa * 10^exponent, as a decimal if one can hold it. */
static Number number_scaled(Wide mantissa, int exponent) {
  if (mantissa == 0) return number_decimal(0, 0);
  for (; exponent < -NUMBER_MAX_SCALE && mantissa % 10 == 0; exponent++) mantissa /= 10;
  for (; exponent > 0 && magnitude_of(mantissa) < MANTISSA_LIMIT; exponent--) mantissa *= 10;
  if (exponent <= 0 && exponent >= -NUMBER_MAX_SCALE && magnitude_of(mantissa) < MANTISSA_LIMIT) {
    return number_decimal(mantissa, -exponent);
  }
  return number_double(scaled_to_double(mantissa, exponent));
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool parse_sign(const char **at, const char *end) {
  if (*at == end || (**at != '-' && **at != '+')) return false;
  return *(*at)++ == '-';
}

static bool parse_exponent(const char *at, const char *end, int *exponent) {
  if (at == end) return true;
  if (*at != 'e' && *at != 'E') return false;
  at++;
  bool negative = parse_sign(&at, end);
  if (at == end) return false;
  int value = 0;
  for (; at < end && is_digit(*at); at++) value = value < LARGEST_EXPONENT ? value * 10 + (*at - '0') : value;
  *exponent += negative ? -value : value;
  return at == end;
}

bool number_parse(Text text, Number *number) {
  if (text.length == 0 || text.length > LARGEST_EXPONENT / 2) return false;
  const char *at = text.bytes, *end = at + text.length;
  bool negative = parse_sign(&at, end), in_fraction = false, any_digit = false, cut = false;
  int exponent = 0;
  uint64_t head = 0; /* the first digits, which need no wide arithmetic */
  for (const char *last = end - at > NUMBER_MAX_SCALE ? at + NUMBER_MAX_SCALE : end; at < last; at++) {
    if (is_digit(*at)) {
      head = head * 10 + (uint64_t)(*at - '0');
      exponent -= in_fraction;
      any_digit = true;
    } else if (*at == '.' && !in_fraction) {
      in_fraction = true;
    } else {
      break;
    }
  }
  Wide mantissa = head;
  for (; at < end && (is_digit(*at) || (*at == '.' && !in_fraction)); at++) {
    if (*at == '.') {
      in_fraction = true;
      continue;
    }
    any_digit = true;
    if (mantissa < MANTISSA_LIMIT / 10) {
      mantissa = mantissa * 10 + (*at - '0');
      exponent -= in_fraction;
    } else {
      cut |= *at != '0';
      exponent += !in_fraction;
    }
  }
  if (!any_digit || !parse_exponent(at, end, &exponent)) return false;
  if (negative) mantissa = -mantissa;
  *number =
      cut ? number_double(scaled_to_double(mantissa, exponent)) : number_reduced(number_scaled(mantissa, exponent));
  return number->kind != NUMBER_EMPTY;
}

/* Brings two decimals to one scale; false if either is a double or would outgrow a mantissa. */
static bool number_align(Number *a, Number *b) {
  if (a->kind != NUMBER_DECIMAL || b->kind != NUMBER_DECIMAL) return false;
  if (a->scale == b->scale) return true;
  Number *coarse = a->scale < b->scale ? a : b;
  int scale = a->scale < b->scale ? b->scale : a->scale;
  Wide mantissa;
  if (__builtin_mul_overflow(coarse->mantissa, (Wide)NUMBER_POWERS[scale - coarse->scale], &mantissa) ||
      magnitude_of(mantissa) >= MANTISSA_LIMIT) {
    return false;
  }
  *coarse = number_decimal(mantissa, scale);
  return true;
}

Number number_add(Number a, Number b) {
  if (a.kind == NUMBER_EMPTY || b.kind == NUMBER_EMPTY) return a.kind == NUMBER_EMPTY ? b : a;
  if (number_align(&a, &b)) return number_scaled(a.mantissa + b.mantissa, -a.scale);
  return number_double(number_to_double(a) + number_to_double(b));
}

Number number_negate(Number a) {
  if (a.kind == NUMBER_DECIMAL) a.mantissa = -a.mantissa;
  if (a.kind == NUMBER_DOUBLE) a.real = -a.real;
  return a;
}

Number number_multiply(Number a, Number b) {
  if (a.kind == NUMBER_DECIMAL && b.kind == NUMBER_DECIMAL) {
    Wide product;
    if (!__builtin_mul_overflow(a.mantissa, b.mantissa, &product)) return number_scaled(product, -a.scale - b.scale);
    /* The zeros that a column's scale adds must not cost a cell its digits. */
    a = number_reduced(a);
    b = number_reduced(b);
    if (!__builtin_mul_overflow(a.mantissa, b.mantissa, &product)) return number_scaled(product, -a.scale - b.scale);
  }
  return number_double(number_to_double(a) * number_to_double(b));
}

/* A quotient comes out even when what is left of the divisor, without its twos and fives, divides the dividend. */
Number number_divide(Number a, Number b) {
  Number divisor = b; /* before aligning adds tens to it */
  if (!number_align(&a, &b)) return number_double(number_to_double(a) / number_to_double(b));
  if (b.mantissa == 0) return number_empty();
  int twos = bit_length((Bits)(b.mantissa & -b.mantissa)) - 1, fives = b.scale - divisor.scale;
  Wide rest = divisor.mantissa >> (twos - fives);
  for (; rest == (int64_t)rest ? (int64_t)rest % 5 == 0 : rest % 5 == 0; fives++) rest /= 5;
  Wide quotient = a.mantissa / rest;
  bool even = quotient * rest == a.mantissa;
  for (; even && twos > 0 && quotient % 2 == 0; twos--) quotient /= 2;
  for (; even && fives > 0 && quotient % 5 == 0; fives--) quotient /= 5;
  int scale = twos > fives ? twos : fives;
  for (; even && twos < scale; twos++) even = !__builtin_mul_overflow(quotient, 2, &quotient);
  for (; even && fives < scale; fives++) even = !__builtin_mul_overflow(quotient, 5, &quotient);
  if (even && scale <= NUMBER_MAX_SCALE) return number_scaled(quotient, -scale);
  return number_double((double)a.mantissa / (double)b.mantissa);
}

int number_compare(Number a, Number b) {
  if (number_align(&a, &b)) return (a.mantissa > b.mantissa) - (a.mantissa < b.mantissa);
  double left = number_to_double(a), right = number_to_double(b);
  return (left > right) - (left < right);
}
