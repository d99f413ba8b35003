/* New keys that differ from others of their level only in letter case. */
#ifndef INGEST_LETTER_CASE_H
#define INGEST_LETTER_CASE_H

#include "outline/outline.h"

typedef enum LetterCase { LETTER_CASE_REFUSE, LETTER_CASE_MERGE, LETTER_CASE_KEEP } LetterCase;

#define LETTER_CASE_ADVICE "load with case = \"merge\" to make them one member, or \"keep\" for two"

/* The column at `index` holds keys of the outline's `level`. Merging gives each the spelling that came first. */
bool letter_case_settle(Job *job, LetterCase policy, const Outline *outline, int level, Table *table, int index);

#endif
