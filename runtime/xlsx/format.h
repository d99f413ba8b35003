/* A workbook stores dates as numbers, and only a cell's number format tells them apart. */
#ifndef XLSX_FORMAT_H
#define XLSX_FORMAT_H

#include "base/number.h"

typedef enum XlsxShows { XLSX_NUMBER, XLSX_DATE, XLSX_TIME_OF_DAY } XlsxShows;

/* All zeros is a plain number. */
typedef struct XlsxFormat {
  XlsxShows shows;
  int digits; /* of a format such as 00000, which pads codes with zeros */
} XlsxFormat;

XlsxFormat xlsx_format_built_in(uint32_t id);
XlsxFormat xlsx_format_of_code(const char *code);

/* Writes 2024-01-31, 2024-01-31T09:30:00 or 09:30:00. Returns the length: 0 where the cell shows none of those. */
size_t xlsx_format_moment(XlsxFormat format, bool from_1904, Number stored, char out[NUMBER_TEXT_SIZE]);

/* Writes a plain number, to the 15 digits that spreadsheets keep unless it is whole. Returns the length. */
size_t xlsx_format_number(XlsxFormat format, Number stored, char out[NUMBER_TEXT_SIZE]);

#endif
