#include "scan/postings.h"

#include "base/sort.h"
#include "paging/paging.h"

/* A lookup misses the cache, and so costs about as much as scanning this share of a block. */
enum { LOOKUPS_PER_BLOCK = 16, ROWS_PER_BUCKET = 2 };

typedef struct Indexing {
  Frames segments;
  const char *column;
} Indexing;

/* An index of that column, with no rows yet. */
static Postings shape_of(const Frame *segment, const Column *column, size_t *buckets) {
  IdRange whole = column->ranges->whole;
  Postings shape = {0};
  while ((size_t)((whole.greatest - whole.least) >> shape.shift) > segment->rows / ROWS_PER_BUCKET) shape.shift++;
  *buckets = (size_t)((whole.greatest - whole.least) >> shape.shift) + 1;
  shape.bytes = sizeof(Postings) + (*buckets + 2 + segment->rows) * sizeof(uint32_t);
  return shape;
}

static bool index_segment(Job *job, void *context, size_t index, int worker) {
  (void)worker;
  const Indexing *indexing = context;
  const Frame *segment = indexing->segments.items[index];
  const Column *column = frame_find(segment, indexing->column);
  IdRange whole = column->ranges->whole;
  size_t buckets;
  Postings shape = shape_of(segment, column, &buckets);
  int shift = shape.shift;
  Postings *postings = job_new(job, shape.bytes, NULL);
  const int32_t *ids = frame_ids(job, segment, indexing->column, INT32_MAX);
  if (!postings || !ids) return false;
  postings->shift = shift;
  postings->bytes = shape.bytes;
  uint32_t *starts = postings->starts = (uint32_t *)(postings + 1);
  postings->rows = starts + buckets + 2;
  for (size_t row = 0; row < segment->rows; row++) starts[((ids[row] - whole.least) >> shift) + 2]++;
  for (size_t bucket = 2; bucket <= buckets; bucket++) starts[bucket] += starts[bucket - 1];
  for (size_t row = 0; row < segment->rows; row++)
    postings->rows[starts[((ids[row] - whole.least) >> shift) + 1]++] = (uint32_t)row;
  column->ranges->postings = shared_retain(postings);
  return true;
}

size_t postings_bytes(Frames segments, const char *name) {
  size_t bytes = 0;
  for (size_t s = 0; s < segments.count; s++) {
    const Column *column = frame_find(segments.items[s], name);
    if (column && column->ranges && column->ranges->postings) bytes += column->ranges->postings->bytes;
  }
  return bytes;
}

static Frames to_index(Job *job, Frames segments, const char *name, size_t room) {
  Frames chosen = {job_alloc(job, segments.count, sizeof(Frame *)), 0};
  size_t bytes = postings_bytes(segments, name), buckets;
  for (size_t s = segments.count; chosen.items && s-- > 0;) {
    const Column *column = frame_find(segments.items[s], name);
    if (!column || !column->ranges || column->ranges->postings) continue;
    bytes += shape_of(segments.items[s], column, &buckets).bytes;
    if (bytes <= room) chosen.items[chosen.count++] = segments.items[s];
  }
  return chosen;
}

bool postings_build(Job *job, Frames all, const char *column, size_t room) {
  Frames segments = to_index(job, all, column, room);
  for (size_t end = 0; end < segments.count && !job_failed(job);) {
    Job wave = job_branch(job);
    Demand demand = {.job = &wave};
    Indexing indexing = {{segments.items + end, 0}, column};
    for (; end < segments.count && !demand_is_full(&demand); end++, indexing.segments.count++) {
      const Vector *ids = frame_find(segments.items[end], column)->vector;
      demand_add(&demand, ids, 0, ids->count);
    }
    (void)(demand_meet(&demand) &&
           job_parallel(job, indexing.segments.count, frame_total_rows(indexing.segments), index_segment, &indexing));
    job_end(&wave);
  }
  return !job_failed(job);
}

bool postings_pay(const Job *job, IdRange ids, const Selection *selection, size_t rows) {
  double members = selection_count_between(selection, ids.least, ids.greatest);
  double hits = members * (double)rows / (ids.greatest - ids.least + 1);
  return (members + hits) * job->engine.block_rows < (double)rows * LOOKUPS_PER_BLOCK;
}

/* Lists the rows of each bucket that has a selected member, or only counts them if `rows` is NULL. */
static size_t list_buckets(const Ranges *ranges, const Selection *selection, uint32_t *rows) {
  const Postings *postings = ranges->postings;
  IdRange whole = ranges->whole;
  size_t count = 0;
  int32_t last = selection->last < whole.greatest ? selection->last : whole.greatest;
  int32_t id = selection_next(selection, selection->first > whole.least ? selection->first : whole.least);
  while (id <= last) {
    int32_t bucket = (id - whole.least) >> postings->shift;
    size_t start = postings->starts[bucket], size = postings->starts[bucket + 1] - start;
    for (size_t i = 0; rows && i < size; i++) rows[count + i] = postings->rows[start + i];
    count += size;
    int64_t next = whole.least + (((int64_t)bucket + 1) << postings->shift);
    id = next > last ? INT32_MAX : selection_next(selection, (int32_t)next);
  }
  return count;
}

static bool sort_picks(Job *job, Picks *picks) {
  bool is_sorted = true;
  for (size_t i = 1; i < picks->count; i++) is_sorted &= picks->rows[i - 1] < picks->rows[i];
  if (is_sorted) return true;
  Job scratch = job_branch(job);
  uint64_t *keys = job_alloc(&scratch, picks->count, sizeof *keys);
  for (size_t i = 0; keys && i < picks->count; i++) keys[i] = picks->rows[i];
  is_sorted = keys && sort_by_key(&scratch, keys, picks->rows, picks->count);
  job_end(&scratch);
  return is_sorted;
}

const Picks *postings_pick(Job *job, const Vector *ids, const Ranges *ranges, const Selection *selection,
                           const Picks *among) {
  size_t count = list_buckets(ranges, selection, NULL), kept = 0, other = 0;
  bool is_shared = ranges->postings->shift > 0 && count > 0;
  Picks *picks = job_alloc(job, 1, sizeof *picks + count * sizeof *picks->rows);
  if (!picks || (is_shared && !paging_hold(job, ids))) return NULL;
  picks->count = list_buckets(ranges, selection, picks->rows);
  if (!sort_picks(job, picks)) return NULL;
  for (size_t i = 0; i < count; i++) {
    uint32_t row = picks->rows[kept] = picks->rows[i];
    while (among && other < among->count && among->rows[other] < row) other++;
    bool is_among = !among || (other < among->count && among->rows[other] == row);
    kept += is_among && (!is_shared || selection_has(selection, vector_id(ids, row)));
  }
  picks->count = kept;
  return picks;
}
