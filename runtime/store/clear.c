#include "store/clear.h"

#include "frame/blocks.h"
#include "frame/keys.h"
#include "store/cluster.h"

static bool may_have_unused(const Frame *facts, int dimension_count) {
  bool any_empty = facts->column_count == dimension_count;
  for (int c = dimension_count; c < facts->column_count; c++) any_empty |= facts->columns[c].vector->has_empty;
  return any_empty;
}

/* `except` may be NULL. */
static bool has_value(const Vector *vector, const Mask *except) {
  for (size_t row = 0; row < vector->count; row++) {
    if (except && mask_has(except, row)) continue;
    if (vector_number(vector, row).kind != NUMBER_EMPTY) return true;
  }
  return false;
}

/* `tidy` is NULL, or the segment that the facts came from if all its rows are to stay. Its columns are then not read.
 */
static Frame *without_unused(Job *job, const Frame *facts, int dimension_count, const Frame *tidy) {
  if (!may_have_unused(facts, dimension_count)) return cluster_in_place(job, facts, NULL, dimension_count);
  bool is_full = tidy != NULL; /* then no row is unused */
  for (int c = dimension_count; c < facts->column_count; c++) is_full |= !facts->columns[c].vector->has_empty;
  uint8_t *filled = job_zeroed(job, is_full ? 0 : facts->rows, 1);
  uint32_t *rows = job_alloc(job, is_full ? 0 : facts->rows, sizeof *rows);
  Frame *kept = frame_new(job, facts->rows);
  if (job_failed(job)) return NULL;
  kept->blocks = shared_retain(facts->blocks);
  for (int c = 0; c < facts->column_count; c++) {
    const Column *column = &facts->columns[c];
    bool used = c < dimension_count || (tidy && tidy->columns[c].vector == column->vector) ||
                (is_full ? has_value(column->vector, NULL) : vector_mark_filled(job, column->vector, filled));
    if (used && !frame_put_column(job, kept, column->name, column)) return NULL;
  }
  size_t count = is_full ? facts->rows : 0;
  for (size_t row = 0; !is_full && row < facts->rows; row++) {
    if (filled[row]) rows[count++] = (uint32_t)row;
  }
  if (count == facts->rows) return cluster_in_place(job, kept, NULL, dimension_count);
  const Blocks *blocks = facts->blocks ? blocks_of_rows(job, facts->blocks, rows, count) : NULL;
  kept = frame_take(job, kept, rows, count, false);
  return job_failed(job) ? NULL : cluster_in_place(job, kept, blocks, dimension_count);
}

typedef struct Sweep {
  Job *owner;
  const Clearing *clearing;
  Scan scan;
  size_t *first_live; /* by segment, and one past the last */
  const Keys *cells;  /* NULL to clear every selected row */
  Frame **results;
  Mask **masks;   /* by segment: the rows that were cleared, or NULL */
  Mask **dropped; /* likewise: those of them that were left with no value, if a mask is to drop them */
  size_t first;   /* of the wave */
} Sweep;

static KeyBatch read_members(const Frame *segment, int dimension_count, Span span, int32_t *ids) {
  for (int d = 0; d < dimension_count; d++)
    vector_read_ids(segment->columns[d].vector, span, ids + (size_t)d * span.count);
  return (KeyBatch){(const uint32_t *)ids, span.count, 1, span.count};
}

static void mark_rows(uint64_t *words, size_t start, size_t end) {
  for (size_t row = start, next; row < end; row = next) {
    next = (row | 63) + 1 < end ? (row | 63) + 1 : end;
    words[row / 64] |= UINT64_MAX >> (64 - (next - row)) << (row % 64);
  }
}

