#include "paging/paging.h"

#include "frame/blocks.h"
#include "paging/cache.h"

static void paging_destroy(void *object) {
  Paging *paging = object;
  cache_evict(paging);
  shared_release(paging->emptied);
  shared_release(paging->blocks);
  shared_release(paging->ranges);
  shared_release(paging->shelf);
}

static void paged_vector_destroy(void *object) { shared_release(((Vector *)object)->paging); }

Vector *paging_vector(Job *job, Shelf *shelf, ChunkRun run, Page like, const Mask *emptied) {
  Vector *vector = job_new(job, sizeof *vector, paged_vector_destroy);
  Paging *paging = NULL;
  if (!vector || !job_resize(job, &paging, 1, sizeof *paging + like.blocks->count)) return NULL;
  *paging = (Paging){.shared = {1, paging_destroy},
                     .shelf = shared_retain(shelf),
                     .run = run,
                     .vector = vector,
                     .emptied = shared_retain(emptied),
                     .blocks = shared_retain(like.blocks),
                     .ranges = shared_retain(like.ranges)};
  memset(paging->states, BLOCK_ABSENT, like.blocks->count);
  vector->type = like.vector->type;
  vector->scale = like.vector->scale;
  vector->has_empty = like.vector->has_empty || (emptied && !like.ranges);
  vector->magnitude = like.vector->magnitude;
  vector->count = vector->capacity = like.vector->count;
  vector->paging = paging;
  return vector;
}

const Mask *paging_emptied(const Vector *paged) { return paged->paging->emptied; }

const Mask *paging_dropped(const Frame *frame) {
  for (int c = 0; frame->blocks && c < frame->column_count; c++) {
    const Paging *paging = frame->columns[c].vector->paging;
    if (paging && paging->emptied && paging->ranges) return paging->emptied;
  }
  return NULL;
}

size_t paging_rows(const Frame *frame) {
  const Mask *dropped = paging_dropped(frame);
  size_t rows = frame->rows;
  for (size_t w = 0; dropped && w < mask_words(frame->rows); w++) {
    uint64_t word = dropped->words[w] & (w < frame->rows / 64 ? UINT64_MAX : ((uint64_t)1 << frame->rows % 64) - 1);
    if (word) rows -= (size_t)__builtin_popcountll(word);
  }
  return rows;
}

static uint64_t masked_word(const Paging *paging, const Mask *mask, size_t word) {
  return mask->words[word] | (paging->emptied ? paging->emptied->words[word] : 0);
}

bool paging_may_mask(const Vector *vector, const Mask *mask) {
  size_t count = 0;
  for (size_t w = 0; vector->paging && w < mask_words(vector->count); w++) {
    uint64_t word = masked_word(vector->paging, mask, w);
    if (word) count += (size_t)__builtin_popcountll(word);
  }
  return vector->paging && 2 * count <= vector->count;
}

const Vector *paging_masked(Job *job, const Vector *paged, const Mask *mask) {
  Paging *former = paged->paging;
  Mask *emptied = mask_new(job, paged->count);
  if (!emptied) return NULL;
  for (size_t w = 0; w < mask_words(paged->count); w++) emptied->words[w] = masked_word(former, mask, w);
  Vector *vector =
      paging_vector(job, former->shelf, former->run, sheaf_at(paged, former->blocks, former->ranges, 0), emptied);
  if (!vector || !former->cells || former->pin_count > 0 || former->cells->shared.references > 1) return vector;
  cache_keep(vector->paging, former->cells);
  vector->paging->present = former->present;
  memcpy(vector->paging->states, former->states, former->blocks->count);
  cache_evict(former);
  if (former->ranges) return vector;
  vector->paging->cells->has_empty = true;
  vector_empty_marked(vector, mask->words, 0, vector->count);
  return vector;
}

ChunkRun paging_run(const Vector *vector, const Shelf *shelf) {
  return vector->paging && vector->paging->shelf == shelf ? vector->paging->run : (ChunkRun){0};
}

static bool is_masked(const Vector *vector) { return vector->paging && vector->paging->emptied; }

bool paging_applies(const Frame *frame) {
  for (int c = 0; c < frame->column_count; c++) {
    if (frame->columns[c].vector->paging) return true;
  }
  return false;
}

static bool make_resident(Job *job, Frame *frame, Column column) {
  if (!paging_hold(job, column.vector)) return false;
  column.vector = column.vector->paging->cells;
  return frame_put_column(job, frame, column.name, &column);
}

static Frame *without_dropped(Job *job, const Frame *segment, const Mask *dropped) {
  uint32_t *rows = job_alloc(job, segment->rows, sizeof *rows);
  Demand demand = {.job = job};
  demand_add_frame(&demand, segment);
  if (!rows || !demand_meet(&demand)) return NULL;
  size_t count = 0;
  for (size_t row = 0; row < segment->rows; row++) {
    rows[count] = (uint32_t)row;
    count += !mask_has(dropped, row);
  }
  Frame *kept = frame_take(job, segment, rows, count, false);
  if (!kept || !(kept->blocks = shared_retain(blocks_of_rows(job, segment->blocks, rows, count)))) return NULL;
  for (int c = 0; c < kept->column_count; c++) {
    Column *column = &kept->columns[c];
    if (segment->columns[c].ranges &&
        !(column->ranges = shared_retain(blocks_measure(job, kept->blocks, column->vector, column->name))))
      return NULL;
  }
  return kept;
}

static Frame *with_resident(Job *job, const Frame *frame, bool only_masked) {
  const Mask *dropped = paging_dropped(frame);
  if (dropped) {
    Job branch = job_branch(job);
    Frame *kept = job_keep(job, without_dropped(&branch, frame, dropped));
    job_end(&branch);
    return kept;
  }
  Frame *copy = frame_copy(job, frame);
  for (int c = 0; copy && c < frame->column_count; c++) {
    const Vector *vector = frame->columns[c].vector;
    Job branch = job_branch(job);
    if (vector->paging && (!only_masked || is_masked(vector)) && !make_resident(&branch, copy, frame->columns[c]))
      copy = NULL;
    job_end(&branch);
  }
  return copy;
}

Frame *paging_resident(Job *job, const Frame *frame) { return with_resident(job, frame, false); }

Frame *paging_unmasked(Job *job, const Frame *frame) {
  for (int c = 0; c < frame->column_count; c++) {
    if (is_masked(frame->columns[c].vector)) return with_resident(job, frame, true);
  }
  return job_keep(job, frame);
}
