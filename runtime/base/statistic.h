/* Statistics that need all the values at once. Each reorders them, takes fewer than 2^32, and gives NaN for none. */
#ifndef BASE_STATISTIC_H
#define BASE_STATISTIC_H

#include <stddef.h>

/* By linear interpolation. */
double statistic_percentile(double *values, size_t count, double fraction);

/* The share `beyond` of the way from the value of rank `below` to the next, which must exist unless that is 0. */
double statistic_between(double *values, size_t count, size_t below, double beyond);

/* The most frequent value; of several, the least. */
double statistic_mode(double *values, size_t count);

#endif
