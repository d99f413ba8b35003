#include "base/dictionary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
  FIRST_SLOTS = 16,
  FIRST_BYTES = 64,
  CACHED_TEXTS = 4096,
  SLOTS_AHEAD = 32,
  STEP_APART = 16,
  FETCHED_AT_ONCE = 64
};

/* A search that waits for memory costs about as much as scanning this many rows. */
enum { ROWS_PER_SEARCH = 16 };

typedef struct DictionaryArrays {
  Shared shared;
  int32_t count; /* of the dictionary that has added most */
  char *bytes;
  size_t *starts;
  DictionarySlot *slots;
} DictionaryArrays;

static void arrays_destroy(void *object) {
  DictionaryArrays *arrays = object;
  memory_free(arrays->bytes);
  memory_free(arrays->starts);
  memory_free(arrays->slots);
}

static void dictionary_destroy(void *object) { shared_release(((Dictionary *)object)->owner); }

/* To a dictionary, a slot that a copy has filled since is free: no text of its own lies beyond one. */
static inline bool is_free(const Dictionary *dictionary, const DictionarySlot *slot) {
  return (uint32_t)slot->code >= (uint32_t)dictionary->count;
}

/* The filled slots are gathered first, as a branch on each would often be mispredicted. */
static void rehash(const Dictionary *dictionary, DictionarySlot *slots, size_t slot_count) {
  memset(slots, -1, slot_count * sizeof *slots);
  for (size_t old = 0; old < dictionary->slot_count;) {
    DictionarySlot filled[DICTIONARY_STREAM];
    size_t count = 0,
           end = dictionary->slot_count - old < DICTIONARY_STREAM ? dictionary->slot_count : old + DICTIONARY_STREAM;
    for (; old < end; old++) {
      filled[count] = dictionary->slots[old];
      count += !is_free(dictionary, &dictionary->slots[old]);
    }
    for (size_t i = 0; i < count; i++) {
      size_t at = filled[i].hash & (slot_count - 1);
      while (slots[at].code >= 0) at = (at + 1) & (slot_count - 1);
      slots[at] = filled[i];
    }
  }
}

/* Gives it arrays of its own. */
static bool take_arrays(Job *job, Dictionary *dictionary, size_t slot_count, size_t bytes) {
  DictionaryArrays *arrays = NULL;
  if (!job_resize(job, &arrays, 1, sizeof *arrays)) return false;
  *arrays = (DictionaryArrays){.shared = {1, arrays_destroy}, .count = dictionary->count};
  if (!job_resize(job, &arrays->bytes, bytes, 1) ||
      !job_resize(job, &arrays->starts, slot_count / 2 + 1, sizeof(size_t)) ||
      !job_resize(job, &arrays->slots, slot_count, sizeof(DictionarySlot))) {
    shared_release(arrays);
    return false;
  }
  rehash(dictionary, arrays->slots, slot_count);
  arrays->starts[0] = 0;
  if (dictionary->count) {
    memcpy(arrays->bytes, dictionary->bytes, dictionary->starts[dictionary->count]);
    memcpy(arrays->starts, dictionary->starts, ((size_t)dictionary->count + 1) * sizeof(size_t));
  }
  shared_release(dictionary->owner);
  dictionary->owner = arrays;
  dictionary->bytes = arrays->bytes;
  dictionary->starts = arrays->starts;
  dictionary->slots = arrays->slots;
  dictionary->bytes_capacity = bytes;
  dictionary->slot_count = slot_count;
  return true;
}

/* For arrays that nobody shares, which may grow where they are. */
static bool grow_arrays(Job *job, Dictionary *dictionary, size_t slot_count, size_t bytes) {
  DictionaryArrays *arrays = dictionary->owner;
  DictionarySlot *slots = NULL;
  if (bytes > dictionary->bytes_capacity && !job_resize(job, &arrays->bytes, bytes, 1)) return false;
  memory_prefer_small_pages(arrays->bytes); /* texts are written once, in order */
  dictionary->bytes = arrays->bytes;
  dictionary->bytes_capacity = bytes;
  if (slot_count == dictionary->slot_count) return true;
  if (!job_resize(job, &arrays->starts, slot_count / 2 + 1, sizeof(size_t))) return false;
  memory_prefer_small_pages(arrays->starts);
  dictionary->starts = arrays->starts;
  if (!job_resize(job, &slots, slot_count, sizeof *slots)) return false;
  rehash(dictionary, job_provide(job, slots, slot_count * sizeof *slots), slot_count);
  memory_free(arrays->slots);
  dictionary->slots = arrays->slots = slots;
  dictionary->slot_count = slot_count;
  return true;
}

