#include "export/crosstab.h"

#include <arpa/inet.h>
#include <stdlib.h>

static int32_t id_at(const Listing *listing, int field, size_t record) {
  return vector_id(listing->columns[field].vector, record);
}

int crosstab_shared_fields(const Listing *listing, int first, int end, size_t a, size_t b) {
  int field = first;
  while (field < end && id_at(listing, field, a) == id_at(listing, field, b)) field++;
  return field - first;
}

/* How many of the first `fields` are not totalled. */
static int named_fields(const Listing *listing, int fields, size_t record) {
  while (fields > 0 && id_at(listing, fields - 1, record) < 0) fields--;
  return fields;
}

/* Where the axis holds every field, each record is a position, for facts may share one cell. */
static size_t next_position(const Listing *listing, int fields, size_t record) {
  size_t next = record + 1;
  if (fields == listing->fields) return next;
  while (next < listing->records && crosstab_shared_fields(listing, 0, fields, record, next) == fields) next++;
  return next;
}

static bool adds_up(const Listing *listing, int fields, size_t total, size_t record) {
  int named = named_fields(listing, fields, total);
  return named < named_fields(listing, fields, record) &&
         crosstab_shared_fields(listing, 0, named, total, record) == named;
}

/* The axis of the first `fields`, in the order of the records but for the totals. */
static bool arrange_in_order(Job *job, const Listing *listing, int fields, size_t most, CrosstabAxis *axis) {
  uint32_t *waiting = job_alloc(job, (size_t)fields + 1, sizeof *waiting);
  *axis = (CrosstabAxis){.records = job_alloc(job, size_min(most, listing->records), sizeof(uint32_t))};
  if (!waiting || !axis->records) return false;
  int depth = 0;
  for (size_t record = 0; record < listing->records; record = next_position(listing, fields, record)) {
    axis->count++;
    while (depth > 0 && axis->shown < most && !adds_up(listing, fields, waiting[depth - 1], record)) {
      axis->records[axis->shown++] = waiting[--depth];
    }
    if (axis->shown < most) waiting[depth++] = (uint32_t)record;
  }
  while (depth > 0 && axis->shown < most) axis->records[axis->shown++] = waiting[--depth];
  axis->later = waiting;
  axis->later_count = (size_t)depth;
  return true;
}

static int line_fields(const Listing *listing) { return listing->row_fields ? listing->row_fields : listing->fields; }

bool crosstab_arrange_lines(Job *job, const Listing *listing, size_t most, CrosstabAxis *lines) {
  return arrange_in_order(job, listing, line_fields(listing), most, lines);
}

size_t crosstab_line_end(const Listing *listing, size_t record) {
  return next_position(listing, line_fields(listing), record);
}

/* The record's column as bytes that sort in member order, with totals last. */
static Text column_key(const Listing *listing, size_t record, uint32_t *ranks) {
  for (int field = listing->row_fields; field < listing->fields; field++) {
    const ListingColumn *column = &listing->columns[field];
    int32_t id = id_at(listing, field, record);
    int32_t rank = id < 0 ? INT32_MAX : column->attribute >= 0 ? id : column->grouping->codes[id];
    ranks[field - listing->row_fields] = htonl((uint32_t)rank);
  }
  return (Text){(const char *)ranks, (size_t)(listing->fields - listing->row_fields) * sizeof *ranks};
}

typedef struct Candidate {
  Text key;
  uint32_t record;
} Candidate;

static int compare_candidates(const void *a, const void *b) {
  return text_compare(((const Candidate *)a)->key, ((const Candidate *)b)->key);
}

/* Sorts the least `most` keys to the front, without sorting them all. */
static void sort_least(Candidate *candidates, size_t count, size_t most) {
  size_t kept = size_min(count, 2 * most), next = kept;
  qsort(candidates, kept, sizeof *candidates, compare_candidates);
  while (next < count) {
    for (kept = most; next < count && kept < 2 * most; next++) {
      if (compare_candidates(&candidates[next], &candidates[most - 1]) < 0) candidates[kept++] = candidates[next];
    }
    qsort(candidates, kept, sizeof *candidates, compare_candidates);
  }
}

/* Finds the columns, which each row has only some of. Returns their keys in order, or NULL on failure. */
static const Candidate *arrange_columns(Job *job, const Listing *listing, size_t most, uint32_t *ranks,
                                        CrosstabAxis *axis) {
  Dictionary *keys = dictionary_new(job);
  size_t records = listing->row_fields < listing->fields ? listing->records : size_min(1, listing->records);
  uint32_t *firsts = job_alloc(job, records, sizeof *firsts);
  if (!keys || !firsts) return NULL;
  for (size_t record = 0; record < records; record++) {
    int32_t known = keys->count, code = dictionary_add(job, keys, column_key(listing, record, ranks));
    if (code < 0) return NULL;
    if (code == known) firsts[code] = (uint32_t)record;
  }
  *axis = (CrosstabAxis){.count = (size_t)keys->count, .shown = size_min((size_t)keys->count, most), .records = firsts};
  Candidate *candidates = job_alloc(job, axis->count, sizeof *candidates);
  if (!candidates) return NULL;
  for (int32_t code = 0; code < keys->count; code++)
    candidates[code] = (Candidate){dictionary_text(keys, code), firsts[code]};
  sort_least(candidates, axis->count, axis->shown);
  for (size_t c = 0; c < axis->shown; c++) axis->records[c] = candidates[c].record;
  return candidates;
}

