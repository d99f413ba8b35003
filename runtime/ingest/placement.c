#include "ingest/placement.h"

#include "base/date.h"
#include "ingest/dates.h"
#include "ingest/quantities.h"
#include "ingest/totals.h"
#include "ingest/twins.h"

/* Times of day can give a time dimension a new key in every row, so what is remembered of existing members is bounded.
 */
enum { KEYS_PER_MEMBER = 4, LEAST_KEYS = 1 << 16 };

enum { MEMBERS_PER_KEY_MET = 64, MEMBERS_PER_ROW_OF_SMALL_LOAD = 64, MEMBERS_PER_TASK = 1 << 14 };

typedef struct Learning {
  const LoadAxis *axis;
  int32_t *places; /* by name */
} Learning;

static bool place_members(Job *job, void *context, size_t task, int worker) {
  (void)job;
  (void)worker;
  const LoadAxis *axis = ((const Learning *)context)->axis;
  const Outline *outline = axis->outline;
  int32_t *places = ((const Learning *)context)->places, member = (int32_t)task * MEMBERS_PER_TASK;
  for (int32_t end = outline->count - member < MEMBERS_PER_TASK ? outline->count : member + MEMBERS_PER_TASK;
       member < end; member++) {
    if (outline_level(outline, member) != axis->named_level || !outline_has_own_key(outline, member)) continue;
    int32_t place = admission_at_grain(axis, member);
    if (!axis->slice || selection_has(axis->slice, place)) places[outline->fields[MEMBER_KEY][member]] = place;
  }
  return true;
}

/* Going through the members in order costs far less than meeting their keys one at a time, each in several batches. */
static bool learn_every_member(Job *job, Placement *placement) {
  const Outline *outline = placement->axis.outline;
  size_t count = (size_t)outline->count;
  Learning learning = {&placement->axis, key_cache_borrow(job, placement->known, outline->names)};
  if (!learning.places || !job_parallel(job, count / MEMBERS_PER_TASK + 1, count, place_members, &learning))
    return false;
  int32_t blank = dictionary_find(outline->names, text_of(""));
  if (blank >= 0) learning.places[blank] = OUTLINE_NONE;
  return key_cache_settle(job, placement->known);
}

/* Learns every member once the keys that have been met, or that are about to be, make that pay. */
static bool expect_keys(Job *job, Placement *placement, size_t count) {
  size_t many = (size_t)placement->axis.outline->count / MEMBERS_PER_KEY_MET + 1, before = placement->keys_met;
  placement->keys_met += count;
  bool is_due =
      !placement->arrivals.table && placement->axis.part_count == 1 && before < many && placement->keys_met >= many;
  return !is_due || learn_every_member(job, placement);
}

bool placement_start(Job *job, Placement *placement, const LoadAxis *given, Source *source) {
  bool has_paths = axis_grows(given) && given->part_count > 1;
  /* Clearing a place for every member would cost a small load more than hashing its keys does. */
  size_t members = (size_t)given->outline->count;
  bool is_small = given->expected_rows > 0 && given->expected_rows < members / MEMBERS_PER_ROW_OF_SMALL_LOAD;
  *placement = (Placement){.axis = *given, .known = key_cache_new(job, has_paths || is_small ? 0 : members)};
  LoadAxis *axis = &placement->axis;
  if (!placement->known) return false;
  if (axis_grows(axis)) {
    if (!arrivals_start(job, &placement->arrivals, axis, source->name)) return false;
  } else if (axis->part_count > 1 && !admission_needs_levels_above(axis)) {
    axis->part_count = 1;
  }
  for (const AxisPart *part = axis->parts; part < axis->parts + axis->part_count; part++) {
    mapping_declare(&part->mapping, source, part->level >= 0 ? COLUMN_KEY : COLUMN_READ);
  }
  return expect_keys(job, placement, axis->expected_rows);
}

/* Joins the parts: see `arrivals_take_part`. */
static bool read_keys(Job *job, const LoadAxis *axis, Mapper *mapper, Cells *keys) {
  if (axis->part_count == 1) return mapping_cells(job, mapper, &axis->parts[0].mapping, keys);
  size_t rows = mapper->batch->rows, count = (size_t)axis->part_count;
  Cells *parts = job_alloc(job, count, sizeof *parts);
  CellList *list = parts ? cell_list_new(job) : NULL;
  if (!list) return false;
  for (size_t p = 0; p < count; p++) {
    if (!mapping_cells(job, mapper, &axis->parts[p].mapping, &parts[p])) return false;
  }
  for (size_t row = 0; row < rows; row++) {
    for (size_t p = 0; p < count; p++) {
      if (!cell_list_add(job, list, cells_at(parts[p], row))) return false;
    }
    list->starts[row + 1] = list->starts[list->count];
    list->count = row + 1;
  }
  *keys = cell_list_cells(list, 1);
  return true;
}