static inline bool has_room(const Dictionary *dictionary, size_t count, size_t bytes) {
  return dictionary->owner->count == dictionary->count &&
         (size_t)dictionary->count + count <= dictionary->slot_count / 2 &&
         dictionary->starts[dictionary->count] + bytes <= dictionary->bytes_capacity;
}

static bool make_room(Job *job, Dictionary *dictionary, size_t count, size_t bytes) {
  size_t slot_count = dictionary->slot_count, end = dictionary->starts[dictionary->count] + bytes;
  while (slot_count / 2 < (size_t)dictionary->count + count) slot_count *= slot_count < CACHED_TEXTS ? 4 : 2;
  size_t capacity =
      end > dictionary->bytes_capacity ? end + end / 8 + dictionary->bytes_capacity : dictionary->bytes_capacity;
  bool is_alone = dictionary->owner->shared.references == 1 && dictionary->owner->count == dictionary->count;
  return (is_alone ? grow_arrays : take_arrays)(job, dictionary, slot_count, capacity);
}

Dictionary *dictionary_new(Job *job) {
  Dictionary *dictionary = job_new(job, sizeof *dictionary, dictionary_destroy);
  return dictionary && take_arrays(job, dictionary, FIRST_SLOTS, FIRST_BYTES) ? dictionary : NULL;
}

Dictionary *dictionary_copy(Job *job, const Dictionary *dictionary) {
  Dictionary *copy = job_new(job, sizeof *copy, dictionary_destroy);
  if (!copy) return NULL;
  size_t head = offsetof(Dictionary, count);
  memcpy((char *)copy + head, (const char *)dictionary + head, sizeof *copy - head);
  (void)shared_retain(copy->owner);
  return copy;
}

static inline uint32_t dictionary_hash(Text text) { return (uint32_t)XXH3_64bits(text.bytes, text.length); }

static inline bool same_ends(const char *a, const char *b, size_t length, size_t size) {
  return memcmp(a, b, size) == 0 && memcmp(a + length - size, b + length - size, size) == 0;
}

/* Most texts are short, and are compared without a call. */
static inline bool is_same(Text a, Text b) {
  size_t length = a.length;
  if (length != b.length) return false;
  if (length > 64 || length == 0) return text_equal(a, b);
  if (length > 16)
    return length > 32 ? same_ends(a.bytes, b.bytes, length, 32) : same_ends(a.bytes, b.bytes, length, 16);
  if (length >= 4) return length >= 8 ? same_ends(a.bytes, b.bytes, length, 8) : same_ends(a.bytes, b.bytes, length, 4);
  return same_ends(a.bytes, b.bytes, length, 1) && a.bytes[length / 2] == b.bytes[length / 2];
}

static inline void fetch_slot(const Dictionary *dictionary, uint32_t hash) {
  __builtin_prefetch(&dictionary->slots[hash & (dictionary->slot_count - 1)]);
  __builtin_prefetch(&dictionary->slots[(hash + 2) & (dictionary->slot_count - 1)]);
}

static inline bool is_other(const Dictionary *dictionary, size_t at, uint32_t hash) {
  return !is_free(dictionary, &dictionary->slots[at]) & (dictionary->slots[at].hash != hash);
}

/* The first slot that is free or has the hash. The first steps take no branch, as it would often be mispredicted. */
static inline size_t likely_slot(const Dictionary *dictionary, uint32_t hash) {
  size_t mask = dictionary->slot_count - 1, at = hash & mask;
  size_t first = is_other(dictionary, at, hash), second = first & is_other(dictionary, (at + 1) & mask, hash);
  for (at = (at + first + second) & mask; is_other(dictionary, at, hash);) at = (at + 1) & mask;
  return at;
}

/* The slot that holds the text, or the free one where it would go. */
static inline DictionarySlot *dictionary_slot(const Dictionary *dictionary, Text text, uint32_t hash) {
  for (size_t at = likely_slot(dictionary, hash);; at = (at + 1) & (dictionary->slot_count - 1)) {
    DictionarySlot *slot = &dictionary->slots[at];
    if (is_free(dictionary, slot) || (slot->hash == hash && is_same(dictionary_text(dictionary, slot->code), text)))
      return slot;
  }
}

static int32_t find_hashed(const Dictionary *dictionary, Text text, uint32_t hash) {
  const DictionarySlot *slot = dictionary_slot(dictionary, text, hash);
  return is_free(dictionary, slot) ? -1 : slot->code;
}

int32_t dictionary_find(const Dictionary *dictionary, Text text) {
  return find_hashed(dictionary, text, dictionary_hash(text));
}

/* The first text that has the hash, which nearly always is the one; or -1. */
static inline int32_t likely_code(const Dictionary *dictionary, uint32_t hash) {
  const DictionarySlot *slot = &dictionary->slots[likely_slot(dictionary, hash)];
  return is_free(dictionary, slot) ? -1 : slot->code;
}

