#include "ingest/key_cache.h"

#include "base/simd.h"
#include "ingest/digits.h"
#include "ingest/key_table.h"
#include "source/word.h"

enum { NUMBERS_PER_KEY = 4, LEAST_NUMBERS = 4096, EIGHT_DIGITS = 100000000, KEYS_AHEAD = 32, MEMO_BITS = 13 };

/* Dates such as 20240131 span 10,000 numbers a year, but the 365 share few cache lines. */
enum { SPAN_PER_NUMBER = 32, MOST_SPARE_NUMBERS = 1 << 20 };

/* It pays to copy borrowed keys once this many rows have been looked up for each. Long ones are copied only while all
 * are few: their wide slots would otherwise miss the processor's cache more often than their dictionary does. */
enum { ROWS_PER_KEY = 3, LEAST_BLOCKS_OF_ROWS = 2, FEW_BLOCKS_OF_KEYS = 32 };

/* Keys in a dictionary, and their ids by code. */
typedef struct Names {
  const Dictionary *texts; /* NULL for none */
  int32_t *ids;
  int32_t count;
  size_t room;
} Names;

/* A key lives in the first of the four stores that takes it, unless it is only borrowed. */
struct KeyCache {
  Shared shared;
  size_t expected_keys;
  size_t count;
  int32_t *by_number;    /* the id plus one, for keys such as 17 but not 017; NULL until there is one */
  uint32_t first_number; /* the one at its start */
  size_t number_limit;   /* its length */
  KeyTable numbers;      /* by their four bytes, so that they are found without their text */
  KeyTable texts;
  Dictionary *long_texts;
  Names longs; /* of those texts */
  Names borrowed;
  int32_t settled;   /* among so many of the borrowed keys, only long ones need be looked for */
  bool has_left_any; /* of those */
  size_t rows_since; /* that have been looked up while some were not settled */
};

void key_cache_clear(KeyCache *cache) {
  memory_free(cache->by_number);
  key_table_clear(&cache->numbers);
  key_table_clear(&cache->texts);
  shared_release(cache->long_texts);
  memory_free(cache->longs.ids);
  memory_free(cache->borrowed.ids);
  size_t kept = offsetof(KeyCache, count), limit = cache->expected_keys * NUMBERS_PER_KEY + LEAST_NUMBERS;
  memset((char *)cache + kept, 0, sizeof *cache - kept);
  cache->number_limit = limit < EIGHT_DIGITS ? limit : EIGHT_DIGITS;
}

static void key_cache_destroy(void *object) { key_cache_clear(object); }

KeyCache *key_cache_new(Job *job, size_t expected_keys) {
  KeyCache *cache = job_new(job, sizeof *cache, key_cache_destroy);
  if (!cache) return NULL;
  cache->expected_keys = expected_keys;
  key_cache_clear(cache);
  return cache;
}

size_t key_cache_count(const KeyCache *cache) { return cache->count; }

/* How long a key must be to be looked for among the borrowed; SIZE_MAX if none is. */
static size_t least_borrowed(const KeyCache *cache) {
  if (cache->settled < cache->borrowed.count) return 0;
  return cache->has_left_any ? KEY_TABLE_SHORT + 1 : SIZE_MAX;
}

static int32_t find_in(Names names, Text key) {
  int32_t code = names.texts ? dictionary_find(names.texts, key) : -1;
  return code < 0 ? -1 : names.ids[code];
}

/* Likewise for each row that has no id yet, and a key of at least that length. */
static void find_all_in(Names names, size_t least, Cells cells, size_t rows, int32_t *ids) {
  for (size_t row = 0; names.texts && least != SIZE_MAX && row < rows;) {
    Text texts[DICTIONARY_STREAM];
    size_t places[DICTIONARY_STREAM], count = 0;
    int32_t found[DICTIONARY_STREAM];
    for (; row < rows && count < DICTIONARY_STREAM; row++) {
      texts[count] = cells_at(cells, row);
      places[count] = row;
      count += ids[row] < 0 && texts[count].length >= least;
    }
    dictionary_find_stream(names.texts, texts, count, names.ids, found);
    for (size_t i = 0; i < count; i++) ids[places[i]] = found[i];
  }
}

static bool has_every_id(const int32_t *ids, size_t rows) {
  int32_t signs = 0;
  for (size_t row = 0; row < rows; row++) signs |= ids[row];
  return signs >= 0;
}

/* With as much after it as a table of short keys reads. */
#define NUMBER_KEY(number) ((Text){(const char *)(uint32_t[4]){number}, sizeof(uint32_t)})

static inline int32_t find_number(const KeyCache *cache, uint32_t number) {
  if (!cache->by_number) return -1;
  uint32_t place = number - cache->first_number;
  return place < cache->number_limit ? cache->by_number[place] - 1
                                     : key_table_find(&cache->numbers, NUMBER_KEY(number));
}

int32_t key_cache_find(const KeyCache *cache, Text key) {
  uint32_t number = digits_read(key);
  int32_t id = number < EIGHT_DIGITS ? find_number(cache, number) : key_table_find(&cache->texts, key);
  if (id < 0 && key.length > KEY_TABLE_SHORT) id = find_in(cache->longs, key);
  return id < 0 && key.length >= least_borrowed(cache) ? find_in(cache->borrowed, key) : id;
}

