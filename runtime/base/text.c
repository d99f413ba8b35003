#include "base/text.h"

#include "base/memory.h"

#include <stdio.h>
#include <utf8proc.h>

enum { LONGEST_SUGGESTED = 64, QUOTE_RESERVE = 16 };

int text_compare(Text a, Text b) {
  size_t common = a.length < b.length ? a.length : b.length;
  int order = common ? memcmp(a.bytes, b.bytes, common) : 0;
  return order ? order : (a.length > b.length) - (a.length < b.length);
}

Quoted text_quoted(Text text) {
  Quoted quoted = {"\""};
  size_t written = 1, read = 0;
  while (read < text.length && written < sizeof quoted.string - QUOTE_RESERVE) {
    utf8proc_int32_t point;
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text.bytes + read;
    utf8proc_ssize_t size = utf8proc_iterate(at, (utf8proc_ssize_t)(text.length - read), &point);
    if (size < 1 || utf8proc_category(point) == UTF8PROC_CATEGORY_CC) {
      written += (size_t)snprintf(quoted.string + written, QUOTE_RESERVE, "\\x%02X", *at);
      read++;
    } else {
      memcpy(quoted.string + written, at, (size_t)size);
      written += (size_t)size;
      read += (size_t)size;
    }
  }
  (void)snprintf(quoted.string + written, sizeof quoted.string - written, "%s\"", read < text.length ? "..." : "");
  return quoted;
}

static bool same_letter(char a, char b) {
  return a == b || ((a | 32) == (b | 32) && (a | 32) >= 'a' && (a | 32) <= 'z');
}

/* Edits from one to the other, whatever their case; swapping neighbours is one edit. */
static size_t text_distance(Text a, Text b) {
  size_t rows[3][LONGEST_SUGGESTED + 1];
  for (size_t j = 0; j <= b.length; j++) rows[0][j] = j;
  for (size_t i = 1; i <= a.length; i++) {
    size_t *row = rows[i % 3];
    const size_t *above = rows[(i - 1) % 3], *twice_above = rows[(i + 1) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b.length; j++) {
      row[j] =
          size_min(size_min(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(a.bytes[i - 1], b.bytes[j - 1]));
      if (i > 1 && j > 1 && same_letter(a.bytes[i - 1], b.bytes[j - 2]) &&
          same_letter(a.bytes[i - 2], b.bytes[j - 1])) {
        row[j] = size_min(row[j], twice_above[j - 2] + 1);
      }
    }
  }
  return rows[a.length % 3][b.length];
}

void text_offer(Nearest *nearest, Text candidate) {
  Text wanted = nearest->wanted;
  if (wanted.length > LONGEST_SUGGESTED || candidate.length > LONGEST_SUGGESTED) return;
  size_t too_far = nearest->best.bytes ? nearest->distance : 1 + (wanted.length + 1) / 3;
  if (candidate.length >= wanted.length + too_far || wanted.length >= candidate.length + too_far) return;
  size_t distance = text_distance(wanted, candidate);
  if (distance < too_far) *nearest = (Nearest){wanted, candidate, distance};
}
