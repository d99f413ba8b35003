#include "store/stamp.h"

#include <stddef.h>

enum { COOKIE_AT = 40, HALF_BITS = 16 };

static sqlite3_file *file_of(sqlite3 *db) {
  sqlite3_file *file = NULL;
  (void)sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  return file;
}

static int read_in_file(sqlite3 *db, uint32_t *stamp) {
  sqlite3_file *file = file_of(db);
  int status = file->pMethods->xRead(file, stamp, sizeof *stamp, COOKIE_AT);
  *stamp = __builtin_bswap32(*stamp);
  return status;
}

/* The log is read first, as no checkpoint can then take the file past it. */
static int read_both(sqlite3 *db, uint32_t *in_log, uint32_t *in_file) {
  sqlite3_stmt *query = NULL;
  int status = sqlite3_prepare_v2(db, "PRAGMA schema_version", -1, &query, NULL);
  if (status != SQLITE_OK) return status;
  if (sqlite3_step(query) == SQLITE_ROW) *in_log = (uint32_t)sqlite3_column_int(query, 0);
  status = sqlite3_finalize(query);
  return status == SQLITE_OK ? read_in_file(db, in_file) : status;
}

int stamp_check(sqlite3 *db, int64_t *known) {
  uint32_t in_log = 0, in_file = 0;
  if (read_in_file(db, &in_file) == SQLITE_OK && in_file == *known) return SQLITE_OK;
  int status = read_both(db, &in_log, &in_file);
  if (status != SQLITE_OK) return status;
  if (in_file >> HALF_BITS != in_log >> HALF_BITS && in_file >> HALF_BITS != (uint16_t)in_log) return SQLITE_MISMATCH;
  *known = in_file;
  return SQLITE_OK;
}

int stamp_renew(sqlite3 *db) {
  uint32_t in_log = 0, in_file = 0;
  int status = read_both(db, &in_log, &in_file);
  if (status != SQLITE_OK || in_log >> HALF_BITS != in_file >> HALF_BITS) return status;
  /* A checkpoint that stopped short has not synced the stamp that the new one is to follow. */
  sqlite3_file *file = file_of(db);
  status = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL | SQLITE_SYNC_DATAONLY);
  if (status != SQLITE_OK) return status;
  uint16_t before = (uint16_t)(in_file >> HALF_BITS), next = before;
  while (next == before || next == (uint16_t)in_file) sqlite3_randomness(sizeof next, &next);
  char sql[sizeof "PRAGMA schema_version = -2147483648"];
  (void)sqlite3_snprintf(sizeof sql, sql, "PRAGMA schema_version = %d",
                         (int32_t)((uint32_t)next << HALF_BITS | before));
  (void)sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL);
  status = sqlite3_exec(db, sql, NULL, NULL, NULL);
  (void)sqlite3_db_config(db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
  return status;
}
