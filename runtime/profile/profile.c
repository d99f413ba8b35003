#include "profile/profile.h"

#include "base/sort.h"
#include "ingest/totals.h"
#include "source/cell.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Bytes for each row of a block, so that tests reach these with small tables. The columns share each evenly. With the
 * usual blocks they are 128, 128 and 32 MiB. */
enum { CENSUS_BUDGET = 128 << 10, DEPENDANTS_BUDGET = 128 << 10, KEPT_BUDGET = 32 << 10 };

typedef struct Pass {
  Profile *profile;
  const Source *source;
  Batches batches;
  CodedRows coded;
} Pass;

static void profile_destroy(void *object) {
  Profile *profile = object;
  for (int column = 0; column < profile->width; column++) {
    shared_release(profile->censuses[column]);
    shared_release(profile->dependants[column]);
  }
  memory_free(profile->first_fault);
  memory_free(profile->values);
  memory_free(profile->censuses);
  memory_free(profile->dependants);
  memory_free(profile->kept);
}

static Profile *profile_new(Job *job, int width) {
  Profile *profile = job_new(job, sizeof *profile, profile_destroy);
  size_t count = (size_t)width, block_rows = job->engine.block_rows;
  if (!profile || !job_resize(job, &profile->values, count, sizeof *profile->values) ||
      !job_resize(job, &profile->censuses, count, sizeof *profile->censuses) ||
      !job_resize(job, &profile->dependants, count, sizeof *profile->dependants) ||
      !job_resize(job, &profile->kept, 0, sizeof *profile->kept)) {
    return NULL;
  }
  profile->compared = width < PROFILE_COMPARED_COLUMNS ? width : PROFILE_COMPARED_COLUMNS;
  for (; profile->width < width; profile->width++) {
    int column = profile->width;
    profile->values[column] = (Values){0};
    profile->censuses[column] = shared_retain(census_new(job, block_rows * CENSUS_BUDGET / count));
    profile->dependants[column] = NULL;
    if (column >= profile->compared) continue;
    size_t budget = block_rows * DEPENDANTS_BUDGET / (size_t)profile->compared;
    profile->dependants[column] = shared_retain(dependants_new(job, column, profile->compared, budget));
  }
  return job_failed(job) ? NULL : profile;
}

/* A total would pass for an outlier, and its blank keys would hide dependencies. */
static bool mark_totals(Job *job, void *context, size_t task, int worker) {
  (void)job, (void)worker;
  const Pass *pass = context;
  Batch *batch = pass->batches.items[task];
  for (int column = 0; column < pass->source->width; column++) {
    Cells cells = batch_column(batch, column);
    for (size_t row = 0; row < batch->rows; row++) {
      Text cell = cells_at(cells, row);
      if (cell.length == 0 || cell_is_digit(cell.bytes[0]) || !totals_is_word(cell)) continue;
      if (!batch_fault(batch, row, "%s looks like a totals row; if it is data, pass the file option totals = false",
                       TEXT_QUOTED(cell)))
        return false;
    }
  }
  return true;
}

static bool count_column(Job *job, void *context, size_t column, int worker) {
  (void)worker;
  const Pass *pass = context;
  Census *census = pass->profile->censuses[column];
  Values *values = &pass->profile->values[column];
  int32_t *code = coded_column(pass->coded, (int)column);
  for (size_t b = 0; b < pass->batches.count; b++) {
    const Batch *batch = pass->batches.items[b];
    Cells cells = batch_column(batch, (int)column);
    for (size_t row = 0; row < batch->rows; row++) {
      if (batch->fault_count && batch->faults[row]) continue;
      bool was_exact = census_is_exact(census);
      Text cell = cells_at(cells, row);
      if (!census_add(job, census, cell, batch_line(batch, row), code)) return false;
      if (*code++ != CENSUS_UNLISTED) continue;
      if (was_exact) values_add_listed(values, pass->source, census);
      values_add(values, pass->source, cell, (Sighting){1, batch_line(batch, row)});
    }
  }
  return true;
}

static bool compare_column(Job *job, void *context, size_t column, int worker) {
  (void)worker;
  const Pass *pass = context;
  return dependants_check(job, pass->profile->dependants[column], pass->profile->censuses, pass->coded);
}

static bool finish_column(Job *job, void *context, size_t column, int worker) {
  (void)worker;
  const Pass *pass = context;
  const Census *census = pass->profile->censuses[column];
  if (!census_is_exact(census)) return true;
  values_add_listed(&pass->profile->values[column], pass->source, census);
  return values_find_variants(job, &pass->profile->values[column], census);
}

