#include "store/container.h"

#include <unistd.h>

#define EMPTY_HEAD "empty workspace"

enum { HEAD_ID = 0, LOG_PAGES = 1000, RESTART_MILLISECONDS = 100, BUSY_MILLISECONDS = 10000 };

/* Another worker's read ends sooner than a sleeping thread could wake, unless it waits for the disk. */
enum { TRIES_BEFORE_SLEEP = 4000 };

/* Chunk 0, and the only one that is overwritten. */
typedef struct Head {
  uint64_t checksum; /* of the rest */
  uint64_t format;
  int64_t next_id;
  ChunkRun root;
} Head;

typedef enum Statement { BEGIN_READ, BEGIN_WRITE, COMMIT, ROLLBACK, GET, HAS, PUT, REMOVE, STATEMENTS } Statement;

static const char *const SQL[STATEMENTS] = {
    "BEGIN",
    "BEGIN IMMEDIATE",
    "COMMIT",
    "ROLLBACK",
    "SELECT bytes FROM chunk WHERE id = ?",
    "SELECT 1 FROM chunk WHERE id = ?",
    "REPLACE INTO chunk(id, bytes) VALUES (?, ?)",
    "DELETE FROM chunk WHERE id >= ? AND id < ?",
};

typedef struct Cursor {
  sqlite3_blob *blob;
  int64_t id;
} Cursor;

struct Container {
  Shelf shelf;
  Connection connection;
  sqlite3_stmt *statements[STATEMENTS];
  pthread_mutex_t turn; /* of the workers that read parts of chunks */
  Cursor cursors[WORKERS_MAX];
  bool closed;
  bool writes;
  bool has_committed;
  bool is_broken; /* a write failed, and SQLite may have rolled back the others */
  ChunkRun root;
  int64_t next_id;
  uint32_t salt;
  int log_pages;
  int restart_at;
};

static void disconnect(Container *container) {
  connection_close(&container->connection);
  memset(container->statements, 0, sizeof container->statements);
}

void container_close(Container *container) {
  disconnect(container);
  shelf_clear(&container->shelf);
  for (int worker = 0; worker < WORKERS_MAX; worker++) chunk_codec_free(&container->shelf.codecs[worker]);
  container->closed = true;
}

static void container_destroy(void *object) {
  Container *container = object;
  container_close(container);
  memory_free(container->shelf.name);
  memory_free(container->connection.path);
  memory_free(container->connection.log_path);
}

const char *container_path(const Container *container) { return container->connection.path; }

/* NULL on failure. */
static sqlite3_stmt *prepared(Container *container, Statement which) {
  sqlite3_stmt **statement = &container->statements[which];
  if (!*statement) (void)sqlite3_prepare_v2(container->connection.db, SQL[which], -1, statement, NULL);
  return *statement;
}

static bool run(Job *job, Container *container, sqlite3_stmt *statement) {
  bool done = (statement && sqlite3_step(statement) == SQLITE_DONE) || connection_fail(job, &container->connection);
  (void)sqlite3_reset(statement);
  container->is_broken |= !done;
  return done;
}

static bool check_begun(Job *job, const Container *container, bool writes) {
  const Connection *connection = &container->connection;
  if (container->closed) return job_fail(job, "%s is closed; open it again", container->shelf.name);
  if (connection->process != getpid()) {
    return job_fail(job, "%s was in a transaction or a snapshot when the process forked; open it again",
                    container->shelf.name);
  }
  if (connection->db && !sqlite3_get_autocommit(connection->db) && !container->is_broken && container->writes >= writes)
    return true;
  return job_fail(job, "a write to %s failed earlier in this transaction, so none of it is kept",
                  container->shelf.name);
}

static bool container_fetch(Job *job, Shelf *shelf, int64_t id, Text *chunk) {
  Container *container = (Container *)shelf;
  if (!check_begun(job, container, false)) return false;
  sqlite3_stmt *get = prepared(container, GET);
  int status = get && sqlite3_bind_int64(get, 1, id) == SQLITE_OK ? sqlite3_step(get) : SQLITE_ERROR;
  const void *bytes = status == SQLITE_ROW ? sqlite3_column_blob(get, 0) : NULL;
  if (bytes) {
    size_t length = (size_t)sqlite3_column_bytes(get, 0);
    char *copy = job_alloc(job, length, 1);
    if (copy) *chunk = (Text){memcpy(copy, bytes, length), length};
  } else if (status == SQLITE_DONE || sqlite3_errcode(container->connection.db) == SQLITE_ROW) {
    (void)shelf_fail_damaged(job, shelf, "a chunk is missing");
  } else {
    (void)connection_fail(job, &container->connection);
  }
  (void)sqlite3_reset(get);
  return !job_failed(job);
}

