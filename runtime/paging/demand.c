/* Reads the blocks that a job asks for, into the cache or onto the tray, and pins them there until the job ends. */
#include "paging/cache.h"

enum { WAVE_EIGHTHS = 1 }; /* of the budget */

enum { TRAY_BYTES_PER_BLOCK_ROW = 2048, TRAY_ALIGNMENT = 64 };

typedef struct Pins {
  Shared shared;
  Shelf *tray_of; /* NULL unless they lie in one */
  Vector **vectors;
  size_t count;
  size_t capacity;
} Pins;

static void pins_destroy(void *object) {
  Pins *pins = object;
  if (pins->tray_of) pins->tray_of->tray_is_taken = false;
  for (size_t i = 0; i < pins->count; i++) {
    Paging *paging = pins->vectors[i]->paging;
    for (size_t b = 0; paging->wanted > 0 && b < paging->blocks->count; b++) {
      if (paging->states[b] == BLOCK_WANTED) paging->states[b] = BLOCK_ABSENT;
    }
    if (!paging->cells) cache_evict(paging);
    paging->wanted = 0;
    paging->last_pinned_by = NULL;
    paging->pin_count--;
    shared_release(pins->vectors[i]);
  }
  memory_free(pins->vectors);
}

static bool pin(Demand *demand, Paging *paging) {
  if (!demand->pins && !(demand->pins = job_new(demand->job, sizeof(Pins), pins_destroy))) return false;
  Pins *pins = demand->pins;
  if (paging->last_pinned_by == pins) return true;
  if (pins->count == pins->capacity) {
    if (!job_resize(demand->job, &pins->vectors, 2 * pins->capacity + 16, sizeof(Vector *))) return false;
    pins->capacity = 2 * pins->capacity + 16;
  }
  pins->vectors[pins->count++] = shared_retain(paging->vector);
  paging->last_pinned_by = pins;
  paging->pin_count++;
  demand->bytes += cache_bytes_of(paging);
  Shelf *shelf = paging->shelf;
  size_t tray = (size_t)TRAY_BYTES_PER_BLOCK_ROW * demand->job->engine.block_rows;
  shelf->is_revisited |= paging->has_passed;
  demand->is_passing &= !shelf->is_revisited && shelf == pins->vectors[0]->paging->shelf;
  demand->room = shelf->budget / 8 * WAVE_EIGHTHS;
  if (demand->is_passing && tray < demand->room) demand->room = tray;
  return true;
}

void demand_add_paged(Demand *demand, const Vector *vector, size_t start, size_t count) {
  Paging *paging = vector->paging;
  const Blocks *blocks = paging->blocks;
  if (!pin(demand, paging) || paging->present == blocks->count) return;
  size_t block = 0;
  for (size_t left = blocks->count; left > 1; left -= left / 2)
    block += blocks->starts[block + left / 2] <= start ? left / 2 : 0;
  for (; block < blocks->count && blocks->starts[block] < start + count; block++) {
    if (paging->states[block] != BLOCK_ABSENT) continue;
    paging->states[block] = BLOCK_WANTED;
    paging->wanted++;
  }
}

void demand_add_frame(Demand *demand, const Frame *frame) {
  for (int c = 0; c < frame->column_count; c++) demand_add(demand, frame->columns[c].vector, 0, frame->rows);
}

typedef struct Errand {
  Paging *paging;
  SheafReading reading;
} Errand;

static bool run_errand(Job *job, void *context, size_t index, int worker) {
  return sheaf_read(job, &((Errand *)context)[index].reading, worker);
}

static size_t list_errands(Paging *paging, Errand *errands) {
  size_t count = 0;
  for (size_t s = 0; paging->wanted > 0 && s < paging->run.count; s++) {
    Page sheaf = sheaf_at(paging->vector, paging->blocks, paging->ranges, s);
    if (!memchr(paging->states + sheaf.first_block, BLOCK_WANTED, sheaf.end_block - sheaf.first_block)) continue;
    const uint64_t *emptied = paging->emptied && !paging->ranges ? paging->emptied->words : NULL;
    errands[count++] = (Errand){paging, {paging->shelf, paging->run, sheaf, emptied, paging->states, 0}};
  }
  return count;
}

static bool read_wanted(Job *job, const Pins *pins) {
  size_t sheaves = 0, blocks = 0, count = 0;
  for (size_t i = 0; i < pins->count; i++) {
    const Paging *paging = pins->vectors[i]->paging;
    sheaves += paging->wanted > 0 ? paging->run.count : 0;
    blocks += paging->wanted;
  }
  if (blocks == 0) return true;
  Errand *errands = job_alloc(job, sheaves, sizeof *errands);
  if (!errands) return false;
  for (size_t i = 0; i < pins->count; i++) count += list_errands(pins->vectors[i]->paging, errands + count);
  bool is_read = job_parallel(job, count, blocks * job->engine.block_rows, run_errand, errands);
  for (size_t e = 0; e < count; e++) {
    Paging *paging = errands[e].paging;
    if (e == 0 || paging->shelf != errands[e - 1].paging->shelf) paging->shelf->reader.rest(paging->shelf);
    paging->present += errands[e].reading.filled;
    if (is_read) paging->wanted = 0;
  }
  return is_read;
}

static size_t room_on_tray(const Paging *paging) {
  return paging->vector->data ? 0 : (cache_bytes_of(paging) / TRAY_ALIGNMENT + 1) * TRAY_ALIGNMENT;
}

static bool lay_on_tray(Job *job, Shelf *shelf, Pins *pins) {
  size_t bytes = 0;
  for (size_t i = 0; i < pins->count; i++) bytes += room_on_tray(pins->vectors[i]->paging);
  if (bytes > shelf->tray_bytes) {
    cache_make_room(job, shelf, bytes - shelf->tray_bytes);
    if (!job_resize(job, &shelf->tray, bytes, 1)) return false;
    shelf->tray_bytes = bytes;
  }
  pins->tray_of = shelf;
  shelf->tray_is_taken = true;
  for (size_t i = 0, at = 0; i < pins->count; i++) {
    Paging *paging = pins->vectors[i]->paging;
    size_t room = room_on_tray(paging);
    if (room > 0) paging->vector->data = shelf->tray + at;
    paging->has_passed = true;
    at += room;
  }
  return true;
}

bool demand_meet(Demand *demand) {
  if (!demand->pins || job_failed(demand->job)) return !job_failed(demand->job);
  Shelf *shelf = demand->pins->vectors[0]->paging->shelf;
  if (shelf->is_revisited) cache_free_tray(shelf);
  if (demand->is_passing && !lay_on_tray(demand->job, shelf, demand->pins)) return false;
  for (size_t i = 0; !demand->is_passing && i < demand->pins->count; i++) {
    if (!cache_give_memory(demand->job, demand->pins->vectors[i]->paging)) return false;
  }
  Job branch = job_branch(demand->job);
  bool is_read = read_wanted(&branch, demand->pins);
  job_end(&branch);
  return is_read;
}

bool paging_hold(Job *job, const Vector *vector) {
  Demand demand = {.job = job};
  demand_add(&demand, vector, 0, vector->count);
  return demand_meet(&demand);
}