static void split_key(Text key, int count, Text *cells) {
  for (int p = 0; p < count; p++) cells[p] = arrivals_take_part(&key, p + 1 == count);
}

static bool check_keyless_rows(const LoadAxis *axis, Mapper *mapper, Cells keys) {
  for (size_t row = 0; row < mapper->batch->rows; row++) {
    if (arrivals_is_blank(axis, cells_at(keys, row)) && !totals_check_row(mapper->source, mapper->batch, row, true))
      return false;
  }
  return true;
}

/* Timestamps are all different, but in a calendar of days each stands where its date does. */
static Text remembered_part(const LoadAxis *axis, Text key) {
  const Outline *outline = axis->outline;
  size_t length = strlen("2024-01-31");
  int hour;
  bool is_timestamp = outline->shape.calendar && !outline->shape.hourly && axis->part_count == 1 &&
                      key.length > length && key.bytes[4] == '-' && key.bytes[7] == '-' &&
                      date_parse_time((Text){key.bytes + length, key.length - length}, &hour);
  return is_timestamp ? (Text){key.bytes, length} : key;
}

static bool place_unknown(const Placement *placement, Mapper *mapper, Cells keys, Job *keeper, Placed *placed) {
  const LoadAxis *axis = &placement->axis;
  Batch *batch = mapper->batch;
  placed->unknown.keys = dictionary_new(keeper);
  placed->unknown.ids = job_alloc(keeper, batch->rows, sizeof *placed->unknown.ids);
  placed->unknown.lines = job_alloc(keeper, batch->rows, sizeof *placed->unknown.lines);
  if (job_failed(keeper)) return false;
  int32_t *ids = placed->ids->data;
  const Mapping *named = &axis->parts[0].mapping;
  Question dates =
      clues_question(mapper->source, batch, named->formula ? mapper->source->width : named->column, TOPIC_DATES);
  for (size_t row = 0; row < batch->rows; row++) {
    if (ids[row] >= 0 || batch->faults[row]) continue;
    Text key = cells_at(keys, row), cells[AXIS_MAX_PARTS];
    Text remembered = remembered_part(axis, key);
    if (remembered.length < key.length && (ids[row] = key_cache_find(placement->known, remembered)) >= 0) continue;
    int32_t seen = placed->unknown.keys->count, code = dictionary_add(keeper, placed->unknown.keys, remembered);
    if (code < 0) return false;
    if (code == seen || placed->unknown.ids[code] < 0) {
      Admission admission;
      split_key(key, axis->part_count, cells);
      if (!admission_decide(axis, mapper->source, &dates, batch->lines[row], cells, &admission)) return false;
      placed->unknown.lines[code] = batch->lines[row];
      placed->unknown.ids[code] = axis_grows(axis) ? placed->first_provisional + code : admission.member;
      if (admission.part) {
        placed->unknown.ids[code] = OUTLINE_NONE;
        bool may_be_total = arrivals_is_blank(axis, key) || totals_is_word(cells[0]);
        if (may_be_total && !totals_check_row(mapper->source, batch, row, false)) return false;
        MappingTitle title = mapping_title(&admission.part->mapping);
        if (!batch_fault(batch, row, "%s: %s", title.string, admission.reason)) return false;
      }
    }
    ids[row] = placed->unknown.ids[code];
  }
  return true;
}

/* Typed columns are spelt only in the rows whose key is not known, so `keys` may be blank elsewhere. */
static bool find_known(Job *job, const Placement *placement, Mapper *mapper, int32_t *ids, Cells *keys,
                       bool *all_known) {
  const Mapping *key = &placement->axis.parts[0].mapping;
  Batch *batch = mapper->batch;
  bool is_column = batch->columnar && placement->axis.part_count == 1 && key->text && !key->formula;
  if (is_column && key_cache_find_coded(job, placement->known, batch, key->column, ids, all_known)) {
    CellList *unknown = *all_known ? NULL : cell_list_new(job);
    if (unknown && batch->columnar->spell(batch, key->column, ids, unknown)) *keys = cell_list_cells(unknown, 1);
    return !job_failed(job);
  }
  if (job_failed(job) || !read_keys(job, &placement->axis, mapper, keys)) return false;
  *all_known = key_cache_find_all(placement->known, job->engine.simd, *keys, batch->rows, ids);
  return true;
}

bool placement_read(Job *job, const Placement *placement, Mapper *mapper, Job *keeper, Placed *placed) {
  Cells keys = CELLS_BLANK;
  bool all_known = false;
  *placed = (Placed){.ids = vector_new(keeper, VECTOR_I32, 0, mapper->batch->rows)};
  if (!placed->ids || !find_known(job, placement, mapper, placed->ids->data, &keys, &all_known)) return false;
  bool may_be_keyless =
      mapper->source->may_have_totals && placement->arrivals.table && (placement->arrivals.blank >= 0 || !all_known);
  if (may_be_keyless && !check_keyless_rows(&placement->axis, mapper, keys)) return false;
  if (!all_known) {
    if (placement->arrivals.table) placed->first_provisional = (int32_t)placement->arrivals.table->rows;
    if (!place_unknown(placement, mapper, keys, keeper, placed)) return false;
    if (placement->arrivals.table) return true;
  }
  return vector_seal(job, placed->ids) != NULL;
}

