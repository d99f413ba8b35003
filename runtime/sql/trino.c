#include "sql/trino.h"

#include "source/cell.h"
#include "sql/trino_page.h"

enum { OK = 200, BAD_REQUEST = 400, UNAUTHORIZED = 401, FORBIDDEN = 403, NOT_FOUND = 404, GONE = 410 };

#define FIRST_PAUSE 0.1
#define LONGEST_PAUSE 10.0

typedef struct Trino {
  SqlConnection connection;
  Http *http;
  Yajl yajl;
} Trino;

typedef struct Statement {
  SqlResult result;
  Trino *trino;
  int retries;
  TrinoPage *page; /* the latest good one */
  size_t taken;    /* of its rows */
} Statement;

/* Only the path of a link is followed, so that no reply can send the credentials to another host. */
static const char *next_path(const TrinoPage *page) {
  const char *link = page->fields[PAGE_NEXT], *host = link ? strstr(link, "://") : NULL;
  return host ? strchr(host + strlen("://"), '/') : NULL;
}

static void statement_destroy(void *object) {
  Statement *statement = object;
  if (statement->page && next_path(statement->page)) http_delete(statement->trino->http, next_path(statement->page));
  shared_release(statement->page);
  shared_release(statement->trino);
  sql_result_destroy(statement);
}

static bool fail_by_status(Job *job, const Statement *statement, const HttpReply *reply) {
  const SqlResult *result = &statement->result;
  const Http *http = statement->trino->http;
  long status = reply->status;
  if (status == 0) return sql_fail(job, result, SQL_FAULT_LASTING, "%s", reply->reason);
  if (status == UNAUTHORIZED || status == FORBIDDEN) {
    return sql_fail(job, result, SQL_FAULT_LASTING, "the server refused the credentials (HTTP %ld); %s", status,
                    http_is_secure(http) ? "check the URL's user, and TRINO_PASSWORD, TRINO_TOKEN or ~/.netrc"
                                         : "they are sent only over TLS, so add ?ssl=true to the URL");
  }
  if (statement->page && (status == NOT_FOUND || status == GONE)) {
    return sql_fail(job, result, SQL_FAULT_PASSING, "the server has lost the query (HTTP %ld)", status);
  }
  return sql_fail(job, result, SQL_FAULT_LASTING, "the server answered HTTP %ld: %s", status,
                  status == BAD_REQUEST ? http_without_secrets(job, http, reply->body) : "is it a Trino coordinator?");
}

/* A page may be asked for again, and a posted query does not run until its first link is followed. */
static bool fetch(Job *job, const Statement *statement, const char *path, const char *body, HttpReply *reply) {
  const SqlResult *result = &statement->result;
  double pause = FIRST_PAUSE;
  for (int attempts = 1; http_request(job, statement->trino->http, result, path, body, reply); attempts++) {
    if (reply->status == OK && reply->body.length) return true;
    if (reply->status != OK && !reply->may_pass) return fail_by_status(job, statement, reply);
    if (attempts > statement->retries) {
      /* Starting the query anew helps only if it had started. */
      SqlFault fault = statement->page ? SQL_FAULT_PASSING : SQL_FAULT_LASTING;
      const char *plural = attempts == 1 ? "" : "s";
      return reply->status ? sql_fail(job, result, fault, "the server answered HTTP %ld with no result (%d attempt%s)",
                                      reply->status, attempts, plural)
                           : sql_fail(job, result, fault, "%s (%d attempt%s)", reply->reason, attempts, plural);
    }
    if (!sql_pause(job, result, fmax(pause, reply->retry_after))) return false;
    pause = fmin(3 * pause, LONGEST_PAUSE);
  }
  return false;
}

static bool fail_as_reported(Job *job, const Statement *statement, const TrinoPage *page) {
  static const char *const PASSING[] = {
      "server_starting_up", "server_shutting_down",     "no_nodes_available",    "remote_host_gone",
      "remote_task_error",  "remote_task_mismatch",     "page_transport_error",  "page_transport_timeout",
      "query_queue_full",   "too_many_requests_failed", "cluster_out_of_memory", NULL,
  };
  const char *name = page->fields[PAGE_ERROR_NAME], *reason = page->fields[PAGE_ERROR];
  return sql_fail(job, &statement->result,
                  name && cell_is_one_of(text_of(name), PASSING) ? SQL_FAULT_PASSING : SQL_FAULT_LASTING, "%s",
                  http_without_secrets(job, statement->trino->http, text_of(reason ? reason : "the query failed")));
}

static bool name_columns(Job *job, Statement *statement, const TrinoPage *page) {
  for (size_t c = 0; c < page->names->count; c++) {
    if (!sql_add_column(job, &statement->result, cell_list_at(page->names, c), cell_list_at(page->types, c)))
      return false;
  }
  return source_seal_columns(job, &statement->result.rows.source);
}

