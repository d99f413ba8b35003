/* The facts are copied as they are. A bitmap of their hashes then shows the few that may share a leaf, and only those
 * go through a hash table. */
#include "scan/leaves.h"

#include "base/simd.h"
#include "base/sort.h"
#include "frame/blocks.h"
#include "frame/keys.h"
#include "scan/collect.h"

#include <math.h>

enum { ROWS_PER_WORD = 2, ROWS_PER_SUSPECT = 3, DENSE_LEAVES_PER_ROW = 16 };
enum { SAMPLED_BLOCKS = 8, BLOCKS_WORTH_A_SAMPLE = 256 };

typedef struct Sifting {
  const GroupRequest *request;
  Frame *facts; /* the keys, then the values */
  Blocks *blocks;
  uint32_t *rows; /* first each row's hash; then the suspects; then those of them that repeat a leaf */
  size_t count;
} Sifting;

SIMD_KERNEL(hash_ids, (const int32_t *restrict ids, size_t count, uint32_t *restrict hashes), (ids, count, hashes)) {
  for (size_t i = 0; i < count; i++) {
    uint32_t hash = (hashes[i] ^ (uint32_t)ids[i]) * 0x9E3779B1;
    hashes[i] = (hash ^ hash >> 15) * 0x85EBCA6B;
  }
}

static bool hash_block(Job *job, void *context, size_t block, int worker) {
  (void)worker;
  const Sifting *sifting = context;
  size_t start = block * JOB_BLOCK_ROWS;
  Span span = vector_block(job, start, sifting->facts->rows);
  int32_t ids[JOB_BLOCK_ROWS];
  memset(sifting->rows + start, 0, span.count * sizeof *sifting->rows);
  for (int k = 0; k < sifting->request->key_count; k++) {
    vector_read_ids(sifting->facts->columns[k].vector, span, ids);
    SIMD_CHOOSE(span.simd, hash_ids)(ids, span.count, sifting->rows + start);
  }
  return true;
}

static inline uint32_t bits_of(uint32_t hash) { return 1U << (hash >> 3 & 15) | 1U << ((hash ^ hash >> 7) & 15); }

/* A hash picks a word, and two bits of its low half. The high half has those that were picked again. */
static bool find_suspects(Job *job, Sifting *sifting) {
  size_t rows = sifting->facts->rows, count = 0;
  int shift = 32 - sort_bits_for(rows / ROWS_PER_WORD + 2);
  uint32_t *hashes = sifting->rows = job_alloc(job, rows, sizeof *hashes);
  uint32_t *restrict words = job_zeroed(job, (size_t)1 << (32 - shift), sizeof *words);
  if (!hashes || !words || !job_parallel(job, (rows + JOB_BLOCK_ROWS - 1) / JOB_BLOCK_ROWS, rows, hash_block, sifting))
    return false;
  for (size_t row = 0; row < rows; row++) {
    uint32_t bits = bits_of(hashes[row]), *word = &words[hashes[row] >> shift];
    *word |= ((*word & bits) == bits ? bits << 16 : 0) | bits;
  }
  for (size_t row = 0; row < rows; row++) {
    uint32_t bits = bits_of(hashes[row]), again = words[hashes[row] >> shift] >> 16;
    sifting->rows[count] = (uint32_t)row;
    count += (again & bits) == bits;
  }
  sifting->count = count;
  return true;
}

/* Numbers the suspects' leaves in order of arrival. */
static uint32_t *number_leaves(Job *job, const Frame *suspects, int key_count, size_t *leaves) {
  Keys *keys = keys_new(job, key_count);
  uint32_t *numbers = job_alloc(job, suspects->rows, sizeof *numbers);
  int32_t *ids = job_alloc(job, (size_t)key_count * JOB_BLOCK_ROWS, sizeof *ids);
  if (!keys || !numbers || !ids) return NULL;
  keys->most = suspects->rows;
  for (size_t start = 0; start < suspects->rows; start += JOB_BLOCK_ROWS) {
    Span span = vector_block(job, start, suspects->rows);
    for (int k = 0; k < key_count; k++)
      vector_read_ids(suspects->columns[k].vector, span, ids + (size_t)k * span.count);
    if (!keys_add(job, keys, (KeyBatch){(const uint32_t *)ids, span.count, 1, span.count}, numbers + start))
      return NULL;
  }
  *leaves = keys->count;
  return numbers;
}

/* Gives the first row of each suspect's leaf the value of them all, and lists the others. */
static bool combine_repeats(Job *job, Sifting *sifting) {
  int key_count = sifting->request->key_count;
  size_t leaves, repeats = 0;
  Frame *suspects = frame_take(job, sifting->facts, sifting->rows, sifting->count, false);
  const uint32_t *numbers = suspects ? number_leaves(job, suspects, key_count, &leaves) : NULL;
  uint32_t *firsts = numbers ? job_alloc(job, leaves, sizeof *firsts) : NULL;
  if (!firsts) return false;
  for (size_t i = 0; i < sifting->count; i++)
    *(numbers[i] == i - repeats ? &firsts[numbers[i]] : &sifting->rows[repeats++]) = sifting->rows[i];
  sifting->count = repeats;
  if (repeats == 0) return true;
  GroupKey leaf = {suspects->columns[0].name, suspects->columns[0].name, NULL};
  if (!frame_put(job, suspects, leaf.name, vector_from_ids(job, (const int32_t *)numbers, suspects->rows)))
    return false;
  const GroupRequest *request = sifting->request;
  const Frame *merged = group_frames(
      job, &(GroupRequest){{&suspects, 1}, NULL, 0, &leaf, 1, request->values, request->value_count}, NULL);
  uint32_t *rows = merged ? (uint32_t *)frame_ids(job, merged, leaf.name, (int32_t)leaves) : NULL;
  if (!rows) return false;
  for (size_t i = 0; i < merged->rows; i++) rows[i] = firsts[rows[i]];
  for (int v = 0; v < request->value_count; v++) {
    const Vector *from = frame_vector(job, merged, request->values[v].name);
    Vector *to = sifting->facts->columns[key_count + v].vector;
    if (!from || !vector_append(job, to, from, 0, 0)) return false; /* to widen it */
    for (size_t start = 0; start < merged->rows; start += JOB_BLOCK_ROWS)
      vector_scatter(from, vector_block(job, start, merged->rows), rows + start, to);
  }
  return true;
}