/* Replaces each number by its id. The usual case is a loop so short that many of its reads are under way at once. */
SIMD_KERNEL(find_numbers, (const KeyCache *cache, size_t rows, int32_t *restrict ids), (cache, rows, ids)) {
  const uint32_t *numbers = (const uint32_t *)ids;
  const int32_t *by_number = cache->by_number;
  uint32_t first = cache->first_number, farthest = 0;
  for (size_t row = 0; row < rows; row++) farthest = numbers[row] - first > farthest ? numbers[row] - first : farthest;
  if (by_number && farthest < cache->number_limit) {
    for (size_t row = 0; row < rows; row++) ids[row] = by_number[numbers[row] - first] - 1;
  } else {
    for (size_t row = 0; row < rows; row++)
      ids[row] = numbers[row] < EIGHT_DIGITS ? find_number(cache, numbers[row]) : -1;
  }
}

bool key_cache_find_all(const KeyCache *cache, bool simd, Cells cells, size_t rows, int32_t *ids) {
  if (cache->by_number) {
    digits_read_all(simd, cells, rows, (uint32_t *)ids);
    SIMD_CHOOSE(simd, find_numbers)(cache, rows, ids);
    if (has_every_id(ids, rows)) return true;
  } else {
    memset(ids, -1, rows * sizeof *ids);
  }
  key_table_find_all(&cache->texts, simd, cells, rows, ids);
  if (cache->texts.count > 0 && has_every_id(ids, rows)) return true;
  find_all_in(cache->borrowed, least_borrowed(cache), cells, rows, ids);
  find_all_in(cache->longs, KEY_TABLE_SHORT + 1, cells, rows, ids);
  return has_every_id(ids, rows);
}

/* What a code stood for: the id plus two, so that zero is a free memo. */
typedef struct Memo {
  int64_t code;
  int32_t found;
} Memo;

static int32_t find_peeked(const KeyCache *cache, const Batch *batch, int column, size_t row) {
  char key[COLUMNAR_PEEK_SIZE + MEMORY_PADDING];
  size_t length;
  memset(key, 0, MEMORY_PADDING);
  return batch->columnar->peek(batch, column, row, key, &length) ? key_cache_find(cache, (Text){key, length}) : -1;
}

/* `fit` says whether each has at most eight digits. */
SIMD_KERNEL(narrow_codes, (const int64_t *restrict codes, size_t rows, int32_t *restrict numbers, bool *fit),
            (codes, rows, numbers, fit)) {
  int64_t strays = 0;
  for (size_t row = 0; row < rows; row++) {
    strays |= codes[row] | (int64_t)(EIGHT_DIGITS - 1 - (uint64_t)codes[row]);
    numbers[row] = (int32_t)codes[row];
  }
  *fit = strays >= 0;
}

/* Keys are tidy, so a string that equals one as it stands needs no tidying, nor a check of its encoding. */
static bool find_untidied(Job *job, const KeyCache *cache, const Batch *batch, int column, int32_t *ids,
                          bool *all_found) {
  Job branch = job_branch(job);
  const CellList *strings = batch->columnar->strings(&branch, batch, column);
  if (strings) *all_found = key_cache_find_all(cache, job->engine.simd, cell_list_cells(strings, 1), batch->rows, ids);
  job_end(&branch);
  return strings != NULL;
}

bool key_cache_find_coded(Job *job, const KeyCache *cache, const Batch *batch, int column, int32_t *ids,
                          bool *all_found) {
  bool are_numbers;
  if (cache->count == 0 && cache->borrowed.count == 0) return false;
  const int64_t *codes = batch->columnar->codes(job, batch, column, &are_numbers);
  if (!codes) return !job_failed(job) && find_untidied(job, cache, batch, column, ids, all_found);
  bool fit = false;
  if (are_numbers) SIMD_CHOOSE(job->engine.simd, narrow_codes)(codes, batch->rows, ids, &fit);
  if (fit) {
    SIMD_CHOOSE(job->engine.simd, find_numbers)(cache, batch->rows, ids);
    *all_found = has_every_id(ids, batch->rows);
    return true;
  }
  int bits = 1;
  while (bits < MEMO_BITS && (size_t)1 << bits < batch->rows) bits++;
  Memo *memos = NULL;
  int32_t signs = 0;
  for (size_t row = 0, rows = batch->rows; row < rows; row++) {
    uint64_t code = (uint64_t)codes[row];
    if (are_numbers && code < EIGHT_DIGITS) {
      ids[row] = find_number(cache, (uint32_t)code);
    } else {
      if (!memos && !(memos = job_zeroed(job, (size_t)1 << bits, sizeof *memos))) return false;
      Memo *memo = &memos[code * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits)];
      if (!memo->found || memo->code != codes[row])
        *memo = (Memo){codes[row], find_peeked(cache, batch, column, row) + 2};
      ids[row] = memo->found - 2;
    }
    signs |= ids[row];
  }
  *all_found = signs >= 0;
  return true;
}

