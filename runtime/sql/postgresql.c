#include "sql/postgresql.h"

#include "source/word.h"
#include "sql/postgresql_link.h"

#include <limits.h>
#include <poll.h>
#include <stdio.h>

/* Local settings leave no trace on a connection that a pooler shares out. */
static const char BEGIN[] = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL DateStyle = ISO; "
                            "SET LOCAL extra_float_digits = 3; SET LOCAL standard_conforming_strings = on";
#define COPY_FORMAT "COPY (\n%s\n) TO STDOUT"

enum { BULK_ROWS = 1 << 16, BULK_NAP_MS = 1 };

typedef enum Form { FORM_TEXT, FORM_PLAIN, FORM_BOOLEAN } Form;

typedef struct Type {
  const char *name;
  Oid id;
  Form form;
} Type;

static const Type TYPES[] = {
    {"boolean", 16, FORM_BOOLEAN}, {"bytea", 17, FORM_TEXT},        {"name", 19, FORM_TEXT},
    {"bigint", 20, FORM_PLAIN},    {"smallint", 21, FORM_PLAIN},    {"integer", 23, FORM_PLAIN},
    {"text", 25, FORM_TEXT},       {"real", 700, FORM_PLAIN},       {"double precision", 701, FORM_PLAIN},
    {"money", 790, FORM_TEXT},     {"character", 1042, FORM_TEXT},  {"character varying", 1043, FORM_TEXT},
    {"date", 1082, FORM_PLAIN},    {"timestamp", 1114, FORM_PLAIN}, {"timestamp with time zone", 1184, FORM_PLAIN},
    {"numeric", 1700, FORM_PLAIN}, {"uuid", 2950, FORM_PLAIN},      {"", 0, FORM_TEXT},
};

typedef struct Postgresql {
  SqlConnection connection;
  Link link;
  char *url;
  bool in_transaction;
  const struct Copy *copy; /* whose rows are still coming, or NULL */
} Postgresql;

typedef struct Copy {
  SqlResult result;
  Postgresql *postgresql;
  Form *forms;
  bool has_booleans;
  char *line; /* libpq's, of the next row; NULL if that has not come */
  size_t length;
} Copy;

static void hang_up(Postgresql *postgresql, bool cancels) {
  link_disconnect(&postgresql->link, cancels);
  postgresql->in_transaction = false;
  postgresql->copy = NULL;
}

static void copy_destroy(void *object) {
  Copy *copy = object;
  Postgresql *postgresql = copy->postgresql;
  if (copy->line) postgresql->link.pq.PQfreemem(copy->line);
  if (postgresql && postgresql->copy == copy) hang_up(postgresql, true);
  shared_release(postgresql);
  memory_free(copy->forms);
  sql_result_destroy(copy);
}

/* Waking a reader for every packet slows the server, so a long result is left to gather once the socket is empty. */
static bool receive(Job *job, Copy *copy) {
  Link *link = &copy->postgresql->link;
  struct pollfd socket = {.fd = link->pq.PQsocket(link->server), .events = POLLIN};
  if (copy->result.rows.rows_read >= BULK_ROWS && poll(&socket, 1, 0) == 0) (void)poll(NULL, 0, BULK_NAP_MS);
  return link_receive(job, link, &copy->result);
}

/* Only the server's answer after the last row shows that none is missing. */
static bool take_line(Job *job, Copy *copy) {
  Link *link = &copy->postgresql->link;
  int length;
  while ((length = link->pq.PQgetCopyData(link->server, &copy->line, true)) == 0) {
    if (!receive(job, copy)) return false;
  }
  copy->length = (size_t)length;
  if (length > 0) return true;
  if (!link_await(job, link, &copy->result, length == -1)) return false;
  copy->postgresql->copy = NULL;
  return copy->result.rows.ended = true;
}

static char unescaped(char letter) {
  static const char LETTERS[] = "bfnrtv", MEANINGS[] = "\b\f\n\r\t\v";
  const char *found = letter ? strchr(LETTERS, letter) : NULL;
  return found ? MEANINGS[found - LETTERS] : letter;
}

