#include "base/statistic.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Moves the values below the pivot, or also those equal to it, to the front, without branching on them. */
static size_t partition(double *values, size_t count, double pivot, bool or_equal) {
  size_t front = 0;
  for (size_t i = 0; i < count; i++) {
    double value = values[i];
    values[i] = values[front];
    values[front] = value;
    front += or_equal ? value <= pivot : value < pivot;
  }
  return front;
}

/* Random pivots keep any order of input from being slow. */
static double pick_pivot(const double *values, size_t count, uint64_t *random) {
  *random = *random * 6364136223846793005 + 1442695040888963407;
  return values[(*random >> 32) * count >> 32];
}

/* Puts the value of rank `wanted` there, with none smaller after it. */
static void select_rank(double *values, size_t count, size_t wanted) {
  uint64_t random = count;
  while (count > 1) {
    double pivot = pick_pivot(values, count, &random);
    size_t front = partition(values, count, pivot, false);
    if (wanted < front) {
      count = front;
      continue;
    }
    if (front == 0) {
      front = partition(values, count, pivot, true);
      if (wanted < front) return;
    }
    values += front;
    count -= front;
    wanted -= front;
  }
}

double statistic_between(double *values, size_t count, size_t below, double beyond) {
  select_rank(values, count, below);
  if (beyond == 0) return values[below];
  double above = values[below + 1];
  for (size_t i = below + 2; i < count; i++) above = values[i] < above ? values[i] : above;
  /* The first form stays between close values, and the second cannot overflow between those of opposite signs. */
  double start = values[below];
  return (start < 0) == (above < 0) ? start + (above * beyond - start * beyond) : start * (1 - beyond) + above * beyond;
}

double statistic_percentile(double *values, size_t count, double fraction) {
  if (count == 0) return NAN;
  double place = fraction * (double)(count - 1);
  return statistic_between(values, count, (size_t)place, place - floor(place));
}

typedef struct Mode {
  double value;
  size_t count;
} Mode;

/* Parts that are shorter than the best so far need no look. */
/* NOLINTNEXTLINE(misc-no-recursion): into the smaller part */
static void find_mode(double *values, size_t count, uint64_t *random, Mode *best) {
  while (count > 0 && count >= best->count) {
    double pivot = pick_pivot(values, count, random);
    size_t below = partition(values, count, pivot, false);
    size_t equal = partition(values + below, count - below, pivot, true), above = count - below - equal;
    if (equal > best->count || (equal == best->count && pivot < best->value)) *best = (Mode){pivot, equal};
    find_mode(below < above ? values : values + below + equal, below < above ? below : above, random, best);
    if (below < above) values += below + equal;
    count = below < above ? above : below;
  }
}

double statistic_mode(double *values, size_t count) {
  Mode best = {NAN, 0};
  find_mode(values, count, &(uint64_t){count}, &best);
  return best.value;
}