/* Gives the texts that are new since the last call the id -1. */
static bool extend_names(Job *job, Names *names, const Dictionary *texts) {
  size_t count = (size_t)texts->count;
  if (!names->ids || count > names->room) {
    size_t room = count > 2 * names->room ? count : 2 * names->room;
    if (!job_resize(job, &names->ids, room, sizeof *names->ids)) return false;
    names->room = room;
  }
  memset(names->ids + names->count, -1, (count - (size_t)names->count) * sizeof *names->ids);
  names->texts = texts;
  names->count = texts->count;
  return true;
}

static bool add_long(Job *job, KeyCache *cache, Text key, int32_t id) {
  if (!cache->long_texts && !(cache->long_texts = shared_retain(dictionary_new(job)))) return false;
  int32_t code = dictionary_add(job, cache->long_texts, key);
  if (code < 0 || !extend_names(job, &cache->longs, cache->long_texts)) return false;
  cache->longs.ids[code] = id;
  return true;
}

static bool add_number(Job *job, KeyCache *cache, uint32_t number, int32_t id) {
  if (!cache->by_number && !job_own_zeroed(job, &cache->by_number, cache->number_limit, sizeof(int32_t))) return false;
  uint32_t place = number - cache->first_number;
  if (place >= cache->number_limit) return key_table_add(job, &cache->numbers, NUMBER_KEY(number), id);
  if (cache->by_number[place] == 0) cache->by_number[place] = id + 1;
  return true;
}

bool key_cache_add(Job *job, KeyCache *cache, Text key, int32_t id) {
  cache->count++;
  uint32_t number = digits_read(key);
  if (number < EIGHT_DIGITS) return add_number(job, cache, number, id);
  return key_table_takes(&cache->texts, key) ? key_table_add(job, &cache->texts, key, id)
                                             : add_long(job, cache, key, id);
}

int32_t *key_cache_borrow(Job *job, KeyCache *cache, const Dictionary *names) {
  return extend_names(job, &cache->borrowed, names) ? cache->borrowed.ids : NULL;
}

/* Of some borrowed keys. */
typedef struct Census {
  size_t numbers;
  uint32_t least;
  uint32_t greatest;
  size_t texts; /* of at most `longest` bytes */
  size_t longest;
} Census;

static Census take_census(Names names, int32_t first, size_t most_bytes) {
  Census census = {.least = EIGHT_DIGITS};
  for (int32_t code = first; code < names.count; code++) {
    Text key = dictionary_text(names.texts, code);
    if (names.ids[code] < 0 || key.length > most_bytes) continue;
    uint32_t number = digits_read(key);
    if (number < EIGHT_DIGITS) {
      census.least = number < census.least ? number : census.least;
      census.greatest = number > census.greatest ? number : census.greatest;
      census.numbers++;
    } else {
      census.longest = key.length > census.longest ? key.length : census.longest;
      census.texts++;
    }
  }
  return census;
}

/* Keys such as 20240131 or 10000001 start far from zero, but lie close together. */
static void place_numbers(KeyCache *cache, Census census) {
  size_t span = census.greatest - census.least;
  if (cache->by_number || census.greatest < cache->number_limit) return;
  if (span > census.numbers * SPAN_PER_NUMBER || span > cache->number_limit + MOST_SPARE_NUMBERS) return;
  cache->first_number = census.least;
  if (cache->number_limit <= span || cache->number_limit > EIGHT_DIGITS - census.least) cache->number_limit = span + 1;
}

bool key_cache_settle(Job *job, KeyCache *cache) {
  Names names = cache->borrowed;
  bool are_few = (size_t)names.count <= (size_t)FEW_BLOCKS_OF_KEYS * job->engine.block_rows;
  size_t most_bytes = are_few ? KEY_TABLE_LONGEST : KEY_TABLE_SHORT;
  Census census = take_census(names, cache->settled, most_bytes);
  place_numbers(cache, census);
  if (census.texts && !key_table_reserve(job, &cache->texts, census.texts, census.longest)) return false;
  for (int32_t code = cache->settled; code < names.count; code++) {
    Text key = dictionary_text(names.texts, code);
    if (census.texts > KEYS_AHEAD && names.count - code > KEYS_AHEAD)
      key_table_fetch(&cache->texts, dictionary_text(names.texts, code + KEYS_AHEAD));
    if (names.ids[code] < 0) continue;
    if (key.length > most_bytes || !key_table_takes(&cache->texts, key))
      cache->has_left_any = true;
    else if (!key_cache_add(job, cache, key, names.ids[code]))
      return false;
  }
  cache->settled = names.count;
  cache->rows_since = 0;
  return true;
}

bool key_cache_count_rows(Job *job, KeyCache *cache, size_t rows) {
  size_t unsettled = (size_t)(cache->borrowed.count - cache->settled);
  if (unsettled == 0) return true;
  cache->rows_since += rows;
  return cache->rows_since < (size_t)LEAST_BLOCKS_OF_ROWS * job->engine.block_rows + ROWS_PER_KEY * unsettled ||
         key_cache_settle(job, cache);
}
