/* An index of one column of a segment: its rows, gathered by member. Selections on several dimensions are joined
 * before any value is read. */
#ifndef SCAN_POSTINGS_H
#define SCAN_POSTINGS_H

#include "frame/frame.h"
#include "outline/selection.h"

typedef struct Postings {
  Shared shared;
  int shift; /* ids that agree above this bit share a bucket */
  size_t bytes;
  uint32_t *starts; /* by bucket, and one past the last */
  uint32_t *rows;
} Postings;

/* Gives the column an index in each segment where it has none, the last first, for as long as all fit in `room` bytes.
 * No scan may be running. */
bool postings_build(Job *job, Frames all, const char *column, size_t room);

size_t postings_bytes(Frames segments, const char *name);

/* Whether looking the selection up would be quicker than reading `rows` rows. */
bool postings_pay(const Job *job, IdRange ids, const Selection *selection, size_t rows);

/* Some rows, in ascending order. */
typedef struct Picks {
  size_t count;
  uint32_t rows[];
} Picks;

/* The rows whose member is selected; only those `among` the others, unless that is NULL. */
const Picks *postings_pick(Job *job, const Vector *ids, const Ranges *ranges, const Selection *selection,
                           const Picks *among);

#endif
