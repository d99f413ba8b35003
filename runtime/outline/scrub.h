/* An outline that may be handed to somebody else. */
#ifndef OUTLINE_SCRUB_H
#define OUTLINE_SCRUB_H

#include "outline/outline.h"

/* The same members and codes, but a label or a value that no member has any longer is blotted out, unless it occurs in
 * `mentioned`. It is the outline itself where there is none. */
Outline *scrub_outline(Job *job, const Outline *outline, Text mentioned);

#endif
