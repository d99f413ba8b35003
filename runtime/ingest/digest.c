#include "ingest/digest.h"

#include "source/figure.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ID_BITS = 119, WORD_BITS = 64 };

static Vector *read_contents(Job *job, const Batch *batch, const Digest *digest) {
  Vector *vector = vector_new(job, VECTOR_I64, 0, batch->rows);
  if (!vector) return NULL;
  uint64_t *hashes = vector->data;
  for (size_t row = 0; row < batch->rows; row++) hashes[row] = digest->seed;
  for (int c = 0; c < digest->count; c++) {
    Cells cells = batch_column(batch, digest->columns[c]);
    for (size_t row = 0; row < batch->rows; row++) {
      Text cell = cells_at(cells, row);
      hashes[row] = XXH3_64bits_withSeed(cell.bytes, cell.length, hashes[row]);
    }
  }
  for (size_t row = 0; row < batch->rows; row++) hashes[row] >>= WORD_BITS - DIGEST_CONTENT_BITS;
  return vector_seal(job, vector);
}

/* Only its usual spelling, since 01 is not 1. */
static bool read_whole(Text cell, int64_t *whole) {
  int scale;
  return cell.length && cell.bytes[0] >= '1' && cell.bytes[0] <= '9' && figure_read_short(cell, '0', whole, &scale);
}

static Wide hash_of_id(const Batch *batch, size_t row, const Digest *digest, size_t *length) {
  XXH128_hash_t state = {0, 0};
  for (int c = 0; c < digest->count; c++) {
    Text cell = batch_cell(batch, row, digest->columns[c]);
    XXH128_hash_t pair[] = {state, XXH3_128bits(cell.bytes, cell.length)};
    state = XXH3_128bits(pair, sizeof pair);
    *length += cell.length;
  }
  return (Wide)1 << ID_BITS | (Wide)(state.high64 >> (2 * WORD_BITS - ID_BITS)) << WORD_BITS | state.low64;
}

static Vector *read_ids(Job *job, const Source *source, Batch *batch, const Digest *digest) {
  Vector *vector = vector_new(job, VECTOR_I128, 0, batch->rows);
  if (!vector) return NULL;
  Wide *ids = vector->data;
  for (size_t row = 0; row < batch->rows; row++) {
    Text first = batch_cell(batch, row, digest->columns[0]);
    size_t length = first.length;
    int64_t whole = 0;
    bool is_whole = digest->count == 1 && (text_equal(first, text_of("0")) || read_whole(first, &whole));
    ids[row] = is_whole ? whole : hash_of_id(batch, row, digest, &length);
    if (length == 0 && !batch_fault(batch, row, "column %s: the row has no id; give it one",
                                    TEXT_QUOTED(cell_list_at(source->names, (size_t)digest->columns[0])))) {
      return NULL;
    }
  }
  return vector_seal(job, vector);
}

void digest_declare(const Digest *digest, Source *source) {
  for (int c = 0; c < digest->count; c++) source_use(source, digest->columns[c], COLUMN_READ);
}

Vector *digest_read(Job *job, const Source *source, Batch *batch, const Digest *digest) {
  for (int c = 0; c < digest->count; c++) {
    if (!batch_spell(batch, digest->columns[c])) return NULL;
  }
  return digest->identifies ? read_ids(job, source, batch, digest) : read_contents(job, batch, digest);
}

Vector *digest_read_all(Job *job, Source *source, const Digest *digest) {
  Vector *all = vector_new(job, VECTOR_I8, 0, 0);
  digest_declare(digest, source);
  for (Batches batches; all && source_next(job, source, &batches) && batches.count;) {
    Job turn = job_branch(job);
    for (size_t b = 0; b < batches.count; b++) {
      const Vector *some = digest_read(&turn, source, batches.items[b], digest);
      if (!some || !source_require_good(&turn, source, batches.items[b], "") ||
          !vector_append(&turn, all, some, 0, some->count)) {
        break;
      }
    }
    job_end(&turn);
    if (job_failed(job)) return NULL;
  }
  return job_failed(job) ? NULL : all;
}
