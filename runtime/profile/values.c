#include "profile/values.h"

#include "base/date.h"
#include "base/twin.h"
#include "source/cell.h"
#include "source/figure.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* There is no calendar yet to give a year of two digits its century. */
static const Years CENTURY = {1950, 2049};

static void examples_add(Examples *examples, Text cell, Sighting sighting) {
  examples->cells += sighting.count;
  if (examples->count == VALUES_EXAMPLES) return;
  size_t kept = cell.length < VALUES_EXAMPLE_SIZE ? cell.length : VALUES_EXAMPLE_SIZE;
  for (int e = 0; e < examples->count; e++) {
    const Example *example = &examples->items[e];
    if (example->length == cell.length && memcmp(example->bytes, cell.bytes, kept) == 0) return;
  }
  Example *example = &examples->items[examples->count++];
  *example = (Example){.length = cell.length, .line = sighting.line};
  memcpy(example->bytes, cell.bytes, kept);
}

static void rank_magnitude(NumberReading *reading, Extreme extreme) {
  int place = reading->largest_count;
  while (place > 0 && reading->largest[place - 1].magnitude < extreme.magnitude) place--;
  if (place > 0 && reading->largest[place - 1].magnitude == extreme.magnitude) {
    reading->largest[place - 1].sighting.count += extreme.sighting.count;
  } else if (place < VALUES_LARGEST) {
    reading->largest_count += reading->largest_count < VALUES_LARGEST;
    memmove(&reading->largest[place + 1], &reading->largest[place],
            (size_t)(reading->largest_count - 1 - place) * sizeof extreme);
    reading->largest[place] = extreme;
  }
}

static void add_number(NumberReading *reading, Number number, Sighting sighting) {
  double real = number_to_double(number);
  if (reading->count == 0 || number_compare(number, reading->least) < 0) reading->least = number;
  if (reading->count == 0 || number_compare(number, reading->greatest) > 0) reading->greatest = number;
  reading->count += sighting.count;
  reading->sum += real * (double)sighting.count;
  if (real < 0) reading->negatives += sighting.count;
  if (real != trunc(real)) reading->fractions += sighting.count;
  if (real == 0) {
    reading->zeros += sighting.count;
    return;
  }
  reading->log_sum += log2(fabs(real)) * (double)sighting.count;
  rank_magnitude(reading, (Extreme){number, fabs(real), sighting});
}

static bool read_number(Text cell, char mark, Number *number, bool *plain) {
  int64_t mantissa;
  int scale;
  if (!figure_read_short(cell, mark, &mantissa, &scale)) return figure_read(cell, mark, number);
  *number = number_decimal(mantissa, scale);
  return *plain = true;
}

static void add_as_number(Values *values, Points points, Text cell, Sighting sighting) {
  Number numbers[VALUES_MARKS];
  bool plain = false;
  bool fits[] = {[READING_POINT] = read_number(cell, '.', &numbers[READING_POINT], &plain),
                 [READING_COMMA] = read_number(cell, ',', &numbers[READING_COMMA], &plain)};
  if (fits[READING_POINT] && fits[READING_COMMA] && number_compare(numbers[READING_POINT], numbers[READING_COMMA])) {
    if (points == POINTS_DOUBTED || !memchr(cell.bytes, '.', cell.length))
      examples_add(&values->disputed_numbers, cell, sighting);
    else
      fits[READING_COMMA] = points != POINTS_DECIMAL;
  }
  for (int mark = 0; mark < VALUES_MARKS; mark++) {
    if (fits[mark])
      add_number(&values->numbers[mark], numbers[mark], sighting);
    else
      examples_add(&values->numbers[mark].misfits, cell, sighting);
  }
  if (!fits[READING_POINT] && !fits[READING_COMMA]) return;
  values->any_numbers += sighting.count;
  if (!plain) values->ornate += sighting.count;
  if (cell.bytes[cell.length - 1] == '%') values->percents += sighting.count;
  if (cell.length > 1 && cell.bytes[0] == '0' && cell_is_digit(cell.bytes[1])) values->padded += sighting.count;
}

