/* What a column's cells come to under each way of reading them. Which way is right is judged afterwards. */
#ifndef PROFILE_VALUES_H
#define PROFILE_VALUES_H

#include "base/number.h"
#include "profile/census.h"
#include "source/spelling.h"

enum { VALUES_EXAMPLES = 4, VALUES_EXAMPLE_SIZE = 64, VALUES_LARGEST = 8 };
enum { VALUES_MARKS = READING_COMMA + 1 };

typedef struct Example {
  char bytes[VALUES_EXAMPLE_SIZE]; /* the start of the cell */
  size_t length;
  uint64_t line;
} Example;

/* Cells of some kind, with the first few different ones. */
typedef struct Examples {
  uint64_t cells;
  int count;
  Example items[VALUES_EXAMPLES];
} Examples;

typedef struct Extreme {
  Number value;
  double magnitude;
  Sighting sighting;
} Extreme;

typedef struct NumberReading {
  uint64_t count;
  uint64_t zeros;
  uint64_t negatives;
  uint64_t fractions;
  Number least;
  Number greatest;
  double sum;
  double log_sum; /* of the magnitudes that are not zero, to base 2 */
  int largest_count;
  Extreme largest[VALUES_LARGEST]; /* different magnitudes, from the top */
  Examples misfits;
} NumberReading;

typedef struct DateReading {
  uint64_t count;
  PeriodKey first;
  PeriodKey last;
  uint64_t days;     /* how many name a day, */
  uint64_t months;   /* and how many a month; the rest name quarters */
  uint64_t checksum; /* differs between readings that give some cell different dates */
  Examples misfits;
} DateReading;

/* Starts as all zeros. */
typedef struct Values {
  uint64_t blanks;
  uint64_t absences;     /* words such as n/a */
  uint64_t absent_words; /* how many different ones, while the census is exact */
  uint64_t padded;       /* digits that begin with a needless zero */
  uint64_t ornate;       /* numbers with a currency, grouped digits or the like */
  uint64_t percents;
  uint64_t commonest; /* how often the most frequent cell was seen */
  uint64_t repeated;  /* how many different cells were seen more than once */
  size_t shortest;    /* in bytes, of the cells that are not blank */
  size_t longest;
  Examples filled;
  Examples variants;    /* that differ from an earlier cell only in letter case */
  uint64_t any_numbers; /* cells that some reading takes */
  uint64_t any_dates;
  NumberReading numbers[VALUES_MARKS];
  Examples disputed_numbers; /* that each mark reads differently, where neither may be presumed */
  DateReading dates[MOST_READINGS];
  Examples disputed_dates;
} Values;

void values_add(Values *values, const Source *source, Text cell, Sighting sighting);

/* Adds each listed text, which is thus read once however often it occurs. */
void values_add_listed(Values *values, const Source *source, const Census *census);

bool values_find_variants(Job *job, Values *values, const Census *census);

#endif
