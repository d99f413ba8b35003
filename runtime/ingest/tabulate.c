#include "ingest/tabulate.h"

#include "base/twin.h"
#include "ingest/dates.h"
#include "ingest/key_cache.h"
#include "ingest/quantities.h"

#include <inttypes.h>
#include <math.h>

#define NO_ROW SIZE_MAX

/* How many rows must have been seen before the rest are guessed at, and how many times as many there may be. */
enum { LEAST_BLOCKS_TO_GUESS = 64, MOST_GROWTH = 16 };

/* A column's texts are cached while they are few, and each has come in this many rows. */
enum { MOST_CACHED = 1 << 16, ROWS_PER_CACHED = 8 };

typedef struct Tabulation {
  double growth; /* how many more rows are expected for each so far */
  Table *table;
  const TabulatedColumn *columns;
  KeyCache **caches; /* by column: its first texts */
  Batches batches;
  size_t largest; /* the column with the most texts */
} Tabulation;

/* Where nearly every row has had a text of its own, so will the rest, and one table for them all saves rehashing. */
static bool make_room(Job *job, const Tabulation *tabulation, Dictionary *texts) {
  size_t count = (size_t)texts->count;
  if (count < tabulation->table->rows / 8 * 7) return true;
  double more = fmin(tabulation->growth, (double)DICTIONARY_MAX / (double)count - 1);
  return dictionary_expect(job, texts, (size_t)(more * (double)count), (size_t)(more * (double)texts->starts[count]));
}

static bool encode_all(Job *job, Dictionary *texts, Cells cells, size_t rows, int32_t *codes) {
  for (size_t row = 0, count; row < rows; row += count) {
    Text stream[DICTIONARY_STREAM];
    count = rows - row < DICTIONARY_STREAM ? rows - row : DICTIONARY_STREAM;
    for (size_t i = 0; i < count; i++) stream[i] = cells_at(cells, row + i);
    if (!dictionary_add_stream(job, texts, stream, count, codes + row)) return false;
  }
  return true;
}

static bool encode_repeated(Job *job, Dictionary *texts, KeyCache *cache, Cells cells, size_t rows, int32_t *codes) {
  for (int32_t code = (int32_t)key_cache_count(cache); code < texts->count; code++) {
    if (!key_cache_add(job, cache, dictionary_text(texts, code), code)) return false;
  }
  if (key_cache_find_all(cache, job->engine.simd, cells, rows, codes)) return true;
  for (size_t row = 0; row < rows; row++) {
    if (codes[row] < 0 && (codes[row] = dictionary_add(job, texts, cells_at(cells, row))) < 0) return false;
  }
  return true;
}

/* The largest takes longest, so it is begun first. */
static bool encode_column(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Tabulation *tabulation = context;
  size_t c = (task + tabulation->largest) % (size_t)tabulation->table->column_count, row = tabulation->table->rows;
  TableColumn *column = &tabulation->table->columns[c];
  for (size_t b = 0; b < tabulation->batches.count; row += tabulation->batches.items[b++]->rows) {
    const Batch *batch = tabulation->batches.items[b];
    Cells cells = batch_column(batch, tabulation->columns[c].column);
    size_t count = (size_t)column->texts->count;
    if (!(count < MOST_CACHED && count * ROWS_PER_CACHED <= row
              ? encode_repeated(job, column->texts, tabulation->caches[c], cells, batch->rows, column->codes + row)
              : encode_all(job, column->texts, cells, batch->rows, column->codes + row))) {
      return false;
    }
  }
  return true;
}

static bool add_batches(Job *job, const Source *source, Tabulation *tabulation) {
  Table *table = tabulation->table;
  size_t rows = table->rows;
  bool may_guess = source->bytes_read > 0 && rows >= (size_t)LEAST_BLOCKS_TO_GUESS * job->engine.block_rows;
  tabulation->growth = may_guess ? fmin((double)source->bytes_left / (double)source->bytes_read, MOST_GROWTH) : 0;
  for (size_t c = 0; c < (size_t)table->column_count; c++) {
    if (table->columns[c].texts->count > table->columns[tabulation->largest].texts->count) tabulation->largest = c;
    if (!make_room(job, tabulation, table->columns[c].texts)) return false;
  }
  if (!table_continue_from(job, table, source->name) ||
      !table_reserve(job, table, rows + (size_t)(tabulation->growth * (double)rows))) {
    return false;
  }
  for (size_t b = 0; b < tabulation->batches.count; b++) {
    const Batch *batch = tabulation->batches.items[b];
    if (!source_require_good(job, source, batch, "") || !table_reserve(job, table, rows + batch->rows)) return false;
    for (size_t row = 0; row < batch->rows; row++) {
      if (!table_set_line(job, table, rows++, batch_line(batch, row))) return false;
    }
  }
  size_t cells = (rows - table->rows) * (size_t)table->column_count;
  if (!job_parallel(job, (size_t)table->column_count, cells, encode_column, tabulation)) return false;
  table->rows = rows;
  return true;
}