static bool learn_members(Job *job, Placement *placement, const Placed *placed) {
  size_t limit = (size_t)placement->axis.outline->count * KEYS_PER_MEMBER + LEAST_KEYS;
  for (int32_t code = 0; code < placed->unknown.keys->count && key_cache_count(placement->known) < limit; code++) {
    Text key = dictionary_text(placed->unknown.keys, code);
    if (key_cache_find(placement->known, key) >= 0) continue;
    if (!key_cache_add(job, placement->known, key, placed->unknown.ids[code])) return false;
  }
  return true;
}

static bool learn_arrivals(Job *job, Placement *placement, const Placed *placed, uint64_t first_line) {
  if (!arrivals_learn(job, &placement->arrivals, &placement->axis, placement->known, placed->unknown, first_line))
    return false;
  int32_t *ids = placed->ids->data, first = placed->first_provisional;
  for (size_t row = 0; row < placed->ids->count; row++) {
    if (ids[row] >= first) ids[row] = placed->unknown.ids[ids[row] - first];
  }
  return vector_seal(job, placed->ids) != NULL;
}

const Vector *placement_learn(Job *job, Placement *placement, const Placed *placed, uint64_t first_line) {
  const Dictionary *unknown = placed->unknown.keys;
  if (axis_grows(&placement->axis)) {
    if (unknown && !learn_arrivals(job, placement, placed, first_line)) return NULL;
    return key_cache_count_rows(job, placement->known, placed->ids->count) ? placed->ids : NULL;
  }
  if (unknown && !(expect_keys(job, placement, (size_t)unknown->count) && learn_members(job, placement, placed)))
    return NULL;
  return placed->ids;
}

/* Finds the rows that only name a member that exists; the others get a negative number. Where there are no others,
 * that spares a copy of the outline. */
static bool find_existing(Job *job, const Placement *placement, int32_t *members) {
  const LoadAxis *axis = &placement->axis;
  bool only_names = axis->outline->shape.hierarchy_count == 1 && axis->outline->count > 0;
  for (int p = 0; p < axis->part_count; p++) only_names &= axis->parts[p].level >= 0;
  if (only_names) return admission_find_paths(job, axis, placement->arrivals.table, members);
  memset(members, OUTLINE_NONE, placement->arrivals.table->rows * sizeof *members);
  return true;
}

void placement_end_file(Placement *placement) {
  if (!axis_grows(&placement->axis) && placement->axis.outline->day_count > 0) key_cache_clear(placement->known);
}

static const Outline *add_members(Job *job, const Placement *placement, const Source *source, LetterCase letter_case,
                                  int32_t *members) {
  const LoadAxis *axis = &placement->axis;
  Table *arrivals = placement->arrivals.table;
  Job branch = job_branch(job);
  bool fit = dates_normalise(&branch, source, arrivals) && quantities_normalise(&branch, source, arrivals) &&
             twins_settle_values(&branch, axis->outline, arrivals);
  for (int p = 0; fit && p < axis->part_count; p++) {
    if (axis->parts[p].level < 0) continue;
    fit = (!source->may_have_totals || totals_refuse_subtotals(&branch, arrivals, &arrivals->columns[p])) &&
          letter_case_settle(&branch, letter_case, axis->outline, axis->parts[p].level, arrivals, p) &&
          twins_settle_arrivals(&branch, letter_case, axis->outline, axis->parts[p].level, arrivals,
                                &arrivals->columns[p]);
  }
  job_end(&branch);
  return fit ? outline_load(job, axis->outline, arrivals, members) : NULL;
}

const Outline *placement_finish(Job *job, const Placement *placement, const Source *source, LetterCase letter_case,
                                const int32_t **final_ids) {
  LoadAxis axis = placement->axis;
  *final_ids = NULL;
  if (!placement->arrivals.table) return axis.outline;
  int32_t *members = job_alloc(job, placement->arrivals.table->rows, sizeof *members);
  if (!members) return NULL;
  if (!find_existing(job, placement, members)) return NULL;
  size_t row = 0;
  while (row < placement->arrivals.table->rows && members[row] >= 0) row++;
  if (row < placement->arrivals.table->rows) axis.outline = add_members(job, placement, source, letter_case, members);
  if (!axis.outline) return NULL;
  for (row = 0; row < placement->arrivals.table->rows; row++) members[row] = admission_at_grain(&axis, members[row]);
  *final_ids = members;
  return axis.outline;
}
