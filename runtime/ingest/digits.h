/* Most cells of a large file are plain numbers, as keys or as values. These read them with no branch on a digit,
 * and so read up to 32 bytes past a cell. */
#ifndef INGEST_DIGITS_H
#define INGEST_DIGITS_H

#include "base/number.h"
#include "source/batch.h"

/* Both are above any number of eight digits. */
enum {
  DIGITS_PADDED = 1 << 27, /* added to the value of a cell such as 017, which as a key is not 17 */
  DIGITS_NONE = 1 << 28,   /* set where the cell is not one to eight digits */
};

uint32_t digits_read(Text cell);
void digits_read_all(bool simd, Cells cells, size_t rows, uint32_t *values);

enum { DIGITS_FINEST = 2 * NUMBER_MAX_SCALE, DIGITS_UNREAD = 0xFF };

/* Reads what it quickly can of the cells of a sign, digits, the decimal mark and an exponent whose mantissas have up to
 * 18 digits, and blanks as INT64_MIN. The others get the scale DIGITS_UNREAD. A scale is past NUMBER_MAX_SCALE, up to
 * DIGITS_FINEST, only where no decimal holds the value. With the mark '0', no cell that has a mark is read. */
void digits_read_decimals(bool simd, Cells cells, size_t rows, char mark, int64_t *mantissas, uint8_t *scales);

#endif
