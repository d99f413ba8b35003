#include "ingest/key_cache.h"

#include "base/simd.h"
#include "ingest/digits.h"
#include "source/word.h"

/* Eleven bytes and a length fit a slot, and that covers dates. */
enum { SHORT_KEY = 11, FIRST_SLOT_BITS = 6, NUMBERS_PER_KEY = 4, LEAST_NUMBERS = 4096 };

/* A year of dates such as 20240131 spans 10,000 numbers, of which the array's cache lines hold the 365 close together.
 */
enum { SPAN_PER_NUMBER = 32, MOST_SPARE_NUMBERS = 1 << 20 };

enum { NUMBER_TAIL = 0xFF, EIGHT_DIGITS = 100000000, FEW_KEYS = 4096, MANY_KEYS = 1 << 16 };

enum { PREFETCH_ROWS = 32, FETCHED_AT_ONCE = 64, MEMO_BITS = 13 };

typedef struct ShortKey {
  uint64_t head;
  uint32_t tail; /* three more bytes, and the length plus one; 0 in a free slot */
  int32_t id;
} ShortKey;

/* A key lives in the first of the three stores that can take it, unless it is only borrowed. */
struct KeyCache {
  Shared shared;
  size_t count;
  int32_t *by_number;    /* the id plus one, for keys such as 17 but not 017; NULL until there is one */
  uint32_t first_number; /* the one at its start */
  size_t number_limit;   /* its length */
  size_t expected_keys;
  ShortKey *slots;
  int slot_bits;
  size_t short_count;
  Dictionary *long_keys;
  int32_t *long_ids;
  size_t long_room;
  const Dictionary *names; /* NULL, or keys that are borrowed */
  int32_t *name_ids;
  size_t name_room;
  int32_t borrowed; /* how many of the names have their place in `name_ids` */
  int32_t settled;  /* among that many, only the long ones need be looked for */
  bool has_long_names;
};

static void key_cache_destroy(void *object) {
  KeyCache *cache = object;
  memory_free(cache->by_number);
  memory_free(cache->slots);
  memory_free(cache->long_ids);
  memory_free(cache->name_ids);
  shared_release(cache->long_keys);
}

/* With masks, as a branch on the length would often be mispredicted. */
static inline ShortKey short_key(Text key) {
  static const uint8_t MASKS[2 * WORD_BYTES + SHORT_KEY] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
  const char *mask = (const char *)MASKS + SHORT_KEY - key.length;
  uint64_t rest = word_load(key.bytes + WORD_BYTES) & word_load(mask + WORD_BYTES);
  return (ShortKey){word_load(key.bytes) & word_load(mask), (uint32_t)(rest << 8 | (key.length + 1)), -1};
}

/* Numbers of eight digits, such as 20240131, are found without their text. */
static inline ShortKey number_key(uint32_t number) { return (ShortKey){number, NUMBER_TAIL, -1}; }

static inline size_t short_start(const KeyCache *cache, ShortKey key) {
  __extension__ unsigned __int128 product =
      (unsigned __int128)(key.head ^ UINT64_C(0xA0761D6478BD642F)) * (key.tail ^ UINT64_C(0xE7037ED1A0B428DB));
  uint64_t hash = ((uint64_t)product ^ (uint64_t)(product >> 64)) * UINT64_C(0x9E3779B97F4A7C15);
  return hash >> (64 - cache->slot_bits);
}

/* The slot that holds the key, or the free one where it would go. */
static inline ShortKey *short_slot_from(const KeyCache *cache, ShortKey key, size_t at) {
  for (size_t mask = ((size_t)1 << cache->slot_bits) - 1;; at = (at + 1) & mask) {
    ShortKey *slot = &cache->slots[at];
    if ((slot->head == key.head && slot->tail == key.tail) || slot->tail == 0) return slot;
  }
}

static inline ShortKey *short_slot(const KeyCache *cache, ShortKey key) {
  return short_slot_from(cache, key, short_start(cache, key));
}

static bool rehash(Job *job, KeyCache *cache, int bits) {
  ShortKey *former = cache->slots, *slots = NULL;
  size_t former_count = former ? (size_t)1 << cache->slot_bits : 0;
  if (!job_resize(job, &slots, (size_t)1 << bits, sizeof *slots)) return false;
  for (size_t at = 0; at < (size_t)1 << bits; at++) slots[at] = (ShortKey){.id = -1};
  cache->slots = slots;
  cache->slot_bits = bits;
  for (size_t at = 0; at < former_count; at++) {
    if (former[at].tail) *short_slot(cache, former[at]) = former[at];
  }
  memory_free(former);
  return true;
}

