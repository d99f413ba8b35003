/* Outliers, forecasts, percentiles in passes, and the tails of distributions. */
#include "analysis/batches.h"
#include "analysis/forecast.h"
#include "analysis/outliers.h"
#include "analysis/percentiles.h"
#include "analysis/smoothing.h"
#include "analysis/tails.h"
#include "bind/frames.h"
#include "bind/members.h"

#define BIND_PERCENTILES "cuboid.percentiles"

static const char *const METHODS[] = {"trend", "growth", "drift", "holt_winters", "best", NULL};
static const char *const NEEDS[] = {NULL, "positives", "season", "two seasons", "less"};

/* core.tail(distribution, statistic, freedom) */
static int core_tail(lua_State *L) {
  bool is_student = luaL_checkoption(L, 1, NULL, (const char *[]){"chi_square", "t", NULL});
  lua_pushnumber(L, (is_student ? tails_student : tails_chi_square)(luaL_checknumber(L, 2), luaL_checknumber(L, 3)));
  return 1;
}

/* frame:outliers(keys, { value, place, season, whole, expected, score }, chance) */
static int frame_outliers(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  OutlierSearch search = {.place = bind_field_string(L, 3, "place"),
                          .season = bind_field_string(L, 3, "season"),
                          .whole = bind_field_string(L, 3, "whole"),
                          .chance = luaL_checknumber(L, 4)};
  lua_settop(L, 3);
  search.value = bind_field_name(L, "value");
  search.expected = bind_field_name(L, "expected");
  search.score = bind_field_name(L, "score");
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_FRAME, outliers_find(job, frame, bind_series(L, job, frame, 2), &search));
}

static double *read_doubles(lua_State *L, Job *job, int index, size_t count) {
  double *doubles = bind_alloc(L, job, count, sizeof *doubles);
  for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    doubles[i] = lua_tonumber(L, -1);
  }
  return doubles;
}

/* From `{ method, season, weights, ahead, round }`. */
static ForecastSettings read_settings(lua_State *L, Job *job, int index) {
  lua_Integer season = bind_field_integer(L, index, "season", 0), ahead = bind_field_integer(L, index, "ahead", 0);
  lua_Integer decimals = bind_field_integer(L, index, "round", -1);
  bool is_sound = season >= 0 && season <= INT32_MAX && ahead > 0 && ahead <= INT32_MAX && decimals <= NUMBER_MAX_SCALE;
  luaL_argcheck(L, is_sound, index, "out of range");
  lua_getfield(L, index, "method");
  ForecastSettings settings = {(ForecastMethod)luaL_checkoption(L, -1, NULL, METHODS), (size_t)season, NULL,
                               (size_t)ahead, (int)decimals};
  if (lua_getfield(L, index, "weights") == LUA_TTABLE)
    settings.weights = read_doubles(L, job, lua_gettop(L), SMOOTHING_WEIGHTS);
  lua_pop(L, 2);
  return settings;
}

/* Pushes `{ method, errors, values, need, known }`. The list at `keys`, if any, has a key or false for each value. */
static void push_forecast(lua_State *L, const Forecast *forecast, const ForecastSettings *settings, int keys) {
  lua_createtable(L, 0, 4);
  lua_pushstring(L, METHODS[forecast->method]);
  lua_setfield(L, -2, "method");
  if (forecast->need != NEEDS_NOTHING) {
    lua_pushstring(L, NEEDS[forecast->need]);
    lua_setfield(L, -2, "need");
    bind_set_integer(L, "known", (lua_Integer)forecast->known);
  }
  lua_createtable(L, 0, FORECAST_BEST);
  for (ForecastMethod method = 0; method < FORECAST_BEST; method++) {
    if (isnan(forecast->errors[method])) continue;
    lua_pushnumber(L, forecast->errors[method]);
    lua_setfield(L, -2, METHODS[method]);
  }
  lua_setfield(L, -2, "errors");
  lua_createtable(L, keys ? 0 : (int)settings->ahead, keys ? (int)settings->ahead : 0);
  for (size_t i = 0; i < settings->ahead; i++) {
    if (!keys) {
      lua_pushinteger(L, (lua_Integer)i + 1);
    } else if (lua_rawgeti(L, keys, (lua_Integer)i + 1) != LUA_TSTRING) {
      lua_pop(L, 1);
      continue;
    }
    if (settings->decimals == 0)
      bind_push_number(L, number_from_double(forecast->values[i]));
    else
      lua_pushnumber(L, forecast->values[i]);
    lua_rawset(L, -3);
  }
  lua_setfield(L, -2, "values");
}

