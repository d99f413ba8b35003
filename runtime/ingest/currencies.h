/* Refuses a column with amounts in more than one currency, since their sum would mean nothing. */
#ifndef INGEST_CURRENCIES_H
#define INGEST_CURRENCIES_H

#include "source/source.h"

/* The first two currencies in a column of a batch. A batch lists its own. */
typedef struct Currencies Currencies;

/* `sign` is part of the cell. False only if memory ran out. */
bool currencies_note(Batch *batch, int column, size_t row, Text sign);

/* The first amount with a sign in one column of a load. Starts as all zeros. */
typedef struct FirstCurrency {
  Text name;
  char *place;
} FirstCurrency;

/* `firsts` has one for each column; what they point to belongs to the job. Batches come in order. */
bool currencies_check(Job *job, FirstCurrency *firsts, const Source *source, const Batch *batch);

#endif