/* NULL where no row is to be cleared. */
static Mask *rows_to_clear(Job *job, const Sweep *sweep, size_t index) {
  const Clearing *clearing = sweep->clearing;
  const Frame *segment = clearing->segments.items[index];
  Mask *mask = mask_new(job, segment->rows);
  int32_t *ids = job_alloc(job, sweep->cells ? (size_t)clearing->dimension_count * JOB_BLOCK_ROWS : 0, sizeof *ids);
  if (!mask || !ids) return NULL;
  bool any = false;
  for (size_t b = sweep->first_live[index]; b < sweep->first_live[index + 1]; b++) {
    uint16_t rows[JOB_BLOCK_ROWS];
    uint32_t matches[JOB_BLOCK_ROWS];
    Span span = scan_block(&sweep->scan, &sweep->scan.live[b], rows);
    if (!sweep->cells && !span.rows) {
      mark_rows(mask->words, span.start, span.start + span.count);
      any |= span.count > 0;
      continue;
    }
    if (sweep->cells) keys_find(sweep->cells, read_members(segment, clearing->dimension_count, span, ids), matches);
    for (size_t i = 0; i < span.count; i++) {
      if (sweep->cells && matches[i] == KEYS_ABSENT) continue;
      size_t row = span.start + (span.rows ? span.rows[i] : i);
      mask->words[row / 64] |= (uint64_t)1 << (row % 64);
      any = true;
    }
  }
  return any ? mask : NULL;
}

static Vector *emptied(Job *job, const Vector *vector, const Mask *mask) {
  Vector *copy = vector_copy(job, vector, 0, vector->count);
  if (!copy) return NULL;
  vector_empty_marked(copy, mask->words, 0, copy->count);
  copy->has_empty = true;
  return copy;
}

/* Whether a column that is not cleared has a value in every row, so that none goes. */
static bool keeps_rows(const Clearing *clearing, const Frame *segment) {
  int full = 0;
  for (int c = clearing->dimension_count; c < segment->column_count; c++)
    full += !segment->columns[c].vector->has_empty;
  for (int m = 0; m < clearing->measure_count; m++) {
    const Column *column = frame_find(segment, clearing->measures[m]);
    full -= column && !column->vector->has_empty;
  }
  return full > 0;
}

static bool is_cleared(const Clearing *clearing, const char *name) {
  int m = 0;
  while (m < clearing->measure_count && strcmp(clearing->measures[m], name) != 0) m++;
  return m < clearing->measure_count;
}

/* Whether the rows that lose their last value can be dropped by a mask, which it then leaves in the sweep. */
static bool drops_by_mask(Job *job, const Sweep *sweep, size_t index) {
  const Frame *segment = sweep->clearing->segments.items[index];
  Mask *dropped = segment->columns[0].vector->paging ? mask_new(job, segment->rows) : NULL;
  if (!dropped) return false;
  size_t words = mask_words(segment->rows);
  memcpy(dropped->words, sweep->masks[index]->words, words * sizeof(uint64_t));
  for (int c = sweep->clearing->dimension_count; c < segment->column_count; c++) {
    if (is_cleared(sweep->clearing, segment->columns[c].name)) continue;
    for (size_t w = 0; w < words; w++) {
      for (uint64_t bits = dropped->words[w]; bits; bits &= bits - 1) {
        size_t row = w * 64 + (size_t)__builtin_ctzll(bits);
        if (vector_number(segment->columns[c].vector, row).kind != NUMBER_EMPTY) dropped->words[w] ^= bits & -bits;
      }
    }
  }
  uint64_t any = 0;
  for (size_t w = 0; w < words; w++) any |= dropped->words[w];
  return !any || (paging_may_mask(segment->columns[0].vector, dropped) &&
                  (sweep->dropped[index] = job_keep(sweep->owner, dropped)));
}

/* The segment with its cleared values empty, but for those that `mask_pages` will empty; itself, if it has none. */
static const Frame *cleared(Job *job, const Sweep *sweep, size_t index) {
  const Clearing *clearing = sweep->clearing;
  const Frame *segment = clearing->segments.items[index];
  const Mask *mask = sweep->masks[index] = job_keep(sweep->owner, rows_to_clear(job, sweep, index));
  if (!mask) return segment;
  bool rows_stay = keeps_rows(clearing, segment) || drops_by_mask(job, sweep, index);
  Frame *result = frame_copy(job, segment);
  for (int m = 0; result && m < clearing->measure_count; m++) {
    const Column *column = frame_find(segment, clearing->measures[m]);
    if (!column || (rows_stay && paging_may_mask(column->vector, mask) && has_value(column->vector, mask))) continue;
    if (!frame_put(job, result, column->name, emptied(job, column->vector, mask))) return NULL;
  }
  return result ? without_unused(job, result, clearing->dimension_count, rows_stay ? segment : NULL) : NULL;
}

