#include "store/connection.h"

#include "store/shared_file.h"
#include "store/stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define SQLITE_MAGIC "SQLite format 3"
#define APPLICATION "Cubo"

/* Places in SQLite's header. */
enum { JOURNAL_AT = 18, FORMAT_AT = 60, APPLICATION_AT = 68, HEADER_BYTES = 100, WAL_JOURNAL = 2 };

enum { MOST_CHUNK_BYTES = 16 << 20, BUSY_MILLISECONDS = 10000 };

static const char SCHEMA[] = "PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL;"
                             "PRAGMA application_id = 0x4375626F; PRAGMA user_version = 1;"
                             "CREATE TABLE chunk(id INTEGER PRIMARY KEY, bytes BLOB NOT NULL);"
                             "INSERT INTO chunk VALUES (0, 'empty workspace')";

static const char SETTINGS[] = "PRAGMA synchronous = FULL; PRAGMA secure_delete = FAST; PRAGMA cell_size_check = ON;"
                               "PRAGMA wal_autocheckpoint = 0; PRAGMA journal_size_limit = 16777216;"
                               "PRAGMA cache_size = -384";

static bool fail_system(Job *job, const Connection *connection, const char *action) {
  return job_fail(job, "cannot %s %s: %s", action, connection->shelf->name, strerror(errno));
}

static bool fail_with(Job *job, const Connection *connection, int status, const char *message) {
  int code = status & 0xFF, cause = sqlite3_system_errno(connection->db);
  const char *name = connection->shelf->name;
  switch (code) {
  case SQLITE_MISMATCH:
    return job_fail(job,
                    "%s has replaced another file, whose log is still beside it; close it everywhere, delete %s, and "
                    "open it again",
                    name, connection->log_path);
  case SQLITE_ERROR:
  case SQLITE_CONSTRAINT:
  case SQLITE_TOOBIG:
  case SQLITE_CORRUPT:
  case SQLITE_NOTADB: return shelf_fail_damaged(job, connection->shelf, message);
  case SQLITE_FULL: return job_fail(job, "cannot write %s: the disk is full; it stays at its last commit", name);
  case SQLITE_NOMEM: return job_fail(job, "not enough memory; nothing was changed");
  default:
    return job_fail(job, "cannot use %s: %s; it stays at its last commit", name,
                    code == SQLITE_IOERR && cause ? strerror(cause) : message);
  }
}

bool connection_fail(Job *job, const Connection *connection) {
  return fail_with(job, connection, sqlite3_errcode(connection->db), sqlite3_errmsg(connection->db));
}

bool connection_check_log(Job *job, Connection *connection) {
  int status = stamp_check(connection->db, &connection->stamp);
  return status == SQLITE_OK || fail_with(job, connection, status, sqlite3_errstr(status));
}

bool connection_stamp_log(Job *job, const Connection *connection) {
  int status = stamp_renew(connection->db);
  return status == SQLITE_OK || fail_with(job, connection, status, sqlite3_errstr(status));
}

bool connection_run(Job *job, const Connection *connection, const char *sql) {
  return sqlite3_exec(connection->db, sql, NULL, NULL, NULL) == SQLITE_OK || connection_fail(job, connection);
}

bool connection_fail_newer(Job *job, const Connection *connection, uint32_t format) {
  return job_fail(job, "%s has format %u, and this Cuboid reads formats up to %d; open it with a newer release",
                  connection->shelf->name, format, CONNECTION_FORMAT);
}

static const char *folder_of(const char *path, char buffer[PATH_MAX]) {
  (void)snprintf(buffer, PATH_MAX, "%s", path);
  return dirname(buffer);
}

