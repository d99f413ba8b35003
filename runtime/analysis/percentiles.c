#include "analysis/percentiles.h"

#include "analysis/batches.h"
#include "base/statistic.h"

/* A group's extremes may have been rounded in another way than its values are. */
enum { FEWEST_BUCKETS = 16, MOST_BUCKETS = 1 << 14, SLACK = 8 };

static const uint64_t SIGN = UINT64_C(1) << 63;

/* Doubles are compared and counted by their keys, which are in the same order. */
static uint64_t key_of(double value) {
  uint64_t bits;
  memcpy(&bits, &(double){value + 0.0}, sizeof bits);
  return bits & SIGN ? ~bits : bits | SIGN;
}

static double value_of(uint64_t key) {
  double value;
  memcpy(&value, &(uint64_t){key & SIGN ? key & ~SIGN : ~key}, sizeof value);
  return value;
}

typedef struct Range {
  uint64_t least;
  uint64_t greatest;
} Range;

typedef struct Target {
  Range range;    /* of the keys among which the wanted one is */
  uint64_t count; /* of those */
  uint64_t rank;  /* the wanted one's among them */
  double beyond;  /* how far the percentile lies towards the next */
  int shift;      /* from a key within the range to its bucket */
  size_t start;   /* of its kept values */
  uint64_t seen;  /* these three are of the pass in progress */
  Range met;
  uint64_t next; /* the least key above the range */
} Target;

struct Percentiles {
  Shared shared;
  size_t count;
  size_t buckets; /* for each target */
  Target *targets;
  bool is_last; /* the pass keeps values, rather than counting them */
  union {
    uint64_t tally;
    double value;
  } * cells; /* `count * buckets` */
};

static void percentiles_destroy(void *object) {
  memory_free(((Percentiles *)object)->targets);
  memory_free(((Percentiles *)object)->cells);
}

static bool is_tied(const Target *target) { return target->range.least == target->range.greatest; }

static void begin_pass(Percentiles *search) {
  size_t kept = 0;
  for (Target *target = search->targets; target < search->targets + search->count; target++) {
    for (target->shift = 0; (target->range.greatest - target->range.least) >> target->shift >= search->buckets;)
      target->shift++;
    target->start = kept;
    kept += (is_tied(target) ? 1 : target->count) + 1;
    target->seen = 0;
    target->met = (Range){UINT64_MAX, 0};
    target->next = UINT64_MAX;
  }
  search->is_last = kept <= search->count * search->buckets;
  memset(search->cells, 0, search->count * search->buckets * sizeof *search->cells);
}

Percentiles *percentiles_new(Job *job, const Frame *groups, double fraction, size_t bytes) {
  const double *counts = batches_doubles(job, groups, "count"), *least = batches_doubles(job, groups, "least");
  const double *greatest = batches_doubles(job, groups, "greatest");
  Percentiles *search = job_failed(job) ? NULL : job_new(job, sizeof *search, percentiles_destroy);
  if (!search) return NULL;
  search->count = groups->rows;
  search->buckets = bytes / sizeof *search->cells / (groups->rows + 1);
  if (search->buckets < FEWEST_BUCKETS) search->buckets = FEWEST_BUCKETS;
  if (search->buckets > MOST_BUCKETS) search->buckets = MOST_BUCKETS;
  if (!job_resize(job, &search->targets, search->count + 1, sizeof(Target)) ||
      !job_resize(job, &search->cells, search->count * search->buckets + 1, sizeof *search->cells)) {
    return NULL;
  }
  for (size_t g = 0; g < search->count; g++) {
    double place = fraction * fmax(counts[g] - 1, 0);
    search->targets[g] = (Target){.range = {key_of(least[g]) - SLACK, key_of(greatest[g]) + SLACK},
                                  .count = (uint64_t)fmax(counts[g], 1),
                                  .rank = (uint64_t)place,
                                  .beyond = place - floor(place)};
  }
  begin_pass(search);
  return search;
}

bool percentiles_add(Job *job, Percentiles *search, const Frame *rows, const char *group, const char *value) {
  const int32_t *groups = frame_ids(job, rows, group, (int32_t)search->count);
  const double *values = groups ? batches_doubles(job, rows, value) : NULL;
  for (size_t row = 0; values && row < rows->rows; row++) {
    if (groups[row] < 0) continue;
    Target *target = &search->targets[groups[row]];
    uint64_t key = key_of(values[row]), offset = key - target->range.least;
    if (offset > target->range.greatest - target->range.least) {
      target->next = key > target->range.greatest && key < target->next ? key : target->next;
      continue;
    }
    if (!search->is_last)
      search->cells[(size_t)groups[row] * search->buckets + (offset >> target->shift)].tally++;
    else if (target->seen < (is_tied(target) ? 1 : target->count))
      search->cells[target->start + target->seen].value = values[row];
    target->seen++;
    if (key < target->met.least) target->met.least = key;
    if (key > target->met.greatest) target->met.greatest = key;
  }
  return values != NULL;
}

/* To the bucket that holds the wanted rank. */
static void narrow(const Percentiles *search, size_t group) {
  Target *target = &search->targets[group];
  size_t first = group * search->buckets, bucket = 0;
  for (; target->rank >= search->cells[first + bucket].tally; bucket++)
    target->rank -= search->cells[first + bucket].tally;
  target->count = search->cells[first + bucket].tally;
  uint64_t least = target->range.least + ((uint64_t)bucket << target->shift),
           width = (UINT64_C(1) << target->shift) - 1;
  target->range.least = least > target->met.least ? least : target->met.least;
  target->range.greatest = target->met.greatest - least > width ? least + width : target->met.greatest;
}

static double settle(const Percentiles *search, const Target *target) {
  double *values = &search->cells[target->start].value;
  bool needs_next = target->beyond > 0 && target->rank + 1 == target->count;
  if (is_tied(target) && !needs_next) return values[0];
  size_t kept = is_tied(target) ? 1 : target->count;
  values[kept] = value_of(target->next);
  return statistic_between(values, kept + needs_next, is_tied(target) ? 0 : target->rank, target->beyond);
}

bool percentiles_end_pass(Job *job, Percentiles *search, Vector **found) {
  for (size_t g = 0; g < search->count; g++) {
    if (search->targets[g].seen != search->targets[g].count)
      return job_fail(job,
                      "a percentile's values changed while they were read; a function must give the same each time");
  }
  if (!search->is_last) {
    for (size_t g = 0; g < search->count; g++) narrow(search, g);
    begin_pass(search);
    return true;
  }
  Vector *results = vector_new(job, VECTOR_F64, 0, search->count);
  for (size_t g = 0; results && g < search->count; g++)
    ((double *)results->data)[g] = settle(search, &search->targets[g]);
  *found = vector_seal(job, results);
  return *found != NULL;
}
