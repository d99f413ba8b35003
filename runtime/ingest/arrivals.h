/* The distinct rows of cells that facts bring to a dimension. Their indexes serve as ids until the members are made. */
#ifndef INGEST_ARRIVALS_H
#define INGEST_ARRIVALS_H

#include "ingest/admission.h"
#include "ingest/key_cache.h"

typedef struct Arrivals {
  Table *table;
  Dictionary *keys; /* of the rows; where a key has one part, the table's own texts */
  int32_t blank;    /* the row whose every cell is blank, or -1 */
} Arrivals;

/* A key is its parts with a NUL between them, which no good cell holds. */
static inline Text arrivals_take_part(Text *key, bool is_last) {
  if (is_last) return *key;
  Text part = {key->bytes, strlen(key->bytes)};
  *key = (Text){key->bytes + part.length + 1, key->length - part.length - 1};
  return part;
}

static inline bool arrivals_is_blank(const LoadAxis *axis, Text key) {
  return key.length + 1 == (size_t)axis->part_count;
}

bool arrivals_start(Job *job, Arrivals *arrivals, const LoadAxis *axis, const char *source);

/* The keys of one batch that were not known, in order of appearance, with the line and the id of each. */
typedef struct Strangers {
  Dictionary *keys; /* NULL for none */
  uint32_t *lines;
  int32_t *ids;
} Strangers;

/* Adds those that are new, sets their ids, and lets `known` find them. */
bool arrivals_learn(Job *job, Arrivals *arrivals, const LoadAxis *axis, KeyCache *known, Strangers strangers,
                    uint64_t first_line);

#endif
