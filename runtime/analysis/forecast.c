#include "analysis/forecast.h"

#include "analysis/batches.h"
#include "analysis/smoothing.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

/* A later method must win by more than rounding, so that the simplest wins a tie. */
static const double MARGIN = 1e-9;

typedef struct Forecaster {
  const ForecastSettings *settings;
  double *scratch; /* as long as the values */
  double *trial;   /* `ahead` long */
} Forecaster;

/* The least-squares line, continued. It is flat through a single value. */
static void line_through(const double *values, size_t count, double *forecasts, size_t ahead) {
  double middle = (double)(count + 1) / 2, mean = 0, products = 0, squares = 0;
  for (size_t i = 0; i < count; i++) mean += values[i];
  mean /= (double)count;
  for (size_t i = 0; i < count; i++) {
    double offset = (double)(i + 1) - middle;
    products += offset * (values[i] - mean);
    squares += offset * offset;
  }
  double slope = squares > 0 ? products / squares : 0;
  for (size_t i = 0; i < ahead; i++) forecasts[i] = mean + slope * ((double)(count + i + 1) - middle);
}

static ForecastNeed attempt(const Forecaster *forecaster, ForecastMethod method, const double *values, size_t count,
                            size_t ahead) {
  double *forecasts = forecaster->trial;
  size_t season = forecaster->settings->season;
  if (method == FORECAST_TREND) {
    line_through(values, count, forecasts, ahead);
  } else if (method == FORECAST_GROWTH) {
    for (size_t i = 0; i < count; i++) {
      if (values[i] <= 0) return NEEDS_POSITIVES;
      forecaster->scratch[i] = log(values[i]);
    }
    line_through(forecaster->scratch, count, forecasts, ahead);
    for (size_t i = 0; i < ahead; i++) forecasts[i] = exp(forecasts[i]);
  } else if (method == FORECAST_DRIFT) {
    /* A line through all of a long history can pass far from where the series now stands. This one starts there. */
    double last = values[count - 1], slope = (last - values[0]) / (double)(count > 1 ? count - 1 : 1);
    for (size_t i = 0; i < ahead; i++) forecasts[i] = last + slope * (double)(i + 1);
  } else {
    if (season == 0 || count < 2 * season) return season ? NEEDS_TWO_SEASONS : NEEDS_SEASON;
    Smoothing smoothing = {season, forecaster->settings->weights, forecaster->scratch};
    smoothing_forecast(smoothing, values, count, forecasts, ahead);
  }
  for (size_t i = 0; i < ahead; i++) {
    if (!isfinite(forecasts[i])) return NEEDS_LESS;
  }
  return NEEDS_NOTHING;
}

/* Holds back as many values as the forecast reaches ahead, but at most a quarter, and none of the first two seasons. */
static void back_test(const Forecaster *forecaster, const double *values, size_t count, double *errors) {
  size_t held = forecaster->settings->ahead, seasons = 2 * forecaster->settings->season;
  if (held > count / 4) held = count < 4 ? 1 : count / 4;
  if (seasons > 0 && count > seasons && held > count - seasons) held = count - seasons;
  size_t known = count - held;
  for (ForecastMethod method = 0; method < FORECAST_BEST && known > 1; method++) {
    if (attempt(forecaster, method, values, known, held) != NEEDS_NOTHING) continue;
    errors[method] = 0;
    for (size_t i = 0; i < held; i++) errors[method] += fabs(forecaster->trial[i] - values[known + i]) / (double)held;
  }
}

/* Both calls follow the same locale. */
static double rounded(double value, int decimals) {
  char text[DBL_MAX_10_EXP + NUMBER_TEXT_SIZE];
  (void)snprintf(text, sizeof text, "%.*f", decimals, value);
  return strtod(text, NULL);
}

