#include "frame/join.h"

#include "base/simd.h"
#include "frame/keys.h"
#include "outline/selection.h"

#include <math.h>

enum { SLOTS_PER_ROW = 8 };

typedef struct Matching {
  const Frame *frame;
  const char *const *on;
  Keys *keys;
  Selection **held;  /* by key: the right frame's members, if ranks among those stand for ids */
  uint32_t *numbers; /* by row */
} Matching;

/* Any other member gets the rank after the last, and a total stays negative. */
SIMD_KERNEL(rank_ids, (const Selection *held, int32_t *restrict ids, size_t count), (held, ids, count)) {
  const Selection members = *held;
  for (size_t i = 0; i < count; i++) {
    int32_t id = ids[i] < 0 ? 0 : ids[i];
    ids[i] = ids[i] < 0 ? -1 : selection_has(&members, id) ? selection_rank(&members, id) : members.count;
  }
}

static bool read_keys(Job *job, const Matching *matching, size_t block, KeyBatch *batch) {
  size_t start = block * JOB_BLOCK_ROWS, left = matching->frame->rows - start;
  Span span = vector_span(job, start, left < JOB_BLOCK_ROWS ? left : JOB_BLOCK_ROWS);
  int32_t *ids = job_alloc(job, (size_t)matching->keys->width * span.count, sizeof *ids);
  if (!ids) return false;
  for (int k = 0; k < matching->keys->width; k++) {
    const Vector *vector = frame_vector(job, matching->frame, matching->on[k]);
    if (!vector) return false;
    if (vector->type > VECTOR_I32 || vector->scale != 0) {
      return job_fail(job, "the column %s does not hold members, so frames cannot be joined on it",
                      TEXT_QUOTED(text_of(matching->on[k])));
    }
    int32_t *column = ids + (size_t)k * span.count;
    vector_read_ids(vector, span, column);
    if (matching->held) SIMD_CHOOSE(span.simd, rank_ids)(matching->held[k], column, span.count);
  }
  *batch = (KeyBatch){(const uint32_t *)ids, span.count, 1, span.count};
  return true;
}

static bool add_block(Job *job, void *context, size_t block, int worker) {
  (void)worker;
  const Matching *matching = context;
  KeyBatch batch;
  return read_keys(job, matching, block, &batch) &&
         keys_add(job, matching->keys, batch, matching->numbers + block * JOB_BLOCK_ROWS);
}

static bool find_block(Job *job, void *context, size_t block, int worker) {
  (void)worker;
  const Matching *matching = context;
  KeyBatch batch;
  if (!read_keys(job, matching, block, &batch)) return false;
  keys_find(matching->keys, batch, matching->numbers + block * JOB_BLOCK_ROWS);
  return true;
}

static Selection *members_held(Job *job, const Vector *vector, int32_t size) {
  Selection *held = selection_new(job, size);
  for (size_t start = 0; held && start < vector->count; start += JOB_BLOCK_ROWS) {
    int32_t ids[JOB_BLOCK_ROWS];
    Span span = vector_block(job, start, vector->count);
    vector_read_ids(vector, span, ids);
    for (size_t i = 0; i < span.count; i++) {
      if (ids[i] >= 0 && !selection_has(held, ids[i])) selection_add(held, ids[i]);
    }
  }
  return selection_seal(held);
}

/* An array where the members leave few enough gaps, with one more place in each key for totals. Failing that, an array
 * by their ranks, which closes the gaps between the months of a calendar of days, say. */
static bool open_keys(Job *job, Matching *matching, const Frame *left, int key_count) {
  const Frame *right = matching->frame;
  uint32_t *sizes = job_alloc(job, (size_t)key_count, sizeof *sizes);
  double slots = 1, affordable = fmin((double)(left->rows + right->rows) * SLOTS_PER_ROW, FRAME_MAX_ROWS);
  bool can_rank = key_count > 1;
  for (int k = 0; k < key_count; k++) {
    const Vector *ours = frame_vector(job, left, matching->on[k]), *theirs = frame_vector(job, right, matching->on[k]);
    if (!sizes || !ours || !theirs) return false;
    double size = fmax(ours->magnitude, theirs->magnitude) + 2;
    slots *= size;
    sizes[k] = (uint32_t)fmin(size, FRAME_MAX_ROWS);
    can_rank &= size <= affordable && theirs->type <= VECTOR_I32 && theirs->scale == 0;
  }
  if (slots > affordable && can_rank) {
    Selection **held = job_alloc(job, (size_t)key_count, sizeof(Selection *));
    slots = 1;
    for (int k = 0; k < key_count && slots <= affordable; k++) {
      if (!held || !(held[k] = members_held(job, frame_vector(job, right, matching->on[k]), (int32_t)sizes[k])))
        return false;
      slots *= sizes[k] = (uint32_t)held[k]->count + 2;
    }
    if (slots <= affordable) matching->held = held;
  }
  matching->keys = slots <= affordable ? keys_new_direct(job, key_count, sizes) : keys_new(job, key_count);
  if (matching->keys) matching->keys->most = right->rows;
  return matching->keys != NULL;
}

static size_t blocks_in(const Frame *frame) { return (frame->rows + JOB_BLOCK_ROWS - 1) / JOB_BLOCK_ROWS; }

