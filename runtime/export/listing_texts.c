#include "export/listing_texts.h"

enum { BLOCKS_PER_STRETCH = 8, FETCHED_AHEAD = 16 };

typedef struct Search {
  const Listing *listing;
  int field;
  const int32_t *ids;
  ListingTexts *found;
} Search;

typedef struct Packing {
  const ListingTexts *found;
  bool terminated;
  char *bytes;
  int64_t *offsets;
} Packing;

static size_t stretches_of(const ListingTexts *found) { return (found->count + found->stretch - 1) / found->stretch; }

static size_t end_of(const ListingTexts *found, size_t stretch) {
  size_t end = (stretch + 1) * found->stretch;
  return end < found->count ? end : found->count;
}

int32_t *listing_ids(Job *job, const Listing *listing, int field) {
  int32_t *ids = job_alloc(job, listing->records, sizeof *ids);
  if (ids) vector_read_ids(listing->columns[field].vector, vector_span(job, 0, listing->records), ids);
  return ids;
}

static bool find_stretch(Job *job, void *context, size_t stretch, int worker) {
  (void)job, (void)worker;
  const Search *search = context;
  ListingTexts *found = search->found;
  size_t bytes = 0;
  for (size_t i = stretch * found->stretch, end = end_of(found, stretch); i < end; i++) {
    Text text = search->ids[i] < 0 ? text_of("") : listing_text(search->listing, search->field, search->ids[i]);
    found->texts[i] = text;
    bytes += text.length;
  }
  found->stretch_bytes[stretch] = bytes;
  return true;
}

bool listing_find_texts(Job *job, const Listing *listing, int field, const int32_t *ids, size_t count,
                        ListingTexts *found) {
  *found = (ListingTexts){.count = count, .stretch = (size_t)job->engine.block_rows * BLOCKS_PER_STRETCH};
  size_t stretches = stretches_of(found);
  found->texts = job_alloc(job, count, sizeof *found->texts);
  found->stretch_bytes = job_alloc(job, stretches, sizeof *found->stretch_bytes);
  if (job_failed(job) || !job_parallel(job, stretches, count, find_stretch, &(Search){listing, field, ids, found}))
    return false;
  for (size_t stretch = 0; stretch < stretches; stretch++) {
    size_t own = found->stretch_bytes[stretch];
    found->stretch_bytes[stretch] = found->bytes;
    found->bytes += own;
  }
  return true;
}

static bool pack_stretch(Job *job, void *context, size_t stretch, int worker) {
  (void)job, (void)worker;
  const Packing packing = *(const Packing *)context;
  const Text *texts = packing.found->texts;
  size_t first = stretch * packing.found->stretch, end = end_of(packing.found, stretch);
  size_t offset = packing.found->stretch_bytes[stretch] + (packing.terminated ? first : 0);
  for (size_t i = first; i < end; i++) {
    if (i + FETCHED_AHEAD < end) {
      __builtin_prefetch(texts[i + FETCHED_AHEAD].bytes);
      __builtin_prefetch(texts[i + FETCHED_AHEAD].bytes + texts[i + FETCHED_AHEAD].length);
    }
    if (texts[i].length) memcpy(packing.bytes + offset, texts[i].bytes, texts[i].length);
    offset += texts[i].length;
    if (packing.terminated) packing.bytes[offset++] = '\0';
    packing.offsets[i + 1] = (int64_t)offset;
  }
  return true;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the tasks write `bytes` */
bool listing_pack_texts(Job *job, const ListingTexts *found, bool terminated, char *bytes, int64_t *offsets) {
  offsets[0] = 0;
  return job_parallel(job, stretches_of(found), found->count, pack_stretch,
                      &(Packing){found, terminated, bytes, offsets});
}
