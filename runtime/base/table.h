/* A table of text, dictionary-encoded by column: what a dimension is built from. */
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include "base/dictionary.h"

enum { TABLE_BLANK = 0 };

typedef struct TableColumn {
  char *role;        /* what the column is for, such as "key:2" */
  char *name;        /* what messages call it */
  Dictionary *texts; /* in order of first appearance, after "" as TABLE_BLANK */
  int32_t *codes;
} TableColumn;

/* The rows that came from one file. */
typedef struct TableSpan {
  size_t first_row;
  char *source;
} TableSpan;

typedef struct Table {
  Shared shared;
  char *source; /* what messages call it */
  int column_count;
  TableColumn *columns;
  size_t rows;
  size_t capacity;
  uint64_t first_line;
  uint64_t *lines; /* where each row is in its source; NULL while each is on the line after the last */
  TableSpan *spans;
  size_t span_count;
} Table;

Table *table_new(Job *job, const char *source);

Table *table_copy(Job *job, const Table *table);

/* Returns the new column's index, or -1 on failure. Its cells in existing rows are blank. */
int table_add_column(Job *job, Table *table, const char *role, const char *name);

/* `cells` holds one text for each column. */
bool table_add_row(Job *job, Table *table, const Text *cells, uint64_t line);

/* Makes room for `rows` in all, for callers that fill `codes` themselves. They give each row its line, in order. */
bool table_reserve(Job *job, Table *table, size_t rows);
bool table_list_line(Job *job, Table *table, size_t row, uint64_t line);

static inline bool table_set_line(Job *job, Table *table, size_t row, uint64_t line) {
  return (!table->lines && line == table->first_line + row) || table_list_line(job, table, row, line);
}

static inline uint64_t table_line(const Table *table, size_t row) {
  return table->lines ? table->lines[row] : table->first_line + row;
}

/* Says which of several files the rows that are added next come from. */
bool table_continue_from(Job *job, Table *table, const char *source);

const char *table_source(const Table *table, size_t row);

typedef struct TablePlace {
  char string[JOB_MESSAGE_SIZE / 2];
} TablePlace;

/* "line 7", for a message about the row `blamed`; with the file, if that is another. */
TablePlace table_place(const Table *table, size_t row, size_t blamed);

/* NULL if no column has the role. */
const TableColumn *table_find(const Table *table, const char *role);

static inline Text table_cell(const TableColumn *column, size_t row) {
  return dictionary_text(column->texts, column->codes[row]);
}

/* Some row must have the code. */
static inline size_t table_first_row(const TableColumn *column, int32_t code) {
  size_t row = 0;
  while (column->codes[row] != code) row++;
  return row;
}

/* Fails the job with "source:line: " before the message. */
__attribute__((format(printf, 4, 5))) void table_record_error(Job *job, const Table *table, size_t row,
                                                              const char *format, ...);
#define table_fail(...) (table_record_error(__VA_ARGS__), false)

#endif
