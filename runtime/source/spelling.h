/* One date, month or quarter as people write it: 31.01.2024, 1/31/24 9:30 PM, 31 Jan 2024, 45322, Jan-24 or Q1 2024. */
#ifndef SOURCE_SPELLING_H
#define SOURCE_SPELLING_H

#include "source/clues.h"

/* Both are included. A year of two digits is the only such year among them. */
typedef struct Years {
  int first;
  int last;
} Years;

typedef struct SpellingRules {
  Years years;
  bool serials;    /* whether five digits count a spreadsheet's days */
  bool year_first; /* whether 24/01/31 may have the year first, as 24-01-31 always may */
} SpellingRules;

typedef struct PeriodKey {
  char string[sizeof "2024-01-31T09"];
} PeriodKey;

typedef struct Spelling {
  unsigned fits; /* the orders in which it can be read */
  bool lacks_century;
  PeriodKey keys[MOST_READINGS]; /* as a calendar names the day, hour, month or quarter */
} Spelling;

Spelling spelling_read(Text cell, SpellingRules rules);

#endif