bool key_cache_clear(Job *job, KeyCache *cache) {
  memory_free(cache->by_number);
  cache->by_number = NULL;
  cache->first_number = 0;
  cache->number_limit = cache->expected_keys * NUMBERS_PER_KEY + LEAST_NUMBERS;
  if (cache->number_limit > EIGHT_DIGITS) cache->number_limit = EIGHT_DIGITS;
  cache->count = cache->short_count = 0;
  cache->names = NULL;
  cache->borrowed = cache->settled = 0;
  cache->has_long_names = false;
  memory_free(cache->slots);
  cache->slots = NULL;
  shared_release(cache->long_keys);
  cache->long_keys = NULL;
  return rehash(job, cache, FIRST_SLOT_BITS);
}

KeyCache *key_cache_new(Job *job, size_t expected_keys) {
  KeyCache *cache = job_new(job, sizeof *cache, key_cache_destroy);
  if (!cache) return NULL;
  cache->expected_keys = expected_keys;
  return key_cache_clear(job, cache) ? cache : NULL;
}

size_t key_cache_count(const KeyCache *cache) { return cache->count; }

/* How long a key must be to be looked for among the names; SIZE_MAX if none is. */
static size_t least_borrowed(const KeyCache *cache) {
  return cache->settled < cache->borrowed ? 0 : cache->has_long_names ? SHORT_KEY + 1 : SIZE_MAX;
}

static int32_t find_in(const Dictionary *keys, const int32_t *key_ids, Text key) {
  int32_t code = keys ? dictionary_find(keys, key) : -1;
  return code < 0 ? -1 : key_ids[code];
}

/* Likewise for each row that has no id yet, and a key of at least that length. */
static void find_all_in(const Dictionary *keys, const int32_t *key_ids, size_t least, Cells cells, size_t rows,
                        int32_t *ids) {
  for (size_t row = 0; keys && least != SIZE_MAX && row < rows;) {
    Text texts[DICTIONARY_STREAM];
    size_t places[DICTIONARY_STREAM], count = 0;
    int32_t codes[DICTIONARY_STREAM];
    for (; row < rows && count < DICTIONARY_STREAM; row++) {
      texts[count] = cells_at(cells, row);
      places[count] = row;
      count += ids[row] < 0 && texts[count].length >= least;
    }
    dictionary_find_stream(keys, texts, count, key_ids, codes);
    for (size_t i = 0; i < count; i++) ids[places[i]] = codes[i];
  }
}

/* Looks for the short keys among the rows that have no id yet. A number that has no id is not among them either. */
static void find_short(const KeyCache *cache, Cells cells, size_t rows, int32_t *ids) {
  for (size_t row = 0; cache->short_count > 0 && row < rows;) {
    ShortKey keys[FETCHED_AT_ONCE];
    size_t places[FETCHED_AT_ONCE], starts[FETCHED_AT_ONCE], count = 0;
    for (; row < rows && count < FETCHED_AT_ONCE; row++) {
      Text text = cells_at(cells, row);
      if (ids[row] >= 0 || text.length > SHORT_KEY) continue;
      keys[count] = short_key(text);
      starts[count] = short_start(cache, keys[count]);
      __builtin_prefetch(&cache->slots[starts[count]]);
      places[count++] = row;
    }
    for (size_t i = 0; i < count; i++) ids[places[i]] = short_slot_from(cache, keys[i], starts[i])->id;
  }
}

/* The same where the keys stay in the processor's cache, so that nothing need be fetched ahead. */
static void find_few_short(const KeyCache *shared, Cells cells, size_t rows, int32_t *restrict ids) {
  const KeyCache cache = {.slots = shared->slots, .slot_bits = shared->slot_bits};
  for (size_t row = 0; shared->short_count > 0 && row < rows; row++) {
    Text text = cells_at(cells, row);
    if (ids[row] < 0 && text.length <= SHORT_KEY) ids[row] = short_slot(&cache, short_key(text))->id;
  }
}

static bool has_every_id(const int32_t *ids, size_t rows) {
  int32_t signs = 0;
  for (size_t row = 0; row < rows; row++) signs |= ids[row];
  return signs >= 0;
}

static inline int32_t find_text(const KeyCache *cache, Text key) {
  return key.length <= SHORT_KEY ? short_slot(cache, short_key(key))->id
                                 : find_in(cache->long_keys, cache->long_ids, key);
}

static inline int32_t find_number(const KeyCache *cache, uint32_t number) {
  if (!cache->by_number) return -1;
  uint32_t place = number - cache->first_number;
  return place < cache->number_limit ? cache->by_number[place] - 1 : short_slot(cache, number_key(number))->id;
}

