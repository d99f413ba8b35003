/* A cell merged with those under it is stored once, in the top row, though it labels every row that it covers. */
#ifndef XLSX_MERGES_H
#define XLSX_MERGES_H

#include "xlsx/sheet.h"

/* Begins with a Shared. */
typedef struct XlsxMerges XlsxMerges;

/* A sheet lists its merges after its rows, so this reads it through. */
XlsxMerges *xlsx_merges_read(Job *job, const XlsxBook *book, XlsxTab tab);

/* Takes the sheet's rows in order, and adds to each the merged cells from above, marked as `repeated`. The row is then
 * valid until the next call. */
bool xlsx_merges_fill(Job *job, XlsxMerges *merges, XlsxRow *row);

#endif
