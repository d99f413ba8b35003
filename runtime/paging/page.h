/* Some blocks of one column, compressed together. Ids are stored less their block's least, which makes them small. */
#ifndef PAGING_PAGE_H
#define PAGING_PAGE_H

#include "column/chunk.h"
#include "frame/frame.h"

enum { PAGE_BLOCKS = 8 };

typedef struct Page {
  const Vector *vector;
  const Blocks *blocks;
  const Ranges *ranges; /* NULL for values */
  size_t first_block;
  size_t end_block;
} Page;

ChunkCells page_cells(Page page);

bool page_pack(Job *job, Job *keeper, ChunkCodec *codec, uint64_t seed, Page page, Text *chunk);

/* Fills the page's part of the vector. False with no error in the job means that the chunk is damaged. */
bool page_unpack(Job *job, ChunkCodec *codec, uint64_t seed, Text chunk, Page page);

/* Whether the cells are as the vector and the ranges describe them, which kernels rely on. */
bool page_is_sound(const Job *job, Page page);

#endif
