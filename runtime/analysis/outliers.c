#include "analysis/outliers.h"

#include "analysis/batches.h"
#include "analysis/tails.h"

enum { LEAST_FREEDOM = 3, LOOK_AHEAD = 3, POINTS_PER_OUTLIER = 5 };

static const double LEAST_RELATIVE_NOISE = 1e-6;
static const size_t NO_POINT = SIZE_MAX;

typedef struct Season {
  double count;
  double mean_x;
  double mean_y;
} Season;

/* One series. The arrays after `plain` are scratch. */
typedef struct Points {
  size_t count;
  size_t period;
  bool are_whole;
  const double *xs;
  const double *plain;
  double *logarithms;
  uint32_t *season_of;
  uint32_t *suspects;
  bool *is_left_out;
  Season *seasons; /* of the last fit */
} Points;

/* Least squares, with one slope and a level for each season. */
typedef struct Fit {
  double slope;
  double xx;
  double squares;
  int64_t freedom;
  size_t worst;
} Fit;

typedef struct Prediction {
  double y;
  double leverage;
} Prediction;

static Prediction predict(const Points *points, const Fit *fit, size_t i) {
  const Season *season = &points->seasons[points->season_of[i]];
  double dx = points->xs[i] - season->mean_x;
  return (Prediction){season->mean_y + fit->slope * dx, 1 / season->count + (fit->xx > 0 ? dx * dx / fit->xx : 0)};
}

static Fit fit_line(const Points *points, const double *ys) {
  Fit fit = {.worst = NO_POINT};
  double xy = 0, largest = 0;
  memset(points->seasons, 0, points->period * sizeof(Season));
  for (size_t i = 0; i < points->count; i++) {
    if (points->is_left_out[i]) continue;
    Season *season = &points->seasons[points->season_of[i]];
    if (season->count == 0) *season = (Season){0, points->xs[i], ys[i]};
    double count = ++season->count, dx = points->xs[i] - season->mean_x, dy = ys[i] - season->mean_y;
    fit.freedom += count > 1;
    season->mean_x += dx / count;
    season->mean_y += dy / count;
    fit.xx += dx * dx * (count - 1) / count;
    xy += dx * dy * (count - 1) / count;
  }
  fit.slope = fit.xx > 0 ? xy / fit.xx : 0;
  fit.freedom -= fit.xx > 0;
  for (size_t i = 0; i < points->count; i++) {
    if (points->is_left_out[i]) continue;
    Prediction predicted = predict(points, &fit, i);
    double square = (ys[i] - predicted.y) * (ys[i] - predicted.y);
    fit.squares += square;
    /* Of a season's two points, neither can be told to be the odd one. */
    bool can_tell = points->seasons[points->season_of[i]].count > 2 && predicted.leverage < 1 - 1e-9;
    if (can_tell && square / (1 - predicted.leverage) > largest) {
      fit.worst = i;
      largest = square / (1 - predicted.leverage);
    }
  }
  return fit;
}

/* Whether logarithms make the series likelier, as they do when the noise grows with the level. A point that fits worst
 * on both scales has no say, or one dip would make every peak of a growing season look unusual. */
static bool prefers_logarithms(const Points *points) {
  double least = INFINITY, stretch = 0, kept = 0;
  for (size_t i = 0; i < points->count; i++) least = points->plain[i] > 0 ? fmin(least, points->plain[i]) : least;
  if (isinf(least)) return false;
  /* Zero has no logarithm. It stands as far too small, which will do only if it is unusual on the plain scale too. */
  for (size_t i = 0; i < points->count; i++)
    points->logarithms[i] = log(points->plain[i] > 0 ? points->plain[i] : least / 100);
  Fit on_plain = fit_line(points, points->plain), on_logarithms = fit_line(points, points->logarithms);
  for (size_t turn = 0; turn < LOOK_AHEAD && turn < points->count / 2 / POINTS_PER_OUTLIER; turn++) {
    if (on_plain.worst == NO_POINT || on_plain.worst != on_logarithms.worst) break;
    points->is_left_out[on_plain.worst] = true;
    on_plain = fit_line(points, points->plain);
    on_logarithms = fit_line(points, points->logarithms);
  }
  for (size_t i = 0; i < points->count; i++) {
    if (points->is_left_out[i]) continue;
    if (points->plain[i] <= 0) return false;
    stretch += 2 * points->logarithms[i];
    kept++;
  }
  return log(on_plain.squares) - log(on_logarithms.squares) > stretch / kept;
}

typedef struct Verdict {
  double expected;
  double score;
  double chance;
} Verdict;

static Verdict judge(const Points *points, const double *ys, const Fit *fit, size_t i) {
  bool is_logarithmic = ys == points->logarithms;
  Prediction predicted = predict(points, fit, i);
  double expected = is_logarithmic ? exp(predicted.y) : predicted.y;
  double size = fmax(fabs(expected), fabs(points->plain[i]));
  double least = fmax(points->are_whole ? sqrt(1.0 / 12) : 0, LEAST_RELATIVE_NOISE * size);
  double noise = fmax(sqrt(fit->squares / (double)fit->freedom), is_logarithmic ? least / size : least);
  double score = noise > 0 ? (ys[i] - predicted.y) / (noise * sqrt(1 + predicted.leverage)) : 0;
  return (Verdict){expected, score, tails_student(score, (double)fit->freedom)};
}

