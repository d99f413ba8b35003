/* Narrows the rows of one block. Each function returns a span that may point to `rows`, as may the one that it takes.
 */
#ifndef SCAN_SIEVE_H
#define SCAN_SIEVE_H

#include "frame/frame.h"
#include "outline/selection.h"

enum { SIEVE_MOST_RUNS = 32 };

/* A selection, ready for testing rows. Ids in hierarchy order make most selections a few runs. */
typedef struct Sieve {
  const Selection *selection;
  int run_count; /* 0 where it has too many */
  IdRange runs[SIEVE_MOST_RUNS];
} Sieve;

void sieve_prepare(Sieve *sieve, const Selection *selection);

typedef struct SieveTest {
  const Sieve *sieve;
  const Vector *ids;
  IdRange range; /* holds every id of the block */
} SieveTest;

/* The rows whose ids pass every test, of which there are at most 64. */
Span sieve_selected(Span span, const SieveTest *tests, int count, uint16_t rows[JOB_BLOCK_ROWS]);

/* The same span, which must have no list of rows; or, where few of them have a value in any of the vectors, only
 * those. A vector may be NULL. */
Span sieve_filled(Span span, const Vector *const *vectors, int count, uint16_t rows[JOB_BLOCK_ROWS]);

/* The rows whose entry in `codes`, which has one for each, is at most `most`. */
Span sieve_at_most(Span span, const uint32_t *codes, uint32_t most, uint16_t rows[JOB_BLOCK_ROWS]);

#endif
