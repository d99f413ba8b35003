/* Walks the marks of delimited text, a field at a time. */
#ifndef SOURCE_FIELD_H
#define SOURCE_FIELD_H

#include "base/simd.h"
#include "source/cell.h"

typedef struct Cursor {
  Text text;
  const uint32_t *mark; /* the last one passed, which is where the cursor stands */
  const uint32_t *last_mark;
  uint32_t line;
} Cursor;

typedef struct Field {
  Text text;
  bool doubled_quotes;
  bool text_after_quote;
  bool ends_row;
} Field;

/* The CR of a CRLF is not a line of its own. */
static inline bool field_ends_line(Text text, size_t after) {
  char c = text.bytes[after - 1];
  return c == '\n' || (c == '\r' && (after == text.length || text.bytes[after] != '\n'));
}

/* Moves from an opening quote past its closing one; false if the text ends first. */
static inline bool field_pass_quoted(Cursor *cursor, Field *field) {
  const char *bytes = cursor->text.bytes;
  while (cursor->mark < cursor->last_mark) {
    size_t after = *++cursor->mark;
    if (bytes[after - 1] != '"') {
      cursor->line += field_ends_line(cursor->text, after);
    } else if (bytes[after] == '"') {
      field->doubled_quotes = true;
      cursor->mark++;
    } else {
      return true;
    }
  }
  return false;
}

/* A quote opens a field only at its start; elsewhere, as in 12" pipe, it is text. False if the text ends first. */
SIMD_INLINE bool field_next(Cursor *cursor, char separator, Field *field) {
  const char *bytes = cursor->text.bytes;
  size_t start = *cursor->mark, opened = *++cursor->mark, closed = 0;
  *field = (Field){0};
  if (bytes[opened - 1] == '"' && cell_trim((Text){bytes + start, opened - 1 - start}).length == 0) {
    if (!field_pass_quoted(cursor, field)) return false;
    closed = *cursor->mark;
  }
  while (bytes[*cursor->mark - 1] == '"') cursor->mark++;
  size_t end = *cursor->mark - 1;
  field->text_after_quote = closed && cell_trim((Text){bytes + closed, end - closed}).length;
  bool quoted = closed && !field->text_after_quote;
  field->text = cell_trim(quoted ? (Text){bytes + opened, closed - 1 - opened} : (Text){bytes + start, end - start});
  field->doubled_quotes &= quoted;
  if (bytes[end] != separator) {
    field->ends_row = true;
    cursor->mark += !field_ends_line(cursor->text, end + 1);
    cursor->line++;
  }
  return true;
}

static inline bool field_undouble_quotes(Job *job, Text *text) {
  char *plain = job_alloc(job, text->length, 1);
  if (!plain) return false;
  size_t length = 0;
  for (size_t i = 0; i < text->length; i += 1 + (text->bytes[i] == '"')) plain[length++] = text->bytes[i];
  *text = (Text){plain, length};
  return true;
}

/* Makes the field's text a cell, in the job's memory where it must change. `valid` is as for `cell_normalise`. */
SIMD_INLINE bool field_tidy(Job *job, Field *field, bool non_ascii, bool *valid) {
  *valid = true;
  if (field->doubled_quotes && !field_undouble_quotes(job, &field->text)) return false;
  return !non_ascii || cell_is_settled(field->text) || cell_normalise(job, &field->text, CELL_TIDY, valid);
}

#endif
