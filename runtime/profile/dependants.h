/* Finds the columns that one column determines: those that are the same wherever it is. Every row is checked.
 * It also finds those that it nearly determines, as a city's name does its state. */
#ifndef PROFILE_DEPENDANTS_H
#define PROFILE_DEPENDANTS_H

#include "profile/census.h"

/* The census codes of some rows, one column after another. */
typedef struct CodedRows {
  int32_t *codes;
  size_t rows;
} CodedRows;

static inline int32_t *coded_column(CodedRows coded, int column) { return coded.codes + (size_t)column * coded.rows; }

typedef struct Dependant {
  int column;
  int32_t *expected; /* its code, by the code of the column that determines it */
  size_t exceptions; /* how many of those codes come with several of its own */
  size_t room;
} Dependant;

typedef struct Dependants {
  Shared shared;
  int column;
  Dependant *candidates; /* with exceptions for at most half the codes, in the order of their columns */
  int count;
  int32_t known;  /* how many codes the candidates have seen */
  size_t budget;  /* in bytes */
  bool abandoned; /* the column has too many different values to tell, so there are no candidates */
} Dependants;

/* Every other column below `width` begins as a candidate. */
Dependants *dependants_new(Job *job, int column, int width, size_t budget);

/* Takes the rows in order, once each column's census has. */
bool dependants_check(Job *job, Dependants *dependants, Census *const *censuses, CodedRows coded);

#endif
