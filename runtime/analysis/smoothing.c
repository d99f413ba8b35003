#include "analysis/smoothing.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

static const double FIRST_STEP = 0.25, FINEST_STEP = 1.0 / 256;

/* As it is just before a period. */
typedef struct State {
  double level;
  double trend;
  double *indices; /* one season, from the first period's */
  size_t season;
  bool multiplies; /* the indices are factors, not differences */
} State;

static double with_index(const State *state, double line, double index) {
  return state->multiplies ? line * index : line + index;
}

static double without(const State *state, double value, double part) {
  return state->multiplies ? value / part : value - part;
}

/* A line through the means of the first two seasons, and the mean departures from it. */
static State starting_state(Smoothing smoothing, const double *values, size_t count) {
  size_t season = smoothing.season;
  double first = 0, second = 0, length = (double)season;
  for (size_t i = 0; i < season; i++) {
    first += values[i] / length;
    second += values[season + i] / length;
  }
  double trend = (second - first) / length;
  State state = {first - trend * (length + 1) / 2, trend, smoothing.scratch, season, true};
  for (size_t i = 0; i < count; i++)
    state.multiplies &= values[i] > 0 && (i >= 2 * season || state.level + (double)(i + 1) * trend > 0);
  memset(state.indices, 0, season * sizeof(double));
  for (size_t i = 0; i < 2 * season; i++)
    state.indices[i % season] += without(&state, values[i], state.level + (double)(i + 1) * trend) / 2;
  return state;
}

typedef struct Run {
  State start;
  const double *values;
  size_t count;
  double weights[SMOOTHING_WEIGHTS];
  State end;
} Run;

/* Returns the squares of the errors one period ahead, summed. It gives up once they reach `limit`. */
static double smooth(Run *run, double limit) {
  State state = run->start;
  state.indices = memcpy(state.indices + state.season, state.indices, state.season * sizeof(double));
  double squares = 0;
  for (size_t i = 0, place = 0; i < run->count; i++, place = place + 1 < state.season ? place + 1 : 0) {
    double value = run->values[i], index = state.indices[place], earlier = state.level, line = earlier + state.trend;
    double miss = value - with_index(&state, line, index);
    squares += miss * miss;
    if (squares >= limit) break;
    state.level = line + run->weights[SMOOTHING_LEVEL] * (without(&state, value, index) - line);
    state.trend += run->weights[SMOOTHING_TREND] * (state.level - earlier - state.trend);
    state.indices[place] += run->weights[SMOOTHING_SEASON] * (without(&state, value, state.level) - index);
  }
  run->end = state;
  return squares;
}

/* Moves one weight at a time while that lowers the squared errors, in ever smaller steps. */
static void fit_weights(Run *run) {
  double least = smooth(run, NAN), step = FIRST_STEP;
  while (step >= FINEST_STEP) {
    double before = least;
    for (int move = 0; move < 2 * SMOOTHING_WEIGHTS; move++) {
      double *weight = &run->weights[move / 2], kept = *weight;
      *weight = fmin(fmax(kept + (move % 2 ? step : -step), 0), 1);
      double squares = *weight == kept ? least : smooth(run, least);
      if (squares < least)
        least = squares;
      else
        *weight = kept;
    }
    if (!(least < before)) step /= 2;
  }
}

void smoothing_forecast(Smoothing smoothing, const double *values, size_t count, double *forecasts, size_t ahead) {
  Run run = {starting_state(smoothing, values, count), values, count, .weights = {FIRST_STEP, FIRST_STEP, FIRST_STEP}};
  if (smoothing.weights)
    memcpy(run.weights, smoothing.weights, sizeof run.weights);
  else
    fit_weights(&run);
  (void)smooth(&run, NAN);
  for (size_t i = 0; i < ahead; i++) {
    double line = run.end.level + (double)(i + 1) * run.end.trend;
    forecasts[i] = with_index(&run.end, line, run.end.indices[(count + i) % smoothing.season]);
  }
}
