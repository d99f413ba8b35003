/* Opening and closing the SQLite database that is a workspace file. */
#ifndef STORE_CONNECTION_H
#define STORE_CONNECTION_H

#include "paging/paging.h"
#include "store/guard.h"

#include <sqlite3.h>
#include <sys/stat.h>

enum { CONNECTION_FORMAT = 1, CONNECTION_PAGE_BYTES = 4096 };

typedef struct Connection {
  Shelf *shelf;
  char *path; /* absolute */
  char *log_path;
  bool read_only;
  Guard guard;
  sqlite3 *db; /* NULL while it is closed */
  pid_t process;
  bool writable;
  bool frozen; /* read without SQLite's log or locks, because they cannot be created */
  struct stat status;
  int64_t stamp; /* see store/stamp.h */
} Connection;

/* The caller has set the shelf, `read_only` and the guard's name and patience. Unless it is read-only, a file that is
 * missing or empty becomes a workspace. Another kind of file is refused before SQLite sees it. */
bool connection_open(Job *job, Connection *connection, const char *path);

/* Finalises every statement. It may be called again. */
void connection_close(Connection *connection);

/* Whether it must be opened again: in a forked child, or where a file that was read as frozen has a writer after all.
 */
bool connection_is_stale(const Connection *connection);

/* Fails unless the file can be written, and is still where it was opened. */
bool connection_check_writable(Job *job, const Connection *connection);

/* At the start of each transaction: fails if the log is that of another file, which this one was copied over. */
bool connection_check_log(Job *job, Connection *connection);

/* Before each commit. */
bool connection_stamp_log(Job *job, const Connection *connection);

/* Fails the job with SQLite's last error, and returns false. */
bool connection_fail(Job *job, const Connection *connection);
bool connection_run(Job *job, const Connection *connection, const char *sql);

bool connection_fail_newer(Job *job, const Connection *connection, uint32_t format);

/* Whether the path is that of a workspace file, whatever its name, or of the log or the index beside one. */
bool connection_is_workspace(const char *path);

/* Makes a file's name durable. */
bool connection_sync_folder(const char *path);

#endif