static bool read_in_turn(Job *job, Container *container, Cursor *cursor, ChunkPart part, size_t *size) {
  int status = SQLITE_OK;
  if (job_failed(job) || (!cursor->blob && !check_begun(job, container, false))) return false;
  if (!cursor->blob)
    status = sqlite3_blob_open(container->connection.db, "main", "chunk", "bytes", part.id, 0, &cursor->blob);
  else if (cursor->id != part.id)
    status = sqlite3_blob_reopen(cursor->blob, part.id);
  cursor->id = part.id;
  if (status != SQLITE_OK) return connection_fail(job, &container->connection);
  *size = (size_t)sqlite3_blob_bytes(cursor->blob);
  if (part.offset + part.length > *size) return shelf_fail_damaged(job, &container->shelf, "a chunk is cut short");
  return sqlite3_blob_read(cursor->blob, part.into, (int)part.length, (int)part.offset) == SQLITE_OK ||
         connection_fail(job, &container->connection);
}

static bool container_read(Job *job, Shelf *shelf, int worker, ChunkPart part, size_t *size) {
  Container *container = (Container *)shelf;
  int tries = 0;
  while (tries < TRIES_BEFORE_SLEEP && pthread_mutex_trylock(&container->turn) != 0) tries++;
  if (tries == TRIES_BEFORE_SLEEP) pthread_mutex_lock(&container->turn);
  bool is_read = read_in_turn(job, container, &container->cursors[worker], part, size);
  pthread_mutex_unlock(&container->turn);
  return is_read;
}

static void container_rest(Shelf *shelf) {
  for (Cursor *cursor = ((Container *)shelf)->cursors, *end = cursor + WORKERS_MAX; cursor < end; cursor++) {
    (void)sqlite3_blob_close(cursor->blob);
    cursor->blob = NULL;
  }
}

bool container_has(Job *job, Container *container, int64_t id, bool *has) {
  if (!check_begun(job, container, false)) return false;
  sqlite3_stmt *query = prepared(container, HAS);
  int status = query && sqlite3_bind_int64(query, 1, id) == SQLITE_OK ? sqlite3_step(query) : SQLITE_ERROR;
  *has = status == SQLITE_ROW;
  bool answered = *has || status == SQLITE_DONE || connection_fail(job, &container->connection);
  (void)sqlite3_reset(query);
  return answered;
}

ChunkRun container_root(const Container *container) { return container->root; }

bool container_is_begun(const Container *container) {
  const Connection *connection = &container->connection;
  return container->writes || (connection->db && !sqlite3_get_autocommit(connection->db));
}

Container *container_open(Job *job, const char *path, ContainerOptions options) {
  Container *container = job_new(job, sizeof *container, container_destroy);
  if (!container) return NULL;
  container->connection =
      (Connection){.shelf = &container->shelf, .read_only = options.read_only, .guard = {NULL, -1, options.patience}};
  container->shelf.reader = (ShelfReader){container_fetch, container_read, container_rest};
  container->turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  container->shelf.budget = options.budget;
  if (!job_copy_string(job, &container->shelf.name, path)) return NULL;
  container->connection.guard.name = container->shelf.name;
  return connection_open(job, &container->connection, path) ? container : NULL;
}

static uint64_t checksum_of(const Head *head) { return chunk_checksum(&head->format, sizeof *head - 8, HEAD_ID); }

