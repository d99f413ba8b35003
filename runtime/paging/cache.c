#include "paging/cache.h"

/* In eighths of the budget: what may be in use before the cache gives way, and the cache's least share. */
enum { FULL_EIGHTHS = 4, CACHE_EIGHTHS = 1 };

static void leave_queue(Paging *paging) {
  *(paging->older ? &paging->older->newer : &paging->shelf->oldest) = paging->newer;
  *(paging->newer ? &paging->newer->older : &paging->shelf->newest) = paging->older;
  paging->shelf->cached -= cache_bytes_of(paging);
}

static void join_queue(Paging *paging) {
  Shelf *shelf = paging->shelf;
  paging->older = shelf->newest;
  paging->newer = NULL;
  *(shelf->newest ? &shelf->newest->newer : &shelf->oldest) = paging;
  shelf->newest = paging;
  shelf->cached += cache_bytes_of(paging);
}

void cache_evict(Paging *paging) {
  if (!paging->vector->data) return;
  if (paging->cells) leave_queue(paging);
  shared_release(paging->cells);
  paging->cells = NULL;
  paging->vector->data = NULL;
  paging->present = 0;
  memset(paging->states, BLOCK_ABSENT, paging->blocks->count);
}

void cache_free_tray(Shelf *shelf) {
  if (shelf->tray_is_taken) return;
  memory_free(shelf->tray);
  shelf->tray = NULL;
  shelf->tray_bytes = 0;
}

void shelf_clear(Shelf *shelf) {
  cache_free_tray(shelf);
  for (Paging *paging = shelf->oldest, *next; paging; paging = next) {
    next = paging->newer;
    if (paging->pin_count == 0) cache_evict(paging);
  }
}

void cache_make_room(const Job *job, Shelf *shelf, size_t needed) {
  size_t eighth = shelf->budget / 8;
  for (Paging *paging = shelf->oldest, *next; paging; paging = next) {
    if (job->engine.memory->used + needed <= FULL_EIGHTHS * eighth || shelf->cached + needed <= CACHE_EIGHTHS * eighth)
      return;
    next = paging->newer;
    if (paging->pin_count == 0) cache_evict(paging);
  }
}

void cache_keep(Paging *paging, const Vector *cells) {
  paging->cells = shared_retain(cells);
  paging->vector->data = cells->data;
  join_queue(paging);
}

bool cache_give_memory(Job *job, Paging *paging) {
  const Vector *paged = paging->vector;
  if (paged->data) {
    leave_queue(paging);
    join_queue(paging);
    return true;
  }
  cache_make_room(job, paging->shelf, cache_bytes_of(paging));
  Job branch = job_branch(job);
  Vector *cells = vector_new(&branch, paged->type, paged->scale, paged->count);
  if (cells) {
    cells->has_empty = paged->has_empty;
    cells->magnitude = paged->magnitude;
    cache_keep(paging, cells);
  }
  job_end(&branch);
  return cells != NULL;
}
