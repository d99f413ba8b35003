/* Counts the different texts of a column in bounded memory: exactly while they fit, and by estimate after that. */
#ifndef PROFILE_CENSUS_H
#define PROFILE_CENSUS_H

#include "base/dictionary.h"

enum { CENSUS_SKETCH_BITS = 12, CENSUS_UNLISTED = -1 };

typedef struct Sighting {
  uint64_t count;
  uint64_t line; /* the first */
} Sighting;

typedef struct Census {
  Shared shared;
  Dictionary *texts;
  Sighting *sightings; /* by code */
  size_t room;
  size_t budget;   /* in bytes */
  uint8_t *sketch; /* a HyperLogLog of every text, once one did not fit; NULL until then */
} Census;

Census *census_new(Job *job, size_t budget);

/* `*code` is CENSUS_UNLISTED for every cell from the first one that did not fit. */
bool census_add(Job *job, Census *census, Text cell, uint64_t line, int32_t *code);

static inline bool census_is_exact(const Census *census) { return !census->sketch; }

/* An estimate is within 2% two times in three. */
uint64_t census_distinct(const Census *census);

#endif
