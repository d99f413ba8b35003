/* Turns columns such as years into rows. */
#ifndef SOURCE_UNPIVOT_H
#define SOURCE_UNPIVOT_H

#include "source/source.h"

/* A source with a row for each of `columns` in each row of `wide`, which it retains. Its columns are the others of
 * `wide`, then the two of `names`: one for the column's name and one for its cell. */
Source *unpivot_open(Job *job, Source *wide, const int *columns, int count, const CellList *names);

#endif
