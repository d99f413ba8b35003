#include "profile/census.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { REGISTERS = 1 << CENSUS_SKETCH_BITS };

/* What a listed text costs beside its bytes: its sighting, its start and its slots. */
enum { BYTES_PER_TEXT = sizeof(Sighting) + sizeof(size_t) + 2 * sizeof(DictionarySlot) };

static void census_destroy(void *object) {
  Census *census = object;
  shared_release(census->texts);
  memory_free(census->sightings);
  memory_free(census->sketch);
}

Census *census_new(Job *job, size_t budget) {
  Census *census = job_new(job, sizeof *census, census_destroy);
  if (!census || !(census->texts = shared_retain(dictionary_new(job)))) return NULL;
  census->budget = budget;
  return census;
}

static void sketch_add(uint8_t *sketch, Text text) {
  uint64_t hash = XXH3_64bits(text.bytes, text.length);
  uint8_t rank = (uint8_t)(1 + __builtin_clzll(hash | REGISTERS));
  if (sketch[hash % REGISTERS] < rank) sketch[hash % REGISTERS] = rank;
}

static bool start_sketch(Job *job, Census *census) {
  if (!job_resize(job, &census->sketch, REGISTERS, 1)) return false;
  memset(census->sketch, 0, REGISTERS);
  for (int32_t code = 0; code < census->texts->count; code++)
    sketch_add(census->sketch, dictionary_text(census->texts, code));
  return true;
}

static bool has_room(const Census *census, Text text) {
  size_t count = (size_t)census->texts->count;
  return census->texts->starts[count] + text.length + (count + 1) * BYTES_PER_TEXT <= census->budget;
}

static bool list_text(Job *job, Census *census, Text text, uint64_t line, int32_t *code) {
  if ((size_t)census->texts->count == census->room) {
    if (!job_resize(job, &census->sightings, 2 * census->room + 1, sizeof *census->sightings)) return false;
    census->room = 2 * census->room + 1;
  }
  if ((*code = dictionary_add(job, census->texts, text)) < 0) return false;
  census->sightings[*code] = (Sighting){1, line};
  return true;
}

bool census_add(Job *job, Census *census, Text cell, uint64_t line, int32_t *code) {
  if (census_is_exact(census)) {
    if ((*code = dictionary_find(census->texts, cell)) >= 0) {
      census->sightings[*code].count++;
      return true;
    }
    if (has_room(census, cell)) return list_text(job, census, cell, line, code);
    if (!start_sketch(job, census)) return false;
  }
  sketch_add(census->sketch, cell);
  *code = CENSUS_UNLISTED;
  return true;
}

/* The estimator of Flajolet and others, with linear counting while many registers are empty. */
uint64_t census_distinct(const Census *census) {
  uint64_t listed = (uint64_t)census->texts->count;
  if (census_is_exact(census)) return listed;
  double inverses = 0, empty = 0;
  for (int r = 0; r < REGISTERS; r++) {
    inverses += ldexp(1, -census->sketch[r]);
    empty += census->sketch[r] == 0;
  }
  double estimate = 0.7213 / (1 + 1.079 / REGISTERS) * REGISTERS * REGISTERS / inverses;
  if (estimate <= 2.5 * REGISTERS && empty > 0) estimate = REGISTERS * log(REGISTERS / empty);
  return estimate > (double)listed ? (uint64_t)estimate : listed + 1;
}