bool connection_sync_folder(const char *path) {
  char buffer[PATH_MAX];
  int folder = open(folder_of(path, buffer), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  bool synced = folder >= 0 && fsync(folder) == 0;
  if (folder >= 0) (void)close(folder);
  return synced;
}

/* -1 where there is no log. */
static off_t log_bytes(const Connection *connection) {
  struct stat status;
  return stat(connection->log_path, &status) == 0 ? status.st_size : -1;
}

/* The image is made in memory and written at once, so that no reader meets a workspace without its table. */
static bool write_empty(Job *job, const Connection *connection) {
  sqlite3 *scratch = NULL;
  sqlite3_int64 size = 0;
  bool made = sqlite3_open(":memory:", &scratch) == SQLITE_OK && sqlite3_exec(scratch, SCHEMA, NULL, NULL, NULL) == 0;
  unsigned char *image = made ? sqlite3_serialize(scratch, "main", &size, 0) : NULL;
  (void)sqlite3_close(scratch);
  if (!image) return job_fail(job, "not enough memory; nothing was changed");
  image[JOURNAL_AT] = image[JOURNAL_AT + 1] = WAL_JOURNAL;
  int descriptor = connection->guard.descriptor;
  errno = ENOSPC; /* the cause of a short write */
  bool written = pwrite(descriptor, image, (size_t)size, 0) == size && fsync(descriptor) == 0 &&
                 connection_sync_folder(connection->path);
  if (!written) (void)fail_system(job, connection, "create");
  sqlite3_free(image);
  return written || (ftruncate(descriptor, 0) == 0 && false);
}

static bool create_if_empty(Job *job, Connection *connection) {
  if (connection->status.st_size >= (off_t)3 * CONNECTION_PAGE_BYTES || !connection->writable) return true;
  if (!guard_lock(job, &connection->guard)) return false;
  bool is_empty = lseek(connection->guard.descriptor, 0, SEEK_END) == 0;
  if (is_empty && log_bytes(connection) > 0) {
    job_record_error(job, "%s is empty, but its log %s is not; restore the file, or delete the log to start anew",
                     connection->shelf->name, connection->log_path);
  } else if (is_empty && !connection->read_only) {
    (void)write_empty(job, connection);
  }
  guard_unlock(&connection->guard);
  return !job_failed(job);
}

static bool is_workspace_at(const char *path) {
  char header[HEADER_BYTES];
  struct stat status;
  LockedFile file;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !locked_file_open(&file, path, O_RDONLY, 0)) return false;
  bool is_whole = pread(file.descriptor, header, sizeof header, 0) == sizeof header;
  locked_file_close(&file);
  return is_whole && memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0 &&
         memcmp(header + APPLICATION_AT, APPLICATION, 4) == 0;
}

bool connection_is_workspace(const char *path) {
  char full[PATH_MAX];
  if (!realpath(path, full)) (void)snprintf(full, sizeof full, "%s", path);
  char *suffix = strrchr(full, '-');
  if (is_workspace_at(full)) return true;
  if (!suffix || (strcmp(suffix, "-wal") != 0 && strcmp(suffix, "-shm") != 0)) return false;
  *suffix = '\0';
  return is_workspace_at(full);
}

static bool check_header(Job *job, Connection *connection, bool *has_log) {
  unsigned char header[HEADER_BYTES] = {0};
  ssize_t length = pread(connection->guard.descriptor, header, sizeof header, 0);
  if (length < 0 || fstat(connection->guard.descriptor, &connection->status) != 0)
    return fail_system(job, connection, "read");
  bool is_sqlite = memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0;
  if (!is_sqlite || (length == HEADER_BYTES && memcmp(header + APPLICATION_AT, APPLICATION, 4) != 0)) {
    return job_fail(job, "%s is not a Cuboid workspace; name another file, or a new one", connection->shelf->name);
  }
  if (length < HEADER_BYTES || (connection->status.st_size % CONNECTION_PAGE_BYTES && log_bytes(connection) <= 0))
    return shelf_fail_damaged(job, connection->shelf, "it is cut short");
  uint32_t format;
  memcpy(&format, header + FORMAT_AT, sizeof format);
  format = __builtin_bswap32(format);
  *has_log = header[JOURNAL_AT] == WAL_JOURNAL;
  return format <= CONNECTION_FORMAT || connection_fail_newer(job, connection, format);
}

static bool open_descriptor(Job *job, Connection *connection, const char *path) {
  int flags = O_CLOEXEC | O_NONBLOCK | O_NOCTTY, *descriptor = &connection->guard.descriptor;
  *descriptor = open(path, flags | O_RDWR | (connection->read_only ? 0 : O_CREAT), 0666);
  int refusal = errno;
  connection->writable = *descriptor >= 0;
  if (*descriptor < 0 && (*descriptor = open(path, flags | O_RDONLY)) < 0) errno = refusal;
  char full[PATH_MAX + sizeof "-wal"];
  if (*descriptor < 0 || fstat(*descriptor, &connection->status) != 0 || !realpath(path, full))
    return fail_system(job, connection, "open");
  if (!S_ISREG(connection->status.st_mode)) return job_fail(job, "%s is not a file", connection->shelf->name);
  if (!job_copy_string(job, &connection->path, full)) return false;
  (void)snprintf(full, sizeof full, "%s-wal", connection->path);
  if (!job_copy_string(job, &connection->log_path, full)) return false;
  if (faccessat(AT_FDCWD, folder_of(connection->path, full), W_OK, AT_EACCESS) != 0) connection->writable = false;
  return true;
}

