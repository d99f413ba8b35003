/* One sheet of an xlsx workbook as a source. */
#ifndef XLSX_XLSX_H
#define XLSX_XLSX_H

#include "source/layout.h"

/* Names a sheet, or counts to it from 1. With neither, the workbook must have only one visible sheet with cells. */
typedef struct XlsxChoice {
  const char *name;
  int64_t position;
} XlsxChoice;

Source *xlsx_open(Job *job, const char *path, XlsxChoice choice, const FileOptions *options);

#endif