/* Each text goes through four steps, some way apart, and each step asks for the memory of the next. */
static void find_far(const Dictionary *dictionary, const Text *texts, size_t count, const int32_t *values,
                     int32_t *restrict codes) {
  uint32_t hashes[DICTIONARY_STREAM];
  for (size_t step = 0; step < count + (size_t)3 * STEP_APART; step++) {
    size_t i = step; /* it wraps round, past `count`, before a step has begun */
    if (i < count) fetch_slot(dictionary, hashes[i] = dictionary_hash(texts[i]));
    if ((i -= STEP_APART) < count && (codes[i] = likely_code(dictionary, hashes[i])) >= 0) {
      __builtin_prefetch(&dictionary->starts[codes[i]]);
      if (values) __builtin_prefetch(&values[codes[i]]);
    }
    if ((i -= STEP_APART) < count && codes[i] >= 0) dictionary_fetch(dictionary, codes[i]);
    if ((i -= STEP_APART) < count && codes[i] >= 0 && !is_same(dictionary_text(dictionary, codes[i]), texts[i]))
      codes[i] = find_hashed(dictionary, texts[i], hashes[i]);
  }
}

void dictionary_find_stream(const Dictionary *dictionary, const Text *texts, size_t count, const int32_t *values,
                            int32_t *codes) {
  Dictionary own = *dictionary;
  if (own.count > CACHED_TEXTS) find_far(&own, texts, count, values, codes);
  for (size_t i = 0; own.count <= CACHED_TEXTS && i < count; i++)
    codes[i] = find_hashed(&own, texts[i], dictionary_hash(texts[i]));
  for (size_t i = 0; values && i < count; i++) codes[i] = codes[i] < 0 ? -1 : values[codes[i]];
}

static size_t list_stream(const Dictionary *dictionary, size_t first, Text *texts) {
  size_t left = (size_t)dictionary->count - first, count = left < DICTIONARY_STREAM ? left : DICTIONARY_STREAM;
  for (size_t i = 0; i < count; i++) texts[i] = dictionary_text(dictionary, (int32_t)(first + i));
  return count;
}

typedef struct Finding {
  const Dictionary *dictionary;
  const Dictionary *texts;
  int32_t *codes;
} Finding;

static bool find_some(Job *job, void *context, size_t task, int worker) {
  (void)job;
  (void)worker;
  const Finding *finding = context;
  Text texts[DICTIONARY_STREAM];
  size_t first = task * DICTIONARY_STREAM;
  dictionary_find_stream(finding->dictionary, texts, list_stream(finding->texts, first, texts), NULL,
                         finding->codes + first);
  return true;
}

bool dictionary_find_all(Job *job, const Dictionary *dictionary, const Dictionary *texts, int32_t *codes) {
  if (dictionary->count == 0) return memset(codes, -1, (size_t)texts->count * sizeof *codes) != NULL;
  size_t count = (size_t)texts->count, rows = dictionary->count > CACHED_TEXTS ? count * ROWS_PER_SEARCH : count;
  return job_parallel(job, count / DICTIONARY_STREAM + 1, rows, find_some, &(Finding){dictionary, texts, codes});
}

static bool check_limit(Job *job, const Dictionary *dictionary, size_t count) {
  return count <= (size_t)(DICTIONARY_MAX - dictionary->count) ||
         job_fail(job, "more than %d different texts in one column; split the data", DICTIONARY_MAX);
}

static inline void append(Dictionary *dictionary, Text text, uint32_t hash, DictionarySlot *slot) {
  size_t start = dictionary->starts[dictionary->count];
  if (text.length) memcpy(dictionary->bytes + start, text.bytes, text.length);
  dictionary->starts[dictionary->count + 1] = start + text.length;
  *slot = (DictionarySlot){hash, dictionary->count++};
}

int32_t dictionary_add(Job *job, Dictionary *dictionary, Text text) {
  uint32_t hash = dictionary_hash(text);
  DictionarySlot *slot = dictionary_slot(dictionary, text, hash);
  if (!is_free(dictionary, slot)) return slot->code;
  if (!check_limit(job, dictionary, 1)) return -1;
  if (!has_room(dictionary, 1, text.length)) {
    if (!make_room(job, dictionary, 1, text.length)) return -1;
    slot = dictionary_slot(dictionary, text, hash);
  }
  append(dictionary, text, hash, slot);
  dictionary->owner->count++;
  return slot->code;
}

