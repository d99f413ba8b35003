/* Eight bytes of text as one integer, the first byte lowest. */
#ifndef SOURCE_WORD_H
#define SOURCE_WORD_H

#include "base/text.h"

enum { WORD_BYTES = 8 };

#define WORD_OF(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

static inline uint64_t word_load(const char *bytes) {
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
  word = __builtin_bswap64(word);
#endif
  return word;
}

#endif
