#include "profile/dependants.h"

enum { SEVERAL = -1 };

static void drop_candidates(Dependants *dependants) {
  while (dependants->count) memory_free(dependants->candidates[--dependants->count].expected);
}

static void dependants_destroy(void *object) {
  Dependants *dependants = object;
  drop_candidates(dependants);
  memory_free(dependants->candidates);
}

Dependants *dependants_new(Job *job, int column, int width, size_t budget) {
  Dependants *dependants = job_new(job, sizeof *dependants, dependants_destroy);
  if (!dependants || !job_resize(job, &dependants->candidates, (size_t)width, sizeof(Dependant))) return NULL;
  dependants->column = column;
  dependants->budget = budget;
  for (int other = 0; other < width; other++) {
    if (other != column) dependants->candidates[dependants->count++] = (Dependant){.column = other};
  }
  return dependants;
}

/* Codes are given in order of arrival, so a row brings a new one exactly when it has the next. */
static void count_exceptions(Dependant *candidate, int32_t known, const int32_t *own, const int32_t *other,
                             size_t rows) {
  int32_t *expected = candidate->expected;
  for (size_t row = 0; row < rows; row++) {
    if (own[row] == known) expected[known++] = other[row];
    if (expected[own[row]] == other[row] || expected[own[row]] == SEVERAL) continue;
    expected[own[row]] = SEVERAL;
    candidate->exceptions++;
  }
}

static bool check_candidate(Job *job, const Dependants *dependants, Dependant *candidate, size_t distinct,
                            CodedRows coded) {
  if (candidate->room < distinct) {
    if (!job_resize(job, &candidate->expected, distinct + distinct / 2, sizeof(int32_t))) return false;
    candidate->room = distinct + distinct / 2;
  }
  count_exceptions(candidate, dependants->known, coded_column(coded, dependants->column),
                   coded_column(coded, candidate->column), coded.rows);
  return true;
}

/* Candidates with exceptions get half the budget, so that they never crowd out those without. */
bool dependants_check(Job *job, Dependants *dependants, Census *const *censuses, CodedRows coded) {
  const Census *census = censuses[dependants->column];
  size_t distinct = (size_t)census->texts->count, on_exact = 0, on_near = 0;
  dependants->abandoned |= !census_is_exact(census);
  for (int c = 0; c < dependants->count && !dependants->abandoned;) {
    Dependant *candidate = &dependants->candidates[c];
    bool is_listed = census_is_exact(censuses[candidate->column]);
    if (is_listed && !check_candidate(job, dependants, candidate, distinct, coded)) return false;
    bool has_room = !candidate->exceptions || on_near <= dependants->budget / 2;
    if (is_listed && has_room && candidate->exceptions <= distinct / 2) {
      *(candidate->exceptions ? &on_near : &on_exact) += distinct * sizeof(int32_t);
      dependants->abandoned = on_exact > dependants->budget;
      c++;
    } else {
      memory_free(candidate->expected);
      memmove(candidate, candidate + 1, (size_t)(--dependants->count - c) * sizeof *candidate);
    }
  }
  if (dependants->abandoned) drop_candidates(dependants);
  dependants->known = (int32_t)distinct;
  return true;
}
