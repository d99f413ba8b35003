/* An open file, as those who read its chunks see it. */
#ifndef PAGING_SHELF_H
#define PAGING_SHELF_H

#include "column/chunk.h"

struct Shelf;

/* Some bytes of one chunk. */
typedef struct ChunkPart {
  int64_t id;
  size_t offset;
  size_t length;
  void *into;
} ChunkPart;

typedef struct ShelfReader {
  /* Only for the thread that called in. */
  bool (*fetch)(Job *job, struct Shelf *shelf, int64_t id, Text *chunk);

  /* For any worker of one `job_parallel`, which `rest` must follow. It gives the size of the whole chunk too. */
  bool (*read)(Job *job, struct Shelf *shelf, int worker, ChunkPart part, size_t *size);
  void (*rest)(struct Shelf *shelf);
} ShelfReader;

/* The first field of an open file. */
typedef struct Shelf {
  Shared shared;
  char *name; /* what messages call the file */
  ShelfReader reader;
  atomic_bool damaged;
  size_t budget; /* of all counted memory, though an eighth of it is always the cache's */
  size_t cached;
  struct Paging *oldest;
  struct Paging *newest;
  bool is_revisited; /* some column has been asked for twice, so keeping them is likely to pay */
  char *tray;        /* until then, where each wave of a scan lies in turn */
  size_t tray_bytes;
  bool tray_is_taken;
  ChunkCodec codecs[WORKERS_MAX];
} Shelf;

/* Marks the file, and returns false. An error that the job has already is the cause instead. */
static inline bool shelf_fail_damaged(Job *job, Shelf *shelf, const char *part) {
  if (job_failed(job)) return false;
  shelf->damaged = true;
  return job_fail(job, "%s is damaged (%s); restore it from a backup", shelf->name, part);
}

#endif
