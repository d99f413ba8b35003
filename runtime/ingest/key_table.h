/* A hash table whose slots hold their keys, so that a search reads one place in memory and takes no branch on a key's
 * length. Slots are of 2, 4 or 8 words, as the longest key needs. Any number of threads may read one that none changes.
 * MEMORY_PADDING bytes past a key must be readable. */
#ifndef INGEST_KEY_TABLE_H
#define INGEST_KEY_TABLE_H

#include "source/batch.h"

/* The longest keys that the narrowest and the widest slots hold. The first covers dates. */
enum { KEY_TABLE_SHORT = 11, KEY_TABLE_LONGEST = 59 };

/* Starts as all zeros. */
typedef struct KeyTable {
  void *block;
  union KeyWord *slots; /* in the block, at the start of a cache line */
  size_t words;
  int slot_bits;
  size_t count;
} KeyTable;

/* Leaves it as it started. */
void key_table_clear(KeyTable *table);

/* A table is widened for a longer key only while it is small. */
bool key_table_takes(const KeyTable *table, Text text);

/* Makes room for that many more keys, of up to `longest` bytes where it takes those. */
bool key_table_reserve(Job *job, KeyTable *table, size_t count, size_t longest);

/* A key that it does not take is left out, and one that it has already keeps its id. */
bool key_table_add(Job *job, KeyTable *table, Text text, int32_t id);

/* Brings from memory what adding the key will soon read. */
void key_table_fetch(const KeyTable *table, Text text);

/* The id, or -1. */
int32_t key_table_find(const KeyTable *table, Text text);

/* Likewise for each row whose id is still negative. */
void key_table_find_all(const KeyTable *table, bool simd, Cells cells, size_t rows, int32_t *ids);

#endif
