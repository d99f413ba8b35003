#include "base/csv_cell.h"

#include "base/number.h"

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

/* Whether a spreadsheet would run the text as a formula. It would not run a signed number. */
static bool is_formula(Text text) {
  if (text.length > 0 && (*text.bytes == '\t' || *text.bytes == '\r')) return true;
  while (text.length > 0 && is_space(*text.bytes)) text = (Text){text.bytes + 1, text.length - 1};
  if (text.length == 0) return false;
  if (*text.bytes == '+' || *text.bytes == '-') return !number_parse(text, &(Number){0});
  return *text.bytes == '=' || *text.bytes == '@';
}

/* Some spreadsheets split at semicolons and tabs too, which could put a formula at the start of a cell. */
static bool needs_quotes(Text text) {
  static const bool SPECIAL[256] = {
      ['"'] = true, [','] = true, [';'] = true, ['\t'] = true, ['\r'] = true, ['\n'] = true};
  bool needs = false;
  for (size_t i = 0; i < text.length; i++) needs |= SPECIAL[(unsigned char)text.bytes[i]];
  return needs;
}

char *csv_cell_write(Text text, char *out) {
  bool quoted = needs_quotes(text);
  if (quoted) *out++ = '"';
  if (is_formula(text)) *out++ = '\'';
  if (!quoted) return text.length ? mempcpy(out, text.bytes, text.length) : out;
  for (size_t i = 0; i < text.length; i++) {
    if (text.bytes[i] == '"') *out++ = '"';
    *out++ = text.bytes[i];
  }
  *out++ = '"';
  return out;
}
