/* Many pages of one column as one chunk, from which a query reads only those that it needs. */
#ifndef PAGING_SHEAF_H
#define PAGING_SHEAF_H

#include "paging/page.h"
#include "paging/shelf.h"

enum { SHEAF_BLOCKS = 256 };

/* A sheaf begins with an entry for each block: where its page ends, or that of the block before if they share it. */
#define SHEAF_IS_PACKED (UINT32_C(1) << 31)

static inline size_t sheaf_count(const Blocks *blocks) { return (blocks->count + SHEAF_BLOCKS - 1) / SHEAF_BLOCKS; }

static inline Page sheaf_at(const Vector *vector, const Blocks *blocks, const Ranges *ranges, size_t index) {
  size_t end = (index + 1) * SHEAF_BLOCKS;
  return (Page){vector, blocks, ranges, index * SHEAF_BLOCKS, end < blocks->count ? end : blocks->count};
}

/* That of the page that begins at a block of the sheaf, counted from 0. */
static inline uint64_t sheaf_page_seed(uint64_t seed, size_t block) {
  return seed + (block + 1) * UINT64_C(0x9E3779B97F4A7C15);
}

bool sheaf_pack(Job *job, Job *keeper, ChunkCodec *codec, uint64_t seed, Page sheaf, Text *chunk);

typedef enum BlockState { BLOCK_ABSENT, BLOCK_WANTED, BLOCK_PRESENT } BlockState;

typedef struct SheafReading {
  Shelf *shelf;
  ChunkRun run;
  Page sheaf;
  const uint64_t *emptied; /* NULL, or a bit for each cell of the vector that is to be empty whatever its page says */
  uint8_t *states;         /* by block of the vector */
  size_t filled;           /* how many it has made present, even if it then fails */
} SheafReading;

/* Fills the blocks that are wanted, and any others of their pages. */
bool sheaf_read(Job *job, SheafReading *reading, int worker);

#endif
