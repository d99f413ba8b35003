/* What a workbook's sheets have in common: their names, the strings they share, and the formats of their cells. */
#ifndef XLSX_BOOK_H
#define XLSX_BOOK_H

#include "source/batch.h"
#include "xlsx/format.h"
#include "xlsx/part.h"

/* A sheet of cells; those that hold only a chart are left out. */
typedef struct XlsxTab {
  Text name;
  const char *part;
  bool hidden;
} XlsxTab;

typedef struct XlsxBook {
  Shared shared;
  const XlsxArchive *archive;
  bool from_1904;
  bool awaits_calculation; /* the program that wrote it left its formulas for a spreadsheet to compute */
  CellList *tabs;
  CellList *strings;
  XlsxFormat *styles;
  size_t style_count;
} XlsxBook;

XlsxBook *xlsx_book_open(Job *job, const char *path);

size_t xlsx_book_tab_count(const XlsxBook *book);
XlsxTab xlsx_book_tab(const XlsxBook *book, size_t index);

#endif