/* Leaves out just the outliers, which it lists first in `suspects`, and counts them. */
static size_t confirm_suspects(Job *job, const Points *points, const double *ys, double chance) {
  size_t suspected = 0, confirmed = 0;
  memset(points->is_left_out, 0, points->count);
  Fit fit = fit_line(points, ys);
  while (fit.worst != NO_POINT && fit.freedom > LEAST_FREEDOM && suspected < confirmed + LOOK_AHEAD &&
         suspected < points->count / POINTS_PER_OUTLIER && (suspected < LOOK_AHEAD || job_may_go_on(job))) {
    size_t suspect = fit.worst;
    points->suspects[suspected++] = (uint32_t)suspect;
    points->is_left_out[suspect] = true;
    fit = fit_line(points, ys);
    if (fit.freedom >= LEAST_FREEDOM && judge(points, ys, &fit, suspect).chance <= chance) confirmed = suspected;
  }
  for (size_t s = confirmed; s < suspected; s++) points->is_left_out[points->suspects[s]] = false;
  return confirmed;
}

/* Everything is by row. Each series lists what it finds in `found`, from its first row on. */
typedef struct Search {
  Series series;
  double chance;
  const double *values;
  const double *places;
  const double *seasons;
  const double *wholes;
  uint32_t *found;
  uint32_t *found_counts; /* by series */
  double *expected;
  double *scores;
} Search;

static void search_series(Job *job, const Search *search, size_t s, Points points) {
  size_t start = search->series.starts[s];
  double period = search->seasons[start];
  points.count = search->series.starts[s + 1] - start;
  points.period = period >= 1 && period <= (double)points.count ? (size_t)period : 1;
  points.are_whole = search->wholes[start] != 0;
  points.xs = search->places + start;
  points.plain = search->values + start;
  for (size_t i = 0; i < points.count; i++) {
    int64_t season = (int64_t)fmod(floor(points.xs[i]), (double)points.period);
    points.season_of[i] = (uint32_t)(season < 0 ? season + (int64_t)points.period : season);
    points.is_left_out[i] = false;
  }
  const double *ys = prefers_logarithms(&points) ? points.logarithms : points.plain;
  size_t confirmed = confirm_suspects(job, &points, ys, search->chance);
  if (confirmed == 0) return;
  Fit clean = fit_line(&points, ys);
  for (size_t c = 0; c < confirmed; c++) {
    Verdict verdict = judge(&points, ys, &clean, points.suspects[c]);
    if (!(verdict.chance <= search->chance)) continue;
    size_t at = start + search->found_counts[s]++;
    search->found[at] = (uint32_t)start + points.suspects[c];
    search->expected[at] = verdict.expected;
    search->scores[at] = verdict.score;
  }
}

static bool search_batch(Job *job, void *context, SeriesBatch batch) {
  Points scratch = {.logarithms = job_alloc(job, batch.longest, sizeof(double)),
                    .season_of = job_alloc(job, batch.longest, sizeof(uint32_t)),
                    .suspects = job_alloc(job, batch.longest, sizeof(uint32_t)),
                    .is_left_out = job_alloc(job, batch.longest, sizeof(bool)),
                    .seasons = job_alloc(job, batch.longest, sizeof(Season))};
  for (size_t s = batch.first; s < batch.end && !job_failed(job); s++) search_series(job, context, s, scratch);
  return !job_failed(job);
}

Frame *outliers_find(Job *job, const Frame *frame, Series series, const OutlierSearch *wanted) {
  Search search = {series,
                   wanted->chance,
                   batches_doubles(job, frame, wanted->value),
                   batches_doubles(job, frame, wanted->place),
                   batches_doubles(job, frame, wanted->season),
                   batches_doubles(job, frame, wanted->whole),
                   job_alloc(job, frame->rows, sizeof(uint32_t)),
                   job_zeroed(job, series.count, sizeof(uint32_t)),
                   job_alloc(job, frame->rows, sizeof(double)),
                   job_alloc(job, frame->rows, sizeof(double))};
  if (job_failed(job) || !batches_run(job, series, search_batch, &search)) return NULL;
  size_t count = 0;
  for (size_t s = 0; s < series.count; s++) {
    for (size_t at = series.starts[s]; at < series.starts[s] + search.found_counts[s]; at++, count++) {
      search.found[count] = search.found[at];
      search.expected[count] = search.expected[at];
      search.scores[count] = search.scores[at];
    }
  }
  Frame *result = frame_take(job, frame, search.found, count, false);
  bool done = result && frame_put(job, result, wanted->expected, batches_vector(job, search.expected, count)) &&
              frame_put(job, result, wanted->score, batches_vector(job, search.scores, count));
  return done ? result : NULL;
}
