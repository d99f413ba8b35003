/* The rows that a scan selects, as they are. */
#ifndef SCAN_COLLECT_H
#define SCAN_COLLECT_H

#include "scan/scan.h"

/* The selected rows of all the inputs, with the given columns; a column that an input lacks is empty there. */
Frame *collect_rows(Job *job, ScanRequest request, const char *const *columns, int column_count, ScanCounts *counts);

/* Likewise, but only those that have a value in one of the last `value_count` columns, and in vectors that nobody else
 * holds. `blocks` end where those of the inputs do, with short ones joined. */
Frame *collect_filled(Job *job, const Scan *scan, const char *const *columns, int column_count, int value_count,
                      Blocks **blocks);

bool collect_split(Job *job, Frame *frame, const Filter *filters, int filter_count, Frame **selected, Frame **others);

#endif
