/* Remembers the id that each key stands for. Any number of threads may read one that none changes. */
#ifndef INGEST_KEY_CACHE_H
#define INGEST_KEY_CACHE_H

#include "base/dictionary.h"
#include "source/batch.h"

/* Begins with a Shared. */
typedef struct KeyCache KeyCache;

/* `expected_keys` sizes the array that serves small whole numbers. */
KeyCache *key_cache_new(Job *job, size_t expected_keys);

void key_cache_clear(KeyCache *cache);

size_t key_cache_count(const KeyCache *cache);

/* Writes each cell's id, or -1, and returns whether every one was found. */
bool key_cache_find_all(const KeyCache *cache, bool simd, Cells cells, size_t rows, int32_t *ids);

/* The same for a column of a columnar batch, without spelling it. False where it has neither codes nor strings, or
 * the job has failed. A key that is not found may yet be here once it is tidied. */
bool key_cache_find_coded(Job *job, const KeyCache *cache, const Batch *batch, int column, int32_t *ids,
                          bool *all_found);

/* For these two, MEMORY_PADDING bytes past the key must be readable. A key that is added again must have the same id.
 */
int32_t key_cache_find(const KeyCache *cache, Text key);
bool key_cache_add(Job *job, KeyCache *cache, Text key, int32_t id);

/* Has it look among the texts of a dictionary, which must outlive it. Returns their ids by code, for the caller to set;
 * those that are new since the last call are -1, for none. The dictionary grows only just before a call. */
int32_t *key_cache_borrow(Job *job, KeyCache *cache, const Dictionary *names);

/* Copies borrowed keys to where they are found faster: the short ones, and the others where that pays. Their ids must
 * not change afterwards. */
bool key_cache_settle(Job *job, KeyCache *cache);

/* Counts rows that it has served, and settles once they are enough. */
bool key_cache_count_rows(Job *job, KeyCache *cache, size_t rows);

#endif
