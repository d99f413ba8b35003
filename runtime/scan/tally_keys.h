/* Which of a block's rows a tally takes, and how their keys are packed into words. */
#ifndef SCAN_TALLY_KEYS_H
#define SCAN_TALLY_KEYS_H

#include "scan/tally.h"

/* Where a key's code goes among the words of a packed key. */
typedef struct Place {
  int32_t least;
  uint32_t range;
  int word;
  uint32_t multiplier;
} Place;

typedef struct KeyLayout {
  Place places[GROUP_MAX_KEYS + 1];
  int words;
  double cells;
} KeyLayout;

static inline bool tally_needs_codes(const GroupRequest *request) {
  return accumulator_needs_codes(request->values[0].reduction);
}

static inline const GroupKey *tally_key(const GroupRequest *request, int column) {
  return column < request->key_count ? &request->keys[column] : &request->values[0].of;
}

/* The first key is the most significant, so that an array lists its groups in order. */
void tally_lay_out(const TallySource *source, Slice slice, KeyLayout *layout);

/* Packs the id columns from `first` to `end`, which share a word. Returns false, with the word in `words[0]` alone,
 * where it is the same for every row. */
bool tally_pack(const TallySource *source, const KeyLayout *layout, const LiveBlock *live, Span span, int first,
                int end, uint32_t *words);

/* The same, but with a word for every row in any case. */
void tally_pack_each(const TallySource *source, const KeyLayout *layout, const LiveBlock *live, Span span, int first,
                     int end, uint32_t *words);

/* The block's selected rows, less those of other slices, and those that have no value where they are most. */
Span tally_rows(const TallySource *source, Slice slice, const LiveBlock *live, uint16_t *rows);

/* Have the cells fetched from memory that `tally_rows` will test; and the further ones that its span will need. */
void tally_fetch_tested(const TallySource *source, const LiveBlock *live);
void tally_fetch_rows(const TallySource *source, const LiveBlock *live, Span span);

#endif
