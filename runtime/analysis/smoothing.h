/* Triple exponential smoothing, by the equations of the NIST/SEMATECH e-Handbook of Statistical Methods, 6.4.3.5. */
#ifndef ANALYSIS_SMOOTHING_H
#define ANALYSIS_SMOOTHING_H

#include <stddef.h>

enum { SMOOTHING_LEVEL, SMOOTHING_TREND, SMOOTHING_SEASON, SMOOTHING_WEIGHTS };

typedef struct Smoothing {
  size_t season;
  const double *weights; /* each from 0 to 1, for the newest value; NULL to fit them */
  double *scratch;       /* for two seasons */
} Smoothing;

/* Needs two seasons of values, or more. */
void smoothing_forecast(Smoothing smoothing, const double *values, size_t count, double *forecasts, size_t ahead);

#endif
