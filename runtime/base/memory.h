/* Counted memory, and objects that several owners share. Every function is thread-safe. */
#ifndef BASE_MEMORY_H
#define BASE_MEMORY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline size_t size_min(size_t a, size_t b) { return a < b ? a : b; }

/* Kernels may read, but not rely on, this many bytes past the end of any block. */
enum { MEMORY_PADDING = 64 };

typedef struct Memory {
  atomic_size_t used;
  atomic_size_t outside; /* what Lua holds, once there is a limit to count it against */
  size_t limit;          /* on those two together; 0 for none. It changes only while no worker runs. */
  atomic_bool refused;   /* an allocation has failed */
  atomic_long fail_in;   /* when positive, the allocation that counts it down to zero fails */
} Memory;

static inline size_t memory_total(const Memory *memory) { return memory->used + memory->outside; }

/* Counts one allocation off `fail_in`. */
static inline bool memory_is_due_to_fail(Memory *memory) {
  return atomic_load(&memory->fail_in) > 0 && atomic_fetch_sub(&memory->fail_in, 1) == 1;
}

/* These return NULL when memory runs out; `memory_resize` then leaves the block as it was. */
void *memory_alloc(Memory *memory, size_t count, size_t size);
void *memory_zeroed(Memory *memory, size_t count, size_t size);
void *memory_resize(Memory *memory, void *block, size_t count, size_t size);
void memory_free(void *block);

/* Touching a large block page by page can cost more than filling it, so this asks for huge pages. The block is NULL or
 * from `malloc` and its kin, and is returned. */
void *memory_expect_filled(void *block, size_t bytes);

/* Takes that back, for a block of ours. A virtual machine may have returned its free huge pages to its host, and then
 * they cost twice as much as small ones, which it has at hand. */
void memory_prefer_small_pages(void *block);

/* Has the system provide the pages of some of a block now, which is cheaper than one by one as they are written. */
void memory_provide(void *bytes, size_t length);

/* Hands the pages of freed blocks back to the system. */
void memory_give_back(void);

/* The first field of a reference-counted object. `destroy` frees its parts; the object itself is freed afterwards. */
typedef struct Shared {
  atomic_int references;
  void (*destroy)(void *object);
} Shared;

/* Both accept NULL. */
void *shared_retain(const void *object);
void shared_release(const void *object);

#endif