static int measures_in(const Clearing *clearing, const Frame *segment) {
  int count = 0;
  for (int m = 0; m < clearing->measure_count; m++) count += frame_find(segment, clearing->measures[m]) != NULL;
  return count;
}

static bool is_touched(const Sweep *sweep, size_t index) {
  return sweep->first_live && sweep->first_live[index] < sweep->first_live[index + 1] &&
         measures_in(sweep->clearing, sweep->clearing->segments.items[index]) > 0;
}

/* Whether the ranges alone show that no value of the segment is left, so that none need be read. */
static bool goes_whole(const Sweep *sweep, size_t index) {
  const Clearing *clearing = sweep->clearing;
  const Frame *segment = clearing->segments.items[index];
  if (!is_touched(sweep, index) || sweep->cells || sweep->scan.inputs[index].picks) return false;
  size_t first = sweep->first_live[index], end = sweep->first_live[index + 1];
  int kept = segment->column_count - clearing->dimension_count - measures_in(clearing, segment);
  bool whole = kept == 0 && end - first == segment->blocks->count;
  for (size_t b = first; whole && b < end; b++) whole = sweep->scan.live[b].undecided == 0;
  return whole;
}

static bool sweep_segment(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Sweep *sweep = context;
  size_t index = sweep->first + task;
  const Frame *segment = sweep->clearing->segments.items[index], *result = segment;
  sweep->results[index] = NULL;
  if (goes_whole(sweep, index)) return true;
  if (is_touched(sweep, index)) result = cleared(job, sweep, index);
  if (!sweep->first_live) result = without_unused(job, segment, sweep->clearing->dimension_count, NULL);
  sweep->results[index] = job_keep(sweep->owner, result);
  return !job_failed(job);
}

static void demand_segment(Demand *demand, const Sweep *sweep, size_t index) {
  const Clearing *clearing = sweep->clearing;
  const Frame *segment = clearing->segments.items[index];
  bool is_read = sweep->first_live ? is_touched(sweep, index) && !goes_whole(sweep, index)
                                   : !segment->blocks || may_have_unused(segment, clearing->dimension_count);
  if (!is_read || !paging_applies(segment)) return;
  if (!sweep->first_live || !keeps_rows(clearing, segment)) {
    demand_add_frame(demand, segment);
    return;
  }
  for (int m = 0; m < clearing->measure_count; m++) {
    const Column *column = frame_find(segment, clearing->measures[m]);
    if (column) demand_add(demand, column->vector, 0, segment->rows);
  }
  for (size_t b = sweep->first_live[index]; b < sweep->first_live[index + 1]; b++) {
    scan_demand_filters(demand, &sweep->scan, &sweep->scan.live[b]);
    for (int d = 0; sweep->cells && d < clearing->dimension_count; d++)
      scan_demand(demand, &sweep->scan.live[b], segment->columns[d].vector);
  }
}

/* The cleared columns that are still paged keep their pages. */
static bool mask_pages(Job *job, const Sweep *sweep, size_t index) {
  Frame *result = sweep->results[index];
  if (sweep->dropped[index]) {
    Column ids = result->columns[0];
    ids.vector = (Vector *)paging_masked(job, ids.vector, sweep->dropped[index]);
    if (!ids.vector || !frame_put_column(job, result, ids.name, &ids)) return false;
  }
  for (int m = 0; sweep->masks[index] && m < sweep->clearing->measure_count; m++) {
    const Column *column = frame_find(result, sweep->clearing->measures[m]);
    if (!column || !column->vector->paging) continue;
    if (!frame_put(job, result, column->name, paging_masked(job, column->vector, sweep->masks[index]))) return false;
  }
  return true;
}

