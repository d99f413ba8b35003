/* Recognises the remarks that are written under a table, such as "Source: ONS". */
#ifndef SOURCE_NOTES_H
#define SOURCE_NOTES_H

#include "source/batch.h"

/* Which of the rows that have only a first cell are notes: the file option `notes`. */
typedef enum Notes { NOTES_NONE, NOTES_RECOGNISED, NOTES_ALL } Notes;

/* Whether a row whose last cell is blank may be a note. `alone` says that it has no cell but the first. */
bool notes_suspect(Notes notes, Text first, bool alone);

/* Takes the batch's last row away if it is a note, and marks it as bad if it may be one. Its cells are those of
 * `copies` from `first_cell` on. False only if memory ran out. */
bool notes_judge_last(Notes notes, int width, size_t first_cell, Batch *batch);

#endif
