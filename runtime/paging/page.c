#include "paging/page.h"

#include "base/simd.h"

static ChunkCells cells_of(Page page, size_t first_block, size_t end_block) {
  size_t start = page.blocks->starts[first_block], width = vector_width(page.vector->type);
  return (ChunkCells){(char *)page.vector->data + start * width, page.blocks->starts[end_block] - start, width};
}

ChunkCells page_cells(Page page) { return cells_of(page, page.first_block, page.end_block); }

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define SHIFT(Cell)                                                                                                    \
  for (size_t i = 0; i < cells.count; i++) ((Cell *)cells.data)[i] = (Cell)(((Cell *)cells.data)[i] + (Cell)by)
#define BOUND(Cell)                                                                                                    \
  do {                                                                                                                 \
    Cell widest = 0;                                                                                                   \
    for (size_t i = 0; i < cells.count; i++) {                                                                         \
      Cell offset = (Cell)(((const Cell *)cells.data)[i] - (Cell)range.least);                                         \
      widest = offset > widest ? offset : widest;                                                                      \
    }                                                                                                                  \
    *within = widest <= (uint64_t)(range.greatest - range.least);                                                      \
  } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void shift_ids(ChunkCells cells, int32_t by) {
  switch (cells.width) {
  case 1: SHIFT(uint8_t); break;
  case 2: SHIFT(uint16_t); break;
  case 4: SHIFT(uint32_t); break;
  default: SHIFT(uint64_t);
  }
}

SIMD_KERNEL(bound_ids, (ChunkCells cells, IdRange range, bool *within), (cells, range, within)) {
  switch (cells.width) {
  case 1: BOUND(uint8_t); break;
  case 2: BOUND(uint16_t); break;
  case 4: BOUND(uint32_t); break;
  default: BOUND(uint64_t);
  }
}

/* `cells` are the page's, or a copy of them. */
static void shift_blocks(Page page, ChunkCells cells, int direction) {
  for (size_t b = page.first_block; b < page.end_block; b++) {
    cells.count = page.blocks->starts[b + 1] - page.blocks->starts[b];
    shift_ids(cells, direction * page.ranges->blocks[b].least);
    cells.data = (char *)cells.data + cells.count * cells.width;
  }
}

bool page_pack(Job *job, Job *keeper, ChunkCodec *codec, uint64_t seed, Page page, Text *chunk) {
  ChunkCells cells = page_cells(page);
  if (page.ranges) {
    void *copy = job_alloc(job, cells.count, cells.width);
    if (!copy) return false;
    cells.data = memcpy(copy, cells.data, cells.count * cells.width);
    shift_blocks(page, cells, -1);
  }
  return chunk_pack(job, keeper, codec, seed, cells, chunk);
}

bool page_is_sound(const Job *job, Page page) {
  bool sound = true;
  for (size_t b = page.first_block; sound && page.ranges && b < page.end_block; b++)
    SIMD_CHOOSE(job->engine.simd, bound_ids)(cells_of(page, b, b + 1), page.ranges->blocks[b], &sound);
  if (page.ranges) return sound;
  size_t start = page.blocks->starts[page.first_block];
  Vector measured = vector_view(page.vector, start, page.blocks->starts[page.end_block] - start);
  vector_measure(job, &measured);
  /* A bound that was worked out in doubles may be a rounding short. */
  return measured.magnitude * (1 - 1e-9) <= page.vector->magnitude && measured.has_empty <= page.vector->has_empty;
}

bool page_unpack(Job *job, ChunkCodec *codec, uint64_t seed, Text chunk, Page page) {
  ChunkCells cells = page_cells(page);
  if (!chunk_unpack(job, codec, seed, chunk, cells)) return false;
  if (page.ranges) shift_blocks(page, cells, 1);
  return page_is_sound(job, page);
}