static void continue_series(const Forecaster *forecaster, const double *values, size_t count, Forecast *forecast) {
  const ForecastSettings *settings = forecaster->settings;
  ForecastMethod first = settings->method == FORECAST_BEST ? FORECAST_TREND : settings->method;
  double *errors = forecast->errors;
  for (ForecastMethod method = 0; method < FORECAST_BEST; method++) errors[method] = NAN;
  if (settings->method == FORECAST_BEST) back_test(forecaster, values, count, errors);
  forecast->known = count;
  for (ForecastMethod method = first; method < FORECAST_BEST; method++) {
    double least = method == first || isnan(errors[forecast->method]) ? INFINITY : errors[forecast->method];
    double rounding = MARGIN * fmax(fabs(values[count - 1]), errors[method]);
    if (method != first && !(errors[method] + rounding < least)) continue;
    ForecastNeed need = attempt(forecaster, method, values, count, settings->ahead);
    if (method != first && need != NEEDS_NOTHING) continue;
    forecast->method = method;
    forecast->need = need;
    if (need == NEEDS_NOTHING) memcpy(forecast->values, forecaster->trial, settings->ahead * sizeof(double));
  }
  for (size_t i = 0; settings->decimals >= 0 && i < settings->ahead; i++)
    forecast->values[i] = rounded(forecast->values[i], settings->decimals);
}

static Forecaster forecaster_for(Job *job, const ForecastSettings *settings, size_t longest) {
  return (Forecaster){settings, job_alloc(job, longest, sizeof(double)),
                      job_alloc(job, settings->ahead, sizeof(double))};
}

static Forecast *blank_forecasts(Job *job, size_t count, size_t ahead) {
  Forecast *forecasts = frame_check_filled(job, count * ahead) ? job_zeroed(job, count, sizeof *forecasts) : NULL;
  double *values = forecasts ? job_zeroed(job, count * ahead, sizeof *values) : NULL;
  for (size_t s = 0; values && s < count; s++) forecasts[s].values = values + s * ahead;
  return values ? forecasts : NULL;
}

Forecast *forecast_values(Job *job, const double *values, size_t count, const ForecastSettings *settings) {
  Forecaster forecaster = forecaster_for(job, settings, count);
  Forecast *forecast = blank_forecasts(job, 1, settings->ahead);
  if (!forecast || job_failed(job)) return NULL;
  continue_series(&forecaster, values, count, forecast);
  return forecast;
}

typedef struct Forecasting {
  Series series;
  Histories histories;
  const ForecastSettings *settings;
  const double *values; /* these two by row */
  const int32_t *places;
  Forecast *forecasts;
} Forecasting;

static bool forecast_batch(Job *job, void *context, SeriesBatch batch) {
  const Forecasting *all = context;
  size_t length = all->histories.length;
  Forecaster forecaster = forecaster_for(job, all->settings, length);
  double *history = job_alloc(job, length, sizeof *history);
  for (size_t s = batch.first; s < batch.end && !job_failed(job) && job_may_go_on(job); s++) {
    size_t row = all->series.starts[s], first = (size_t)all->places[row];
    for (size_t place = first; place < length; place++) {
      if (row < all->series.starts[s + 1] && (size_t)all->places[row] == place)
        history[place] = all->values[row++];
      else
        history[place] = all->histories.are_levels[s] ? history[place - 1] : 0;
    }
    if (row < all->series.starts[s + 1]) return job_fail(job, "a series has several values in a period; group them");
    continue_series(&forecaster, history + first, length - first, &all->forecasts[s]);
  }
  return !job_failed(job);
}

Forecast *forecast_series(Job *job, const Frame *frame, Series series, Histories histories,
                          const ForecastSettings *settings) {
  Forecasting all = {series,
                     histories,
                     settings,
                     batches_doubles(job, frame, histories.value),
                     frame_ids(job, frame, histories.place, (int32_t)histories.length),
                     blank_forecasts(job, series.count, settings->ahead)};
  return !job_failed(job) && batches_run(job, series, forecast_batch, &all) ? all.forecasts : NULL;
}