static bool add_escaped(Job *job, TypedRows *rows, char *start, const char *end) {
  if (end - start == 2 && start[0] == '\\' && start[1] == 'N') return typed_add_empty(job, rows);
  char *to = start;
  for (const char *from = start; from < end; from++)
    *to++ = *from == '\\' && from + 1 < end ? unescaped(*++from) : *from;
  return typed_add_text(job, rows, (Text){start, (size_t)(to - start)});
}

/* The top bit of each byte that is `byte`, in a word of ASCII. */
static inline uint64_t bytes_equal(uint64_t word, char byte) {
  return ~((word ^ WORD_OF(byte)) + WORD_OF(0x7F)) & WORD_OF(0x80);
}

/* Most lines are ASCII with nothing to unescape or trim, and are then laid out as a batch's cells are. Returns false,
 * with the list as it was, for any other. The list must have room. */
static bool add_tidy_line(CellList *list, Text line, size_t width) {
  const char *bytes = memcpy(list->bytes + list->length, line.bytes, line.length);
  uint32_t *start = list->starts + list->count, *last = start + width;
  for (size_t at = 0; at < line.length; at += WORD_BYTES) {
    uint64_t word = word_load(bytes + at);
    if (line.length - at < WORD_BYTES) word &= (UINT64_C(1) << CHAR_BIT * (line.length - at)) - 1;
    if (word & WORD_OF(0x80) || bytes_equal(word, '\\')) return false;
    for (uint64_t spaces = bytes_equal(word, ' '); spaces; spaces &= spaces - 1) {
      const char *space = bytes + at + __builtin_ctzll(spaces) / CHAR_BIT;
      if (space == bytes || space[-1] == '\t' || space[1] == '\t') return false;
    }
    for (uint64_t tabs = bytes_equal(word, '\t'); tabs; tabs &= tabs - 1) {
      if (start == last) return false;
      *++start = (uint32_t)(list->length + at + (size_t)__builtin_ctzll(tabs) / CHAR_BIT + 1);
    }
  }
  if (start != last) return false;
  list->count += width;
  list->length += line.length;
  return true;
}

static bool add_cells(Job *job, Copy *copy) {
  TypedRows *rows = &copy->result.rows;
  char *at = copy->line, *last = at + copy->length - 1;
  *last = '\t';
  CellList *list = rows->batch->copies;
  size_t width = (size_t)rows->source.width;
  if (!typed_begin_row(job, rows)) return false;
  bool has_room = list->count + width <= list->room && list->length + copy->length < list->capacity;
  if (has_room && !copy->has_booleans && add_tidy_line(list, (Text){at, copy->length}, width)) return true;
  for (; at <= last && rows->column < rows->source.width; at++) {
    char *start = at;
    bool is_escaped = false;
    for (; *at != '\t'; at++) is_escaped |= *at == '\\';
    Text cell = {start, (size_t)(at - start)};
    Form form = copy->forms[rows->column];
    bool added = is_escaped           ? add_escaped(job, rows, start, at)
                 : form == FORM_PLAIN ? typed_add_plain(job, rows, cell)
                 : form == FORM_TEXT  ? typed_add_text(job, rows, cell)
                                      : typed_add_boolean(job, rows, *start == 't');
    if (!added) return false;
  }
  return (at > last && rows->column == rows->source.width) ||
         sql_fail(job, &copy->result, SQL_FAULT_LASTING, SQL_WRONG_WIDTH, rows->source.width);
}

static bool fill(Job *job, TypedRows *rows) {
  Copy *copy = (Copy *)rows;
  if (copy->postgresql->copy != copy) {
    return sql_fail(job, &copy->result, SQL_FAULT_LASTING, "the connection was closed before the last row");
  }
  sql_note_progress(&copy->result);
  while (typed_has_room(rows)) {
    if (!add_cells(job, copy)) return false;
    copy->postgresql->link.pq.PQfreemem(copy->line);
    copy->line = NULL;
    if (!take_line(job, copy)) return false;
  }
  return true;
}

