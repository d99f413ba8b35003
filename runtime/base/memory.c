#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { PAGE = 4096, HUGE_BLOCK = 4 << 20 };

typedef struct Header {
  Memory *owner;
  size_t bytes;
} Header;

_Static_assert(sizeof(Header) % 16 == 0, "blocks must stay aligned for 128-bit integers");

/* The size to ask of the system, or 0 if the request must fail. */
static size_t memory_request(Memory *memory, size_t count, size_t size, size_t former_bytes) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return 0;
  if (memory_is_due_to_fail(memory)) return 0;
  bytes += sizeof(Header) + MEMORY_PADDING;
  bool is_over = memory->limit && bytes > former_bytes && memory_total(memory) + bytes - former_bytes > memory->limit;
  return is_over ? 0 : bytes;
}

static void advise(void *block, size_t bytes, int advice) {
  size_t lead = (uintptr_t)block % PAGE; /* advice on part of a mapping would split it, and realloc must then copy */
  if (block && bytes >= HUGE_BLOCK) (void)madvise((char *)block - lead, lead + malloc_usable_size(block), advice);
}

void *memory_expect_filled(void *block, size_t bytes) {
  advise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void memory_prefer_small_pages(void *block) {
  Header *header = (Header *)block - 1;
  advise(header, header->bytes, MADV_NOHUGEPAGE);
}

static void *memory_record(Memory *memory, Header *header, size_t bytes, size_t former_bytes) {
  if (!memory_expect_filled(header, bytes)) return NULL;
  *header = (Header){memory, bytes};
  atomic_fetch_add(&memory->used, bytes - former_bytes);
  return header + 1;
}

void *memory_alloc(Memory *memory, size_t count, size_t size) { return memory_resize(memory, NULL, count, size); }

void *memory_zeroed(Memory *memory, size_t count, size_t size) {
  size_t bytes = memory_request(memory, count, size, 0);
  return bytes ? memory_record(memory, calloc(1, bytes), bytes, 0) : NULL;
}

void *memory_resize(Memory *memory, void *block, size_t count, size_t size) {
  Header *header = block ? (Header *)block - 1 : NULL;
  size_t former_bytes = header ? header->bytes : 0;
  size_t bytes = memory_request(memory, count, size, former_bytes);
  return bytes ? memory_record(memory, realloc(header, bytes), bytes, former_bytes) : NULL;
}

void memory_free(void *block) {
  if (!block) return;
  Header *header = (Header *)block - 1;
  atomic_fetch_sub(&header->owner->used, header->bytes);
  free(header);
}

void memory_provide(void *bytes, size_t length) {
  size_t lead = (uintptr_t)bytes % PAGE;
  (void)madvise((char *)bytes - lead, lead + length, MADV_POPULATE_WRITE); /* only advice, so it may fail */
}

void memory_give_back(void) { (void)malloc_trim(0); }

void *shared_retain(const void *object) {
  Shared *shared = (Shared *)object;
  if (shared) atomic_fetch_add(&shared->references, 1);
  return shared;
}

void shared_release(const void *object) {
  Shared *shared = (Shared *)object;
  if (!shared || atomic_fetch_sub(&shared->references, 1) != 1) return;
  if (shared->destroy) shared->destroy(shared);
  memory_free(shared);
}
