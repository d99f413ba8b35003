/* A listing as a line of text for each record, in whatever notation. */
#ifndef EXPORT_LINES_H
#define EXPORT_LINES_H

#include "export/listing.h"
#include "export/output.h"

/* The most bytes that a Spell writes for the text. */
static inline size_t lines_bound(Text text) { return 6 * text.length + 3; }

/* Writes a text in the notation, and returns the end. */
typedef char *Spell(Text text, char *out);

typedef struct LinesNotation {
  Spell *spell;
  const Text *before; /* by column: what comes ahead of its cell */
  Text total;         /* in place of a member */
  Text empty;         /* in place of a number */
  Text ending;
  Text last_ending;
} LinesNotation;

bool lines_write(Job *job, const Listing *listing, const LinesNotation *notation, const Output *output);

#endif