/* Whether each row has the same members in both, as when both come from one scan. */
static bool are_aligned(Job *job, const Frame *left, const Frame *right, const char *const *on, int key_count) {
  if (left->rows != right->rows || key_count == 0) return false;
  for (int k = 0; k < key_count; k++) {
    const Column *ours = frame_find(left, on[k]), *theirs = frame_find(right, on[k]);
    if (!ours || !theirs || ours->vector->type > VECTOR_I32 || theirs->vector->type > VECTOR_I32) return false;
    for (size_t start = 0; ours->vector != theirs->vector && start < left->rows; start += JOB_BLOCK_ROWS) {
      int32_t our_ids[JOB_BLOCK_ROWS], their_ids[JOB_BLOCK_ROWS];
      Span span = vector_span(job, start, left->rows - start < JOB_BLOCK_ROWS ? left->rows - start : JOB_BLOCK_ROWS);
      vector_read_ids(ours->vector, span, our_ids);
      vector_read_ids(theirs->vector, span, their_ids);
      if (memcmp(our_ids, their_ids, span.count * sizeof *our_ids) != 0) return false;
    }
  }
  return true;
}

/* Adds the given rows of the right frame's columns, other than those that are joined on. NULL stands for all. */
static Frame *add_right_columns(Job *job, Frame *result, const Frame *right, const char *const *on, int key_count,
                                const uint32_t *rows, bool gaps) {
  for (int c = 0; result && c < right->column_count; c++) {
    const Column *column = &right->columns[c];
    int k = 0;
    while (k < key_count && strcmp(on[k], column->name) != 0) k++;
    if (k < key_count) continue;
    const Vector *cells = rows ? vector_take(job, column->vector, rows, result->rows, gaps) : column->vector;
    if (!frame_put(job, result, column->name, cells)) return NULL;
  }
  return result;
}

static Frame *join_every(Job *job, const Matching *left, const Frame *right, const uint32_t *right_keys) {
  uint32_t *starts = job_zeroed(job, left->keys->count + 2, sizeof *starts),
           *by_key = job_alloc(job, right->rows, sizeof *by_key);
  if (!starts || !by_key) return NULL;
  for (size_t row = 0; row < right->rows; row++) starts[right_keys[row] + 2]++;
  for (size_t key = 2; key <= left->keys->count; key++) starts[key] += starts[key - 1];
  for (size_t row = 0; row < right->rows; row++) by_key[starts[right_keys[row] + 1]++] = (uint32_t)row;
  size_t count = 0;
  for (size_t row = 0; row < left->frame->rows; row++) {
    if (left->numbers[row] != KEYS_ABSENT) count += starts[left->numbers[row] + 1] - starts[left->numbers[row]];
  }
  if (!frame_check_filled(job, count)) return NULL;
  uint32_t *left_rows = job_alloc(job, count, sizeof *left_rows),
           *right_rows = job_alloc(job, count, sizeof *right_rows);
  if (!left_rows || !right_rows) return NULL;
  for (size_t row = 0, made = 0; row < left->frame->rows; row++) {
    uint32_t key = left->numbers[row];
    if (key == KEYS_ABSENT) continue;
    for (uint32_t at = starts[key]; at < starts[key + 1]; at++, made++) {
      left_rows[made] = (uint32_t)row;
      right_rows[made] = by_key[at];
    }
  }
  return add_right_columns(job, frame_take(job, left->frame, left_rows, count, false), right, left->on,
                           left->keys->width, right_rows, false);
}

Frame *join_frames(Job *job, const Frame *left, const Frame *right, const char *const *on, int key_count,
                   JoinKind kind) {
  _Static_assert(KEYS_ABSENT == VECTOR_NO_ROW, "a key's number is used as a row");
  if (kind < JOIN_ANTI && are_aligned(job, left, right, on, key_count))
    return add_right_columns(job, frame_copy(job, left), right, on, key_count, NULL, false);
  Matching matching = {right, on, .numbers = job_alloc(job, right->rows, sizeof(uint32_t))};
  if (!matching.numbers || !open_keys(job, &matching, left, key_count) ||
      !job_parallel(job, blocks_in(right), 0, add_block, &matching))
    return NULL;
  if (kind < JOIN_ANTI && matching.keys->count < right->rows) {
    job_record_error(job, "the frame to join has several rows for the same members; roll it up first");
    return NULL;
  }
  const uint32_t *right_keys = matching.numbers;
  matching.frame = left;
  matching.numbers = job_alloc(job, left->rows, sizeof(uint32_t));
  if (!matching.numbers || !job_parallel(job, blocks_in(left), left->rows, find_block, &matching)) return NULL;
  uint32_t *matches = matching.numbers;
  if (kind == JOIN_EVERY) return join_every(job, &matching, right, right_keys);
  if (kind == JOIN_LEFT) return add_right_columns(job, frame_copy(job, left), right, on, key_count, matches, true);
  uint32_t *kept = job_alloc(job, left->rows, sizeof *kept);
  if (!kept) return NULL;
  size_t count = 0;
  for (size_t row = 0; row < left->rows; row++) {
    if ((matches[row] == KEYS_ABSENT) != (kind == JOIN_ANTI)) continue;
    matches[count] = matches[row];
    kept[count++] = (uint32_t)row;
  }
  Frame *result = count == left->rows ? frame_copy(job, left) : frame_take(job, left, kept, count, false);
  return kind == JOIN_ANTI ? result : add_right_columns(job, result, right, on, key_count, matches, false);
}
