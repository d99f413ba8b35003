#include "ingest/late_slice.h"

typedef struct Waiting {
  struct Waiting *next;
  const char *file;
  Batch *batch;
  const Frame *facts;
} Waiting;

typedef struct Judgement {
  const LateSlice *late;
  const int32_t *const *members; /* by axis, then arrival */
  const Selection *slices[BUILDER_MAX_DIMENSIONS];
  Table *kept[BUILDER_MAX_DIMENSIONS];      /* the arrivals of the rows that stay */
  int32_t *kept_as[BUILDER_MAX_DIMENSIONS]; /* by arrival: its row there, counted from 1; 0 for none */
} Judgement;

bool late_slice_hold(LateSlice *late, const Batch *batch, const Frame *facts) {
  Job *job = late->job;
  size_t size = strlen(late->source->name) + 1;
  Waiting *waiting = job_alloc(job, 1, sizeof *waiting);
  char *file = job_alloc(job, size, 1);
  if (!waiting || !file) return false;
  *waiting = (Waiting){NULL, memcpy(file, late->source->name, size), batch_as_read(job, batch, late->source->width),
                       job_keep(job, facts)};
  if (job_failed(job)) return false;
  for (size_t row = 0; row < batch->rows; row++) {
    if (batch->faults[row] && !batch_fault(waiting->batch, row, "%s", batch->faults[row])) return false;
  }
  *(late->last ? &late->last->next : &late->first) = waiting;
  late->last = waiting;
  return true;
}

static bool is_outside(const Judgement *judgement, int axis, size_t arrival) {
  return judgement->slices[axis] && !selection_has(judgement->slices[axis], judgement->members[axis][arrival]);
}

static bool refuse_outside(Job *job, const Judgement *judgement) {
  for (int a = 0; a < judgement->late->plan->axis_count; a++) {
    const Placement *placement = &judgement->late->placements[a];
    for (size_t row = 0; placement->arrivals.table && row < placement->arrivals.table->rows; row++) {
      if (!is_outside(judgement, a, row)) continue;
      return table_fail(job, placement->arrivals.table, row, "%s: " ADMISSION_OUTSIDE REJECTS_ADVICE,
                        mapping_title(&placement->axis.parts[0].mapping).string,
                        TEXT_QUOTED(table_cell(&placement->arrivals.table->columns[0], row)));
    }
  }
  return true;
}

static size_t arrival_of(const Waiting *waiting, int axis, size_t fact) {
  return (size_t)vector_number(waiting->facts->columns[axis].vector, fact).mantissa;
}

static bool judge_row(const Judgement *judgement, const Waiting *waiting, size_t row, size_t fact) {
  for (int a = 0; a < judgement->late->plan->axis_count; a++) {
    const Placement *placement = &judgement->late->placements[a];
    if (!placement->arrivals.table || !is_outside(judgement, a, arrival_of(waiting, a, fact))) continue;
    Text key = table_cell(&placement->arrivals.table->columns[0], arrival_of(waiting, a, fact));
    return batch_fault(waiting->batch, row, "%s: " ADMISSION_OUTSIDE,
                       mapping_title(&placement->axis.parts[0].mapping).string, TEXT_QUOTED(key));
  }
  return true;
}

static bool keep_arrivals(Job *job, const Judgement *judgement, const Waiting *waiting, size_t row, size_t fact) {
  for (int a = 0; a < judgement->late->plan->axis_count; a++) {
    Table *kept = judgement->kept[a];
    size_t arrival = arrival_of(waiting, a, fact);
    if (!kept || judgement->kept_as[a][arrival]) continue;
    Text cells[AXIS_MAX_PARTS];
    const Table *arrivals = judgement->late->placements[a].arrivals.table;
    for (int c = 0; c < arrivals->column_count; c++) cells[c] = table_cell(&arrivals->columns[c], arrival);
    if (!table_continue_from(job, kept, waiting->file)) return false;
    if (!table_add_row(job, kept, cells, batch_line(waiting->batch, row))) return false;
    judgement->kept_as[a][arrival] = (int32_t)kept->rows;
  }
  return true;
}

static bool pass_on(Job *job, const Judgement *judgement, const Waiting *waiting, Builder *builder, Loaded *loaded) {
  const Batch *batch = waiting->batch;
  uint32_t *inside = job_alloc(job, batch->rows, sizeof *inside), facts = 0, count = 0;
  if (!inside) return false;
  for (size_t row = 0; row < batch->rows; row++) {
    if (batch->faults[row]) continue;
    uint32_t fact = facts++;
    if (!judge_row(judgement, waiting, row, fact)) return false;
    if (batch->faults[row]) continue;
    if (!keep_arrivals(job, judgement, waiting, row, fact)) return false;
    inside[count++] = fact;
  }
  loaded->rejected += facts - count;
  const LateSlice *late = judgement->late;
  if (!rejects_add(job, late->plan->rejects, late->source->next_file ? waiting->file : NULL, batch)) return false;
  if (count == 0) return true;
  Frame *frame = frame_take(job, waiting->facts, inside, count, false);
  return frame && builder_append(job, builder, (Frames){&frame, 1}, 0);
}

static bool start_keeping(Job *job, Judgement *judgement, int axis) {
  const Table *arrivals = judgement->late->placements[axis].arrivals.table;
  if (!arrivals) return true;
  Table *kept = judgement->kept[axis] = table_new(job, arrivals->source);
  if (!kept || !(judgement->kept_as[axis] = job_zeroed(job, arrivals->rows, sizeof(int32_t)))) return false;
  for (int c = 0; c < arrivals->column_count; c++) {
    if (table_add_column(job, kept, arrivals->columns[c].role, arrivals->columns[c].name) < 0) return false;
  }
  return true;
}

static bool finish_again(Job *job, const Judgement *judgement, int axis, Loaded *loaded, const int32_t **final_ids) {
  const LateSlice *late = judgement->late;
  Placement placement = late->placements[axis];
  if (!placement.arrivals.table || placement.arrivals.table->rows == judgement->kept[axis]->rows) return true;
  size_t count = placement.arrivals.table->rows;
  const int32_t *members;
  placement.arrivals.table = judgement->kept[axis];
  loaded->outlines[axis] = placement_finish(job, &placement, late->source, late->plan->letter_case, &members);
  if (!loaded->outlines[axis]) return false;
  int32_t *ids = judgement->kept_as[axis];
  for (size_t arrival = 0; arrival < count; arrival++) ids[arrival] = ids[arrival] ? members[ids[arrival] - 1] : 0;
  final_ids[axis] = ids;
  return true;
}

bool late_slice_judge(const LateSlice *late, Builder *builder, Loaded *loaded, const int32_t **final_ids) {
  Job *job = late->job;
  const LoadPlan *plan = late->plan;
  if (!plan->slicer.resolve) return true;
  Judgement judgement = {.late = late, .members = final_ids};
  plan->slicer.resolve(plan->slicer.context, loaded->outlines, judgement.slices);
  if (!plan->rejects) return refuse_outside(job, &judgement);
  for (int a = 0; a < plan->axis_count; a++) {
    if (!start_keeping(job, &judgement, a)) return false;
  }
  for (const Waiting *waiting = late->first; waiting; waiting = waiting->next) {
    Job branch = job_branch(job);
    bool passed = pass_on(&branch, &judgement, waiting, builder, loaded);
    job_end(&branch);
    if (!passed) return false;
  }
  for (int a = 0; a < plan->axis_count; a++) {
    if (!finish_again(job, &judgement, a, loaded, final_ids)) return false;
  }
  return true;
}
