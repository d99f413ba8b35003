#include "ingest/key_table.h"

#include "base/simd.h"
#include "source/word.h"

enum {
  MOST_WORDS = 8,
  CACHE_LINE = 64,
  FEW_KEYS = 4096,
  MANY_KEYS = 1 << 16,
  FIRST_SLOT_BITS = 5,
  FETCHED_AT_ONCE = 64
};

/* A slot has a key's bytes, padded with zeros, and ends with a word of the other kind. */
typedef union KeyWord {
  uint64_t bytes;
  struct {
    uint32_t tail; /* three more bytes, above the length plus one; 0 in a free slot */
    int32_t id;    /* -1 in a free slot */
  };
} KeyWord;

/* The words of a slot, of which the last is only the tail. How many they are is a constant wherever speed matters. */
typedef struct Key {
  uint64_t words[MOST_WORDS];
} Key;

static inline size_t longest_for(size_t words) { return words * WORD_BYTES - 1 - sizeof(int32_t); }

SIMD_INLINE Key key_of(Text text, size_t words) {
  static const uint64_t MASKS[2 * MOST_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                 UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  const char *mask = (const char *)(MASKS + MOST_WORDS) - text.length;
  Key key = {0};
  for (size_t w = 0; w < words; w++)
    key.words[w] = word_load(text.bytes + w * WORD_BYTES) & word_load(mask + w * WORD_BYTES);
  key.words[words - 1] = key.words[words - 1] << 8 | (text.length + 1);
  return key;
}

SIMD_INLINE size_t start_of(KeyTable table, const Key *key) {
  static const uint64_t FACTORS[MOST_WORDS] = {0xA0761D6478BD642F, 0xE7037ED1A0B428DB, 0x8EBC6AF09C88C6E3,
                                               0x589965CC75374CC3, 0x1D8E4E27C47D124F, 0xC2B2AE3D27D4EB4F,
                                               0x165667B19E3779F9, 0xD6E8FEB86659FD93};
  uint64_t hash = 0;
  for (size_t w = 0; w < table.words; w++) hash += key->words[w] * FACTORS[w];
  return (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - table.slot_bits);
}

/* The slot that holds the key, or the free one where it would go. */
SIMD_INLINE KeyWord *slot_from(KeyTable table, const Key *key, size_t at) {
  for (size_t mask = ((size_t)1 << table.slot_bits) - 1, last = table.words - 1;; at = (at + 1) & mask) {
    KeyWord *slot = table.slots + at * table.words;
    uint64_t differences = 0;
    for (size_t w = 0; w < last; w++) differences |= slot[w].bytes ^ key->words[w];
    if (__builtin_expect(differences == 0 && slot[last].tail == (uint32_t)key->words[last], 1) || slot[last].tail == 0)
      return slot;
  }
}

static inline int32_t id_in(KeyTable table, const KeyWord *slot) { return slot[table.words - 1].id; }

SIMD_INLINE KeyTable of_width(const KeyTable *table, size_t words) {
  return (KeyTable){.slots = table->slots, .words = words, .slot_bits = table->slot_bits};
}

SIMD_INLINE KeyWord *slot_at_width(KeyTable table, Text text) {
  Key key = key_of(text, table.words);
  return slot_from(table, &key, start_of(table, &key));
}

static KeyWord *slot_of(const KeyTable *table, Text text) {
  return table->words == 2   ? slot_at_width(of_width(table, 2), text)
         : table->words == 4 ? slot_at_width(of_width(table, 4), text)
                             : slot_at_width(of_width(table, MOST_WORDS), text);
}

static bool fits(const KeyTable *table, Text key) { return table->slots && key.length <= longest_for(table->words); }

int32_t key_table_find(const KeyTable *table, Text text) {
  return fits(table, text) ? id_in(*table, slot_of(table, text)) : -1;
}

void key_table_fetch(const KeyTable *table, Text text) {
  if (!fits(table, text)) return;
  Key key = key_of(text, table->words);
  __builtin_prefetch(table->slots + start_of(*table, &key) * table->words);
}

SIMD_INLINE void find_near(KeyTable table, Cells cells, size_t rows, int32_t *restrict ids) {
  for (size_t row = 0; row < rows; row++) {
    Text text = cells_at(cells, row);
    if (ids[row] < 0 && text.length <= longest_for(table.words)) ids[row] = id_in(table, slot_at_width(table, text));
  }
}

/* For keys that do not stay in the processor's cache: the slots of some rows are asked for, and then read. */
SIMD_INLINE void find_far(KeyTable table, Cells cells, size_t rows, int32_t *restrict ids) {
  for (size_t row = 0; row < rows;) {
    size_t places[FETCHED_AT_ONCE], starts[FETCHED_AT_ONCE], count = 0;
    Key keys[FETCHED_AT_ONCE];
    for (; row < rows && count < FETCHED_AT_ONCE; row++) {
      Text text = cells_at(cells, row);
      if (ids[row] >= 0 || text.length > longest_for(table.words)) continue;
      Key key = key_of(text, table.words);
      for (size_t w = 0; w < table.words; w++) keys[count].words[w] = key.words[w];
      starts[count] = start_of(table, &key);
      __builtin_prefetch(table.slots + starts[count] * table.words);
      places[count++] = row;
    }
    for (size_t i = 0; i < count; i++) ids[places[i]] = id_in(table, slot_from(table, &keys[i], starts[i]));
  }
}

SIMD_INLINE void find_at_width(const KeyTable *table, size_t words, Cells cells, size_t rows, int32_t *ids) {
  if (table->count > FEW_KEYS)
    find_far(of_width(table, words), cells, rows, ids);
  else
    find_near(of_width(table, words), cells, rows, ids);
}

SIMD_KERNEL(find_all, (const KeyTable *table, Cells cells, size_t rows, int32_t *ids), (table, cells, rows, ids)) {
  switch (table->words) {
  case 2: find_at_width(table, 2, cells, rows, ids); break;
  case 4: find_at_width(table, 4, cells, rows, ids); break;
  default: find_at_width(table, MOST_WORDS, cells, rows, ids);
  }
}

void key_table_find_all(const KeyTable *table, bool simd, Cells cells, size_t rows, int32_t *ids) {
  if (table->count > 0) SIMD_CHOOSE(simd, find_all)(table, cells, rows, ids);
}

void key_table_clear(KeyTable *table) {
  memory_free(table->block);
  *table = (KeyTable){0};
}

static bool may_widen(const KeyTable *table) { return table->count <= FEW_KEYS; }

bool key_table_takes(const KeyTable *table, Text text) {
  return fits(table, text) || (may_widen(table) && text.length <= KEY_TABLE_LONGEST);
}

static void fill_slot(KeyTable table, KeyWord *slot, const Key *key, int32_t id) {
  size_t last = table.words - 1;
  for (size_t w = 0; w < last; w++) slot[w].bytes = key->words[w];
  slot[last] = (KeyWord){.tail = (uint32_t)key->words[last], .id = id};
}

/* Puts the key of another table's slot, which is no wider, in this one. */
static void move_slot(KeyTable table, const KeyWord *slot, size_t words) {
  Key key = {0};
  KeyWord last = slot[words - 1];
  for (size_t w = 0; w + 1 < words; w++) key.words[w] = slot[w].bytes;
  if (words < table.words) key.words[words - 1] = last.tail >> 8;
  key.words[table.words - 1] = words < table.words ? (uint8_t)last.tail : last.tail;
  fill_slot(table, slot_from(table, &key, start_of(table, &key)), &key, last.id);
}

/* While the keys fit the processor's cache, it is collisions that take the time; past it, memory. */
static size_t slots_for(size_t count) {
  return count < FEW_KEYS ? 12 * count : count < MANY_KEYS ? 3 * count : count + count / 2;
}

bool key_table_reserve(Job *job, KeyTable *table, size_t count, size_t longest) {
  KeyTable grown = table->slots ? *table : (KeyTable){.words = 2, .slot_bits = FIRST_SLOT_BITS};
  while (may_widen(table) && grown.words < MOST_WORDS && longest_for(grown.words) < longest) grown.words *= 2;
  while ((size_t)1 << grown.slot_bits < slots_for(table->count + count)) grown.slot_bits++;
  if (table->slots && grown.words == table->words && grown.slot_bits == table->slot_bits) return true;
  size_t bytes = grown.words * WORD_BYTES << grown.slot_bits;
  grown.block = NULL;
  if (!job_resize(job, &grown.block, bytes + CACHE_LINE, 1)) return false;
  grown.slots = job_provide(job, (char *)grown.block + CACHE_LINE - (uintptr_t)grown.block % CACHE_LINE, bytes);
  for (size_t w = 0; w < grown.words << grown.slot_bits; w++) grown.slots[w] = (KeyWord){.tail = 0, .id = -1};
  for (size_t at = 0; table->slots && at < (size_t)1 << table->slot_bits; at++) {
    const KeyWord *slot = table->slots + at * table->words;
    if (slot[table->words - 1].tail) move_slot(grown, slot, table->words);
  }
  memory_free(table->block);
  *table = grown;
  return true;
}

bool key_table_add(Job *job, KeyTable *table, Text text, int32_t id) {
  if (!key_table_reserve(job, table, 1, text.length)) return false;
  if (!fits(table, text)) return true;
  KeyWord *slot = slot_of(table, text);
  if (slot[table->words - 1].tail) return true;
  Key key = key_of(text, table->words);
  fill_slot(*table, slot, &key, id);
  table->count++;
  return true;
}