static bool read_head(Job *job, Container *container, ChunkRun *root) {
  Text chunk = {0};
  Head head = {.next_id = HEAD_ID + 1};
  if (!container_fetch(job, &container->shelf, HEAD_ID, &chunk)) return false;
  if (!text_equal(chunk, text_of(EMPTY_HEAD))) {
    if (chunk.length >= sizeof head) memcpy(&head, chunk.bytes, sizeof head);
    if (head.checksum != checksum_of(&head) || head.next_id <= HEAD_ID || head.next_id > INT64_MAX / 2)
      return shelf_fail_damaged(job, &container->shelf, "its head fails its check");
    if (head.format > CONNECTION_FORMAT)
      return connection_fail_newer(job, &container->connection, (uint32_t)head.format);
  }
  container->next_id = head.next_id;
  *root = container->root = head.root;
  return true;
}

static int count_log_pages(void *context, sqlite3 *db, const char *name, int pages) {
  (void)db;
  (void)name;
  ((Container *)context)->log_pages = pages;
  return SQLITE_OK;
}

static bool reconnect(Job *job, Container *container) {
  size_t size = strlen(container->connection.path) + 1;
  char *path = job_alloc(job, size, 1);
  if (!path) return false;
  disconnect(container);
  return connection_open(job, &container->connection, memcpy(path, container->connection.path, size));
}

bool container_begin(Job *job, Container *container, bool writes, ChunkRun *root) {
  Connection *connection = &container->connection;
  if (container->closed) return check_begun(job, container, writes);
  if (connection_is_stale(connection) && !reconnect(job, container)) return false;
  if (writes && !(connection_check_writable(job, connection) && guard_lock(job, &connection->guard))) return false;
  container->writes = writes;
  container->is_broken = false;
  if (writes) {
    sqlite3_randomness(sizeof container->salt, &container->salt);
    (void)sqlite3_wal_hook(connection->db, count_log_pages, container);
  }
  if (run(job, container, prepared(container, writes ? BEGIN_WRITE : BEGIN_READ)) &&
      connection_check_log(job, connection) && read_head(job, container, root)) {
    return true;
  }
  container_end(container);
  return false;
}

void container_end(Container *container) {
  Connection *connection = &container->connection;
  if (!connection->db || connection->process != getpid()) return;
  if (!sqlite3_get_autocommit(connection->db)) {
    sqlite3_stmt *rollback = prepared(container, ROLLBACK);
    (void)sqlite3_step(rollback);
    (void)sqlite3_reset(rollback);
  }
  /* Rolling back can run out of memory, and closing cannot. The next call connects again. */
  if (!sqlite3_get_autocommit(connection->db)) {
    disconnect(container);
    container->writes = false;
    return;
  }
  /* A commit whose sync failed is still in the log, where recovery from a crash would find it. */
  if (container->writes && container->is_broken && !container->shelf.damaged) {
    (void)sqlite3_busy_timeout(connection->db, RESTART_MILLISECONDS);
    (void)sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    (void)sqlite3_busy_timeout(connection->db, BUSY_MILLISECONDS);
  }
  if (container->writes) guard_unlock(&connection->guard);
  container->writes = false;
}

ChunkRun container_reserve(Container *container, size_t count) {
  container->next_id += (int64_t)count;
  return (ChunkRun){container->next_id - (int64_t)count, (uint32_t)count, container->salt};
}

bool container_put(Job *job, Container *container, int64_t id, Text chunk) {
  if (!check_begun(job, container, true)) return false;
  sqlite3_stmt *put = prepared(container, PUT);
  (void)sqlite3_bind_int64(put, 1, id);
  (void)sqlite3_bind_blob64(put, 2, chunk.bytes, chunk.length, SQLITE_STATIC);
  return run(job, container, put);
}

bool container_remove(Job *job, Container *container, ChunkRun removed) {
  if (!check_begun(job, container, true)) return false;
  sqlite3_stmt *remove = prepared(container, REMOVE);
  (void)sqlite3_bind_int64(remove, 1, removed.first);
  (void)sqlite3_bind_int64(remove, 2, removed.first + removed.count);
  return run(job, container, remove);
}

/* Readers that overlap would keep the log from ever starting again, so a long one waits a moment for them. A snapshot
 * outlasts that, and then the log must double before the next wait. A failure loses nothing: the commit is in the log.
 */
