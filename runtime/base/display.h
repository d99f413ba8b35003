/* Text and numbers as a terminal should show them. */
#ifndef BASE_DISPLAY_H
#define BASE_DISPLAY_H

#include "base/number.h"

enum {
  DISPLAY_NUMBER_SIZE = 2 * NUMBER_TEXT_SIZE,
  DISPLAY_LONGEST_AFFIX = 100,
  DISPLAY_STYLED_SIZE = DISPLAY_NUMBER_SIZE + 2 * DISPLAY_LONGEST_AFFIX,
};

/* The most bytes that `display_escape` writes for the text. */
static inline size_t display_bound(Text text) { return 4 * text.length + 2; }

/* Copies the text, escaping whatever could move the cursor or reorder the line. `*width` is in terminal columns.
 * A text wider than `most` is cut short with an ellipsis, unless that is 0. */
Text display_escape(Text text, size_t most, char *out, size_t *width);

/* Gathers what decides the decimals of a column of numbers. Starts as all zeros. */
typedef struct DisplayPrecision {
  int exact; /* the decimals that would show every number in full */
  double largest;
} DisplayPrecision;

void display_consider(DisplayPrecision *precision, Number number);
int display_decimals(DisplayPrecision precision);

/* Whether no other decimal of that scale could change those. */
bool display_is_settled(DisplayPrecision precision, int scale);

/* Writes 1,234.50, or nothing for empty. */
Text display_number(Number number, int decimals, char out[DISPLAY_NUMBER_SIZE]);

/* A number format. */
typedef struct DisplayStyle {
  const char *pattern; /* as a spreadsheet takes it */
  int decimals;        /* at most NUMBER_MAX_SCALE */
  int least_decimals;  /* zeros at the end are dropped down to this many */
  int power;           /* of ten, to multiply by: 2 for a percentage, -3 for thousands */
  bool grouped;
  Text prefix[2], suffix[2]; /* by whether it is negative; none is longer than DISPLAY_LONGEST_AFFIX */
} DisplayStyle;

/* Writes ($1,234.50), or nothing for empty. The affixes are not escaped. */
Text display_styled(Number number, const DisplayStyle *style, char out[DISPLAY_STYLED_SIZE]);

#endif
