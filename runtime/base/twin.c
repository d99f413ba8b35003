#include "base/twin.h"

enum { POINT_BYTES = 2, MOST_BYTES = TWIN_SIZE - POINT_BYTES };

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

Text twin_of(Text text, char buffer[TWIN_SIZE]) {
  if (twin_has_point(text)) return before_point(text);
  if (!is_whole(text)) return (Text){0};
  memcpy(buffer, text.bytes, text.length);
  buffer[text.length] = '.';
  buffer[text.length + 1] = '0';
  return (Text){buffer, text.length + POINT_BYTES};
}

int32_t twin_find(const Dictionary *texts, Text text) {
  char buffer[TWIN_SIZE + sizeof(uint64_t)] = {0}; /* hashing may read a word past the text */
  Text twin = twin_of(text, buffer);
  return twin.bytes ? dictionary_find(texts, twin) : -1;
}
