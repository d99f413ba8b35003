#include "store/reconcile.h"

#include "frame/keys.h"
#include "paging/paging.h"
#include "store/cluster.h"

enum { WORDS = sizeof(Wide) / sizeof(uint32_t), STAMP_WORDS = 2, CHUNK = 256 };

typedef struct Matching {
  const Reconciling *reconciling;
  Reconciled *reconciled;
  Keys *stamps;
  uint32_t *unmatched; /* by stamp: how many of the rows read have met no stored twin */
  Keys *ids;
  size_t read_ids; /* the ids after these were cancelled */
} Matching;

typedef enum Fate { FATE_STAYS, FATE_GOES, FATE_RETIRES } Fate;

static Span chunk_at(const Job *job, const Frame *frame, size_t start) {
  return vector_span(job, start, frame->rows - start < CHUNK ? frame->rows - start : CHUNK);
}

static bool hold(Job *job, const Frame *frame, const char *name) {
  const Column *column = name ? frame_find(frame, name) : NULL;
  return !column || paging_hold(job, column->vector);
}

/* A column that is absent, or was never whole numbers, is empty. */
static void read_wholes(const Frame *frame, const char *name, Span span, Wide *values) {
  const Column *column = name ? frame_find(frame, name) : NULL;
  if (column && column->vector->type != VECTOR_F64 && column->vector->scale == 0) {
    vector_read(column->vector, span, VECTOR_I128, 0, values);
    return;
  }
  for (size_t i = 0; i < span.count; i++) values[i] = VECTOR_EMPTY_I128;
}

static KeyBatch read_keys(const Frame *frame, const char *name, Span span, uint32_t *words) {
  Wide values[CHUNK];
  read_wholes(frame, name, span, values);
  for (size_t i = 0; i < span.count; i++) {
    for (size_t w = 0; w < WORDS; w++) words[i * WORDS + w] = (uint32_t)(values[i] >> 32 * w);
  }
  return (KeyBatch){words, 1, WORDS, span.count};
}

/* Counts each key's rows in `counts`, unless that is NULL. Returns the least number that a key had. */
static size_t add_keys(Job *job, Keys *keys, Frames frames, const char *name, uint32_t *counts) {
  uint32_t words[CHUNK * WORDS], numbers[CHUNK];
  size_t least = SIZE_MAX;
  for (size_t f = 0; name && f < frames.count; f++) {
    Job turn = job_branch(job);
    size_t rows = hold(&turn, frames.items[f], name) ? frames.items[f]->rows : 0;
    for (size_t start = 0; start < rows; start += CHUNK) {
      Span span = chunk_at(job, frames.items[f], start);
      if (!keys_add(job, keys, read_keys(frames.items[f], name, span, words), numbers)) break;
      for (size_t i = 0; i < span.count; i++) {
        if (counts) counts[numbers[i]]++;
        if (numbers[i] < least) least = numbers[i];
      }
    }
    job_end(&turn);
  }
  return least;
}

static void find_keys(const Keys *keys, const Frame *frame, const char *name, Span span, uint32_t *numbers) {
  uint32_t words[CHUNK * WORDS];
  if (keys->count) {
    keys_find(keys, read_keys(frame, name, span, words), numbers);
    return;
  }
  for (size_t i = 0; i < span.count; i++) numbers[i] = KEYS_ABSENT;
}

static bool take_one(Matching *matching, uint32_t stamp) {
  if (stamp == KEYS_ABSENT || matching->unmatched[stamp] == 0) return false;
  matching->unmatched[stamp]--;
  return true;
}

static size_t bucket_of(Wide stamp) { return (size_t)(stamp & (RECONCILE_BUCKETS - 1)); }

/* Sets the Fate of each row of the span. */
typedef void Judge(Matching *matching, const Frame *segment, Span span, uint8_t *fates);

static void judge_stored(Matching *matching, const Frame *segment, Span span, uint8_t *fates) {
  const Reconciling *reconciling = matching->reconciling;
  Reconciled *counts = matching->reconciled;
  Wide stamps[CHUNK], marks[CHUNK];
  uint32_t twins[CHUNK], ids[CHUNK];
  read_wholes(segment, reconciling->stamp, span, stamps);
  read_wholes(segment, reconciling->mark, span, marks);
  find_keys(matching->stamps, segment, reconciling->stamp, span, twins);
  find_keys(matching->ids, segment, reconciling->id, span, ids);
  for (size_t i = 0; i < span.count; i++) {
    fates[i] = FATE_STAYS;
    if (stamps[i] == VECTOR_EMPTY_I128 || (stamps[i] >= 0 && take_one(matching, twins[i]))) continue;
    if (ids[i] != KEYS_ABSENT) {
      fates[i] = FATE_GOES;
      ++*(ids[i] < matching->read_ids ? &counts->replaced : &counts->cancelled);
    } else if (stamps[i] >= 0 && reconciling->whole[bucket_of(stamps[i])]) {
      fates[i] = reconciling->retires ? FATE_RETIRES : FATE_GOES;
      counts->gone++;
    }
    counts->overwritten += fates[i] == FATE_GOES && marks[i] == VECTOR_EMPTY_I128;
  }
}

static void judge_read(Matching *matching, const Frame *segment, Span span, uint8_t *fates) {
  uint32_t twins[CHUNK];
  find_keys(matching->stamps, segment, matching->reconciling->stamp, span, twins);
  for (size_t i = 0; i < span.count; i++) fates[i] = take_one(matching, twins[i]) ? FATE_STAYS : FATE_GOES;
}

