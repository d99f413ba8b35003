/* Aligns cells in columns, by their width in a terminal. Every text is escaped here, and only then coloured.
 *
 * The lines are given twice: first to be measured, and once there is a buffer, to be written. A failure stays in the
 * job until `typeset_end_line` reports it. */
#ifndef EXPORT_TYPESET_H
#define EXPORT_TYPESET_H

#include "export/output.h"

typedef enum Tone {
  TONE_NONE,
  TONE_STRONG,
  TONE_FAINT,
  TONE_NEGATIVE,
  TONE_STRONG_NEGATIVE,
  TONE_GOOD,
  TONE_ACCENT,
} Tone;

/* The escape sequence that begins the tone; that of TONE_NONE ends any. */
const char *typeset_tone(Tone tone);

typedef struct TypesetCell {
  Text text;
  size_t indent; /* in spaces */
  size_t most;   /* a wider text is cut, unless this is 0 */
  size_t joined; /* how many more columns it covers */
  bool left;     /* aligned to the left, not the right */
  Tone tone;
} TypesetCell;

typedef struct Typesetter {
  Job *job;
  bool color;
  Buffer *text; /* NULL while measuring */
  Buffer *scratch;
  size_t *widths;
  size_t columns; /* of the longest line yet */
  size_t column;
  size_t owed; /* spaces are written only ahead of text, so that none ends a line */
} Typesetter;

bool typeset_begin(Job *job, size_t most_columns, bool color, Typesetter *setter);

/* Has it hold what another, with as many columns, has measured too. */
void typeset_widen(Typesetter *setter, const Typesetter *other);

/* A cell that does not fit widens the last column under it. So measure headings last, and from the bottom up. */
void typeset_cell(Typesetter *setter, TypesetCell cell);
bool typeset_end_line(Typesetter *setter);

/* Writes the line under a header. */
bool typeset_rule(Typesetter *setter);

/* Of all that has been measured. */
size_t typeset_width(const Typesetter *setter);

#endif
