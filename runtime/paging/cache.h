/* The state of a paged vector, and the memory that a shelf lends those, least recently used first. Only for the files
 * that implement paging/paging.h. */
#ifndef PAGING_CACHE_H
#define PAGING_CACHE_H

#include "paging/paging.h"

typedef struct Paging {
  Shared shared;
  Shelf *shelf;
  ChunkRun run;
  Vector *vector; /* which owns this */
  Vector *cells;  /* owns the vector's data, if it has any; others may share it once every page is present */
  Mask *emptied;
  Blocks *blocks;
  Ranges *ranges;
  struct Paging *older; /* among those that have memory */
  struct Paging *newer;
  const struct Pins *last_pinned_by;
  int pin_count;
  bool has_passed; /* through the tray */
  size_t present;
  size_t wanted;    /* it may overstate */
  uint8_t states[]; /* by block */
} Paging;

static inline size_t cache_bytes_of(const Paging *paging) {
  return paging->vector->count * vector_width(paging->vector->type);
}

/* Evicts what is not in use, until that many more bytes fit the budget. */
void cache_make_room(const Job *job, Shelf *shelf, size_t needed);

/* Gives it room for all its cells, unless it has that, and makes it the newest. */
bool cache_give_memory(Job *job, Paging *paging);

/* Likewise, with cells that exist. */
void cache_keep(Paging *paging, const Vector *cells);

void cache_evict(Paging *paging);

/* Unless it is in use. */
void cache_free_tray(Shelf *shelf);

#endif
