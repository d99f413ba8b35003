/* The one form in which cells and column names are compared: trimmed UTF-8 in NFC. */
#ifndef SOURCE_CELL_H
#define SOURCE_CELL_H

#include "base/job.h"
#include "source/word.h"

typedef enum CellForm {
  CELL_TIDY,
  CELL_FOLDED, /* also without letter case, as column names are matched */
} CellForm;

static inline bool cell_is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

static inline bool cell_is_digit(char c) { return c >= '0' && c <= '9'; }

static inline Text cell_trim(Text text) {
  while (text.length && cell_is_space(text.bytes[text.length - 1])) text.length--;
  while (text.length && cell_is_space(text.bytes[0])) text = (Text){text.bytes + 1, text.length - 1};
  return text;
}

/* Whether the text is valid, and has only characters that neither normalising nor trimming would touch, but for ASCII
 * spaces. It knows the letters of the commonest scripts, and reads up to a word past the text. */
bool cell_is_settled(Text text);

/* Brings `cell` to the form, in the job's memory if need be. Where it is not UTF-8, or holds a NUL, `valid` is false
 * and the cell is only trimmed. */
bool cell_normalise(Job *job, Text *cell, CellForm form, bool *valid);

/* Whether the cell is `word`, which is lower-case ASCII, in any case. */
bool cell_is_word(Text cell, const char *word);

/* Likewise, for a list that ends with NULL. */
bool cell_is_one_of(Text cell, const char *const *words);

#endif
