/* What every driver shares: the rows of one query, how long to wait for them, and how to say that they did not come. */
#ifndef SQL_RESULT_H
#define SQL_RESULT_H

#include "source/typed.h"

/* Ends the message of a fault that another attempt may not meet. */
#define SQL_PASSING "; this may pass, so try again later"

#define SQL_NOT_A_QUERY "the query must be one statement that only reads rows"
#define SQL_WRONG_WIDTH "a row does not have the %d columns that the server announced"

/* A wait looks up this often, to see whether it should go on. */
enum { SQL_WAKE_MS = 20 };

enum { SQL_CONNECT_SECONDS = 10, SQL_CANCEL_SECONDS = 1 };

typedef struct SqlQuery {
  const char *title; /* what messages call it */
  const char *text;
  double timeout; /* seconds that may pass with no row */
  int retries;
} SqlQuery;

typedef enum SqlFault { SQL_FAULT_LASTING, SQL_FAULT_PASSING } SqlFault;

/* The first field of each driver's source. */
typedef struct SqlResult {
  TypedRows rows;
  CellList *types; /* by column, as the database names them; blank where it does not */
  double timeout;
  double deadline;
  double connect_by; /* 0 unless a connection is being made */
} SqlResult;

/* The first field of each driver's way to a database. It connects at its first query. */
typedef struct SqlConnection {
  Shared shared;

  /* Where the database can do so, the queries until `rest` see it as it was at one moment. A query that fails, or
   * whose rows are left unread, may end that moment. */
  SqlResult *(*query)(Job *job, struct SqlConnection *connection, const SqlQuery *query);

  /* NULL where there is nothing to end. It does not wait. */
  void (*rest)(struct SqlConnection *connection);
} SqlConnection;

/* After this, add each column and then call `source_seal_columns`. */
bool sql_start(Job *job, SqlResult *result, const SqlQuery *query, TypedFill *fill);
bool sql_add_column(Job *job, SqlResult *result, Text name, Text type);
void sql_result_destroy(void *object);

/* Starts the time-out anew. */
static inline void sql_note_progress(SqlResult *result) { result->deadline = watch_seconds() + result->timeout; }

/* Fails the job once it is interrupted or the time-out has passed. */
bool sql_may_wait(Job *job, const SqlResult *result);

/* These fail as that does. */
bool sql_pause(Job *job, const SqlResult *result, double seconds);
bool sql_await(Job *job, const SqlResult *result, int socket, short events);

/* Fails the job with the source's name and a reason, which may hold a server's words: it is made one clean line. */
__attribute__((format(printf, 4, 5))) void sql_record_fault(Job *job, const SqlResult *result, SqlFault fault,
                                                            const char *format, ...);
#define sql_fail(...) (sql_record_fault(__VA_ARGS__), false)

#endif