static char *uri_of(Job *job, const Connection *connection) {
  char *uri = job_alloc(job, 3 * strlen(connection->path) + 32, 1), *end = uri;
  if (!uri) return NULL;
  end = stpcpy(end, "file:");
  for (const char *at = connection->path; *at; at++) end += sprintf(end, *at == '/' ? "%c" : "%%%02X", (uint8_t)*at);
  (void)stpcpy(end, connection->frozen ? "?immutable=1" : "");
  return uri;
}

static bool open_database(Job *job, Connection *connection) {
  connection->frozen = !connection->writable && log_bytes(connection) < 0;
  const char *uri = uri_of(job, connection);
  int flags =
      SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (connection->writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
  if (!uri) return false;
  static SharedVfs vfs = {.name = "cuboid-workspace"};
  if (shared_file_open(&vfs, uri, flags, &connection->db) != SQLITE_OK) return connection_fail(job, connection);
  static const int switches[][2] = {{SQLITE_DBCONFIG_DEFENSIVE, 1},
                                    {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
                                    {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
                                    {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0}};
  for (size_t i = 0; i < sizeof switches / sizeof *switches; i++)
    (void)sqlite3_db_config(connection->db, switches[i][0], switches[i][1], NULL);
  (void)sqlite3_limit(connection->db, SQLITE_LIMIT_LENGTH, MOST_CHUNK_BYTES);
  (void)sqlite3_busy_timeout(connection->db, BUSY_MILLISECONDS);
  return connection_run(job, connection, SETTINGS);
}

bool connection_open(Job *job, Connection *connection, const char *path) {
  bool has_log = true;
  connection->process = getpid();
  connection->stamp = -1;
  /* SQLite's own tools make copies that have no log, and starting one needs the file to itself. */
  bool opened = open_descriptor(job, connection, path) && create_if_empty(job, connection) &&
                check_header(job, connection, &has_log) && open_database(job, connection) &&
                (has_log || connection->read_only || !connection->writable ||
                 connection_run(job, connection, "PRAGMA journal_mode = WAL")) &&
                guard_share(job, &connection->guard);
  if (!opened) connection_close(connection);
  return opened;
}

/* SQLite folds the log into the file as the last user leaves, with readers locked out. Doing so first keeps that short.
 */
static void prepare_to_leave(Connection *connection) {
  (void)sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
  if (connection->process != getpid()) return; /* its locks are the parent's too */
  if (!sqlite3_get_autocommit(connection->db)) (void)sqlite3_exec(connection->db, "ROLLBACK", NULL, NULL, NULL);
  bool is_untouchable = log_bytes(connection) > 0 &&
                        (connection->shelf->damaged || stamp_check(connection->db, &connection->stamp) != SQLITE_OK);
  (void)sqlite3_db_config(connection->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_untouchable, NULL);
  if (!is_untouchable && !connection->read_only && connection->writable && guard_try_lock(&connection->guard)) {
    (void)sqlite3_wal_checkpoint_v2(connection->db, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
  }
  guard_unlock(&connection->guard);
  guard_unshare(&connection->guard);
}

void connection_close(Connection *connection) {
  sqlite3 *db = connection->db;
  /* Rolling back a write that a fork has inherited would undo the parent's, in the memory that they share. */
  if (db && (connection->process == getpid() || sqlite3_txn_state(db, NULL) != SQLITE_TXN_WRITE)) {
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(db, NULL));) (void)sqlite3_finalize(statement);
    prepare_to_leave(connection);
    (void)sqlite3_close(db);
  }
  if (connection->guard.descriptor >= 0) (void)close(connection->guard.descriptor);
  connection->db = NULL;
  connection->guard.descriptor = -1;
}

bool connection_is_stale(const Connection *connection) {
  if (!connection->db || connection->process != getpid()) return true;
  struct stat now;
  const struct stat *then = &connection->status;
  return connection->frozen &&
         (log_bytes(connection) >= 0 || stat(connection->path, &now) != 0 || now.st_size != then->st_size ||
          now.st_ino != then->st_ino || memcmp(&now.st_mtim, &then->st_mtim, sizeof now.st_mtim) != 0);
}

bool connection_check_writable(Job *job, const Connection *connection) {
  const char *name = connection->shelf->name;
  struct stat now;
  if (connection->shelf->damaged) return shelf_fail_damaged(job, connection->shelf, "so it is not written to");
  if (!connection->writable) {
    return job_fail(job, "cannot write %s: the file or its folder is read-only; work on a copy elsewhere", name);
  }
  if (stat(connection->path, &now) == 0 && now.st_ino == connection->status.st_ino) return true;
  return job_fail(job, "cannot write %s: it has been moved, replaced or deleted since it was opened; open it again",
                  name);
}
