/* Reads sources into the tables that dimensions are built from. */
#ifndef INGEST_TABULATE_H
#define INGEST_TABULATE_H

#include "base/table.h"
#include "source/source.h"

typedef struct TabulatedColumn {
  const char *role;
  int column;
  ColumnUse use;
} TabulatedColumn;

/* Any bad row is an error. */
Table *tabulate_source(Job *job, Source *source, const TabulatedColumn *columns, int count);

/* A column's texts by their codes, to change for `tabulate_replace`. */
Text *tabulate_list_texts(Job *job, const TableColumn *column);

/* Gives the cells of a column other texts, by their codes. Blank must stay blank. */
bool tabulate_replace(Job *job, const Table *table, TableColumn *column, const Text *replacements);

/* Adds to `table` every column of `other` but the one of role `there`, from the row where that matches `here`.
 * A blank cell matches nothing and gets blank cells; any other must match exactly one row. */
bool tabulate_join(Job *job, Table *table, const char *here, const Table *other, const char *there);

#endif
