/* Keeps 7 and 7.0 from becoming two members by accident; see base/twin.h. */
#ifndef INGEST_TWINS_H
#define INGEST_TWINS_H

#include "ingest/letter_case.h"

/* For keys that facts bring to the outline's `level`, which are treated as those that differ in letter case are. */
bool twins_settle_arrivals(Job *job, LetterCase policy, const Outline *outline, int level, Table *table,
                           TableColumn *column);

/* Gives each attribute's value the spelling that is known already or, where a column has both, the shorter. */
bool twins_settle_values(Job *job, const Outline *outline, Table *table);

/* Likewise for the keys and parents too, in a dimension's own source. Leaves that it lists in both spellings stay two.
 */
bool twins_settle_members(Job *job, const Outline *outline, Table *table);

#endif