static bool run(Job *job, Link *link, const SqlResult *result, const char *text) {
  return link_await(job, link, result, link->pq.PQsendQuery(link->server, text));
}

/* The server may have closed a connection that lay idle, and that is no fault. */
static bool resume(const Job *job, Link *link, const SqlResult *result) {
  Error error = {0};
  Job trial = {.engine = job->engine, .error = &error};
  SqlResult brief = *result;
  brief.connect_by = watch_seconds() + SQL_CONNECT_SECONDS;
  return link_is_connected(link) && link_await(&trial, link, &brief, true) && run(&trial, link, &brief, BEGIN);
}

static bool begin(Job *job, Postgresql *postgresql, SqlResult *result) {
  Link *link = &postgresql->link;
  if (postgresql->in_transaction || resume(job, link, result)) return true;
  link_disconnect(link, false);
  return link_connect(job, link, result, postgresql->url) && run(job, link, result, BEGIN);
}

/* Preparing the query also proves it to be one whole statement, so it cannot close the brackets of its COPY. */
static bool describe(Job *job, Copy *copy, const char *text) {
  Link *link = &copy->postgresql->link;
  const Pq *pq = &link->pq;
  if (!link_await(job, link, &copy->result, pq->PQsendPrepare(link->server, "", text, 0, NULL)) ||
      !link_await(job, link, &copy->result, pq->PQsendDescribePrepared(link->server, ""))) {
    return false;
  }
  int width = pq->PQnfields(link->answer);
  if (width == 0) return sql_fail(job, &copy->result, SQL_FAULT_LASTING, SQL_NOT_A_QUERY);
  if (!job_resize(job, &copy->forms, (size_t)width, sizeof *copy->forms)) return false;
  for (int column = 0; column < width; column++) {
    const Type *type = TYPES;
    while (type->id && type->id != pq->PQftype(link->answer, column)) type++;
    copy->forms[column] = type->form;
    copy->has_booleans |= type->form == FORM_BOOLEAN;
    if (!sql_add_column(job, &copy->result, text_of(pq->PQfname(link->answer, column)), text_of(type->name)))
      return false;
  }
  return source_seal_columns(job, &copy->result.rows.source);
}

static SqlResult *postgresql_query(Job *job, SqlConnection *connection, const SqlQuery *query) {
  Copy *copy = job_new(job, sizeof *copy, copy_destroy);
  size_t size = strlen(query->text) + sizeof COPY_FORMAT;
  char *command = job_alloc(job, size, 1);
  if (!copy || !command || !sql_start(job, &copy->result, query, fill)) return NULL;
  (void)snprintf(command, size, COPY_FORMAT, query->text);
  Postgresql *postgresql = copy->postgresql = shared_retain(connection);
  if (postgresql->copy) hang_up(postgresql, true);
  postgresql->copy = copy;
  postgresql->in_transaction = begin(job, postgresql, &copy->result);
  bool started = postgresql->in_transaction && describe(job, copy, query->text) &&
                 run(job, &postgresql->link, &copy->result, command) && take_line(job, copy);
  return started ? &copy->result : NULL;
}

static void postgresql_rest(SqlConnection *connection) {
  Postgresql *postgresql = (Postgresql *)connection;
  Link *link = &postgresql->link;
  if (postgresql->copy) hang_up(postgresql, true);
  if (postgresql->in_transaction && !(link_is_connected(link) && link->pq.PQsendQuery(link->server, "ROLLBACK"))) {
    hang_up(postgresql, false);
  }
  postgresql->in_transaction = false;
}

static void postgresql_destroy(void *object) {
  hang_up(object, false);
  memory_free(((Postgresql *)object)->url);
}

SqlConnection *sql_postgresql(Job *job, const char *url) {
  Postgresql *postgresql = job_new(job, sizeof *postgresql, postgresql_destroy);
  if (!postgresql || !sql_load_pq(job, &postgresql->link.pq) || !job_copy_string(job, &postgresql->url, url))
    return NULL;
  postgresql->connection.query = postgresql_query;
  postgresql->connection.rest = postgresql_rest;
  return &postgresql->connection;
}
