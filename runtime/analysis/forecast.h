/* The next values of a series, by a named method or by the one that back-tests best. */
#ifndef ANALYSIS_FORECAST_H
#define ANALYSIS_FORECAST_H

#include "frame/series.h"

/* The simplest first. */
typedef enum ForecastMethod {
  FORECAST_TREND,
  FORECAST_GROWTH,
  FORECAST_DRIFT,
  FORECAST_HOLT_WINTERS,
  FORECAST_BEST,
} ForecastMethod;

typedef enum ForecastNeed { NEEDS_NOTHING, NEEDS_POSITIVES, NEEDS_SEASON, NEEDS_TWO_SEASONS, NEEDS_LESS } ForecastNeed;

typedef struct ForecastSettings {
  ForecastMethod method;
  size_t season;         /* 0 where there is none */
  const double *weights; /* see analysis/smoothing.h */
  size_t ahead;
  int decimals; /* to round to; negative for none */
} ForecastSettings;

typedef struct Forecast {
  ForecastMethod method;
  ForecastNeed need;            /* why it does not suit the series */
  size_t known;                 /* how many values the series has */
  double errors[FORECAST_BEST]; /* the mean absolute one of each method in the back-test, or NaN */
  double *values;               /* `ahead` of them */
} Forecast;

/* Needs one value or more. */
Forecast *forecast_values(Job *job, const double *values, size_t count, const ForecastSettings *settings);

/* Names of columns. A series starts at its least place, and lacks no value from there on: a missing one is 0. */
typedef struct Histories {
  const char *value;
  const char *place; /* from 0 to `length` - 1, going up within each series */
  size_t length;
  const bool *are_levels; /* by series: a missing value is instead the one before */
} Histories;

/* One for each series. Their values lie end to end. */
Forecast *forecast_series(Job *job, const Frame *frame, Series series, Histories histories,
                          const ForecastSettings *settings);

#endif