static void fold_log(Container *container, int patient_mode) {
  sqlite3 *db = container->connection.db;
  bool waits = patient_mode == SQLITE_CHECKPOINT_TRUNCATE ||
               (container->log_pages > LOG_PAGES && container->log_pages > container->restart_at);
  (void)sqlite3_busy_timeout(db, RESTART_MILLISECONDS);
  int status = sqlite3_wal_checkpoint_v2(db, NULL, waits ? patient_mode : SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
  (void)sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
  if (waits) container->restart_at = status == SQLITE_OK ? 0 : container->log_pages / 2 * 4;
}

static bool stamp(Job *job, Container *container) {
  container->is_broken = !connection_stamp_log(job, &container->connection);
  return !container->is_broken;
}

/* Until its first commit is folded in, the file is the very same as a copy that was made while it was closed. Put back
 * after a crash, that copy would pass for the log's own file. */
static void fold_first_commit(Container *container) {
  sqlite3 *db = container->connection.db;
  (void)sqlite3_busy_timeout(db, 0);
  (void)sqlite3_wal_checkpoint_v2(db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
  (void)sqlite3_busy_timeout(db, BUSY_MILLISECONDS);
  container->has_committed = true;
}

bool container_commit(Job *job, Container *container, ChunkRun root, bool folds) {
  Head head = {0, CONNECTION_FORMAT, container->next_id, root};
  head.checksum = checksum_of(&head);
  if (container->shelf.damaged) return connection_check_writable(job, &container->connection);
  if (!container_put(job, container, HEAD_ID, (Text){(const char *)&head, sizeof head}) || !stamp(job, container) ||
      !run(job, container, prepared(container, COMMIT))) {
    return false;
  }
  container->root = root;
  if (!container->has_committed)
    fold_first_commit(container);
  else if (folds || container->log_pages > LOG_PAGES)
    fold_log(container, SQLITE_CHECKPOINT_RESTART);
  /* The commit stands, so a failure here is left for the next write to report. */
  Job aside = job_branch(job);
  aside.error = &(Error){0};
  (void)run(&aside, container, prepared(container, BEGIN_WRITE));
  return true;
}

bool container_shrink(Job *job, Container *container) {
  if (!check_begun(job, container, true) || !stamp(job, container)) return false;
  container->is_broken = !connection_run(job, &container->connection, "PRAGMA incremental_vacuum; COMMIT");
  if (container->is_broken) return false;
  fold_log(container, SQLITE_CHECKPOINT_TRUNCATE);
  return run(job, container, prepared(container, BEGIN_WRITE));
}

/* The first cell of a query's first row, as a number and as text. */
static bool ask(Job *job, Container *container, const char *sql, int64_t *number, char text[JOB_MESSAGE_SIZE / 2]) {
  sqlite3_stmt *query = NULL;
  bool answered = check_begun(job, container, false) &&
                  ((sqlite3_prepare_v2(container->connection.db, sql, -1, &query, NULL) == SQLITE_OK &&
                    sqlite3_step(query) == SQLITE_ROW) ||
                   connection_fail(job, &container->connection));
  if (answered && number) *number = sqlite3_column_int64(query, 0);
  if (answered && text) (void)sqlite3_snprintf(JOB_MESSAGE_SIZE / 2, text, "%s", sqlite3_column_text(query, 0));
  (void)sqlite3_finalize(query);
  return answered;
}

bool container_usage(Job *job, Container *container, ContainerUsage *usage) {
  int64_t pages = 0, free_pages = 0;
  if (!ask(job, container, "PRAGMA page_count", &pages, NULL) ||
      !ask(job, container, "PRAGMA freelist_count", &free_pages, NULL)) {
    return false;
  }
  *usage = (ContainerUsage){pages * CONNECTION_PAGE_BYTES, free_pages * CONNECTION_PAGE_BYTES};
  return true;
}

bool container_verify(Job *job, Container *container, int64_t *chunks) {
  char verdict[JOB_MESSAGE_SIZE / 2] = "";
  if (!ask(job, container, "PRAGMA integrity_check(1)", NULL, verdict)) return false;
  const char *last_line = strrchr(verdict, '\n');
  if (strcmp(verdict, "ok") != 0)
    return shelf_fail_damaged(job, &container->shelf, last_line ? last_line + 1 : verdict);
  return ask(job, container, "SELECT count(*) FROM chunk WHERE id > 0", chunks, NULL);
}
