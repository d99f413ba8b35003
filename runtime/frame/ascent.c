#include "frame/ascent.h"

#include "outline/subset.h"

/* Where the cells of the members that have any go. The steps of the `n`th are `first[n]` to `first[n + 1]`. */
typedef struct Routes {
  size_t *first;
  size_t step_count;
  int32_t *targets;        /* by step */
  uint32_t *weight_places; /* likewise, in `weights` */
  size_t weight_count;
  Number *weights; /* 1, and then one for each sign on a route that is not + */
} Routes;

static int32_t *tops_of_groups(Job *job, const Ascent *ascent) {
  const Selection *leaves = ascent->leaves;
  int32_t *tops = job_alloc(job, (size_t)ascent->groups->count, sizeof *tops);
  for (int32_t code = 0; tops && code < ascent->groups->count; code++) tops[code] = OUTLINE_OUTSIDE;
  for (int32_t m = leaves->first; tops && m <= leaves->last; m = selection_next(leaves, m + 1)) {
    int32_t *top = &tops[ascent->groups->codes[m]];
    *top = *top == OUTLINE_OUTSIDE ? m : subset_common_ancestor(ascent->outline, *top, m);
  }
  return tops;
}

static bool is_whole(const Number *number, int whole) {
  return number->kind == NUMBER_DECIMAL && number->mantissa == whole && (whole == 0 || number->scale == 0);
}

/* Counts the member's steps and weights, and records them once the routes have room. */
static void trace_route(const Ascent *ascent, int32_t member, int32_t top, Routes *routes) {
  const Number *signs = ascent->weight ? ascent->outline->signs : NULL;
  for (size_t weight = 0;; member = outline_parent(ascent->outline, 0, member)) {
    bool arrived = member == top || member < 0;
    if (ascent->target ? member >= 0 : arrived) {
      if (routes->targets) {
        routes->targets[routes->step_count] = member;
        routes->weight_places[routes->step_count] = (uint32_t)weight;
      }
      routes->step_count++;
    }
    if (arrived || (signs && is_whole(&signs[member], 0))) return;
    if (!signs || is_whole(&signs[member], 1)) continue;
    if (routes->targets)
      routes->weights[routes->weight_count] = number_multiply(routes->weights[weight], signs[member]);
    weight = routes->weight_count++;
  }
}

static bool trace_routes(Job *job, const Ascent *ascent, const Selection *present, Routes *routes) {
  const int32_t *tops = ascent->groups ? tops_of_groups(job, ascent) : NULL, *members = selection_list(job, present);
  routes->first = job_zeroed(job, (size_t)present->count + 1, sizeof(size_t));
  for (int pass = 0; pass < 2 && !job_failed(job); pass++) {
    routes->step_count = 0;
    routes->weight_count = 1;
    for (int32_t n = 0; n < present->count; n++) {
      trace_route(ascent, members[n], tops ? tops[ascent->groups->codes[members[n]]] : ascent->top, routes);
      routes->first[n + 1] = routes->step_count;
    }
    if (pass > 0 || !frame_check_rows(job, routes->step_count) || !frame_check_rows(job, routes->weight_count)) break;
    routes->targets = job_alloc(job, routes->step_count, sizeof(int32_t));
    routes->weight_places = job_alloc(job, routes->step_count, sizeof(uint32_t));
    routes->weights = job_alloc(job, routes->weight_count, sizeof(Number));
    if (routes->weights) routes->weights[0] = number_decimal(1, 0);
  }
  return !job_failed(job);
}

static Vector *taken(Job *job, const Vector *vector, const uint32_t *rows, size_t count) {
  return vector ? vector_take(job, vector, rows, count, false) : NULL;
}

Frame *ascent_apply(Job *job, const Frame *frame, const Ascent *ascent) {
  int32_t size = ascent->outline->count;
  int32_t *members = frame_ids(job, frame, ascent->column, size);
  Selection *present = selection_new(job, size);
  if (!members || !present) return NULL;
  for (size_t row = 0; row < frame->rows; row++) {
    if (members[row] < 0) {
      job_record_error(job, "the column %s holds totals, which cannot be rolled up",
                       TEXT_QUOTED(text_of(ascent->column)));
      return NULL;
    }
    selection_add(present, members[row]);
  }
  Routes routes = {0};
  if (!trace_routes(job, ascent, selection_seal(present), &routes)) return NULL;
  size_t count = 0;
  for (size_t row = 0; row < frame->rows; row++) members[row] = selection_rank(present, members[row]);
  for (size_t row = 0; row < frame->rows; row++) count += routes.first[members[row] + 1] - routes.first[members[row]];
  if (!frame_check_rows(job, count)) return NULL;
  uint32_t *rows = job_alloc(job, count, sizeof *rows), *steps = job_alloc(job, count, sizeof *steps);
  if (!rows || !steps) return NULL;
  for (size_t row = 0, at = 0; row < frame->rows; row++) {
    for (size_t step = routes.first[members[row]]; step < routes.first[members[row] + 1]; step++, at++) {
      rows[at] = (uint32_t)row;
      steps[at] = (uint32_t)step;
    }
  }
  Frame *result = frame_take(job, frame, rows, count, false);
  if (result && ascent->target) {
    const Vector *targets = vector_from_ids(job, routes.targets, routes.step_count);
    if (!frame_put(job, result, ascent->target, taken(job, targets, steps, count))) return NULL;
  }
  if (result && ascent->weight) {
    const Vector *weights = vector_from_numbers(job, routes.weights, routes.weight_count);
    weights = taken(job, weights, routes.weight_places, routes.step_count);
    if (!frame_put(job, result, ascent->weight, taken(job, weights, steps, count))) return NULL;
  }
  return result;
}