int32_t key_cache_find(const KeyCache *cache, Text key) {
  uint32_t number = digits_read(key);
  int32_t id = number < EIGHT_DIGITS ? find_number(cache, number) : find_text(cache, key);
  return id < 0 && key.length >= least_borrowed(cache) ? find_in(cache->names, cache->name_ids, key) : id;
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
  (cache->short_count > FEW_KEYS ? find_short : find_few_short)(cache, cells, rows, ids);
  if (cache->short_count > 0 && has_every_id(ids, rows)) return true;
  find_all_in(cache->names, cache->name_ids, least_borrowed(cache), cells, rows, ids);
  find_all_in(cache->long_keys, cache->long_ids, SHORT_KEY + 1, cells, rows, ids);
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
  memset(key, 0, 2 * (size_t)WORD_BYTES);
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
  if (cache->count == 0 && cache->borrowed == 0) return false;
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

static bool add_short(Job *job, KeyCache *cache, ShortKey key, int32_t id) {
  /* While the keys fit the processor's cache, it is collisions that take the time; past it, memory. */
  size_t count = ++cache->short_count;
  bool crowded = (count < FEW_KEYS    ? 12 * count
                  : count < MANY_KEYS ? 3 * count
                                      : count + count / 2) > (size_t)1 << cache->slot_bits;
  if (crowded && !rehash(job, cache, cache->slot_bits + 1)) return false;
  key.id = id;
  *short_slot(cache, key) = key;
  return true;
}

static bool add_long(Job *job, KeyCache *cache, Text key, int32_t id) {
  if (!cache->long_keys && !(cache->long_keys = shared_retain(dictionary_new(job)))) return false;
  if ((size_t)cache->long_keys->count == cache->long_room) {
    if (!job_resize(job, &cache->long_ids, 2 * cache->long_room + 1, sizeof *cache->long_ids)) return false;
    cache->long_room = 2 * cache->long_room + 1;
  }
  int32_t code = dictionary_add(job, cache->long_keys, key);
  if (code >= 0) cache->long_ids[code] = id;
  return code >= 0;
}

bool key_cache_add(Job *job, KeyCache *cache, Text key, int32_t id) {
  cache->count++;
  uint32_t number = digits_read(key);
  if (number >= EIGHT_DIGITS)
    return key.length <= SHORT_KEY ? add_short(job, cache, short_key(key), id) : add_long(job, cache, key, id);
  if (!cache->by_number && !job_own_zeroed(job, &cache->by_number, cache->number_limit, sizeof(int32_t))) return false;
  if (number - cache->first_number >= cache->number_limit) return add_short(job, cache, number_key(number), id);
  cache->by_number[number - cache->first_number] = id + 1;
  return true;
}

int32_t *key_cache_borrow(Job *job, KeyCache *cache, const Dictionary *names) {
  size_t count = (size_t)names->count;
  if (!cache->name_ids || count > cache->name_room) {
    size_t room = count > 2 * cache->name_room ? count : 2 * cache->name_room;
    if (!job_resize(job, &cache->name_ids, room, sizeof *cache->name_ids)) return NULL;
    cache->name_room = room;
  }
  memset(cache->name_ids + cache->borrowed, -1, (count - (size_t)cache->borrowed) * sizeof *cache->name_ids);
  cache->names = names;
  cache->borrowed = names->count;
  return cache->name_ids;
}

/* Keys such as 20240131 or 10000001 start far from zero, but lie close together. */
static void place_numbers(KeyCache *cache) {
  uint32_t least = EIGHT_DIGITS, greatest = 0;
  size_t count = 0;
  for (int32_t code = 0; code < cache->borrowed; code++) {
    uint32_t number = cache->name_ids[code] < 0 ? DIGITS_NONE : digits_read(dictionary_text(cache->names, code));
    if (number >= EIGHT_DIGITS) continue;
    least = number < least ? number : least;
    greatest = number > greatest ? number : greatest;
    count++;
  }
  if (greatest < cache->number_limit || greatest - least > count * SPAN_PER_NUMBER ||
      greatest - least > cache->number_limit + MOST_SPARE_NUMBERS)
    return;
  cache->first_number = least;
  if (cache->number_limit <= greatest - least || cache->number_limit > EIGHT_DIGITS - least)
    cache->number_limit = (size_t)greatest - least + 1;
}

bool key_cache_settle(Job *job, KeyCache *cache) {
  const Dictionary *names = cache->names;
  int32_t first = cache->settled;
  bool knew_any = cache->count > 0;
  if (!cache->by_number && first == 0) place_numbers(cache);
  cache->settled = cache->borrowed;
  for (int32_t code = first; code < cache->borrowed; code++) {
    Text key = dictionary_text(names, code);
    Text coming = dictionary_text(names, cache->borrowed - code > PREFETCH_ROWS ? code + PREFETCH_ROWS : code);
    if (coming.length <= SHORT_KEY && cache->short_count > FEW_KEYS)
      __builtin_prefetch(&cache->slots[short_start(cache, short_key(coming))]);
    if (cache->name_ids[code] < 0) continue;
    if (key.length > SHORT_KEY) {
      cache->has_long_names = true;
      cache->count++;
    } else if (!(knew_any && key_cache_find(cache, key) >= 0) &&
               !key_cache_add(job, cache, key, cache->name_ids[code])) {
      return false;
    }
  }
  return true;
}
