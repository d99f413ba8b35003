#include "scan/tally.h"

#include "base/simd.h"
#include "base/sort.h"
#include "frame/keys.h"
#include "frame/packing.h"
#include "paging/cache.h"
#include "scan/tally_keys.h"

#include <math.h>

enum {
  BLOCKS_PER_TASK = 16,
  MOST_BLOCKS_PER_TASK = 128,
  TASKS_PER_WORKER = 32,
  CACHED_GROUPS_PER_BLOCK_ROW = 32,
  FEW_GROUPS_PER_BLOCK_ROW = 2,
  ROWS_PER_FEW_GROUP = 8,
  DENSE_BYTES_PER_ROW = 24, /* clearing and reading this much costs about what ranking a row does */
  SET_BYTES_PER_ROW = 32,   /* and this much, what listing one does */
  RANKED_CELLS_PER_ROW = 64,
  RANKED_MOST_CELLS = 1 << 29,
  DENSE_BYTES_PER_BLOCK_ROW = 64,
  DENSE_MOST_BYTES = 128 << 20,
  SHARES_OF_BUDGET = 4,
};

/* How a packed key finds its state. Ranking reads the keys twice, first to see which there are. */
typedef enum Addressing { BY_KEY, BY_RANK, BY_HASH } Addressing;

/* One worker's table. */
typedef struct Partial {
  Keys *keys;      /* only BY_HASH */
  Selection *seen; /* only BY_RANK */
  Accumulator **accumulators;
  uint32_t *packed; /* by word, then row of the block */
} Partial;

typedef struct Tally {
  Job *owner;
  const TallySource *source;
  Slice slice;
  Slice wave; /* the part of it that is in memory */
  size_t task_blocks;
  KeyLayout layout;
  int workers;
  Addressing addressing;
  bool is_listed;           /* as in an Intake */
  const Selection *present; /* the keys that are ranked, once all have been seen */
  Intake *intakes;
  Partial partials[WORKERS_MAX];
} Tally;

static VectorShape shape_of_value(const TallySource *source, Slice slice, int value) {
  VectorShape shape = {0};
  for (size_t b = 0; b < slice.count; b++) {
    if (b > 0 && slice.blocks[b].input == slice.blocks[b - 1].input) continue;
    const Vector *vector =
        source->vectors[slice.blocks[b].input * (size_t)source->request->value_count + (size_t)value];
    if (vector) shape = vector_shape_with(shape, vector);
  }
  return shape;
}

static Intake intake_of(const GroupRequest *request, const KeyLayout *layout, bool is_listed, int value) {
  const GroupValue *wanted = &request->values[value];
  return (Intake){wanted->reduction, wanted->fraction, .codes = layout->places[request->key_count].range,
                  .is_large = true, .is_listed = is_listed};
}

static double dense_bytes(const GroupRequest *request, const KeyLayout *layout, bool is_listed) {
  double bytes = 0;
  for (int v = 0; v < request->value_count; v++)
    bytes += (double)accumulator_stride(intake_of(request, layout, is_listed, v));
  return bytes * layout->cells;
}

double tally_dense_bytes(const TallySource *source, Slice slice) {
  KeyLayout layout;
  tally_lay_out(source, slice, &layout);
  return dense_bytes(source->request, &layout, false);
}

static size_t array_groups(const Tally *tally) {
  return tally->present ? (size_t)tally->present->count : (size_t)tally->layout.cells;
}

static size_t partial_groups(const Tally *tally, const Partial *partial) {
  return partial->keys ? partial->keys->count : array_groups(tally);
}

static bool partial_open(Tally *tally, Partial *partial) {
  Job *job = tally->owner;
  const GroupRequest *request = tally->source->request;
  partial->packed = job_alloc(job, ((size_t)tally->layout.words + 1) * JOB_BLOCK_ROWS, sizeof(uint32_t));
  partial->accumulators = job_alloc(job, (size_t)request->value_count, sizeof(Accumulator *));
  partial->keys = tally->addressing == BY_HASH ? keys_new(job, tally->layout.words) : NULL;
  if (job_failed(job)) return false;
  if (partial->keys) partial->keys->most = tally->slice.rows / (size_t)tally->workers;
  for (int v = 0; v < request->value_count; v++) {
    Accumulator *accumulator = partial->accumulators[v] = accumulator_new(job, tally->intakes[v]);
    if (!accumulator || !accumulator_reserve(job, accumulator, partial_groups(tally, partial))) return false;
  }
  return true;
}

