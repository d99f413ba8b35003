/* A whole number's twin is the same with or without ".0", which pandas adds throughout a column that has a blank. */
#ifndef BASE_TWIN_H
#define BASE_TWIN_H

#include "base/dictionary.h"

enum { TWIN_SIZE = 26 };

bool twin_has_point(Text text);

/* It has no bytes where the text has no twin. */
Text twin_of(Text text, char buffer[TWIN_SIZE]);

/* The code of the text's twin, or -1. */
int32_t twin_find(const Dictionary *texts, Text text);

#endif
