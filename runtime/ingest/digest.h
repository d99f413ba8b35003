/* A whole number that stands for some cells of each row, so that a later read can tell which rows it has seen. */
#ifndef INGEST_DIGEST_H
#define INGEST_DIGEST_H

#include "column/vector.h"
#include "source/source.h"

/* Few enough for a decimal of 18 digits. */
enum { DIGEST_CONTENT_BITS = 59 };

typedef struct Digest {
  const int *columns;
  int count;
  bool identifies; /* whether the cells are the row's id, which must be told from every other that ever was */
  uint64_t seed;   /* for one that does not identify */
} Digest;

void digest_declare(const Digest *digest, Source *source);

/* A hash; or, for an id, a whole number as it stands and 119 bits of anything else. A blank id makes its row
 * bad. Workspaces keep these, so they must never change. */
Vector *digest_read(Job *job, const Source *source, Batch *batch, const Digest *digest);

/* Those of all the source's rows. */
Vector *digest_read_all(Job *job, Source *source, const Digest *digest);

#endif