static const Frame *with_retired(Job *job, const Frame *segment, const char *stamp, const uint8_t *fates) {
  Frame *copy = frame_copy(job, segment);
  Vector *vector = vector_new(job, VECTOR_I128, 0, segment->rows);
  if (!copy || !vector) return NULL;
  Wide *stamps = vector->data;
  read_wholes(segment, stamp, vector_span(job, 0, segment->rows), stamps);
  for (size_t row = 0; row < segment->rows; row++) {
    if (fates[row] == FATE_RETIRES) stamps[row] = RECONCILE_RETIRED;
  }
  return frame_put(job, copy, stamp, vector_seal(job, vector)) ? copy : NULL;
}

static const Frame *sifted(Job *job, Matching *matching, const Frame *segment, Judge *judge) {
  const Reconciling *reconciling = matching->reconciling;
  if (!frame_find(segment, reconciling->stamp)) return segment;
  if (paging_dropped(segment) && !(segment = paging_resident(job, segment))) return NULL;
  uint8_t *fates = job_alloc(job, segment->rows, 1);
  uint32_t *rows = job_alloc(job, segment->rows, sizeof *rows);
  if (!fates || !rows || !hold(job, segment, reconciling->stamp) || !hold(job, segment, reconciling->mark) ||
      !hold(job, segment, reconciling->id)) {
    return NULL;
  }
  for (size_t start = 0; start < segment->rows; start += CHUNK) {
    judge(matching, segment, chunk_at(job, segment, start), fates + start);
  }
  size_t count = 0;
  for (size_t row = 0; row < segment->rows; row++) {
    rows[count] = (uint32_t)row;
    count += fates[row] != FATE_GOES;
  }
  bool any_retires = memchr(fates, FATE_RETIRES, segment->rows) != NULL;
  if (count == segment->rows && !any_retires) return segment;
  if (paging_applies(segment)) segment = paging_resident(job, segment);
  if (segment && any_retires) segment = with_retired(job, segment, reconciling->stamp, fates);
  const Frame *rest = segment ? frame_take(job, segment, rows, count, false) : NULL;
  return rest && count ? cluster_in_place(job, rest, NULL, reconciling->dimension_count) : rest;
}

static bool sift_all(Job *job, Matching *matching, Frames segments, Judge *judge, Frames *left) {
  *left = (Frames){job_alloc(job, segments.count, sizeof(Frame *)), 0};
  for (size_t s = 0; s < segments.count && !job_failed(job); s++) {
    Job turn = job_branch(job);
    const Frame *rest = sifted(&turn, matching, segments.items[s], judge);
    if (rest && rest->rows) left->items[left->count++] = job_keep(job, rest);
    job_end(&turn);
  }
  return !job_failed(job);
}

static bool any_has(Frames segments, const char *column) {
  for (size_t s = 0; s < segments.count; s++) {
    if (frame_find(segments.items[s], column)) return true;
  }
  return false;
}

bool reconcile(Job *job, const Reconciling *reconciling, Reconciled *reconciled) {
  *reconciled = (Reconciled){.left = reconciling->stored, .added = reconciling->read};
  size_t rows = frame_total_rows(reconciling->read);
  Matching matching = {reconciling, reconciled, .stamps = keys_new(job, STAMP_WORDS), .ids = keys_new(job, WORDS)};
  if (job_failed(job)) return false;
  (void)add_keys(job, matching.ids, reconciling->read, reconciling->id, NULL);
  matching.read_ids = matching.ids->count;
  size_t least_cancelled = add_keys(job, matching.ids, reconciling->cancelled, reconciling->id, NULL);
  reconciled->repeats_id = reconciling->id && (matching.read_ids < rows || least_cancelled < matching.read_ids);
  if (reconciled->repeats_id || !any_has(reconciling->stored, reconciling->stamp)) return !job_failed(job);
  if (!(matching.unmatched = job_zeroed(job, rows, sizeof *matching.unmatched))) return false;
  (void)add_keys(job, matching.stamps, reconciling->read, reconciling->stamp, matching.unmatched);
  return sift_all(job, &matching, reconciling->stored, judge_stored, &reconciled->left) &&
         sift_all(job, &matching, reconciling->read, judge_read, &reconciled->added);
}

static void tally_segment(Job *job, const Frame *segment, const char *stamp, Bucket *buckets) {
  if (!frame_find(segment, stamp) || !hold(job, segment, stamp)) return;
  for (size_t start = 0; start < segment->rows; start += CHUNK) {
    Span span = chunk_at(job, segment, start);
    Wide stamps[CHUNK];
    read_wholes(segment, stamp, span, stamps);
    for (size_t i = 0; i < span.count; i++) {
      if (stamps[i] < 0) continue;
      buckets[bucket_of(stamps[i])].count++;
      buckets[bucket_of(stamps[i])].sum += (int64_t)((uint64_t)stamps[i] / RECONCILE_BUCKETS & INT32_MAX);
    }
  }
}

bool reconcile_tally(Job *job, Frames stored, const char *stamp, Bucket *buckets) {
  for (size_t s = 0; s < stored.count && !job_failed(job); s++) {
    Job turn = job_branch(job);
    tally_segment(&turn, stored.items[s], stamp, buckets);
    job_end(&turn);
  }
  return !job_failed(job);
}
