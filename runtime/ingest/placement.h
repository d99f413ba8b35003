/* Turns the keys of one dimension into ids. Workers only read what is known; what they find is learnt between
 * windows, in file order, so that new members do not depend on the threads. */
#ifndef INGEST_PLACEMENT_H
#define INGEST_PLACEMENT_H

#include "ingest/arrivals.h"
#include "ingest/letter_case.h"

typedef struct Placement {
  LoadAxis axis;
  KeyCache *known;
  size_t keys_met;   /* that were not known, counted once for each batch */
  Arrivals arrivals; /* no table, unless the dimension comes from the facts */
} Placement;

/* One batch's ids. */
typedef struct Placed {
  Vector *ids;
  Strangers unknown;
  int32_t first_provisional; /* ids from this one on count into `unknown` */
} Placed;

bool placement_start(Job *job, Placement *placement, const LoadAxis *axis, Source *source);

/* TextMarks the rows that name no fit member as bad. The result belongs to `keeper`. */
bool placement_read(Job *job, const Placement *placement, Mapper *mapper, Job *keeper, Placed *placed);

/* Learns from a batch that had no bad rows, and returns its ids. */
const Vector *placement_learn(Job *job, Placement *placement, const Placed *placed, uint64_t first_line);

/* Forgets the dates that it knows, since the next file may write them in another order. */
void placement_end_file(Placement *placement);

/* The outline with any new members, and what `builder_finish` needs as `final_ids`. */
const Outline *placement_finish(Job *job, const Placement *placement, const Source *source, LetterCase letter_case,
                                const int32_t **final_ids);

#endif
