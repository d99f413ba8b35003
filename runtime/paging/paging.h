/* Vectors whose cells are in a file, and the cache that holds some of them.
 *
 * P1: a paged vector's `data` may be read only where a demand that has been met, in a job that has not ended, asked
 *     for it. Scans, clearing and indexing make demands; every other operation is given `paging_resident`'s frame.
 * P2: demands are made and ended on the thread that called in, as only it may change the cache.
 * P3: fresh memory costs more than decoding does, and many processes ask one question. So until some column is asked
 *     for again, scans keep nothing, and their waves take turns in one small tray. */
#ifndef PAGING_PAGING_H
#define PAGING_PAGING_H

#include "paging/sheaf.h"

/* Empties the cache, but for what is in use. */
void shelf_clear(Shelf *shelf);

/* A bit for each cell of a vector. */
typedef struct Mask {
  Shared shared;
  uint64_t words[];
} Mask;

static inline size_t mask_words(size_t cells) { return cells / 64 + 1; }

static inline bool mask_has(const Mask *mask, size_t cell) { return mask->words[cell / 64] >> cell % 64 & 1; }

static inline Mask *mask_new(Job *job, size_t cells) {
  return job_new(job, sizeof(Mask) + mask_words(cells) * sizeof(uint64_t), NULL);
}

/* A vector that is like `like`, and has its cells in the run, but for any that are `emptied`. */
Vector *paging_vector(Job *job, Shelf *shelf, ChunkRun run, Page like, const Mask *emptied);

/* The cells that are empty whatever its pages say, or NULL. */
const Mask *paging_emptied(const Vector *paged);

/* The rows of a segment that are gone, though its pages have them: those of a mask on a column of ids, which empties no
 * cell. They have no values. Scans pass over them, and `paging_resident` leaves them out. NULL if there are none. */
const Mask *paging_dropped(const Frame *frame);

/* How many rows the frame has, but for those. */
size_t paging_rows(const Frame *frame);

/* Whether the vector is paged, and most of what its pages hold would still be of use without the masked cells. */
bool paging_may_mask(const Vector *vector, const Mask *mask);

/* A vector with the same pages, so that saving it costs little, in which the masked cells are empty. It takes over what
 * the cache holds of the other, unless that is in use. */
const Vector *paging_masked(Job *job, const Vector *paged, const Mask *mask);

/* Where its cells are; of no chunks unless it is paged from that shelf. */
ChunkRun paging_run(const Vector *vector, const Shelf *shelf);

/* The cells that a job is about to read. Starts as all zeros, but for the job. */
typedef struct Demand {
  Job *job;
  bool is_passing; /* it is a wave of a scan, and no other demand is made before its job ends */
  struct Pins *pins;
  size_t bytes;
  size_t room;
} Demand;

void demand_add_paged(Demand *demand, const Vector *vector, size_t start, size_t count);

static inline void demand_add(Demand *demand, const Vector *vector, size_t start, size_t count) {
  if (vector && vector->paging) demand_add_paged(demand, vector, start, count);
}

void demand_add_frame(Demand *demand, const Frame *frame);

/* Whether it is as much as should be in memory at once. Larger work goes in waves, each in a job of its own. */
static inline bool demand_is_full(const Demand *demand) { return demand->bytes > demand->room; }

/* Reads what is not in the cache, and keeps all of it there until the job ends. */
bool demand_meet(Demand *demand);

/* A demand for one whole vector. */
bool paging_hold(Job *job, const Vector *vector);

bool paging_applies(const Frame *frame);

/* A frame with the same cells, none of them paged. It shares their memory with the cache, and outlasts the file. */
Frame *paging_resident(Job *job, const Frame *frame);

/* Likewise, but only the columns that have a mask cease to be paged. The frame itself, if it has none. */
Frame *paging_unmasked(Job *job, const Frame *frame);

#endif
