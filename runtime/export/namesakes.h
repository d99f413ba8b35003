/* Two rows of a printed grid must not read the same, as the Q1 of two years would. */
#ifndef EXPORT_NAMESAKES_H
#define EXPORT_NAMESAKES_H

#include "export/exhibit.h"

/* Sets the `names` of an arranged exhibit. A tree's indents tell its members apart already. */
bool namesakes_tell_apart(Job *job, Exhibit *exhibit);

#endif