/* Works on a copy of the header, which the compiler need not read again after each store. */
bool dictionary_add_stream(Job *job, Dictionary *dictionary, const Text *texts, size_t count, int32_t *codes) {
  uint32_t hashes[DICTIONARY_STREAM];
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) bytes += texts[i].length;
  if (!check_limit(job, dictionary, count) || !dictionary_reserve(job, dictionary, count, bytes)) return false;
  Dictionary own = *dictionary;
  for (size_t i = 0; i < count + SLOTS_AHEAD; i++) {
    if (i < count) fetch_slot(&own, hashes[i] = dictionary_hash(texts[i]));
    if (i < SLOTS_AHEAD) continue;
    size_t due = i - SLOTS_AHEAD;
    DictionarySlot *slot = dictionary_slot(&own, texts[due], hashes[due]);
    if (is_free(&own, slot)) append(&own, texts[due], hashes[due], slot);
    codes[due] = slot->code;
  }
  dictionary->owner->count = dictionary->count = own.count;
  return true;
}

bool dictionary_add_from(Job *job, Dictionary *dictionary, const Dictionary *texts, size_t first, int32_t *codes) {
  Text stream[DICTIONARY_STREAM];
  for (; first < (size_t)texts->count; first += DICTIONARY_STREAM) {
    if (!dictionary_add_stream(job, dictionary, stream, list_stream(texts, first, stream), codes + first)) return false;
  }
  return true;
}

bool dictionary_reserve(Job *job, Dictionary *dictionary, size_t count, size_t bytes) {
  return count <= (size_t)(DICTIONARY_MAX - dictionary->count) &&
         (count == 0 || has_room(dictionary, count, bytes) || make_room(job, dictionary, count, bytes));
}

bool dictionary_expect(Job *job, Dictionary *dictionary, size_t count, size_t bytes) {
  if (count == 0 || has_room(dictionary, count, bytes)) return true;
  if (!dictionary_reserve(job, dictionary, count, bytes)) return false;
  (void)job_provide(job, dictionary->bytes + dictionary->starts[dictionary->count], bytes);
  (void)job_provide(job, dictionary->starts + dictionary->count, count * sizeof(size_t));
  return true;
}

typedef struct Filling {
  Dictionary *dictionary;
  Text texts;
  const uint32_t *lengths;
  size_t count;
  char *bytes; /* where the texts are copied to */
  bool are_new;
} Filling;

/* Gives the texts that follow the dictionary's own their slots. */
static bool index_new(Dictionary *dictionary, const uint32_t *lengths, size_t count) {
  size_t *starts = dictionary->starts + dictionary->count;
  for (size_t i = 0; i < count; i++) starts[i + 1] = starts[i] + lengths[i];
  for (size_t left = count; left > 0;) {
    uint32_t hashes[FETCHED_AT_ONCE];
    size_t batch = left < FETCHED_AT_ONCE ? left : FETCHED_AT_ONCE;
    for (size_t i = 0; i < batch; i++)
      fetch_slot(dictionary, hashes[i] = dictionary_hash(dictionary_text(dictionary, dictionary->count + (int32_t)i)));
    for (size_t i = 0; i < batch; i++, left--) {
      DictionarySlot *slot = dictionary_slot(dictionary, dictionary_text(dictionary, dictionary->count), hashes[i]);
      if (!is_free(dictionary, slot)) return false;
      *slot = (DictionarySlot){hashes[i], dictionary->count++};
      dictionary->owner->count++;
    }
  }
  return true;
}

static bool copy_or_index(Job *job, void *context, size_t task, int worker) {
  (void)job, (void)worker;
  Filling *filling = context;
  if (task == 0)
    filling->are_new = index_new(filling->dictionary, filling->lengths, filling->count);
  else
    memcpy(filling->bytes, filling->texts.bytes, filling->texts.length);
  return true;
}

bool dictionary_add_new(Job *job, Dictionary *dictionary, Text texts, const uint32_t *lengths, size_t count) {
  if (!dictionary_reserve(job, dictionary, count, texts.length)) return false;
  char *bytes = dictionary->bytes;
  if (dictionary->count > 0 || texts.length == 0) {
    if (texts.length) memcpy(bytes + dictionary->starts[dictionary->count], texts.bytes, texts.length);
    return index_new(dictionary, lengths, count);
  }
  /* The first texts are indexed where they lie, while they are copied. */
  Filling filling = {dictionary, texts, lengths, count, bytes, false};
  dictionary->bytes = (char *)texts.bytes;
  bool is_filled = job_parallel(job, 2, count, copy_or_index, &filling);
  dictionary->bytes = bytes;
  return is_filled && filling.are_new;
}

bool dictionary_extends(const Dictionary *dictionary, const Dictionary *older) {
  size_t count = (size_t)older->count;
  return dictionary->count >= older->count &&
         (dictionary->bytes == older->bytes ||
          (memcmp(dictionary->starts, older->starts, (count + 1) * sizeof(size_t)) == 0 &&
           memcmp(dictionary->bytes, older->bytes, older->starts[count]) == 0));
}
