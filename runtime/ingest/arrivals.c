#include "ingest/arrivals.h"

bool arrivals_start(Job *job, Arrivals *arrivals, const LoadAxis *axis, const char *source) {
  *arrivals = (Arrivals){.table = table_new(job, source), .blank = OUTLINE_NONE};
  if (!arrivals->table) return false;
  for (const AxisPart *part = axis->parts; part < axis->parts + axis->part_count; part++) {
    if (table_add_column(job, arrivals->table, part->role, part->mapping.text ? part->mapping.text : "") < 0)
      return false;
  }
  arrivals->keys = axis->part_count == 1 ? job_keep(job, arrivals->table->columns[0].texts) : dictionary_new(job);
  return arrivals->keys != NULL;
}

/* Fills the cells of the rows from `first` on, whose keys' codes are in the first column so far. */
static bool split_keys(Job *job, const Arrivals *arrivals, size_t first) {
  Table *table = arrivals->table;
  for (size_t count; first < table->rows; first += count) {
    Text rests[DICTIONARY_STREAM], cells[DICTIONARY_STREAM];
    count = table->rows - first < DICTIONARY_STREAM ? table->rows - first : DICTIONARY_STREAM;
    for (size_t i = 0; i < count; i++) rests[i] = dictionary_text(arrivals->keys, table->columns[0].codes[first + i]);
    for (int p = 0; p < table->column_count; p++) {
      for (size_t i = 0; i < count; i++) cells[i] = arrivals_take_part(&rests[i], p + 1 == table->column_count);
      if (!dictionary_add_stream(job, table->columns[p].texts, cells, count, table->columns[p].codes + first))
        return false;
    }
  }
  return true;
}

/* Returns the row, or OUTLINE_NONE on failure. */
static int32_t add_row(Job *job, Table *table, const LoadAxis *axis, int32_t code, uint64_t line) {
  if (table->rows == OUTLINE_MAX_MEMBERS) {
    job_record_error(job, "dimension %s would have more than %d members; use fewer", axis->outline->shape.name,
                     OUTLINE_MAX_MEMBERS);
    return OUTLINE_NONE;
  }
  table->columns[0].codes[table->rows] = code;
  return table_set_line(job, table, table->rows, line) ? (int32_t)table->rows++ : OUTLINE_NONE;
}

bool arrivals_learn(Job *job, Arrivals *arrivals, const LoadAxis *axis, KeyCache *known, Strangers strangers,
                    uint64_t first_line) {
  Table *table = arrivals->table;
  size_t first_row = table->rows, count = (size_t)strangers.keys->count;
  if (!table_reserve(job, table, first_row + count) ||
      !dictionary_add_from(job, arrivals->keys, strangers.keys, 0, strangers.ids)) {
    return false;
  }
  int32_t *ids = key_cache_borrow(job, known, arrivals->keys);
  for (size_t s = 0; ids && s < count; s++) {
    /* A column's blank text has its code before any row holds it, and so is never borrowed. */
    Text key = dictionary_text(strangers.keys, (int32_t)s);
    int32_t code = strangers.ids[s], *id = arrivals_is_blank(axis, key) ? &arrivals->blank : &ids[code];
    if (*id < 0) {
      if ((*id = add_row(job, table, axis, code, first_line + strangers.lines[s])) < 0) return false;
      if (id == &arrivals->blank && !key_cache_add(job, known, key, *id)) return false;
    }
    strangers.ids[s] = *id;
  }
  return ids && (axis->part_count == 1 || split_keys(job, arrivals, first_row));
}