static bool continues(const Statement *statement, const TrinoPage *page) {
  return page->is_valid && (!page->fields[PAGE_NEXT] || next_path(page)) &&
         (!statement->page || strcmp(page->fields[PAGE_ID], statement->page->fields[PAGE_ID]) == 0);
}

/* Whatever a proxy sends in place of a page has no link either, so it must not pass for the last one. */
static bool take_page(Job *job, Statement *statement, const char *path, const char *body) {
  const SqlResult *result = &statement->result;
  HttpReply reply;
  TrinoPage *page =
      fetch(job, statement, path, body, &reply) ? trino_page_read(job, &statement->trino->yajl, reply.body) : NULL;
  if (!page) return false;
  if (!continues(statement, page)) {
    return sql_fail(job, result, SQL_FAULT_LASTING, "a reply is not a page of the result; is it a Trino coordinator?");
  }
  shared_release(statement->page);
  statement->page = shared_retain(page);
  statement->taken = 0;
  if (page->has_error || strcmp(page->fields[PAGE_STATE], "FAILED") == 0) return fail_as_reported(job, statement, page);
  if (result->rows.source.width == 0 && page->names->count && !name_columns(job, statement, page)) return false;
  return page->rows == 0 || (page->width && page->width == (size_t)result->rows.source.width) ||
         sql_fail(job, result, SQL_FAULT_LASTING, SQL_WRONG_WIDTH, result->rows.source.width);
}

/* Until there is a row to take, or none is left. */
static bool turn_pages(Job *job, Statement *statement) {
  while (statement->taken == statement->page->rows && next_path(statement->page)) {
    Job turn = job_branch(job);
    bool taken = take_page(&turn, statement, next_path(statement->page), NULL);
    job_end(&turn);
    if (!taken) return false;
    if (statement->page->rows) sql_note_progress(&statement->result);
  }
  statement->result.rows.ended = statement->taken == statement->page->rows;
  return true;
}

/* A double comes as 1.0E10, and is spelt as any other source's. */
static bool add_number(Job *job, TypedRows *rows, Text digits) {
  Number number;
  bool is_double = memchr(digits.bytes, '.', digits.length) && number_parse(digits, &number);
  return is_double ? typed_add_number(job, rows, number) : typed_add_plain(job, rows, digits);
}

static bool add_value(Job *job, TypedRows *rows, PageValue value, Text text) {
  switch (value) {
  case PAGE_NULL: return typed_add_empty(job, rows);
  case PAGE_NUMBER: return add_number(job, rows, text);
  case PAGE_TEXT: return typed_add_text(job, rows, text);
  case PAGE_NESTED:
    return typed_add_unfit(job, rows, text_of("[...]"), "is an array, a map or a row; select a part of it");
  default: return typed_add_boolean(job, rows, value == PAGE_TRUE);
  }
}

static bool fill(Job *job, TypedRows *rows) {
  Statement *statement = (Statement *)rows;
  sql_note_progress(&statement->result);
  while (typed_has_room(rows)) {
    const TrinoPage *page = statement->page;
    size_t first = statement->taken++ * page->width;
    if (!typed_begin_row(job, rows)) return false;
    for (size_t c = first; c < first + page->width; c++) {
      if (!add_value(job, rows, page->values[c], cell_list_at(page->cells, c))) return false;
    }
    if (!turn_pages(job, statement)) return false;
  }
  return true;
}

static SqlResult *trino_query(Job *job, SqlConnection *connection, const SqlQuery *query) {
  Statement *statement = job_new(job, sizeof *statement, statement_destroy);
  if (!statement || !sql_start(job, &statement->result, query, fill)) return NULL;
  statement->trino = shared_retain(connection);
  statement->retries = query->retries;
  if (!take_page(job, statement, "/v1/statement", query->text) || !turn_pages(job, statement)) return NULL;
  if (statement->result.rows.source.width) return &statement->result;
  sql_record_fault(job, &statement->result, SQL_FAULT_LASTING, SQL_NOT_A_QUERY);
  return NULL;
}

static void trino_destroy(void *object) { shared_release(((Trino *)object)->http); }

SqlConnection *sql_trino(Job *job, HttpServer server) {
  Trino *trino = job_new(job, sizeof *trino, trino_destroy);
  server.password_variable = "TRINO_PASSWORD";
  server.token_variable = "TRINO_TOKEN";
  if (!trino || !sql_load_yajl(job, &trino->yajl) || !(trino->http = shared_retain(http_new(job, &server))))
    return NULL;
  trino->connection.query = trino_query;
  return &trino->connection;
}
