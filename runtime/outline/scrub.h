/* An outline that may be handed to somebody else. */
#ifndef OUTLINE_SCRUB_H
#define OUTLINE_SCRUB_H

#include "outline/outline.h"

/* The same members and codes, but a label or a value that no member has any longer is blotted out, unless it occurs in
 * `mentioned`. It is the outline itself where there is none. */
Outline *scrub_outline(Job *job, const Outline *outline, Text mentioned);

/* A blot starts with this byte. It is not UTF-8, so no member's text does. */
#define SCRUB_MARK "\xFF"

static inline bool scrub_is_blot(Text text) { return text.length > 0 && text.bytes[0] == SCRUB_MARK[0]; }

#endif
