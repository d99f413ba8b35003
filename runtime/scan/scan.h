/* Finds the rows of some frames whose members are selected, a block at a time. */
#ifndef SCAN_SCAN_H
#define SCAN_SCAN_H

#include "paging/paging.h"
#include "scan/postings.h"
#include "scan/sieve.h"

enum { SCAN_MAX_FILTERS = 64 };

typedef struct Filter {
  const char *column;
  const Selection *selection;
} Filter;

typedef struct ScanRequest {
  Frames inputs;
  const Filter *filters;
  int filter_count;
  const char *const *id_columns; /* further columns of ids that the caller will read */
  int id_count;
} ScanRequest;

typedef struct ScanColumn {
  const Vector *vector;
  const Ranges *ranges;
} ScanColumn;

typedef struct ScanInput {
  const Blocks *blocks;
  ScanColumn *filtered; /* one for each filter */
  ScanColumn *ids;      /* one for each of `id_columns`; NULL where the input has no live block */
  const Mask *dropped;  /* rows to pass over; NULL where there is none */
  const Picks *picks;   /* the rows that its indexes select; NULL where none is used */
} ScanInput;

/* A block that may hold selected rows. */
typedef struct LiveBlock {
  uint32_t input;
  uint32_t block;
  uint32_t start;
  uint32_t rows;
  uint64_t undecided; /* a bit for each filter that its range of ids does not settle */
} LiveBlock;

typedef struct ScanCounts {
  size_t segments;
  size_t segments_read;
  size_t blocks;
  size_t blocks_read;
  size_t rows_read;
  size_t indexed; /* inputs that were read through an index */
} ScanCounts;

typedef struct Scan {
  ScanRequest request;
  bool simd;
  bool is_paged; /* some live input has cells in a file */
  Sieve *sieves; /* one for each filter */
  ScanInput *inputs;
  LiveBlock *live; /* in the order of the inputs; `counts.blocks_read` of them */
  ScanCounts counts;
} Scan;

/* Skips every input and block whose ranges of ids miss a selection. */
bool scan_begin(Job *job, Scan *scan, ScanRequest request);

/* Asks for the cells of a vector in this block, and for those that `scan_block` reads. */
void scan_demand(Demand *demand, const LiveBlock *live, const Vector *vector);
void scan_demand_filters(Demand *demand, const Scan *scan, const LiveBlock *live);

/* Has the cells that `scan_block` will test fetched from memory. */
void scan_fetch_tested(const Scan *scan, const LiveBlock *live);

/* The block's selected rows; the span may point to `rows`. */
Span scan_block(const Scan *scan, const LiveBlock *live, uint16_t rows[JOB_BLOCK_ROWS]);

#endif
