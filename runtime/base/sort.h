#ifndef BASE_SORT_H
#define BASE_SORT_H

#include "base/job.h"

/* How many bits the numbers below `count` need. */
static inline int sort_bits_for(uint64_t count) { return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1); }

/* Sorts `keys`, and `rows` with them, in linear time. Equal keys keep their order. */
bool sort_by_key(Job *job, uint64_t *keys, uint32_t *rows, size_t count);

/* 0 to count - 1. */
uint32_t *sort_identity(Job *job, size_t count);

enum { SORT_SHORT_BITS = 22 };

/* Lists the rows in the order of keys of that many bits, and ties as they come. It takes half the memory of the above.
 */
void sort_short_keys(const uint32_t *keys, size_t count, uint32_t *rows, uint32_t *spare);

#endif
