#include "ingest/admission.h"

#include "ingest/dates.h"
#include "ingest/totals.h"

#include <stdio.h>

enum { ROWS_AHEAD = 16 };

static int32_t first_keyed(const Outline *outline, Text key) {
  const int32_t *first = outline->first_named[MEMBER_KEY];
  int32_t name = first ? dictionary_find(outline->names, key) : OUTLINE_NONE;
  return name < 0 ? OUTLINE_NONE : first[name];
}

/* Among `first` and its later namesakes. `parent` is OUTLINE_OUTSIDE for any. */
static int32_t find_namesake(const Outline *outline, int level, int32_t first, int32_t parent) {
  for (int32_t m = first; m >= 0; m = outline->next_named[MEMBER_KEY][m]) {
    if (outline_level(outline, m) == level && (parent == OUTLINE_OUTSIDE || outline_parent(outline, 0, m) == parent)) {
      return m;
    }
  }
  return OUTLINE_NONE;
}

static int32_t find_member(const Outline *outline, int level, Text key, int32_t parent) {
  return find_namesake(outline, level, first_keyed(outline, key), parent);
}

static void refuse_totals(const LoadAxis *axis, const Text *cells, Admission *admission) {
  for (int p = 0; p < axis->part_count; p++) {
    int level = axis->parts[p].level;
    if (level < 0 || !totals_is_word(cells[p]) || find_member(axis->outline, level, cells[p], OUTLINE_OUTSIDE) >= 0) {
      continue;
    }
    admission->part = &axis->parts[p];
    (void)snprintf(admission->reason, sizeof admission->reason, TOTALS_ROW, TEXT_QUOTED(cells[p]));
    return;
  }
}

static void gather_keys(const LoadAxis *axis, const Text *cells, Text keys[OUTLINE_MAX_LEVELS]) {
  memset(keys, 0, OUTLINE_MAX_LEVELS * sizeof *keys);
  for (int p = 1; p < axis->part_count; p++) {
    if (axis->parts[p].level >= 0) keys[axis->parts[p].level] = cells[p];
  }
}

/* Takes each row one level down. A row with no member so far has OUTLINE_NONE, and one that has left the members
 * OUTLINE_OUTSIDE. */
static bool follow_level(Job *job, const Outline *outline, int level, const Table *table, const TableColumn *column,
                         int32_t *members) {
  int32_t *firsts = job_alloc(job, (size_t)column->texts->count, sizeof *firsts);
  if (!firsts || !dictionary_find_all(job, outline->names, column->texts, firsts)) return false;
  for (int32_t code = 0; code < column->texts->count; code++)
    firsts[code] = firsts[code] < 0 ? OUTLINE_NONE : outline->first_named[MEMBER_KEY][firsts[code]];
  for (size_t row = 0; row < table->rows; row++) {
    int32_t coming = row + ROWS_AHEAD < table->rows ? firsts[column->codes[row + ROWS_AHEAD]] : OUTLINE_NONE;
    if (coming >= 0) {
      __builtin_prefetch(&outline->fields[MEMBER_LEVEL][coming]);
      __builtin_prefetch(&outline->fields[MEMBER_PARENT][coming]);
    }
    if (column->codes[row] == TABLE_BLANK || members[row] == OUTLINE_OUTSIDE) continue;
    int32_t member = find_namesake(outline, level, firsts[column->codes[row]], members[row]);
    members[row] = member < 0 ? OUTLINE_OUTSIDE : member;
  }
  return true;
}

bool admission_find_paths(Job *job, const LoadAxis *axis, const Table *table, int32_t *members) {
  const Outline *outline = axis->outline;
  memset(members, OUTLINE_NONE, table->rows * sizeof *members);
  for (int level = 0; level <= outline->shape.leaf_level; level++) {
    for (int p = 0; p < axis->part_count; p++) {
      if (axis->parts[p].level == level && !follow_level(job, outline, level, table, &table->columns[p], members))
        return false;
    }
  }
  int32_t blank = find_member(outline, outline->shape.leaf_level, text_of(""), OUTLINE_OUTSIDE);
  for (size_t row = 0; row < table->rows; row++) {
    if (members[row] == OUTLINE_NONE) members[row] = blank;
  }
  return true;
}

/* A cell that is no key, label or plain date may be a date in another spelling. */
static bool place_spelled(const LoadAxis *axis, Question *dates, uint32_t line, Text cell, Admission *admission) {
  DateCell date;
  if (!dates_read(dates, axis->outline, line, cell, &date)) return false;
  admission->guessed = date.guessed;
  if (date.problem) {
    (void)snprintf(admission->reason, sizeof admission->reason, "%s %s", TEXT_QUOTED(cell), date.problem);
  } else if (date.key.string[0]) {
    admission->member =
        naming_place_fact(axis->outline, axis->named_level, text_of(date.key.string), NULL, admission->reason);
  }
  return true;
}

/* Only for files, since a database that filters by one spelling of a key would miss the rows that have its twin. */
static Text as_known(const Outline *outline, Text cell) {
  Text twin = dictionary_find(outline->names, cell) < 0 ? naming_twin_key(outline, cell) : (Text){0};
  return twin.bytes ? twin : cell;
}

bool admission_decide(const LoadAxis *axis, const Source *source, Question *dates, uint32_t line, const Text *cells,
                      Admission *admission) {
  Text keys[OUTLINE_MAX_LEVELS];
  admission->part = NULL;
  admission->guessed = false;
  admission->member = OUTLINE_NONE;
  if (axis_grows(axis)) {
    if (source->may_have_totals) refuse_totals(axis, cells, admission);
    return true;
  }
  if (axis->part_count > 1) gather_keys(axis, cells, keys);
  const Text *above = axis->part_count > 1 ? keys : NULL;
  Text name = source->is_file ? as_known(axis->outline, cells[0]) : cells[0];
  for (int level = 0; above && source->is_file && level < axis->outline->shape.level_count; level++)
    keys[level] = keys[level].length > 0 ? as_known(axis->outline, keys[level]) : keys[level];
  admission->member = naming_place_fact(axis->outline, axis->named_level, name, above, admission->reason);
  bool may_be_date = admission->member < 0 && axis->outline->day_count > 0 && first_keyed(axis->outline, cells[0]) < 0;
  if (may_be_date && !place_spelled(axis, dates, line, cells[0], admission)) return false;
  if (admission->guessed) {
    admission->member = 0;
    return true;
  }
  if (admission->member < 0) {
    admission->part = &axis->parts[0];
    return true;
  }
  admission->member = admission_at_grain(axis, admission->member);
  if (axis->slice && !selection_has(axis->slice, admission->member)) {
    admission->part = &axis->parts[0];
    (void)snprintf(admission->reason, sizeof admission->reason, ADMISSION_OUTSIDE, TEXT_QUOTED(cells[0]));
  }
  return true;
}

bool admission_needs_levels_above(const LoadAxis *axis) {
  const Outline *outline = axis->outline;
  if (outline->shape.calendar) return false;
  if (axis->named_level != outline->shape.leaf_level) return true;
  for (int field = MEMBER_KEY; field <= MEMBER_LABEL; field++) {
    const int32_t *next = outline->next_named[field];
    for (int32_t member = 0; next && member < outline->count; member++) {
      if (outline_field(outline, field, member) >= 0 && next[member] >= 0) return true;
    }
  }
  return false;
}
