/* One number as people write it: -1,200.50, 1 200,5 €, ($7.25), 7.25-, 12.5% or 1,5E3. */
#ifndef SOURCE_FIGURE_H
#define SOURCE_FIGURE_H

#include "base/number.h"

#include <stddef.h>

enum { FIGURE_SHORT_DIGITS = 18 };

/* Reads the usual cell: a sign, at most FIGURE_SHORT_DIGITS digits, and the decimal mark. */
static inline bool figure_read_short(Text cell, char decimal, int64_t *mantissa, int *scale) {
  bool has_sign = cell.length && (cell.bytes[0] == '-' || cell.bytes[0] == '+');
  const char *at = cell.bytes + has_sign, *end = cell.bytes + cell.length, *point = NULL, *first = at;
  uint64_t value = 0;
  for (; at < end; at++) {
    if (*at >= '0' && *at <= '9') {
      value = value * 10 + (uint64_t)(*at - '0');
    } else if (*at == decimal && !point) {
      point = at;
    } else {
      return false;
    }
  }
  ptrdiff_t digits = end - first - (point != NULL);
  if (digits == 0 || digits > FIGURE_SHORT_DIGITS) return false;
  *scale = point ? (int)(end - point - 1) : 0;
  *mantissa = cell.bytes[0] == '-' ? -(int64_t)value : (int64_t)value;
  return true;
}

/* False unless the whole cell is a number with that decimal mark, '.' or ','. */
bool figure_read(Text cell, char decimal, Number *number);

/* Where the cell is a number, `currency` receives its sign, if it has one. */
bool figure_read_priced(Text cell, char decimal, Number *number, Text *currency);

/* Whether the cell is one of the usual ways to say that there is no number, such as n/a or a dash. */
bool figure_is_absent(Text cell);

bool figure_is_currency(Text cell);

#endif