static bool arrange_both(Job *job, const Listing *listing, size_t most_rows, size_t most_columns, Crosstab *crosstab) {
  uint32_t *ranks = job_alloc(job, (size_t)listing->fields, sizeof *ranks);
  const Candidate *columns = ranks ? arrange_columns(job, listing, most_columns, ranks, &crosstab->columns) : NULL;
  if (!columns || !arrange_in_order(job, listing, listing->row_fields, most_rows, &crosstab->rows)) return false;
  size_t width = crosstab->columns.shown, measures = (size_t)(listing->column_count - listing->fields);
  size_t figures = width * (measures ? measures : 1);
  if ((double)crosstab->rows.shown * (double)figures > CROSSTAB_MAX_CELLS) {
    return job_fail(
        job, "the cross-tab has %zu rows of %zu cells, and the limit is %d cells; ask for fewer, or save it as CSV",
        crosstab->rows.shown, figures, CROSSTAB_MAX_CELLS);
  }
  crosstab->cells = job_alloc(job, crosstab->rows.shown * width, sizeof(uint32_t));
  if (!crosstab->cells) return false;
  for (size_t row = 0; row < crosstab->rows.shown; row++) {
    uint32_t *cells = crosstab->cells + row * width;
    for (size_t c = 0; c < width; c++) cells[c] = VECTOR_NO_ROW;
    size_t record = crosstab->rows.records[row];
    if (listing->row_fields == listing->fields && width > 0) {
      *cells = (uint32_t)record;
      continue;
    }
    for (size_t end = next_position(listing, listing->row_fields, record); record < end; record++) {
      Candidate wanted = {.key = column_key(listing, record, ranks)};
      const Candidate *found = bsearch(&wanted, columns, width, sizeof wanted, compare_candidates);
      if (found) cells[found - columns] = (uint32_t)record;
    }
  }
  return true;
}

bool crosstab_arrange(Job *job, const Listing *listing, size_t most_rows, size_t most_columns, Crosstab *crosstab) {
  bool only_rows = listing->row_fields == listing->fields;
  if (!only_rows && listing->row_fields > 0) return arrange_both(job, listing, most_rows, most_columns, crosstab);

  /* A lone axis keeps the order of the records, which may be sorted by a measure. */
  CrosstabAxis *lone = only_rows ? &crosstab->rows : &crosstab->columns;
  if (!arrange_in_order(job, listing, listing->fields, only_rows ? most_rows : most_columns, lone)) return false;
  *(only_rows ? &crosstab->columns : &crosstab->rows) =
      (CrosstabAxis){.count = 1, .shown = 1, .records = lone->records};
  crosstab->cells = lone->records;
  return true;
}

/* Writes the record's ids by field, with -1 for a total, and returns them as a key. */
static Text position_key(const Listing *listing, int first, int end, size_t record, int32_t *ids) {
  for (int field = first; field < end; field++) {
    int32_t id = id_at(listing, field, record);
    ids[field] = id < 0 ? -1 : id;
  }
  return (Text){(const char *)(ids + first), (size_t)(end - first) * sizeof *ids};
}

/* The key is made of `ids`, which are totalled from the last on until it is one of `keys`. Negative if it never is. */
static int32_t find_parent(const Listing *listing, const Dictionary *keys, Text key, int32_t *ids, int first, int end,
                           const bool *is_tree) {
  int32_t found = -1;
  for (int field = end - 1; field >= first && found < 0; field--) {
    if (ids[field] < 0) continue;
    if (is_tree[field] && (ids[field] = listing_parent(&listing->columns[field], ids[field])) >= 0) {
      found = dictionary_find(keys, key);
    }
    ids[field] = -1;
    if (found < 0) found = dictionary_find(keys, key);
  }
  return found;
}

uint32_t *crosstab_parents(Job *job, const Listing *listing, const CrosstabAxis *axis, int first, int end,
                           const bool *is_tree) {
  Dictionary *keys = dictionary_new(job);
  int32_t *ids = job_alloc(job, (size_t)end, sizeof *ids);
  uint32_t *positions = job_alloc(job, axis->shown, sizeof *positions);
  uint32_t *parents = job_alloc(job, axis->shown, sizeof *parents);
  if (!keys || !ids || !positions || !parents) return NULL;
  for (uint32_t position = 0; position < axis->shown; position++) {
    Text key = position_key(listing, first, end, axis->records[position], ids);
    bool may_add_up = false;
    for (int field = first; field < end; field++) may_add_up |= is_tree[field] || ids[field] < 0;
    if (!may_add_up) continue;
    int32_t code = dictionary_add(job, keys, key);
    if (code < 0) return NULL;
    positions[code] = position;
  }
  for (size_t position = 0; position < axis->shown; position++) {
    int32_t code = -1;
    if (keys->count > 0) {
      Text key = position_key(listing, first, end, axis->records[position], ids);
      code = find_parent(listing, keys, key, ids, first, end, is_tree);
    }
    parents[position] = code < 0 ? VECTOR_NO_ROW : positions[code];
  }
  return parents;
}
