/* Attributes, signs and sort keys are kept as text, and read as plain numbers where they are used. How a file writes
 * its numbers is known only while it is loaded, so they are made plain then. */
#ifndef INGEST_QUANTITIES_H
#define INGEST_QUANTITIES_H

#include "base/table.h"
#include "source/source.h"

/* Rewrites such columns where every cell is a number, as 1.200,5 to 1200.5. Fails where 1.200 could be either. */
bool quantities_normalise(Job *job, const Source *source, Table *table);

#endif
