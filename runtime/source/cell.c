#include "source/cell.h"

#include <utf8proc.h>

/* Text of code points below this one is in NFC as it stands. */
enum { FIRST_COMBINING = 0x300, ASCII_END = 0x80 };

/* Negative if the text is not UTF-8 or holds a NUL. */
static int32_t greatest_code_point(Text text) {
  const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text.bytes;
  int32_t greatest = 0;
  for (size_t left = text.length; left;) {
    utf8proc_int32_t point = *at;
    utf8proc_ssize_t length = point < ASCII_END ? 1 : utf8proc_iterate(at, (utf8proc_ssize_t)left, &point);
    if (length < 0 || point == 0) return -1;
    if (point > greatest) greatest = point;
    at += length;
    left -= (size_t)length;
  }
  return greatest;
}

/* None of these combines with a neighbour, has another form in NFC, or is a space. */
static bool is_settled(int32_t point) {
  static const int32_t RANGES[][2] = {{0xA1, 0x2FF},    {0x391, 0x482},   {0x48A, 0x52F},   {0x5D0, 0x5EA},
                                      {0x620, 0x64A},   {0x1E00, 0x1EFF}, {0x2010, 0x2027}, {0x20A0, 0x20BF},
                                      {0x3001, 0x3029}, {0x3041, 0x3096}, {0x30A0, 0x30FF}, {0x4E00, 0x9FFF},
                                      {0xAC00, 0xD7A3}, {0xFF01, 0xFF9F}};
  for (size_t r = 0; r < sizeof RANGES / sizeof *RANGES; r++) {
    if (point <= RANGES[r][1]) return point >= RANGES[r][0];
  }
  return false;
}

/* How many bytes at the start are ASCII, but not NUL; or more than the text has. */
static inline size_t ascii_length(Text text) {
  size_t at = 0;
  for (; at < text.length; at += WORD_BYTES) {
    uint64_t word = word_load(text.bytes + at), flaws = ((word - WORD_OF(1)) | word) & WORD_OF(0x80);
    if (flaws) return at + (size_t)__builtin_ctzll(flaws) / 8;
  }
  return at;
}

bool cell_is_settled(Text text) {
  for (size_t at = 0; (at += ascii_length((Text){text.bytes + at, text.length - at})) < text.length;) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)text.bytes + at;
    utf8proc_int32_t point = (bytes[0] & 0x1F) << 6 | (bytes[1] & 0x3F);
    bool is_pair = (bytes[0] & 0xE0) == 0xC0 && (bytes[1] & 0xC0) == 0x80 && text.length - at > 1;
    utf8proc_ssize_t length = is_pair ? 2 : utf8proc_iterate(bytes, (utf8proc_ssize_t)(text.length - at), &point);
    if (length < 0 || !is_settled(point)) return false;
    at += (size_t)length;
  }
  return true;
}

/* Spreadsheets and web pages pad cells with spaces that look like any other, or like nothing. */
static Text trim_wide_spaces(Text text) {
  static const Text SPACES[] = {{"\xC2\xA0", 2},     {"\xE2\x80\xAF", 3}, {"\xE2\x80\x89", 3},
                                {"\xE2\x80\x8B", 3}, {"\xE3\x80\x80", 3}, {"\xEF\xBB\xBF", 3}};
  for (const Text *space = SPACES; space < SPACES + sizeof SPACES / sizeof *SPACES;) {
    if (text.length == 0 || (unsigned char)(text.bytes[0] | text.bytes[text.length - 1]) < ASCII_END) break;
    size_t rest = text.length - space->length;
    bool fits = text.length >= space->length, leads = fits && text_equal((Text){text.bytes, space->length}, *space);
    if (leads || (fits && text_equal((Text){text.bytes + rest, space->length}, *space))) {
      text = cell_trim((Text){text.bytes + (leads ? space->length : 0), rest});
      space = SPACES;
    } else {
      space++;
    }
  }
  return text;
}

static char lower(char c) { return c >= 'A' && c <= 'Z' ? (char)(c - 'A' + 'a') : c; }

static bool fold_ascii(Job *job, Text *cell) {
  size_t same = 0;
  while (same < cell->length && lower(cell->bytes[same]) == cell->bytes[same]) same++;
  if (same == cell->length) return true;
  char *folded = job_alloc(job, cell->length, 1);
  for (size_t i = 0; folded && i < cell->length; i++) folded[i] = lower(cell->bytes[i]);
  cell->bytes = folded;
  return folded != NULL;
}

static bool compose(Job *job, Text *cell, utf8proc_option_t options) {
  const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)cell->bytes;
  utf8proc_ssize_t length = (utf8proc_ssize_t)cell->length, room = 0, count = length;
  utf8proc_int32_t *points = NULL;
  while (count > room) {
    room = count;
    points = job_alloc(job, (size_t)room + 1, sizeof *points);
    if (!points) return false;
    count = utf8proc_decompose(bytes, length, points, room, options);
  }
  if (count >= 0) count = utf8proc_reencode(points, count, options);
  if (count < 0) return job_fail(job, "cannot normalise %s: %s", TEXT_QUOTED(*cell), utf8proc_errmsg(count));
  *cell = (Text){(const char *)points, (size_t)count};
  return true;
}

bool cell_normalise(Job *job, Text *cell, CellForm form, bool *valid) {
  *cell = cell_trim(*cell);
  int32_t greatest = greatest_code_point(*cell);
  *valid = greatest >= 0;
  if (greatest >= ASCII_END) *cell = trim_wide_spaces(*cell);
  if (!*valid || cell->length == 0 || (form == CELL_TIDY && greatest < FIRST_COMBINING)) return true;
  if (greatest < ASCII_END) return fold_ascii(job, cell);
  return compose(job, cell, UTF8PROC_STABLE | UTF8PROC_COMPOSE | (form == CELL_FOLDED ? UTF8PROC_CASEFOLD : 0));
}

bool cell_is_word(Text cell, const char *word) {
  if (cell.length != strlen(word)) return false;
  for (size_t i = 0; i < cell.length; i++) {
    if (lower(cell.bytes[i]) != word[i]) return false;
  }
  return true;
}

bool cell_is_one_of(Text cell, const char *const *words) {
  /* Most cells are no word, and their first byte shows it. */
  int first = cell.length ? cell.bytes[0] | 0x20 : 0x20;
  while (*words && !((**words | 0x20) == first && cell_is_word(cell, *words))) words++;
  return *words != NULL;
}
