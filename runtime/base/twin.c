#include "base/twin.h"

enum { MOST_BYTES = 24, POINT_BYTES = 2 };

static bool is_whole(Text text) {
  size_t at = text.length > 1 && text.bytes[0] == '-';
  while (at < text.length && text.bytes[at] >= '0' && text.bytes[at] <= '9') at++;
  return at > 0 && at == text.length && at <= MOST_BYTES;
}

static Text before_point(Text text) { return (Text){text.bytes, text.length - POINT_BYTES}; }

bool twin_has_point(Text text) {
  return text.length > POINT_BYTES && memcmp(text.bytes + text.length - POINT_BYTES, ".0", POINT_BYTES) == 0 &&
         is_whole(before_point(text));
}

int32_t twin_find(const Dictionary *texts, Text text) {
  if (twin_has_point(text)) return dictionary_find(texts, before_point(text));
  if (!is_whole(text)) return -1;
  char pointed[MOST_BYTES + POINT_BYTES + sizeof(uint64_t)] = {0}; /* hashing may read a word past the text */
  memcpy(pointed, text.bytes, text.length);
  pointed[text.length] = '.';
  pointed[text.length + 1] = '0';
  return dictionary_find(texts, (Text){pointed, text.length + POINT_BYTES});
}
