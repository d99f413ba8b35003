/* Where one table for all the groups would outgrow the cache, the rows are cut into slices that share no value of the
 * first key. Each slice has a small table and a thread to itself, and nothing needs merging. */
#include "base/sort.h"
#include "scan/tally.h"

#include <math.h>

enum { CACHED_BYTES_PER_BLOCK_ROW = 1024, FEWEST_BLOCKS_IN_SLICE = 16, MOST_SHARING_SLICES = 64 };

typedef struct Slicing {
  Job *owner;
  const TallySource *source;
  LiveBlock *blocks; /* by their least code of the first key */
  IdRange *codes;    /* of each of those */
  size_t block_count;
  Slice *slices;
  size_t count;
  Frame **results;
} Slicing;

static IdRange first_key_codes(const TallySource *source, const LiveBlock *live) {
  return tally_codes(source, 0, source->scan->inputs[live->input].ids[0].ranges->blocks[live->block]);
}

static bool sort_blocks(Job *job, Slicing *slicing) {
  const Scan *scan = slicing->source->scan;
  size_t count = scan->counts.blocks_read;
  uint64_t *least = job_alloc(job, count, sizeof *least);
  IdRange *codes = job_alloc(job, count, sizeof *codes);
  uint32_t *order = sort_identity(job, count);
  slicing->blocks = job_alloc(job, count, sizeof(LiveBlock));
  slicing->codes = job_alloc(job, count, sizeof(IdRange));
  slicing->slices = job_zeroed(job, count / FEWEST_BLOCKS_IN_SLICE + 1, sizeof(Slice));
  if (job_failed(job)) return false;
  for (size_t b = 0; b < count; b++) {
    codes[b] = first_key_codes(slicing->source, &scan->live[b]);
    least[b] = (uint64_t)codes[b].least;
  }
  if (!sort_by_key(job, least, order, count)) return false;
  for (size_t b = 0; b < count; b++) {
    if (codes[order[b]].least > codes[order[b]].greatest) continue;
    slicing->blocks[slicing->block_count] = scan->live[order[b]];
    slicing->codes[slicing->block_count++] = codes[order[b]];
  }
  return true;
}

/* Cuts where no block has codes on both sides. Returns the most blocks that a slice has. */
static size_t cut_between_blocks(Slicing *slicing) {
  Slice *slice = NULL;
  int32_t reached = -1;
  size_t most = 0;
  for (size_t b = 0; b < slicing->block_count; b++) {
    if (!slice || (slice->count >= FEWEST_BLOCKS_IN_SLICE && slicing->codes[b].least > reached)) {
      slice = &slicing->slices[slicing->count++];
      *slice = (Slice){.blocks = &slicing->blocks[b], .is_demanded = true};
    }
    if (++slice->count > most) most = slice->count;
    slice->rows += slicing->blocks[b].rows;
    if (slicing->codes[b].greatest > reached) reached = slicing->codes[b].greatest;
  }
  return most;
}

static bool overlap(IdRange a, IdRange b) { return a.least <= b.greatest && b.least <= a.greatest; }

/* Ranges of codes in which about as many blocks begin. Returns how many times blocks would then be read. */
static size_t share_codes(const Slicing *slicing, size_t wanted, IdRange *shares, size_t *count) {
  size_t reads = 0;
  shares[0] = (IdRange){slicing->codes[0].least, INT32_MAX};
  *count = 1;
  for (size_t s = 1; s < wanted; s++) {
    int32_t cut = slicing->codes[slicing->block_count * s / wanted].least;
    if (cut == shares[*count - 1].least) continue;
    shares[*count - 1].greatest = cut - 1;
    shares[(*count)++] = (IdRange){cut, INT32_MAX};
  }
  for (size_t s = 0; s < *count; s++) {
    for (size_t b = 0; b < slicing->block_count; b++) reads += overlap(slicing->codes[b], shares[s]);
  }
  return reads;
}

/* Cuts anywhere, and has a block that lies across a cut read on both sides, if that adds at most half to the reads. */
static bool cut_through_blocks(Job *job, Slicing *slicing, double tables) {
  IdRange *shares = job_alloc(job, MOST_SHARING_SLICES, sizeof *shares);
  if (!shares) return false;
  size_t wanted = MOST_SHARING_SLICES, count = 0, reads = 0;
  while (wanted > 2 && ((double)wanted > fmax(2 * tables, 2 * job->engine.threads))) wanted /= 2;
  for (; wanted > slicing->count; wanted /= 2) {
    if (wanted * FEWEST_BLOCKS_IN_SLICE > slicing->block_count) continue;
    reads = share_codes(slicing, wanted, shares, &count);
    if (2 * reads <= 3 * slicing->block_count) break;
  }
  if (wanted <= slicing->count || count <= slicing->count) return true;
  LiveBlock *next = job_alloc(job, reads, sizeof *next);
  if (!next) return false;
  slicing->count = count;
  for (size_t s = 0; s < count; s++) {
    Slice slice = {.blocks = next, .codes = &shares[s], .is_demanded = true};
    for (size_t b = 0; b < slicing->block_count; b++) {
      if (!overlap(slicing->codes[b], shares[s])) continue;
      next[slice.count++] = slicing->blocks[b];
      slice.rows += slicing->blocks[b].rows;
    }
    slicing->slices[s] = slice;
    next += slice.count;
  }
  return true;
}

