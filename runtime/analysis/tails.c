#include "analysis/tails.h"

#include <math.h>
#include <stdbool.h>

enum { MOST_TERMS = 100000 };

static const double PRECISION = 1e-15, TINY = 1e-300;

static double log_gamma(double x) { return lgamma_r(x, &(int){0}); }

/* first + a1 / (b1 + a2 / (b2 + ...)), by Lentz's method. */
typedef struct Fraction {
  double value;
  double above;
  double below;
} Fraction;

/* Returns whether it needs more terms. */
static bool add_term(Fraction *fraction, double a, double b) {
  double above = b + a / fraction->above, below = b + a * fraction->below;
  fraction->above = above == 0 ? TINY : above;
  fraction->below = 1 / (below == 0 ? TINY : below);
  fraction->value *= fraction->above * fraction->below;
  return fabs(fraction->above * fraction->below - 1) >= PRECISION;
}

/* The regularized incomplete beta function, where its fraction converges. `rest` is 1 - x, without the rounding. */
static double beta(double x, double rest, double a, double b) {
  if (x <= 0) return 0;
  Fraction fraction = {1, 1, 0};
  for (int n = 1; n <= MOST_TERMS; n++) {
    int m = n / 2;
    double above = n % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m);
    if (!add_term(&fraction, above * x / ((a + n - 1) * (a + n)), 1)) break;
  }
  return exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log(rest)) / a / fraction.value;
}

double tails_student(double t, double freedom) {
  double square = t * t, a = freedom / 2, b = 0.5;
  if (isinf(square)) return 0;
  double x = freedom / (freedom + square), rest = square / (freedom + square);
  return x > (a + 1) / (a + b + 2) ? 1 - beta(rest, x, b, a) : beta(x, rest, a, b);
}

double tails_chi_square(double statistic, double freedom) {
  if (statistic <= 0) return 1;
  if (isinf(statistic)) return 0;
  double a = freedom / 2, x = statistic / 2, front = exp(a * log(x) - x - log_gamma(a));
  if (x >= a + 1) {
    Fraction fraction = {x + 1 - a, x + 1 - a, 0};
    for (int n = 1; n <= MOST_TERMS && add_term(&fraction, n * (a - n), x + 1 - a + 2 * n);) n++;
    return front / fraction.value;
  }
  double term = 1 / a, sum = term;
  for (int n = 1; n <= MOST_TERMS && term >= sum * PRECISION; n++) {
    term *= x / (a + n);
    sum += term;
  }
  return 1 - front * sum;
}
