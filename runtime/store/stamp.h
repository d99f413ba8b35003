/* Ties a workspace file to its log. SQLite does not: it applies a log to whichever file has the name, such as a backup
 * that was copied there.
 *
 * The stamp is SQLite's schema cookie, which has no other use in a file whose schema never changes. Its upper half is
 * random, and its lower half is the upper half of the stamp before.
 * T1: a log that holds a commit holds a stamp, and the file itself has that one or the one before. */
#ifndef STORE_STAMP_H
#define STORE_STAMP_H

#include <sqlite3.h>
#include <stdint.h>

/* These return SQLite's status. */

/* Within a transaction: SQLITE_MISMATCH if the log is another file's. `*known` is the file's stamp when it last passed,
 * or -1. */
int stamp_check(sqlite3 *db, int64_t *known);

/* Before each commit. */
int stamp_renew(sqlite3 *db);

#endif
