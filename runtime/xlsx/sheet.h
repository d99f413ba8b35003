/* The rows of one sheet, in order, with each cell as text. */
#ifndef XLSX_SHEET_H
#define XLSX_SHEET_H

#include "xlsx/book.h"

enum { XLSX_MAX_COLUMNS = 16384 };

/* The text of a formula whose value the workbook does not hold. */
#define XLSX_UNCALCULATED "#UNCALCULATED!"

typedef enum XlsxKind { XLSX_CELL_TEXT, XLSX_CELL_NUMBER, XLSX_CELL_UNCALCULATED } XlsxKind;

typedef struct XlsxCell {
  Text text;
  int column;
  XlsxKind kind;
  bool repeated; /* from a merged cell above */
} XlsxCell;

/* Only the cells that hold something, from left to right. */
typedef struct XlsxRow {
  uint32_t number;
  const XlsxCell *cells;
  size_t count;
} XlsxRow;

/* Begins with a Shared. */
typedef struct XlsxSheet XlsxSheet;

XlsxSheet *xlsx_sheet_open(Job *job, const XlsxBook *book, XlsxTab tab);

/* The next row that holds something, valid until the next call. It has no cells at the end. */
bool xlsx_sheet_next(Job *job, XlsxSheet *sheet, XlsxRow *row);

/* Reads a name such as C7 as column 2 and row 7. Returns where it ends, or NULL if there is none. */
const char *xlsx_read_reference(const char *name, int *column, uint32_t *row);

typedef struct XlsxReference {
  char string[sizeof "XFD4294967295"];
} XlsxReference;

XlsxReference xlsx_reference(int column, uint32_t row);

#endif