/* core.extrapolate(engine, values, settings) */
static int core_extrapolate(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  size_t count = lua_rawlen(L, 2);
  luaL_argcheck(L, count > 0, 2, "no values");
  Job *job = bind_job(L, 1);
  ForecastSettings settings = read_settings(L, job, 3);
  const Forecast *forecast = forecast_values(job, read_doubles(L, job, 2, count), count, &settings);
  if (!forecast) bind_raise(L, job);
  push_forecast(L, forecast, &settings, 0);
  return 1;
}

/* A row for each series and each period ahead: its first row, with another value and place. */
static Frame *future_of(Job *job, const Frame *frame, Series series, Histories histories, const double *values,
                        size_t ahead) {
  size_t count = series.count * ahead;
  uint32_t *rows = job_alloc(job, count, sizeof *rows);
  int32_t *places = job_alloc(job, count, sizeof *places);
  if (!rows || !places) return NULL;
  for (size_t row = 0; row < count; row++) {
    rows[row] = series.starts[row / ahead];
    places[row] = (int32_t)(histories.length + row % ahead);
  }
  Frame *future = frame_take(job, frame, rows, count, false);
  bool done = future && frame_put(job, future, histories.place, vector_from_ids(job, places, count)) &&
              frame_put(job, future, histories.value, batches_vector(job, values, count));
  return done ? future : NULL;
}

/* frame:extrapolate(keys, value, place, length, are_levels, settings, period_keys) */
static int frame_extrapolate(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  Histories histories = {luaL_checkstring(L, 3), luaL_checkstring(L, 4), (size_t)bind_check_id(L, 5, INT32_MAX), NULL};
  luaL_checktype(L, 6, LUA_TTABLE);
  luaL_checktype(L, 8, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  ForecastSettings settings = read_settings(L, job, 7);
  Series series = bind_series(L, job, frame, 2);
  bool *are_levels = bind_alloc(L, job, series.count, sizeof *are_levels);
  for (size_t s = 0; s < series.count; s++, lua_pop(L, 1)) {
    lua_rawgeti(L, 6, (lua_Integer)s + 1);
    are_levels[s] = lua_toboolean(L, -1);
  }
  histories.are_levels = are_levels;
  const Forecast *forecasts = forecast_series(job, frame, series, histories, &settings);
  if (!forecasts) bind_raise(L, job);
  const double *values = series.count ? forecasts->values : NULL;
  bind_push(L, job, BIND_FRAME, future_of(job, frame, series, histories, values, settings.ahead));
  lua_createtable(L, (int)series.count, 0);
  for (size_t s = 0; s < series.count; s++) {
    push_forecast(L, &forecasts[s], &settings, 8);
    lua_rawseti(L, -2, (lua_Integer)s + 1);
  }
  return 2;
}

/* core.percentiles(groups, fraction, bytes) */
static int core_percentiles(lua_State *L) {
  const Frame *groups = bind_check(L, 1, BIND_FRAME);
  double fraction = luaL_checknumber(L, 2);
  size_t bytes = (size_t)luaL_checkinteger(L, 3);
  luaL_argcheck(L, fraction >= 0 && fraction <= 1, 2, "out of range");
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_PERCENTILES, percentiles_new(job, groups, fraction, bytes));
}

/* search:add(rows, group, value) */
static int search_add(lua_State *L) {
  Percentiles *search = bind_check(L, 1, BIND_PERCENTILES);
  const Frame *rows = bind_check(L, 2, BIND_FRAME);
  const char *group = luaL_checkstring(L, 3), *value = luaL_checkstring(L, 4);
  Job *job = bind_job(L, 1);
  if (!percentiles_add(job, search, rows, group, value)) bind_raise(L, job);
  return 0;
}

/* search:end_pass(groups, name) returns nothing until it can add the percentiles to the groups. */
static int search_end_pass(lua_State *L) {
  Percentiles *search = bind_check(L, 1, BIND_PERCENTILES);
  const Frame *groups = bind_check(L, 2, BIND_FRAME);
  const char *name = luaL_checkstring(L, 3);
  Job *job = bind_job(L, 1);
  Vector *found = NULL;
  if (!percentiles_end_pass(job, search, &found)) bind_raise(L, job);
  return found ? bind_push_with(L, job, groups, name, found) : 0;
}

void bind_open_analysis(lua_State *L) {
  bind_type(L, BIND_PERCENTILES, (luaL_Reg[]){{"add", search_add}, {"end_pass", search_end_pass}, {NULL, NULL}});
  bind_type(L, BIND_FRAME,
            (luaL_Reg[]){{"outliers", frame_outliers}, {"extrapolate", frame_extrapolate}, {NULL, NULL}});
  luaL_setfuncs(
      L,
      (luaL_Reg[]){
          {"tail", core_tail}, {"extrapolate", core_extrapolate}, {"percentiles", core_percentiles}, {NULL, NULL}},
      0);
}
