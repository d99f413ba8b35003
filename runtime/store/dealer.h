/* Deals rows of facts into a growing frame for each partition. */
#ifndef STORE_DEALER_H
#define STORE_DEALER_H

#include "frame/frame.h"
#include "outline/grouping.h"

enum { DEALER_NONE_SLIM = -1 };

typedef struct Dealer Dealer;

/* `names` lists the columns, and must outlive the dealer. `partitions` groups the ids of the column `time_column`; it
 * is NULL where there is only one. The columns from `first_slim` on, and that of time, are slim where it pays. */
Dealer *dealer_new(Job *job, const char *const *names, int column_count, int time_column, const Grouping *partitions,
                   int first_slim);

/* Takes the rows of the batches, in order. Each has the dealer's columns, in their order. `rows_to_come` is a guess of
 * how many more will follow, or 0; a good one spares copying. */
bool dealer_add(Job *job, Dealer *dealer, Frames batches, size_t rows_to_come);

/* Hands over the rows so far. A frame has rows of one partition, and nobody else holds its columns. */
bool dealer_close(Job *job, Dealer *dealer, Frames *frames);

#endif
