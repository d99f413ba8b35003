#include "ingest/load.h"

#include "base/sort.h"
#include "ingest/conventions.h"
#include "ingest/currencies.h"
#include "ingest/late_slice.h"
#include "ingest/totals.h"

#include <math.h>

typedef struct Load {
  Job *job;
  const LoadPlan *plan;
  Source *source;
  Placement *placements;
  const char **names;
  Builder *builder;
  Totals totals;
  FirstCurrency *currencies;
  LateSlice late;
  struct Part *part;
  uint64_t held_rows;
  uint64_t rows_to_skip;
  int id_measure;
  Vector *rejected_ids; /* NULL where rows have no ids, or none may be rejected */
} Load;

/* Holds what the last part left: its outlines, which the next part adds to. */
typedef struct Part {
  Shared shared;
  Job job;
  Job outlines_job;
} Part;

static void part_destroy(void *object) {
  job_end(&((Part *)object)->job);
  job_end(&((Part *)object)->outlines_job);
}

/* What a worker makes of a batch. */
typedef struct Facts {
  Batch *good; /* the batch itself, unless it has bad rows */
  Placed *placed;
  const Vector **values;
  const Vector *ids; /* of all the rows, where the load collects those of the bad ones */
} Facts;

static bool convert_rows(Job *job, const Load *load, Job *keeper, Facts *facts) {
  const LoadPlan *plan = load->plan;
  Mapper mapper;
  if (!mapper_start(job, &mapper, load->source, facts->good)) return false;
  for (int a = 0; a < plan->axis_count; a++) {
    if (!placement_read(job, &load->placements[a], &mapper, keeper, &facts->placed[a])) return false;
  }
  for (int m = 0; m < plan->measure_count; m++) {
    const LoadMeasure *measure = &plan->measures[m];
    const Vector *values = measure->digest.count ? digest_read(job, load->source, facts->good, &measure->digest)
                           : measure->counts     ? mapping_counts(job, &mapper, &measure->mapping)
                                                 : mapping_numbers(job, &mapper, &measure->mapping, measure->booleans);
    if (!(facts->values[m] = job_keep(keeper, values))) return false;
  }
  return true;
}

/* Where rows prove bad, the others are converted again without them, so that a rejected row leaves no trace: no member,
 * and no say in a column's type. */
static bool convert_batch(Job *job, const void *context, Batch *batch) {
  const Load *load = context;
  Job *keeper = &batch->job;
  Facts *facts = batch->converted = job_zeroed(keeper, 1, sizeof *facts);
  if (!facts) return false;
  facts->good = batch;
  facts->placed = job_alloc(keeper, (size_t)load->plan->axis_count, sizeof *facts->placed);
  facts->values = job_alloc(keeper, (size_t)load->plan->measure_count, sizeof *facts->values);
  if (!facts->placed || !facts->values || !convert_rows(job, load, keeper, facts)) return false;
  if (batch->fault_count == 0 || !load->plan->rejects) return true;
  if (load->rejected_ids) facts->ids = facts->values[load->id_measure];
  facts->good = batch_good_rows(keeper, batch, load->source->width);
  return facts->good && (facts->good->rows == 0 || convert_rows(job, load, keeper, facts));
}

static Frame *assemble_frame(Job *job, Load *load, const Facts *facts) {
  const LoadPlan *plan = load->plan;
  Frame *frame = frame_new(job, facts->good->rows);
  for (int c = 0; frame && c < plan->axis_count + plan->measure_count; c++) {
    const Vector *vector = c < plan->axis_count
                               ? placement_learn(job, &load->placements[c], &facts->placed[c], facts->good->first_line)
                               : facts->values[c - plan->axis_count];
    if (!frame_put(job, frame, load->names[c], vector)) return NULL;
  }
  return frame;
}

static bool accept_faults(Job *job, const Load *load, const Batch *batch) {
  const Source *source = load->source;
  if (!load->plan->rejects) return source_require_good(job, source, batch, load->plan->is_strict ? "" : REJECTS_ADVICE);
  const Vector *ids = ((const Facts *)batch->converted)->ids;
  for (size_t row = 0; ids && row < batch->rows; row++) {
    if (batch->faults[row] && !vector_append(job, load->rejected_ids, ids, row, 1)) return false;
  }
  return rejects_add(job, load->plan->rejects, source->next_file ? source->name : NULL, batch);
}