static bool partial_add_keys(Job *job, Partial *partial, int value_count, KeyBatch batch, uint32_t *groups) {
  if (!keys_add(job, partial->keys, batch, groups)) return false;
  for (int v = 0; v < value_count; v++) {
    if (!accumulator_reserve(job, partial->accumulators[v], partial->keys->count)) return false;
  }
  return true;
}

static Slice share_of(const Tally *tally, size_t task) {
  Slice share = tally->wave;
  size_t first = task * tally->task_blocks;
  share.blocks += first;
  share.count = share.count - first < tally->task_blocks ? share.count - first : tally->task_blocks;
  return share;
}

static bool see_keys(Job *job, void *context, size_t task, int worker) {
  (void)job;
  Tally *tally = context;
  Selection **seen = &tally->partials[worker].seen;
  if (!*seen && !(*seen = selection_new(tally->owner, (int32_t)tally->layout.cells))) return false;
  uint32_t *restrict bits = (*seen)->words, keys[JOB_BLOCK_ROWS];
  uint16_t rows[JOB_BLOCK_ROWS];
  Slice share = share_of(tally, task);
  for (const LiveBlock *live = share.blocks; live < share.blocks + share.count; live++) {
    Span span = tally_rows(tally->source, share, live, rows);
    if (span.count)
      tally_pack_each(tally->source, &tally->layout, live, span, 0, tally->source->request->key_count, keys);
    for (size_t i = 0; i < span.count; i++) bits[keys[i] >> 5] |= 1U << (keys[i] & 31);
  }
  return true;
}

SIMD_KERNEL(rank_keys, (const Selection *present, uint32_t *restrict keys, size_t count), (present, keys, count)) {
  for (size_t i = 0; i < count; i++) keys[i] = (uint32_t)selection_rank(present, (int32_t)keys[i]);
}

static bool tally_block(Job *job, const Tally *tally, Partial *partial, const LiveBlock *live, Span span) {
  const GroupRequest *request = tally->source->request;
  uint32_t numbers[JOB_BLOCK_ROWS], *groups = partial->packed;
  if (tally->addressing != BY_HASH) {
    if (!tally_pack(tally->source, &tally->layout, live, span, 0, request->key_count, partial->packed)) groups = NULL;
    if (tally->present) SIMD_CHOOSE(span.simd, rank_keys)(tally->present, partial->packed, groups ? span.count : 1);
  } else {
    for (int first = 0, end = 0; first < request->key_count; first = end) {
      int word = tally->layout.places[first].word;
      while (end < request->key_count && tally->layout.places[end].word == word) end++;
      tally_pack_each(tally->source, &tally->layout, live, span, first, end,
                      partial->packed + (size_t)word * JOB_BLOCK_ROWS);
    }
    groups = numbers;
    KeyBatch batch = {partial->packed, JOB_BLOCK_ROWS, 1, span.count};
    if (!partial_add_keys(job, partial, request->value_count, batch, groups)) return false;
  }
  uint32_t *codes = partial->packed + (size_t)tally->layout.words * JOB_BLOCK_ROWS;
  if (tally_needs_codes(request))
    tally_pack_each(tally->source, &tally->layout, live, span, request->key_count, request->key_count + 1, codes);
  const Vector *const *vectors = tally->source->vectors + live->input * (size_t)request->value_count;
  for (int v = 0; v < request->value_count; v++) {
    if (!vectors[v] && request->values[v].column) continue;
    Accumulator *accumulator = partial->accumulators[v];
    if (!accumulator->reducer->add(job, accumulator, &(Addends){vectors[v], span, groups, partial->packed[0], codes}))
      return false;
  }
  return true;
}

/* While one block is added up, the next one's selected cells, and the filters of the one after, come from memory. */
static bool tally_blocks(Job *job, void *context, size_t task, int worker) {
  Tally *tally = context;
  Partial *partial = &tally->partials[worker];
  if (!partial->packed && !partial_open(tally, partial)) return false;
  Slice share = share_of(tally, task);
  uint16_t rows[2][JOB_BLOCK_ROWS];
  Span span = {0};
  for (size_t b = 0; b <= share.count; b++) {
    Span coming = {0};
    if (b + 1 < share.count) tally_fetch_tested(tally->source, &share.blocks[b + 1]);
    if (b < share.count) {
      coming = tally_rows(tally->source, share, &share.blocks[b], rows[b % 2]);
      tally_fetch_rows(tally->source, &share.blocks[b], coming);
    }
    if (span.count > 0 && !tally_block(job, tally, partial, &share.blocks[b - 1], span)) return false;
    span = coming;
  }
  return true;
}

