/* A workspace file as a set of chunks that change in atomic commits. Each commit names one run, its root.
 *
 * C1: a chunk never changes, and no committed id is used again, so what was read from one may be kept.
 * C2: chunks are read only between `container_begin` and `container_end`, and are then those of one commit. */
#ifndef STORE_CONTAINER_H
#define STORE_CONTAINER_H

#include "store/connection.h"

typedef struct ContainerOptions {
  bool read_only;
  double patience; /* seconds to wait for another writer */
  size_t budget;
} ContainerOptions;

/* Begins with a Shelf. */
typedef struct Container Container;

Container *container_open(Job *job, const char *path, ContainerOptions options);
void container_close(Container *container);

static inline Shelf *container_shelf(Container *container) { return (Shelf *)container; }
const char *container_path(const Container *container);

/* `root` is the newest commit's, and has no chunks in a new file. A writer waits for its turn. */
bool container_begin(Job *job, Container *container, bool writes, ChunkRun *root);

bool container_is_begun(const Container *container);

/* That of the commit that is being read. */
ChunkRun container_root(const Container *container);

bool container_has(Job *job, Container *container, int64_t id, bool *has);

/* Takes back whatever was not committed. */
void container_end(Container *container);

/* Durable when it returns, and the writer then goes on in a new transaction. With `folds`, it also tries to leave
 * nothing in the log. */
bool container_commit(Job *job, Container *container, ChunkRun root, bool folds);

ChunkRun container_reserve(Container *container, size_t count);
bool container_put(Job *job, Container *container, int64_t id, Text chunk);
bool container_remove(Job *job, Container *container, ChunkRun run);

/* Returns free pages to the system. For a writer with nothing to commit. */
bool container_shrink(Job *job, Container *container);

typedef struct ContainerUsage {
  int64_t bytes;
  int64_t free_bytes;
} ContainerUsage;

bool container_usage(Job *job, Container *container, ContainerUsage *usage);

/* Has SQLite check its own structures, and counts the chunks. */
bool container_verify(Job *job, Container *container, int64_t *chunks);

#endif
