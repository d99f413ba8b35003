/* Integers of up to 32 bits, as offsets of 0 to 3 bytes from a base. Any one can be read alone. */
#ifndef COLUMN_SLIM_H
#define COLUMN_SLIM_H

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading and writing touch this many bytes past the cells. */
enum { SLIM_SPARE = 16 };

typedef struct Slim {
  uint8_t *bytes;
  uint32_t base; /* the bits of an int32_t that no cell is below */
  size_t width;
} Slim;

/* The least and the greatest of some cells. */
typedef struct SlimRange {
  int32_t least;
  int32_t greatest;
} SlimRange;

#define SLIM_NO_CELLS ((SlimRange){INT32_MAX, INT32_MIN})

/* The range, widened to hold the cells too. */
SlimRange slim_measure(bool simd, SlimRange range, const int32_t *cells, size_t count);

/* The narrowest form for a range, with as much room below it as above, and no bytes yet. Its width may be 4. */
Slim slim_for(SlimRange range);
bool slim_covers(Slim slim, SlimRange range);

static inline Slim slim_from(Slim slim, size_t row) {
  return (Slim){slim.bytes + row * slim.width, slim.base, slim.width};
}

static inline int32_t slim_at(Slim slim, size_t row) {
  uint32_t word;
  memcpy(&word, slim.bytes + row * slim.width, sizeof word);
  return (int32_t)((le32toh(word) & ((1U << 8 * slim.width) - 1)) + slim.base);
}

/* The first `count` cells. Writing spoils those that follow. */
void slim_read(bool simd, Slim slim, size_t count, int32_t *cells);
void slim_write(bool simd, Slim slim, size_t count, const int32_t *cells);

/* Of the first `count` cells, which are at most 8,192. */
int64_t slim_sum(bool simd, Slim slim, size_t count);

/* The cells at those rows. */
void slim_pick(bool simd, Slim slim, const uint16_t *rows, size_t count, int32_t *cells);

#endif
