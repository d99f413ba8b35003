#include "ingest/totals.h"

#include "scan/group.h"

#include "source/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Fewer lines add up by chance too often. */
enum { LEAST_LINES_SUMMED = 3 };

/* A name such as "Total North" needs less proof. A report's first subtotal comes early, so few lines are watched. */
enum { LEAST_LINES_SUBTOTALLED = 2, OPENING_LINES = 1000 };

/* Published figures are rounded one by one, so they do not quite add up. */
#define ROUNDING 2e-3

static bool is_near(double sum, double own) { return fabs(sum - own) < fabs(own) * ROUNDING; }

static bool refuse_sum(Job *job, const Suspects *suspects) {
  return job_fail(job, "%s holds the sum of the others, so it looks like a totals row, " TOTALS_ADVICE,
                  suspects->place);
}

/* Every key of the opening lines is looked up, and the first bytes of the words rule out most. `initials` is 0 until
 * they have been collected. */
static bool is_among(Text key, const char *const *words, atomic_uint *initials) {
  unsigned known = atomic_load_explicit(initials, memory_order_relaxed);
  if (known == 0) {
    for (const char *const *word = words; *word; word++) known |= 1U << (**word & 31);
    *initials = known;
  }
  return key.length > 0 && (known >> (key.bytes[0] & 31) & 1) && cell_is_one_of(key, words);
}

bool totals_is_word(Text key) {
  static atomic_uint initials;
  static const char *const WORDS[] = {"total",         "totals",
                                      "subtotal",      "sub-total",
                                      "sub total",     "grand total",
                                      "total result",  "total general",
                                      "totale",        "totaal",
                                      "gesamt",        "summe",
                                      "gesamtsumme",   "gesamtergebnis",
                                      "zwischensumme", "insgesamt",
                                      "totalt",        "total g\u00E9n\u00E9ral",
                                      "sous-total",    NULL};
  if (key.length && key.bytes[key.length - 1] == ':') key.length--;
  return is_among(key, WORDS, &initials);
}

bool totals_check_row(const Source *source, Batch *batch, size_t row, bool only_unused) {
  for (int column = 0; source->may_have_totals && column < source->width; column++) {
    Text cell = batch_cell(batch, row, column);
    if ((only_unused && source->uses[column] != COLUMN_UNUSED) || !totals_is_word(cell)) continue;
    Text name = cell_list_at(source->names, (size_t)column);
    return batch_fault(batch, row, "column %s: " TOTALS_ROW, TEXT_QUOTED(name), TEXT_QUOTED(cell));
  }
  return true;
}

/* What is left of the key without a first or last word that `is_word` accepts; no bytes if it has none. */
static Text beside_word(Text key, bool (*is_word)(Text)) {
  const char *first = memchr(key.bytes, ' ', key.length), *end = key.bytes + key.length;
  if (!first) return (Text){0};
  const char *last = memrchr(key.bytes, ' ', key.length);
  if (is_word((Text){key.bytes, (size_t)(first - key.bytes)})) return (Text){first + 1, (size_t)(end - first - 1)};
  if (is_word((Text){last + 1, (size_t)(end - last - 1)})) return (Text){key.bytes, (size_t)(last - key.bytes)};
  return (Text){0};
}

bool totals_refuse_subtotals(Job *job, const Table *table, const TableColumn *column) {
  if (!memchr(column->texts->bytes, ' ', column->texts->starts[column->texts->count])) return true;
  for (int32_t code = 0; code < column->texts->count; code++) {
    Text key = dictionary_text(column->texts, code), rest = beside_word(key, totals_is_word);
    if (!rest.bytes || dictionary_find(column->texts, rest) < 0) continue;
    size_t row = 0;
    while (column->codes[row] != code) row++;
    return table_fail(job, table, row, "column %s: " TOTALS_ROW, TEXT_QUOTED(text_of(column->name)), TEXT_QUOTED(key));
  }
  return true;
}

static bool hints_at_total(Text word) {
  static atomic_uint initials;
  static const char *const WORDS[] = {"sum",   "sum:",     "all",      "(all)", "overall",
                                      "grand", "zusammen", "ensemble", "suma",  NULL};
  return totals_is_word(word) || is_among(word, WORDS, &initials);
}

static bool is_plain_key(const AxisPart *part) {
  return part->level >= 0 && part->mapping.text && !part->mapping.formula;
}

/* The key that makes the row a suspect; no bytes if none does. */
static Text suspect_key(const LoadPlan *plan, const Batch *batch, size_t row) {
  Text blank = {0};
  for (const LoadAxis *axis = plan->axes; axis < plan->axes + plan->axis_count; axis++) {
    size_t keys = 0, length = 0;
    for (const AxisPart *part = axis->parts; part < axis->parts + axis->part_count; part++) {
      if (!is_plain_key(part)) continue;
      Text key = batch_cell(batch, row, part->mapping.column);
      if (hints_at_total(key) || beside_word(key, hints_at_total).bytes) return key;
      keys++;
      length += key.length;
    }
    if (keys && length == 0) blank = text_of("");
  }
  return blank;
}

/* An unpivoted line is several rows. */
static void add_line(const Totals *totals, Suspects *suspects, const Batch *batch, size_t row,
                     const Vector *const *values) {
  while (row && batch->lines[row - 1] == batch->lines[row]) row--;
  Text key = suspect_key(totals->plan, batch, row);
  if (!key.bytes) return;
  if (suspects->rows == 0) {
    (void)snprintf(suspects->place, sizeof suspects->place, "%s:%" PRIu64 ": the row with %s", totals->source->name,
                   batch_line(batch, row), key.length ? TEXT_QUOTED(key) : "a blank key");
  }
  for (uint32_t line = batch->lines[row]; row < batch->rows && batch->lines[row] == line; row++, suspects->rows++) {
    for (int m = 0; m < totals->plan->measure_count; m++) {
      suspects->sums[m] = number_add(suspects->sums[m], vector_number(values[m], row));
    }
  }
}