static Frame *accept_good_rows(Job *job, Load *load, const Batch *batch) {
  const Facts *facts = batch->converted;
  facts->good->first_line = batch->first_line;
  if (!currencies_check(load->job, load->currencies, load->source, facts->good)) return NULL;
  for (int a = 0; a < load->plan->axis_count; a++) {
    Table *arrivals = load->placements[a].arrivals.table;
    if (arrivals && !table_continue_from(job, arrivals, load->source->name)) return NULL;
  }
  return totals_watch(job, &load->totals, facts->good, facts->values) ? assemble_frame(job, load, facts) : NULL;
}

/* The rows of the frame that are still to be stored. */
static Frame *unstored_rows(Job *job, Load *load, Frame *frame) {
  size_t skipped = load->rows_to_skip < frame->rows ? load->rows_to_skip : frame->rows;
  load->rows_to_skip -= skipped;
  load->held_rows += frame->rows - skipped;
  if (skipped == 0) return frame;
  const uint32_t *rows = sort_identity(job, frame->rows);
  Frame *stored = rows && skipped < frame->rows ? frame_take(job, frame, rows, skipped, false) : frame;
  if (job_failed(job) || !totals_count(job, &load->totals, (Frames){&stored, 1})) return NULL;
  return frame_take(job, frame, rows + skipped, frame->rows - skipped, false);
}

/* Before this part of the load ends. 0 where the source's size is not known. */
static size_t rows_to_come(const Load *load, const Loaded *loaded) {
  double read = (double)load->source->bytes_read, left = (double)load->plan->expected_bytes - read;
  double rows = read > 0 && left > 0 ? left / read * (double)loaded->read : 0;
  return (size_t)fmax(0, fmin(rows, (double)load->plan->follower.part_rows - (double)load->held_rows));
}

static bool accept_batches(Job *job, Load *load, Batches batches, Loaded *loaded) {
  bool waits = late_slice_holds_rows(load->plan);
  Frames frames = {job_alloc(job, batches.count, sizeof(Frame *)), 0};
  if (!frames.items) return false;
  for (size_t b = 0; b < batches.count; b++) {
    const Batch *batch = batches.items[b];
    const Facts *facts = batch->converted;
    if (!waits && !accept_faults(job, load, batch)) return false;
    loaded->read += batch->rows;
    loaded->rejected += batch->fault_count;
    Frame *frame = NULL;
    if (facts->good->rows && !(frame = accept_good_rows(job, load, batch))) return false;
    if (waits && !late_slice_hold(&load->late, batch, frame)) return false;
    if (waits || !frame) continue;
    if (!(frame = unstored_rows(job, load, frame))) return false;
    if (frame->rows) frames.items[frames.count++] = frame;
  }
  return frames.count == 0 || builder_append(job, load->builder, frames, rows_to_come(load, loaded));
}

static bool start_load(Job *job, Load *load) {
  const LoadPlan *plan = load->plan;
  int columns = plan->axis_count + plan->measure_count;
  load->placements = job_alloc(job, (size_t)plan->axis_count, sizeof *load->placements);
  load->names = job_alloc(job, (size_t)columns, sizeof *load->names);
  load->currencies = job_zeroed(job, (size_t)load->source->width, sizeof *load->currencies);
  if (!load->placements || !load->names || !load->currencies) return false;
  load->late = (LateSlice){.job = job, .plan = plan, .source = load->source, .placements = load->placements};
  for (int a = 0; a < plan->axis_count; a++) {
    load->names[a] = plan->axes[a].name;
    if (!placement_start(job, &load->placements[a], &plan->axes[a], load->source)) return false;
  }
  for (int m = 0; m < plan->measure_count; m++) {
    load->names[plan->axis_count + m] = plan->measures[m].name;
    mapping_declare(&plan->measures[m].mapping, load->source, COLUMN_READ);
    digest_declare(&plan->measures[m].digest, load->source);
    if (!plan->rejects || !plan->measures[m].digest.identifies) continue;
    load->id_measure = m;
    if (!(load->rejected_ids = vector_new(job, VECTOR_I8, 0, 0))) return false;
  }
  const Outline *time = plan->time_axis < 0 ? NULL : plan->axes[plan->time_axis].outline;
  load->builder =
      builder_new(job, load->names, columns, plan->axis_count, plan->time_axis, time, !plan->follower.take_part);
  return load->builder && totals_start(job, &load->totals, plan, load->source);
}

