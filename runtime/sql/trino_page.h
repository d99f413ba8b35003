/* One JSON document of Trino's client protocol, taken apart. Numbers keep their digits. */
#ifndef SQL_TRINO_PAGE_H
#define SQL_TRINO_PAGE_H

#include "source/batch.h"
#include "sql/libraries.h"

typedef enum PageField { PAGE_ID, PAGE_NEXT, PAGE_STATE, PAGE_ERROR, PAGE_ERROR_NAME, PAGE_FIELDS } PageField;

typedef enum PageValue { PAGE_NULL, PAGE_FALSE, PAGE_TRUE, PAGE_NUMBER, PAGE_TEXT, PAGE_NESTED } PageValue;

typedef struct TrinoPage {
  Shared shared;
  bool is_valid; /* whether it is such a document, and whole */
  bool has_error;
  char *fields[PAGE_FIELDS]; /* NULL where absent */
  CellList *names;
  CellList *types;
  size_t rows;
  size_t width;
  CellList *cells; /* row after row */
  uint8_t *values; /* the PageValue of each */
  size_t room;
} TrinoPage;

/* NULL only if memory ran out. */
TrinoPage *trino_page_read(Job *job, const Yajl *yajl, Text json);

#endif