/* As a calendar does, this tries a plain date first. Hours are dropped. */
static Spelling read_date(Text cell, bool order_is_given) {
  Spelling spelling = {.fits = clues_all_readings(TOPIC_DATES)};
  int32_t days;
  int hour;
  bool is_plain = date_parse(cell, &days, &hour);
  if (is_plain)
    date_format(days, spelling.keys[0].string);
  else
    spelling = spelling_read(cell, (SpellingRules){CENTURY, .serials = true, .year_first = order_is_given});
  for (int order = 0; order < MOST_READINGS; order++) {
    if (is_plain) spelling.keys[order] = spelling.keys[0];
    spelling.keys[order].string[DATE_TEXT_SIZE - 1] = '\0';
  }
  return spelling;
}

static void add_date(DateReading *reading, PeriodKey key, Sighting sighting) {
  size_t length = strlen(key.string);
  if (reading->count == 0 || strcmp(key.string, reading->first.string) < 0) reading->first = key;
  if (reading->count == 0 || strcmp(key.string, reading->last.string) > 0) reading->last = key;
  reading->count += sighting.count;
  reading->checksum += XXH3_64bits_withSeed(key.string, length, sighting.line);
  if (length == DATE_TEXT_SIZE - 1)
    reading->days += sighting.count;
  else if (!strchr(key.string, 'Q'))
    reading->months += sighting.count;
}

static void add_as_date(Values *values, bool order_is_given, Text cell, Sighting sighting) {
  Spelling spelling = read_date(cell, order_is_given);
  bool disputed = false;
  for (int order = 0; order < MOST_READINGS; order++) {
    if (spelling.fits >> order & 1) {
      add_date(&values->dates[order], spelling.keys[order], sighting);
      disputed |= strcmp(spelling.keys[order].string, spelling.keys[__builtin_ctz(spelling.fits)].string) != 0;
    } else {
      examples_add(&values->dates[order].misfits, cell, sighting);
    }
  }
  if (spelling.fits) values->any_dates += sighting.count;
  if (disputed) examples_add(&values->disputed_dates, cell, sighting);
}

void values_add(Values *values, const Source *source, Text cell, Sighting sighting) {
  if (sighting.count > values->commonest) values->commonest = sighting.count;
  values->repeated += sighting.count > 1;
  if (cell.length == 0) {
    values->blanks += sighting.count;
    return;
  }
  if (values->filled.cells == 0 || cell.length < values->shortest) values->shortest = cell.length;
  if (cell.length > values->longest) values->longest = cell.length;
  examples_add(&values->filled, cell, sighting);
  if (source->is_file && !cell_is_digit(cell.bytes[0]) && figure_is_absent(cell)) {
    values->absences += sighting.count;
    values->absent_words++;
    return;
  }
  add_as_number(values, source->notation.points, cell, sighting);
  add_as_date(values, source->notation.given[TOPIC_DATES] != 0, cell, sighting);
}

void values_add_listed(Values *values, const Source *source, const Census *census) {
  for (int32_t code = 0; code < census->texts->count; code++)
    values_add(values, source, dictionary_text(census->texts, code), census->sightings[code]);
}

bool values_find_variants(Job *job, Values *values, const Census *census) {
  for (int32_t code = 0; code < census->texts->count; code++) {
    Text text = dictionary_text(census->texts, code);
    if (twin_has_point(text) && twin_find(census->texts, text) >= 0)
      examples_add(&values->variants, text, census->sightings[code]);
  }
  if (values->any_numbers == values->filled.cells) return true;
  Dictionary *seen = dictionary_new(job);
  for (int32_t code = 0; seen && code < census->texts->count; code++) {
    Text text = dictionary_text(census->texts, code), folded = text;
    Job branch = job_branch(job);
    bool valid;
    int32_t count = seen->count;
    bool added = cell_normalise(&branch, &folded, CELL_FOLDED, &valid) && dictionary_add(job, seen, folded) >= 0;
    job_end(&branch);
    if (!added) return false;
    if (seen->count == count) examples_add(&values->variants, text, census->sightings[code]);
  }
  return seen != NULL;
}