/* Finding members changes the table of arrivals, so a load that goes on gives up a copy. */
static bool find_members(Job *job, const Load *load, bool goes_on, Loaded *loaded, const int32_t **final_ids) {
  for (int a = 0; a < load->plan->axis_count; a++) {
    Placement placement = load->placements[a];
    placement.axis.outline = loaded->outlines[a];
    if (goes_on && placement.arrivals.table && !(placement.arrivals.table = table_copy(job, placement.arrivals.table)))
      return false;
    loaded->outlines[a] = placement_finish(job, &placement, load->source, load->plan->letter_case, &final_ids[a]);
    if (!loaded->outlines[a]) return false;
  }
  return true;
}

static bool hand_over_part(Load *load, Loaded *loaded) {
  const LoadPlan *plan = load->plan;
  Job *job = &load->part->job;
  const int32_t *final_ids[BUILDER_MAX_DIMENSIONS];
  if (!find_members(job, load, true, loaded, final_ids) ||
      !builder_finish(job, load->builder, loaded->outlines, final_ids, &loaded->segments) ||
      !totals_count(job, &load->totals, loaded->segments)) {
    return false;
  }
  plan->follower.take_part(plan->follower.context, loaded);
  Job kept = job_branch(job);
  for (int a = 0; a < plan->axis_count; a++) (void)job_keep(&kept, loaded->outlines[a]);
  job_end(&load->part->outlines_job);
  load->part->outlines_job.holdings = kept.holdings;
  job_end(job);
  load->held_rows = 0;
  return !job_failed(job);
}

static bool follow(Load *load, Loaded *loaded) {
  const Follower *follower = &load->plan->follower;
  if (follower->take_part && load->held_rows >= follower->part_rows && !hand_over_part(load, loaded)) return false;
  if (follower->advanced) follower->advanced(follower->context, loaded, load->source->bytes_read);
  return true;
}

static bool list_rejected_ids(Job *job, const Load *load, Loaded *loaded) {
  if (!load->rejected_ids || load->rejected_ids->count == 0) return true;
  Frame *frame = frame_new(job, load->rejected_ids->count);
  loaded->rejected_ids = frame;
  return frame && frame_put(job, frame, load->plan->measures[load->id_measure].name, load->rejected_ids);
}

static bool finish_load(Job *job, Load *load, Loaded *loaded) {
  const LoadPlan *plan = load->plan;
  const int32_t *final_ids[BUILDER_MAX_DIMENSIONS];
  if (!find_members(job, load, false, loaded, final_ids)) return false;
  if (!late_slice_judge(&load->late, load->builder, loaded, final_ids)) return false;
  if (plan->rejects && !(rejects_close(job, plan->rejects) && list_rejected_ids(job, load, loaded))) return false;
  return builder_finish(job, load->builder, loaded->outlines, final_ids, &loaded->segments) &&
         totals_check(job, &load->totals, loaded->segments);
}

static bool end_file(Job *job, Load *load) {
  totals_end_file(&load->totals);
  for (int a = 0; a < load->plan->axis_count; a++) placement_end_file(&load->placements[a]);
  return !load->plan->rejects || rejects_spare(job, load->plan->rejects, load->source);
}

/* No branch is open while the source is read, since row tables may raise. */
static bool load_file(Job *job, Load *load, Loaded *loaded) {
  Converter converter = {convert_batch, load};
  Conventions *conventions = conventions_new(job, load->source, &converter);
  for (Batches batches; conventions && conventions_next(job, conventions, &batches);) {
    Job branch = job_branch(job);
    bool accepted = batches.count ? accept_batches(&branch, load, batches, loaded) : end_file(&branch, load);
    job_end(&branch);
    if (!accepted || batches.count == 0) return accepted;
    if (!follow(load, loaded)) return false;
  }
  return false;
}

bool load_facts(Job *job, const LoadPlan *plan, Source *source, Loaded *loaded) {
  Load load = {.job = job, .plan = plan, .source = source, .rows_to_skip = plan->follower.taken_rows};
  *loaded = (Loaded){0};
  for (int a = 0; a < plan->axis_count; a++) loaded->outlines[a] = plan->axes[a].outline;
  if (!(load.part = job_new(job, sizeof(Part), part_destroy)) || !start_load(job, &load)) return false;
  load.part->job = job_branch(job);
  for (bool found = true; found;) {
    if (!load_file(job, &load, loaded) || !source_next_file(job, source, &found)) return false;
  }
  return finish_load(job, &load, loaded);
}