size_t tally_demand(Demand *demand, const TallySource *source, Slice slice) {
  const Scan *scan = source->scan;
  size_t values = (size_t)source->request->value_count;
  for (size_t b = 0; scan->is_paged && b < slice.count; b++) {
    const LiveBlock *live = &slice.blocks[b];
    if (demand_is_full(demand) && live->input != live[-1].input) return b;
    scan_demand_filters(demand, scan, live);
    for (int c = 0; c < scan->request.id_count; c++) {
      const ScanColumn *ids = &scan->inputs[live->input].ids[c];
      if (packing_constant(tally_key(source->request, c)->grouping, ids->ranges->blocks[live->block]) < 0)
        scan_demand(demand, live, ids->vector);
    }
    for (size_t v = 0; v < values; v++) scan_demand(demand, live, source->vectors[live->input * values + v]);
  }
  return slice.count;
}

static bool tally_waves(Job *job, Tally *tally, bool may_split, JobTask *task) {
  for (Slice left = tally->slice; left.count > 0 && !job_failed(job);) {
    Job wave = job_branch(job);
    Demand demand = {.job = &wave, .is_passing = true};
    tally->wave = left;
    if (!left.is_demanded) tally->wave.count = tally_demand(&demand, tally->source, left);
    tally->task_blocks = BLOCKS_PER_TASK + tally->wave.count / TASKS_PER_WORKER / (size_t)tally->workers;
    if (tally->task_blocks > MOST_BLOCKS_PER_TASK) tally->task_blocks = MOST_BLOCKS_PER_TASK;
    size_t tasks = (tally->wave.count + tally->task_blocks - 1) / tally->task_blocks;
    (void)(demand_meet(&demand) && job_parallel(job, tasks, may_split ? left.rows : 0, task, tally));
    job_end(&wave);
    left.blocks += tally->wave.count;
    left.count -= tally->wave.count;
  }
  return !job_failed(job);
}

static bool find_present(Job *job, Tally *tally, bool may_split) {
  if (!tally_waves(job, tally, may_split, see_keys)) return false;
  Selection *present = NULL;
  for (int worker = 0; worker < job->engine.threads; worker++) {
    Selection *seen = tally->partials[worker].seen;
    for (int32_t w = 0, words = seen && present ? seen->size / 32 + 1 : 0; w < words; w++)
      present->words[w] |= seen->words[w];
    if (!present) present = seen;
  }
  tally->present = selection_seal(present);
  return true;
}

static bool partial_merge(Job *job, const Tally *tally, Partial *to, const Partial *from) {
  size_t total = partial_groups(tally, from), width = (size_t)tally->layout.words;
  int value_count = tally->source->request->value_count;
  uint32_t *groups = sort_identity(job, total);
  for (size_t first = 0; groups && from->keys && first < total; first += JOB_BLOCK_ROWS) {
    KeyBatch batch = {from->keys->words + first * width, 1, width,
                      total - first < JOB_BLOCK_ROWS ? total - first : JOB_BLOCK_ROWS};
    if (!partial_add_keys(job, to, value_count, batch, groups + first)) return false;
  }
  for (int v = 0; groups && v < value_count; v++) {
    if (!to->accumulators[v]->reducer->merge(job, to->accumulators[v], from->accumulators[v], groups, total))
      return false;
  }
  return groups != NULL;
}

static bool emit_keys(Job *job, const Tally *tally, const Partial *partial, const uint32_t *groups, Frame *result) {
  const GroupRequest *request = tally->source->request;
  Vector *vectors[GROUP_MAX_KEYS];
  uint32_t *words = job_alloc(job, result->rows, sizeof *words);
  const uint32_t *keys = partial->keys ? partial->keys->words : NULL;
  if (tally->present) keys = (const uint32_t *)selection_list(job, tally->present);
  if (job_failed(job)) return false;
  for (int k = request->key_count; k-- > 0;) {
    Place place = tally->layout.places[k];
    if (k == request->key_count - 1 || place.word != tally->layout.places[k + 1].word) {
      for (size_t i = 0; i < result->rows; i++)
        words[i] = keys ? keys[groups[i] * (size_t)tally->layout.words + (size_t)place.word] : groups[i];
    }
    const Grouping *grouping = request->keys[k].grouping;
    vectors[k] = vector_new(job, VECTOR_I32, 0, result->rows);
    if (!vectors[k]) return false;
    packing_peel(job->engine.simd, words, result->rows, place.least, place.range,
                 grouping && !grouping->by_id ? grouping->ids : NULL, vectors[k]->data);
    if (!vector_seal(job, vectors[k])) return false;
  }
  for (int k = 0; k < request->key_count; k++) {
    if (!frame_put(job, result, request->keys[k].name, vectors[k])) return false;
  }
  return true;
}

