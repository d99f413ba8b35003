#include "base/sort.h"

#include <string.h>

enum { DIGIT_BITS = 11, LEADING_PASSES = 2, FEW_ROWS = 48, CACHED_BLOCKS = 128 };

uint32_t *sort_identity(Job *job, size_t count) {
  uint32_t *rows = job_alloc(job, count, sizeof *rows);
  for (size_t i = 0; rows && i < count; i++) rows[i] = (uint32_t)i;
  return rows;
}

static void sort_by_insertion(uint64_t *keys, uint32_t *rows, size_t count) {
  for (size_t i = 1; i < count; i++) {
    uint64_t key = keys[i];
    uint32_t row = rows[i];
    size_t at = i;
    for (; at > 0 && keys[at - 1] > key; at--) {
      keys[at] = keys[at - 1];
      rows[at] = rows[at - 1];
    }
    keys[at] = key;
    rows[at] = row;
  }
}

typedef struct Pairs {
  uint64_t *keys;
  uint32_t *rows;
} Pairs;

static void count_digits(const uint64_t *keys, size_t count, int shift, int bits, uint32_t *sizes) {
  uint64_t mask = (1U << bits) - 1;
  memset(sizes, 0, (mask + 1) * sizeof *sizes);
  for (size_t i = 0; i < count; i++) sizes[(keys[i] >> shift) & mask]++;
}

static void deal(Pairs from, Pairs to, size_t count, int shift, int bits, uint32_t *starts) {
  uint64_t mask = (1U << bits) - 1;
  for (size_t i = 0; i < count; i++) {
    uint32_t at = starts[(from.keys[i] >> shift) & mask]++;
    to.keys[at] = from.keys[i];
    to.rows[at] = from.rows[i];
  }
}

/* The bits in which the keys differ; none if they are in order already. */
static uint64_t unsorted_bits(const uint64_t *keys, size_t count) {
  uint64_t varying = 0;
  bool unsorted = false;
  for (size_t i = 1; i < count; i++) {
    varying |= keys[i] ^ keys[0];
    unsorted |= keys[i] < keys[i - 1];
  }
  return unsorted ? varying : 0;
}

static Pairs pairs_at(Pairs pairs, size_t start) { return (Pairs){pairs.keys + start, pairs.rows + start}; }

/* The top bits of those that vary, as far as `passes` digits reach. */
static uint64_t leading_bits(uint64_t varying, int bits, int passes) {
  uint64_t rest = varying;
  for (; passes > 0 && rest; passes--) {
    int top = 64 - __builtin_clzll(rest);
    rest &= top > bits ? ((uint64_t)1 << (top - bits)) - 1 : 0;
  }
  return varying & ~rest;
}

static void sort_in_passes(Pairs from, Pairs spare, Pairs home, size_t count, uint64_t varying);

/* Sorts each run of keys that agree in all but the `unsorted` bits. */
/* NOLINTNEXTLINE(misc-no-recursion): each level sorts by at least 16 more bits */
static void sort_ties(Pairs pairs, Pairs spare, size_t count, uint64_t unsorted) {
  for (size_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && ((pairs.keys[end] ^ pairs.keys[start]) & ~unsorted) == 0) end++;
    Pairs run = pairs_at(pairs, start);
    if (end - start > FEW_ROWS)
      sort_in_passes(run, pairs_at(spare, start), run, end - start, unsorted_bits(run.keys, end - start));
    else
      sort_by_insertion(run.keys, run.rows, end - start);
  }
}

/* From the least significant digit up. Of long keys, the top digits tell most rows apart, so the rest are sorted only
 * where those tie. The result is left in `home`, which is one of the two. */
/* NOLINTNEXTLINE(misc-no-recursion): see above */
static void sort_in_passes(Pairs from, Pairs spare, Pairs home, size_t count, uint64_t varying) {
  int bits = count < (1 << DIGIT_BITS) ? 8 : DIGIT_BITS;
  bool is_long = count > FEW_ROWS && leading_bits(varying, bits, LEADING_PASSES + 1) != varying;
  uint64_t unsorted = is_long ? varying & ~leading_bits(varying, bits, LEADING_PASSES) : 0;
  varying &= ~unsorted;
  if (count <= FEW_ROWS) sort_by_insertion(from.keys, from.rows, count);
  while (count > FEW_ROWS && varying) {
    uint32_t starts[1 << DIGIT_BITS];
    int shift = __builtin_ctzll(varying);
    count_digits(from.keys, count, shift, bits, starts);
    for (uint32_t digit = 0, start = 0; digit < 1U << bits; digit++) {
      uint32_t size = starts[digit];
      starts[digit] = start;
      start += size;
    }
    deal(from, spare, count, shift, bits, starts);
    varying &= ~((((uint64_t)1 << bits) - 1) << shift);
    Pairs sorted = spare;
    spare = from;
    from = sorted;
  }
  if (from.keys != home.keys) {
    memcpy(home.keys, from.keys, count * sizeof *home.keys);
    memcpy(home.rows, from.rows, count * sizeof *home.rows);
  }
  if (unsorted) sort_ties(home, from.keys == home.keys ? spare : from, count, unsorted);
}