static bool sweep_segments(Job *job, Sweep *sweep, size_t rows, Frames *left) {
  size_t count = sweep->clearing->segments.count;
  *left = (Frames){job_alloc(job, count, sizeof(Frame *)), 0};
  sweep->results = left->items;
  sweep->masks = job_zeroed(job, count, sizeof(Mask *));
  sweep->dropped = job_zeroed(job, count, sizeof(Mask *));
  for (size_t end = 0; end < count && !job_failed(job); sweep->first = end) {
    Job wave = job_branch(job);
    Demand demand = {.job = &wave};
    while (end < count && !demand_is_full(&demand)) demand_segment(&demand, sweep, end++);
    bool is_done = demand_meet(&demand) && job_parallel(job, end - sweep->first, rows, sweep_segment, sweep);
    job_end(&wave);
    for (size_t i = sweep->first; is_done && i < end; i++) is_done = mask_pages(job, sweep, i);
  }
  if (job_failed(job)) return false;
  for (size_t i = 0; i < count; i++) {
    if (sweep->results[i] && sweep->results[i]->rows > 0) left->items[left->count++] = sweep->results[i];
  }
  return true;
}

static bool clear_rows(Job *job, const Clearing *clearing, const Filter *filters, int filter_count, const Keys *cells,
                       Frames *left) {
  Sweep sweep = {.owner = job, .clearing = clearing, .cells = cells};
  sweep.first_live = job_zeroed(job, clearing->segments.count + 1, sizeof(size_t));
  if (!sweep.first_live ||
      !scan_begin(job, &sweep.scan, (ScanRequest){clearing->segments, filters, filter_count, NULL, 0}))
    return false;
  for (size_t b = 0; b < sweep.scan.counts.blocks_read; b++) sweep.first_live[sweep.scan.live[b].input + 1]++;
  size_t rows = 0;
  for (size_t i = 0; i < clearing->segments.count; i++) {
    if (sweep.first_live[i + 1] > 0) rows += clearing->segments.items[i]->rows;
    sweep.first_live[i + 1] += sweep.first_live[i];
  }
  return sweep_segments(job, &sweep, rows, left);
}

bool clear_slice(Job *job, const Clearing *clearing, const Filter *filters, int filter_count, Frames *left) {
  return clear_rows(job, clearing, filters, filter_count, NULL, left);
}

static int32_t ids_in(Frames segments, int dimension, int32_t size) {
  for (size_t s = 0; s < segments.count; s++) {
    int32_t greatest = segments.items[s]->columns[dimension].ranges->whole.greatest;
    if (greatest >= size) size = greatest + 1;
  }
  return size;
}

/* The members that the cells name make filters, so that only blocks that may hold one of them are read. */
bool clear_cells(Job *job, const Clearing *clearing, Frames cells, Frames *left) {
  int count = clearing->dimension_count;
  *left = clearing->segments;
  if (cells.count == 0) return true;
  Filter filters[SCAN_MAX_FILTERS];
  Selection *named[SCAN_MAX_FILTERS];
  Keys *keys = keys_new(job, count);
  if (keys) keys->most = frame_total_rows(cells);
  int32_t *ids = job_alloc(job, (size_t)count * JOB_BLOCK_ROWS, sizeof *ids);
  for (int d = 0; d < count; d++) {
    named[d] = selection_new(job, ids_in(cells, d, ids_in(clearing->segments, d, 0)));
    filters[d] = (Filter){cells.items[0]->columns[d].name, named[d]};
  }
  for (size_t s = 0; s < cells.count; s++) {
    const Blocks *blocks = cells.items[s]->blocks;
    for (int d = 0; d < count; d++) (void)paging_hold(job, cells.items[s]->columns[d].vector);
    for (size_t b = 0; b < blocks->count; b++) {
      uint32_t numbers[JOB_BLOCK_ROWS];
      Span span = vector_span(job, blocks->starts[b], blocks->starts[b + 1] - blocks->starts[b]);
      if (job_failed(job) || !keys_add(job, keys, read_members(cells.items[s], count, span, ids), numbers))
        return false;
      for (int d = 0; d < count; d++) {
        for (size_t i = 0; i < span.count; i++) selection_add(named[d], ids[(size_t)d * span.count + i]);
      }
    }
  }
  for (int d = 0; d < count; d++) selection_seal(named[d]);
  return clear_rows(job, clearing, filters, count, keys, left);
}

bool clear_unused(Job *job, Frames facts, int dimension_count, Frames *left) {
  Clearing clearing = {.segments = facts, .dimension_count = dimension_count};
  return sweep_segments(job, &(Sweep){.owner = job, .clearing = &clearing}, frame_total_rows(facts), left);
}