static bool keep_codes(Job *job, Profile *profile, CodedRows coded) {
  size_t width = (size_t)profile->compared, needed = (profile->rows + coded.rows) * width;
  size_t limit = (size_t)job->engine.block_rows * KEPT_BUDGET / sizeof *profile->kept;
  if (needed > limit) {
    memory_free(profile->kept);
    profile->kept = NULL;
    return true;
  }
  if (needed > profile->kept_room) {
    profile->kept_room = 2 * needed < limit ? 2 * needed : limit;
    if (!job_resize(job, &profile->kept, profile->kept_room, sizeof *profile->kept)) return false;
  }
  int32_t *out = profile->kept + profile->rows * width;
  for (size_t row = 0; row < coded.rows; row++) {
    for (int column = 0; column < profile->compared; column++) *out++ = coded_column(coded, column)[row];
  }
  return true;
}

static bool note_bad_rows(Job *job, Profile *profile, const Batch *batch) {
  profile->bad_rows += batch->fault_count;
  if (batch->fault_count == 0 || profile->first_fault) return true;
  size_t row = 0;
  while (!batch->faults[row]) row++;
  profile->first_bad_line = batch_line(batch, row);
  return job_copy_string(job, &profile->first_fault, batch->faults[row]);
}

static bool add_batches(Job *job, Profile *profile, const Source *source, Batches batches) {
  Pass pass = {.profile = profile, .source = source, .batches = batches};
  size_t width = (size_t)profile->width, cells = 0;
  for (size_t b = 0; b < batches.count; b++) cells += batches.items[b]->rows * width;
  if (source->may_have_totals && !job_parallel(job, batches.count, cells, mark_totals, &pass)) return false;
  for (size_t b = 0; b < batches.count; b++) {
    if (!note_bad_rows(job, profile, batches.items[b])) return false;
    pass.coded.rows += batches.items[b]->rows - batches.items[b]->fault_count;
  }
  if (!(pass.coded.codes = job_alloc(job, cells, sizeof *pass.coded.codes))) return false;
  if (!job_parallel(job, width, cells, count_column, &pass)) return false;
  if (!job_parallel(job, (size_t)profile->compared, pass.coded.rows, compare_column, &pass)) return false;
  if (!keep_codes(job, profile, pass.coded)) return false;
  profile->rows += pass.coded.rows;
  return true;
}

Profile *profile_read(Job *job, Source *source, ProfileFollower *follow, void *context) {
  Profile *profile = profile_new(job, source->width);
  if (!profile) return NULL;
  for (int column = 0; column < source->width; column++) source_use(source, column, COLUMN_READ);
  for (Batches batches; source_next(job, source, &batches) && batches.count;) {
    Job branch = job_branch(job);
    bool added = add_batches(&branch, profile, source, batches);
    job_end(&branch);
    if (!added) return NULL;
    follow(context, profile->rows + profile->bad_rows, source->bytes_read);
  }
  size_t width = (size_t)profile->width;
  Pass pass = {.profile = profile, .source = source};
  return !job_failed(job) && job_parallel(job, width, profile->rows * width, finish_column, &pass) ? profile : NULL;
}

/* Rows are told apart by 64 bits of hash, of which the few that are kept will not have two alike. */
bool profile_combinations(Job *job, const Profile *profile, const int *columns, int count, uint64_t *combinations) {
  *combinations = 0;
  for (int c = 0; c < count; c++) {
    if (columns[c] >= profile->compared || !census_is_exact(profile->censuses[columns[c]])) return true;
  }
  if (!profile->kept) return true;
  uint64_t *hashes = job_zeroed(job, profile->rows, sizeof *hashes);
  uint32_t *order = sort_identity(job, profile->rows);
  if (!hashes || !order) return false;
  for (size_t row = 0; row < profile->rows; row++) {
    const int32_t *codes = profile->kept + row * (size_t)profile->compared;
    for (int c = 0; c < count; c++) hashes[row] = XXH3_64bits_withSeed(&codes[columns[c]], sizeof *codes, hashes[row]);
  }
  if (!sort_by_key(job, hashes, order, profile->rows)) return false;
  for (size_t row = 0; row < profile->rows; row++) *combinations += row == 0 || hashes[row] != hashes[row - 1];
  return true;
}