/* Many rows are first dealt by their top digit, into buckets that each fit the cache and go to a thread. */
typedef struct Dealing {
  Pairs home;
  Pairs spare;
  size_t count;
  size_t shares;
  int shift;
  uint32_t (*starts)[1 << DIGIT_BITS]; /* by share of the rows, then digit */
} Dealing;

static size_t share_start(const Dealing *dealing, size_t share) { return dealing->count * share / dealing->shares; }

static bool count_share(Job *job, void *context, size_t share, int worker) {
  (void)job;
  (void)worker;
  const Dealing *dealing = context;
  size_t start = share_start(dealing, share), count = share_start(dealing, share + 1) - start;
  count_digits(dealing->home.keys + start, count, dealing->shift, DIGIT_BITS, dealing->starts[share]);
  return true;
}

static bool deal_share(Job *job, void *context, size_t share, int worker) {
  (void)job;
  (void)worker;
  const Dealing *dealing = context;
  size_t start = share_start(dealing, share), count = share_start(dealing, share + 1) - start;
  deal(pairs_at(dealing->home, start), dealing->spare, count, dealing->shift, DIGIT_BITS, dealing->starts[share]);
  return true;
}

static bool sort_bucket(Job *job, void *context, size_t digit, int worker) {
  (void)job;
  (void)worker;
  const Dealing *dealing = context;
  const uint32_t *ends = dealing->starts[dealing->shares - 1];
  size_t start = digit ? ends[digit - 1] : 0, count = ends[digit] - start;
  Pairs bucket = pairs_at(dealing->spare, start), home = pairs_at(dealing->home, start);
  sort_in_passes(bucket, home, home, count, unsorted_bits(bucket.keys, count));
  return true;
}

static bool sort_in_buckets(Job *job, Dealing *dealing) {
  dealing->starts = job_alloc(job, dealing->shares, sizeof *dealing->starts);
  if (!dealing->starts || !job_parallel(job, dealing->shares, dealing->count, count_share, dealing)) return false;
  for (uint32_t digit = 0, start = 0; digit < 1U << DIGIT_BITS; digit++) {
    for (size_t share = 0; share < dealing->shares; share++) {
      uint32_t size = dealing->starts[share][digit];
      dealing->starts[share][digit] = start;
      start += size;
    }
  }
  return job_parallel(job, dealing->shares, dealing->count, deal_share, dealing) &&
         job_parallel(job, 1U << DIGIT_BITS, dealing->count, sort_bucket, dealing);
}

bool sort_by_key(Job *job, uint64_t *keys, uint32_t *rows, size_t count) {
  uint64_t varying = unsorted_bits(keys, count);
  if (varying && count <= FEW_ROWS) sort_by_insertion(keys, rows, count);
  if (!varying || count <= FEW_ROWS) return true;
  Job scratch = job_branch(job);
  Pairs home = {keys, rows},
        spare = {job_alloc(&scratch, count, sizeof *keys), job_alloc(&scratch, count, sizeof *rows)};
  bool done = spare.keys && spare.rows;
  int top = 64 - __builtin_clzll(varying);
  if (done && count > (size_t)CACHED_BLOCKS * job->engine.block_rows) {
    size_t shares = 2 * (size_t)job->engine.threads;
    done = sort_in_buckets(&scratch,
                           &(Dealing){home, spare, count, shares, top > DIGIT_BITS ? top - DIGIT_BITS : 0, NULL});
  } else if (done) {
    sort_in_passes(home, spare, home, count, varying);
  }
  job_end(&scratch);
  return done;
}

void sort_short_keys(const uint32_t *restrict keys, size_t count, uint32_t *restrict rows, uint32_t *restrict spare) {
  _Static_assert(SORT_SHORT_BITS == 2 * DIGIT_BITS, "two passes");
  enum { DIGITS = 1 << DIGIT_BITS };
  uint32_t lows[DIGITS + 1] = {0}, highs[DIGITS + 1] = {0}, ordered = 0;
  for (uint32_t last = 0; ordered < count && keys[ordered] >= last; ordered++) last = keys[rows[ordered] = ordered];
  if (ordered == count) return;
  for (size_t i = 0; i < count; i++) {
    lows[keys[i] % DIGITS + 1]++;
    highs[keys[i] / DIGITS + 1]++;
  }
  for (size_t digit = 1; digit < DIGITS; digit++) {
    lows[digit] += lows[digit - 1];
    highs[digit] += highs[digit - 1];
  }
  for (uint32_t row = 0; row < count; row++) spare[lows[keys[row] % DIGITS]++] = row;
  for (size_t i = 0; i < count; i++) rows[highs[keys[spare[i]] / DIGITS]++] = spare[i];
}