bool totals_start(Job *job, Totals *totals, const LoadPlan *plan, const Source *source) {
  size_t count = (size_t)plan->measure_count;
  Number *sums = job_zeroed(job, 5 * count, sizeof *sums);
  if (!sums) return false;
  *totals = (Totals){plan,
                     source,
                     .first_lines.sums = sums,
                     .last_lines.sums = sums + count,
                     .latest.sums = sums + 2 * count,
                     .opening_sums = sums + 3 * count,
                     .sums = sums + 4 * count};
  return true;
}

static void clear(const Totals *totals, Suspects *suspects) {
  suspects->rows = 0;
  memset(suspects->sums, 0, (size_t)totals->plan->measure_count * sizeof *suspects->sums);
}

static bool sums_opening(const Totals *totals, const Suspects *line) {
  for (int m = 0; m < totals->plan->measure_count; m++) {
    Number sum = totals->opening_sums[m], own = line->sums[m];
    if (totals->plan->measures[m].counts || sum.kind == NUMBER_EMPTY || own.kind == NUMBER_EMPTY) continue;
    if (is_near(number_to_double(sum), number_to_double(own))) return true;
  }
  return false;
}

/* Whether any key of the row is a name such as "Total A". That is quicker to tell than which key is suspect. */
static bool has_named_total(const LoadPlan *plan, const Batch *batch, size_t row) {
  for (const LoadAxis *axis = plan->axes; axis < plan->axes + plan->axis_count; axis++) {
    for (const AxisPart *part = axis->parts; part < axis->parts + axis->part_count; part++) {
      if (!is_plain_key(part)) continue;
      Text key = batch_cell(batch, row, part->mapping.column);
      if (key.length >= strlen("Total A") && beside_word(key, totals_is_word).bytes) return true;
    }
  }
  return false;
}

/* Refuses the first line with a name such as "Total North", if it holds the sum of those above it. */
static bool watch_opening(Job *job, Totals *totals, const Batch *batch, const Vector *const *values) {
  for (size_t row = 0; row < batch->rows; row++) {
    if (row == 0 || batch->lines[row] != batch->lines[row - 1]) {
      if (totals->opening_lines == OPENING_LINES) break;
      Text key = has_named_total(totals->plan, batch, row) ? suspect_key(totals->plan, batch, row) : (Text){0};
      if (totals->opening_lines >= LEAST_LINES_SUBTOTALLED && key.length && beside_word(key, totals_is_word).bytes) {
        totals->opening_lines = OPENING_LINES;
        clear(totals, &totals->latest);
        add_line(totals, &totals->latest, batch, row, values);
        return !sums_opening(totals, &totals->latest) || refuse_sum(job, &totals->latest);
      }
      totals->opening_lines++;
    }
    for (int m = 0; m < totals->plan->measure_count; m++) {
      totals->opening_sums[m] = number_add(totals->opening_sums[m], vector_number(values[m], row));
    }
  }
  return true;
}

bool totals_watch(Job *job, Totals *totals, const Batch *batch, const Vector *const *values) {
  if (!totals->source->may_have_totals) return true;
  if (!watch_opening(job, totals, batch, values)) return false;
  if (!totals->in_file) add_line(totals, &totals->first_lines, batch, 0, values);
  totals->in_file = true;
  clear(totals, &totals->latest);
  add_line(totals, &totals->latest, batch, batch->rows - 1, values);
  return true;
}

void totals_end_file(Totals *totals) {
  Suspects *all = &totals->last_lines, *latest = &totals->latest;
  if (all->rows == 0) memcpy(all->place, latest->place, sizeof all->place);
  all->rows += latest->rows;
  for (int m = 0; m < totals->plan->measure_count; m++) all->sums[m] = number_add(all->sums[m], latest->sums[m]);
  clear(totals, latest);
  totals->in_file = false;
  totals->opening_lines = 0;
  memset(totals->opening_sums, 0, (size_t)totals->plan->measure_count * sizeof *totals->opening_sums);
}

bool totals_count(Job *job, Totals *totals, Frames facts) {
  totals->rows += frame_total_rows(facts);
  for (int m = 0; totals->source->may_have_totals && m < totals->plan->measure_count; m++) {
    GroupValue sum = {.column = totals->plan->measures[m].name, .name = "sum", .reduction = REDUCE_SUM};
    const Frame *total = group_frames(job, &(GroupRequest){.inputs = facts, .values = &sum, .value_count = 1}, NULL);
    if (!total) return false;
    if (total->rows) totals->sums[m] = number_add(totals->sums[m], vector_number(total->columns[0].vector, 0));
  }
  return true;
}

static bool check_suspects(Job *job, const Totals *totals, const Suspects *suspects) {
  for (int m = 0; suspects->rows && m < totals->plan->measure_count; m++) {
    if (totals->plan->measures[m].counts || suspects->sums[m].kind == NUMBER_EMPTY) continue;
    double own = number_to_double(suspects->sums[m]);
    if (totals->rows >= (1 + LEAST_LINES_SUMMED) * suspects->rows &&
        is_near(number_to_double(totals->sums[m]) - own, own)) {
      return refuse_sum(job, suspects);
    }
  }
  return true;
}

bool totals_check(Job *job, Totals *totals, Frames segments) {
  if (totals->last_lines.rows == 0 && totals->first_lines.rows == 0) return true;
  return totals_count(job, totals, segments) && check_suspects(job, totals, &totals->last_lines) &&
         check_suspects(job, totals, &totals->first_lines);
}