static bool drop_repeats(Job *job, void *context, size_t column, int worker) {
  (void)job;
  (void)worker;
  const Sifting *sifting = context;
  Vector *vector = sifting->facts->columns[column].vector;
  size_t width = vector_width(vector->type);
  for (size_t r = 0; r < sifting->count; r++) {
    size_t start = sifting->rows[r] + 1, end = r + 1 < sifting->count ? sifting->rows[r + 1] : vector->count;
    memmove((char *)vector->data + (start - r - 1) * width, (char *)vector->data + start * width,
            (end - start) * width);
  }
  vector->count -= sifting->count;
  return true;
}

static void shorten_blocks(Blocks *blocks, const uint32_t *dropped, size_t count) {
  size_t kept = 0;
  for (size_t b = 1, before = 0; b <= blocks->count; b++) {
    while (before < count && dropped[before] < blocks->starts[b]) before++;
    uint32_t end = blocks->starts[b] - (uint32_t)before;
    if (end > blocks->starts[kept]) blocks->starts[++kept] = end;
  }
  blocks->count = kept;
}

/* Then an array finds the leaves faster, and many facts may share each. */
static bool is_dense(const GroupRequest *request, const Scan *scan) {
  double leaves = 1;
  for (int k = 0; k < request->key_count; k++) {
    double greatest = 0;
    for (size_t i = 0; i < request->inputs.count; i++) {
      const Column *column = scan->inputs[i].ids ? frame_find(request->inputs.items[i], request->keys[k].column) : NULL;
      if (column) greatest = fmax(greatest, column->vector->magnitude);
    }
    leaves *= greatest + 1;
  }
  return leaves <= (double)scan->counts.rows_read * DENSE_LEAVES_PER_ROW;
}

/* Copies the facts and finds the suspects. False with no error in the job means that they are too many. */
static bool sift(Job *job, const Scan *scan, Sifting *sifting) {
  const GroupRequest *request = sifting->request;
  int width = request->key_count + request->value_count;
  const char **columns = job_alloc(job, (size_t)width, sizeof *columns);
  if (!columns) return false;
  for (int c = 0; c < width; c++)
    columns[c] = c < request->key_count ? request->keys[c].column : request->values[c - request->key_count].column;
  sifting->facts = collect_filled(job, scan, columns, width, request->value_count, &sifting->blocks);
  return sifting->facts && sifting->facts->column_count == width && find_suspects(job, sifting) &&
         (sifting->count <= job->engine.block_rows || sifting->count * ROWS_PER_SUSPECT <= sifting->facts->rows);
}

/* The facts of one leaf lie close together, so a few blocks show whether there are many. */
static bool is_promising(Job *job, const GroupRequest *request, Scan scan) {
  if (scan.counts.blocks_read < BLOCKS_WORTH_A_SAMPLE) return true;
  scan.live += scan.counts.blocks_read / 2;
  scan.counts.blocks_read = SAMPLED_BLOCKS;
  return sift(job, &scan, &(Sifting){.request = request});
}

/* NULL with no error in the job means that the facts are better grouped. */
static Frame *sifted(Job *job, const GroupRequest *request, ScanCounts *counts) {
  Scan scan;
  Sifting sifting = {.request = request};
  if (!scan_begin(job, &scan, (ScanRequest){request->inputs, request->filters, request->filter_count, NULL, 0}) ||
      is_dense(request, &scan) || !is_promising(job, request, scan) || !sift(job, &scan, &sifting) ||
      !combine_repeats(job, &sifting))
    return NULL;
  const Frame *facts = sifting.facts;
  Frame *cells = frame_new(job, facts->rows - sifting.count);
  if (!cells ||
      !job_parallel(job, (size_t)facts->column_count, sifting.count ? facts->rows : 0, drop_repeats, &sifting))
    return NULL;
  shorten_blocks(sifting.blocks, sifting.rows, sifting.count);
  cells->blocks = shared_retain(sifting.blocks);
  for (int c = 0, v = -request->key_count; c < facts->column_count; c++, v++) {
    Vector *vector = facts->columns[c].vector;
    if (!frame_put(job, cells, v < 0 ? request->keys[c].name : request->values[v].name,
                   v < 0 ? vector : vector_seal(job, vector)))
      return NULL;
  }
  if (counts) *counts = scan.counts;
  return cells;
}

Frame *leaves_group(Job *job, const GroupRequest *request, ScanCounts *counts) {
  bool applies = request->key_count > 0 && request->value_count > 0;
  for (int v = 0; v < request->value_count; v++) {
    Reduction reduction = request->values[v].reduction;
    applies &= reduction == REDUCE_SUM || reduction == REDUCE_MIN || reduction == REDUCE_MAX;
  }
  Job scratch = job_branch(job);
  Frame *cells = applies ? job_keep(job, sifted(&scratch, request, counts)) : NULL;
  job_end(&scratch);
  return cells || job_failed(job) ? cells : group_frames(job, request, counts);
}
