/* Reads the texts of many members at once. Those of a large dimension lie scattered, so fetching them one by one would
 * mostly wait for memory. */
#ifndef EXPORT_LISTING_TEXTS_H
#define EXPORT_LISTING_TEXTS_H

#include "base/simd.h"
#include "export/listing.h"

enum { LISTING_FETCHED_RECORDS = 64, LISTING_CACHED_MEMBERS = 16384 };

/* To call before reading each record in turn: it has the texts of the next few fetched together. It must be inlined, as
 * GCC drops a call that only prefetches. */
SIMD_INLINE void listing_fetch_ahead(const Listing *listing, size_t record) {
  for (int field = 0; record % LISTING_FETCHED_RECORDS == 0 && field < listing->fields; field++) {
    if (listing->columns[field].outline->count <= LISTING_CACHED_MEMBERS) continue;
    int32_t ids[LISTING_FETCHED_RECORDS];
    size_t count =
        listing->records - record < LISTING_FETCHED_RECORDS ? listing->records - record : LISTING_FETCHED_RECORDS;
    vector_read_ids(listing->columns[field].vector, (Span){.start = record, .count = count}, ids);
    for (size_t i = 0; i < count; i++) {
      if (ids[i] < 0) continue;
      Text text = listing_text(listing, field, ids[i]);
      __builtin_prefetch(text.bytes);
      __builtin_prefetch(text.bytes + text.length);
    }
  }
}

typedef struct ListingTexts {
  size_t count;
  size_t bytes; /* of them all */
  Text *texts;
  size_t stretch;        /* how many texts one task takes */
  size_t *stretch_bytes; /* by stretch: the bytes of those before it */
} ListingTexts;

/* The field's id in each record; negative in a total. */
int32_t *listing_ids(Job *job, const Listing *listing, int field);

/* A negative id has an empty text. */
bool listing_find_texts(Job *job, const Listing *listing, int field, const int32_t *ids, size_t count,
                        ListingTexts *found);

/* Writes them one after another, each with a zero byte if `terminated`, and `count + 1` offsets. */
bool listing_pack_texts(Job *job, const ListingTexts *found, bool terminated, char *bytes, int64_t *offsets);

#endif
