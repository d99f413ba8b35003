/* Groups the rows of some of a scan's blocks in one table: an array where the keys are dense, a ranked bitmap where
 * they are less so, else a hash. */
#ifndef SCAN_TALLY_H
#define SCAN_TALLY_H

#include "scan/group.h"

typedef struct Slice {
  const LiveBlock *blocks;
  size_t count;
  size_t rows;
  const IdRange *codes; /* if not NULL, it holds only the rows whose first key has one of these */
  bool is_demanded;     /* its cells need not be read from a file */
} Slice;

typedef struct TallySource {
  const GroupRequest *request; /* it has at least one value; one with no name only says which groups exist */
  const Scan *scan;            /* its id columns are the keys, and then the first value's `of` */
  const Selection **selected;  /* by id column: the filter on it, or NULL */
  const Vector **vectors;      /* by input, then value */
} TallySource;

/* The codes that an id column can have, where its ids are in `range`. */
IdRange tally_codes(const TallySource *source, int column, IdRange range);

/* The size of an array with room for every group that the slice could have. */
double tally_dense_bytes(const TallySource *source, Slice slice);

/* Asks for the cells that grouping the slice reads, as far as they fit, and returns for how many blocks it asked. */
size_t tally_demand(Demand *demand, const TallySource *source, Slice slice);

/* `may_split` lets it use several threads. Without it the cells must have been demanded. */
Frame *tally_slice(Job *job, const TallySource *source, Slice slice, bool may_split);

#endif