Table *tabulate_source(Job *job, Source *source, const TabulatedColumn *columns, int count) {
  Tabulation tabulation = {.table = table_new(job, source->name), .columns = columns};
  if (!tabulation.table || !(tabulation.caches = job_alloc(job, (size_t)count, sizeof(KeyCache *)))) return NULL;
  for (int c = 0; c < count; c++) {
    const char *name = cell_list_at(source->names, (size_t)columns[c].column).bytes;
    if (table_add_column(job, tabulation.table, columns[c].role, name) < 0) return NULL;
    if (!(tabulation.caches[c] = key_cache_new(job, 0))) return NULL;
    source_use(source, columns[c].column, columns[c].use);
  }
  do {
    if (!source_next(job, source, &tabulation.batches) || !add_batches(job, source, &tabulation)) return NULL;
  } while (tabulation.batches.count);
  Table *table = tabulation.table;
  return dates_normalise(job, source, table) && quantities_normalise(job, source, table) ? table : NULL;
}

Text *tabulate_list_texts(Job *job, const TableColumn *column) {
  Text *list = job_alloc(job, (size_t)column->texts->count, sizeof *list);
  for (int32_t code = 0; list && code < column->texts->count; code++) list[code] = dictionary_text(column->texts, code);
  return list;
}

bool tabulate_replace(Job *job, const Table *table, TableColumn *column, const Text *replacements) {
  Dictionary *texts = dictionary_new(job);
  int32_t *codes = job_alloc(job, (size_t)column->texts->count, sizeof *codes);
  if (!texts || !codes) return false;
  for (int32_t code = 0; code < column->texts->count; code++) {
    if ((codes[code] = dictionary_add(job, texts, replacements[code])) < 0) return false;
  }
  for (size_t row = 0; row < table->rows; row++) column->codes[row] = codes[column->codes[row]];
  shared_release(column->texts);
  column->texts = shared_retain(texts);
  return true;
}

/* The first two rows that hold a text. */
typedef struct Holders {
  size_t first;
  size_t second;
} Holders;

static Holders *find_holders(Job *job, const Table *table, const TableColumn *column) {
  Holders *holders = job_alloc(job, (size_t)column->texts->count, sizeof *holders);
  if (!holders) return NULL;
  for (int32_t code = 0; code < column->texts->count; code++) holders[code] = (Holders){NO_ROW, NO_ROW};
  for (size_t row = table->rows; row--;) {
    Holders *of_text = &holders[column->codes[row]];
    *of_text = (Holders){row, of_text->first};
  }
  return holders;
}

static bool match_rows(Job *job, const Table *table, const TableColumn *here, const Table *other,
                       const TableColumn *there, size_t *matches) {
  const Holders *holders = find_holders(job, other, there);
  if (!holders) return false;
  for (size_t row = 0; row < table->rows; row++) {
    Text value = table_cell(here, row);
    int32_t code = dictionary_find(there->texts, value);
    if (code < 0) code = twin_find(there->texts, value);
    if (code < 0) {
      return table_fail(job, table, row, "column %s: no row of the joined table (%s) has %s in its column %s; add one",
                        TEXT_QUOTED(text_of(here->name)), other->source, TEXT_QUOTED(value),
                        TEXT_QUOTED(text_of(there->name)));
    }
    if (code != TABLE_BLANK && holders[code].second != NO_ROW) {
      return table_fail(job, table, row, "column %s: %s matches both %s:%" PRIu64 " and %s:%" PRIu64 "; remove one",
                        TEXT_QUOTED(text_of(here->name)), TEXT_QUOTED(value), table_source(other, holders[code].first),
                        table_line(other, holders[code].first), table_source(other, holders[code].second),
                        table_line(other, holders[code].second));
    }
    matches[row] = code == TABLE_BLANK ? NO_ROW : holders[code].first;
  }
  return true;
}

static bool add_joined_column(Job *job, Table *table, const TableColumn *from, const size_t *matches) {
  int32_t *recoded = job_zeroed(job, (size_t)from->texts->count, sizeof *recoded);
  int index = recoded ? table_add_column(job, table, from->role, from->name) : -1;
  if (index < 0) return false;
  TableColumn *to = &table->columns[index];
  for (size_t row = 0; row < table->rows; row++) {
    int32_t code = matches[row] == NO_ROW ? TABLE_BLANK : from->codes[matches[row]];
    if (code != TABLE_BLANK && recoded[code] == TABLE_BLANK) {
      recoded[code] = dictionary_add(job, to->texts, dictionary_text(from->texts, code));
      if (recoded[code] < 0) return false;
    }
    to->codes[row] = recoded[code];
  }
  return true;
}

bool tabulate_join(Job *job, Table *table, const char *here, const Table *other, const char *there) {
  const TableColumn *own_key = table_find(table, here), *other_key = table_find(other, there);
  if (!own_key || !other_key) return job_fail(job, "a join needs the columns that it matches");
  size_t *matches = job_alloc(job, table->rows, sizeof *matches);
  if (!matches || !match_rows(job, table, own_key, other, other_key, matches)) return false;
  for (int c = 0; c < other->column_count; c++) {
    if (&other->columns[c] != other_key && !add_joined_column(job, table, &other->columns[c], matches)) return false;
  }
  return true;
}