/* `tables` is how many times the cache one table would be. */
static bool cut_slices(Job *job, Slicing *slicing, double tables) {
  return sort_blocks(job, slicing) &&
         (2 * cut_between_blocks(slicing) <= slicing->block_count || cut_through_blocks(job, slicing, tables));
}

static bool group_slice(Job *job, void *context, size_t slice, int worker) {
  (void)worker;
  const Slicing *slicing = context;
  slicing->results[slice] = job_keep(slicing->owner, tally_slice(job, slicing->source, slicing->slices[slice], false));
  return slicing->results[slice] != NULL;
}

static Frame *group_source(Job *job, const TallySource *source) {
  const ScanCounts *counts = &source->scan->counts;
  Slice whole = {source->scan->live, counts->blocks_read, counts->rows_read, NULL, false};
  Slicing slicing = {.owner = job, .source = source};
  bool may_be_large = source->request->key_count > 0 && whole.count >= (size_t)2 * FEWEST_BLOCKS_IN_SLICE;
  double cached = (double)CACHED_BYTES_PER_BLOCK_ROW * job->engine.block_rows;
  double tables = may_be_large ? tally_dense_bytes(source, whole) / cached : 0;
  if (tables > 1 && !cut_slices(job, &slicing, tables)) return NULL;
  if (slicing.count == 0) return tally_slice(job, source, whole, true);
  Job holding = job_branch(job);
  Demand demand = {.job = &holding};
  bool fits = tally_demand(&demand, source, whole) == whole.count;
  slicing.results = job_alloc(job, slicing.count, sizeof(Frame *));
  if (slicing.results && fits && demand_meet(&demand)) {
    if (slicing.count == 1)
      slicing.results[0] = tally_slice(job, source, slicing.slices[0], true);
    else
      (void)job_parallel(job, slicing.count, whole.rows, group_slice, &slicing);
  }
  job_end(&holding);
  if (job_failed(job)) return NULL;
  return fits ? frame_concat(job, (Frames){slicing.results, slicing.count}) : tally_slice(job, source, whole, true);
}

/* Leaves out the inputs that have none of the values, and finds the vectors of the rest. */
static bool find_values(Job *job, const GroupRequest *request, Frames *inputs, const Vector ***vectors) {
  size_t width = (size_t)request->value_count;
  *inputs = (Frames){job_alloc(job, request->inputs.count, sizeof(Frame *)), 0};
  *vectors = job_alloc(job, request->inputs.count * width, sizeof(Vector *));
  if (job_failed(job)) return false;
  for (size_t i = 0; i < request->inputs.count; i++) {
    bool useful = false;
    for (size_t v = 0; v < width; v++) {
      const char *name = request->values[v].column;
      const Column *column = name ? frame_find(request->inputs.items[i], name) : NULL;
      (*vectors)[inputs->count * width + v] = column ? column->vector : NULL;
      useful |= column || !name;
    }
    if (useful) inputs->items[inputs->count++] = request->inputs.items[i];
  }
  return true;
}

static bool check_groupings(Job *job, const Scan *scan, const GroupKey *const *keys, int count) {
  for (size_t i = 0; i < scan->request.inputs.count; i++) {
    for (int c = 0; scan->inputs[i].ids && c < count; c++) {
      if (!keys[c]->grouping || scan->inputs[i].ids[c].ranges->whole.greatest < keys[c]->grouping->size) continue;
      return frame_fail_not_members(job, keys[c]->column);
    }
  }
  return true;
}

static Frame *group_in_scratch(Job *job, const GroupRequest *request, ScanCounts *counts) {
  const GroupKey *keys[GROUP_MAX_KEYS];
  const char *columns[GROUP_MAX_KEYS];
  const Selection *selected[GROUP_MAX_KEYS];
  int id_count = request->key_count + accumulator_needs_codes(request->values[0].reduction);
  if (id_count > GROUP_MAX_KEYS) {
    job_record_error(job, "cells can be grouped by at most %d columns", GROUP_MAX_KEYS);
    return NULL;
  }
  for (int c = 0; c < id_count; c++) {
    keys[c] = c < request->key_count ? &request->keys[c] : &request->values[0].of;
    columns[c] = keys[c]->column;
    selected[c] = NULL;
    for (int f = 0; f < request->filter_count; f++) {
      if (strcmp(request->filters[f].column, columns[c]) == 0) selected[c] = request->filters[f].selection;
    }
  }
  Scan scan;
  Frames inputs;
  TallySource source = {request, &scan, selected, NULL};
  if (!find_values(job, request, &inputs, &source.vectors) ||
      !scan_begin(job, &scan, (ScanRequest){inputs, request->filters, request->filter_count, columns, id_count}) ||
      !check_groupings(job, &scan, keys, id_count)) {
    return NULL;
  }
  bool counts_rows = false; /* if not, dropped rows do no harm, as they have no value */
  for (int v = 0; v < request->value_count; v++) counts_rows |= !request->values[v].column;
  for (size_t i = 0; !counts_rows && i < inputs.count; i++) scan.inputs[i].dropped = NULL;
  if (counts) *counts = scan.counts;
  return group_source(job, &source);
}

Frame *group_frames(Job *job, const GroupRequest *request, ScanCounts *counts) {
  static const GroupValue any_row = {.reduction = REDUCE_COUNT};
  GroupRequest complete = *request;
  if (complete.value_count == 0) {
    complete.values = &any_row;
    complete.value_count = 1;
  }
  Job scratch = job_branch(job);
  Frame *result = job_keep(job, group_in_scratch(&scratch, &complete, counts));
  job_end(&scratch);
  return result;
}