static Frame *emit(Job *job, const Tally *tally, const Partial *partial) {
  const GroupRequest *request = tally->source->request;
  size_t total = partial_groups(tally, partial), count = 0;
  uint8_t *filled = job_zeroed(job, total, 1);
  uint32_t *groups = job_alloc(job, (total < tally->slice.rows ? total : tally->slice.rows) + 1, sizeof *groups);
  if (!filled || !groups) return NULL;
  for (int v = 0; v < request->value_count; v++) accumulator_mark(partial->accumulators[v], total, filled);
  for (size_t group = 0; group < total; group++) {
    groups[count] = (uint32_t)group;
    count += filled[group];
  }
  Frame *result = frame_new(job, count);
  if (!result || !emit_keys(job, tally, partial, groups, result)) return NULL;
  for (int v = 0; v < request->value_count; v++) {
    const char *name = request->values[v].name;
    if (name && !frame_put(job, result, name, accumulator_result(job, partial->accumulators[v], groups, count)))
      return NULL;
  }
  return result;
}

static bool affords_array(const Job *job, const Tally *tally, double bytes_per_row) {
  const GroupRequest *request = tally->source->request;
  double affordable = (double)tally->slice.rows / tally->workers * bytes_per_row * request->value_count +
                      (double)DENSE_BYTES_PER_BLOCK_ROW * job->engine.block_rows;
  return dense_bytes(request, &tally->layout, tally->is_listed) <= fmin(affordable, DENSE_MOST_BYTES);
}

/* Of the file that the first rows come from. An array may have far more cells than there are groups. */
static bool is_within_budget(const Tally *tally) {
  const TallySource *source = tally->source;
  const Vector *ids = tally->slice.count ? source->scan->inputs[tally->slice.blocks[0].input].ids[0].vector : NULL;
  double bytes = dense_bytes(source->request, &tally->layout, tally->is_listed) * tally->owner->engine.threads;
  return !ids || !ids->paging || bytes * SHARES_OF_BUDGET <= (double)ids->paging->shelf->budget;
}

static void choose_addressing(const Job *job, Tally *tally) {
  const GroupRequest *request = tally->source->request;
  double rankable = fmin((double)tally->slice.rows / tally->workers * RANKED_CELLS_PER_ROW, RANKED_MOST_CELLS);
  bool counts_sets = request->values[0].reduction == REDUCE_DISTINCT;
  tally->is_listed = counts_sets && !affords_array(job, tally, SET_BYTES_PER_ROW);
  if ((counts_sets && !tally->is_listed) || request->key_count == 0 ||
      (affords_array(job, tally, DENSE_BYTES_PER_ROW) && is_within_budget(tally)))
    tally->addressing = BY_KEY;
  else
    tally->addressing = tally->layout.cells <= rankable ? BY_RANK : BY_HASH;
}

Frame *tally_slice(Job *job, const TallySource *source, Slice slice, bool may_split) {
  const GroupRequest *request = source->request;
  Tally tally = {.owner = job, .source = source, .slice = slice};
  tally_lay_out(source, slice, &tally.layout);
  tally.workers = job_workers(job, (slice.count + BLOCKS_PER_TASK - 1) / BLOCKS_PER_TASK, may_split ? slice.rows : 0);
  choose_addressing(job, &tally);
  if (tally.addressing == BY_RANK && !find_present(job, &tally, may_split)) return NULL;
  double groups = tally.addressing == BY_HASH ? (double)slice.rows : (double)array_groups(&tally);
  tally.intakes = job_alloc(job, (size_t)request->value_count, sizeof *tally.intakes);
  if (!tally.intakes) return NULL;
  for (int v = 0; v < request->value_count; v++) {
    tally.intakes[v] = intake_of(request, &tally.layout, tally.is_listed, v);
    tally.intakes[v].values = shape_of_value(source, slice, v);
    tally.intakes[v].rows = slice.rows;
    tally.intakes[v].is_small = groups <= (double)FEW_GROUPS_PER_BLOCK_ROW * job->engine.block_rows &&
                                groups * ROWS_PER_FEW_GROUP <= (double)slice.rows;
    tally.intakes[v].is_large = groups > (double)CACHED_GROUPS_PER_BLOCK_ROW * job->engine.block_rows;
  }
  Partial *whole = &tally.partials[0];
  if (!tally_waves(job, &tally, may_split, tally_blocks) || (!whole->packed && !partial_open(&tally, whole)))
    return NULL;
  for (int worker = 1; worker < job->engine.threads; worker++) {
    if (tally.partials[worker].packed && !partial_merge(job, &tally, whole, &tally.partials[worker])) return NULL;
  }
  return emit(job, &tally, whole);
}
