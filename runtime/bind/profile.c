/* A source's measurements, as the tables of a cuboid.Survey. */
#include "profile/profile.h"
#include "bind/ingest.h"

#include <math.h>

#define BIND_PROFILE "cuboid.profile"

enum { UTF8_TAIL_MASK = 0xC0, UTF8_TAIL = 0x80 };

static void set_number(lua_State *L, const char *name, Number number) {
  bind_push_number(L, number);
  lua_setfield(L, -2, name);
}

static void set_string(lua_State *L, const char *name, const char *string) {
  lua_pushstring(L, string);
  lua_setfield(L, -2, name);
}

/* A long cell is cut between characters. */
static void push_example(lua_State *L, const Example *example) {
  size_t length = example->length;
  if (length > VALUES_EXAMPLE_SIZE) {
    length = VALUES_EXAMPLE_SIZE - 1;
    while (length && (example->bytes[length] & UTF8_TAIL_MASK) == UTF8_TAIL) length--;
  }
  lua_pushlstring(L, example->bytes, length);
  lua_pushstring(L, length < example->length ? "..." : "");
  lua_concat(L, 2);
}

static void set_examples(lua_State *L, const char *name, const Examples *examples) {
  lua_createtable(L, examples->count, 1);
  bind_set_integer(L, "count", examples->cells);
  for (int e = 0; e < examples->count; e++) {
    lua_createtable(L, 0, 2);
    push_example(L, &examples->items[e]);
    lua_setfield(L, -2, "value");
    bind_set_integer(L, "line", examples->items[e].line);
    lua_rawseti(L, -2, e + 1);
  }
  lua_setfield(L, -2, name);
}

static void push_numbers(lua_State *L, const NumberReading *reading) {
  lua_newtable(L);
  bind_set_integer(L, "count", reading->count);
  bind_set_integer(L, "zeros", reading->zeros);
  bind_set_integer(L, "negatives", reading->negatives);
  bind_set_integer(L, "fractions", reading->fractions);
  set_number(L, "min", reading->least);
  set_number(L, "max", reading->greatest);
  if (reading->count) set_number(L, "mean", number_double(reading->sum / (double)reading->count));
  if (reading->count > reading->zeros)
    set_number(L, "typical", number_double(exp2(reading->log_sum / (double)(reading->count - reading->zeros))));
  set_examples(L, "misfits", &reading->misfits);
  lua_createtable(L, reading->largest_count, 0);
  for (int place = 0; place < reading->largest_count; place++) {
    lua_newtable(L);
    set_number(L, "value", reading->largest[place].value);
    bind_set_integer(L, "count", reading->largest[place].sighting.count);
    bind_set_integer(L, "line", reading->largest[place].sighting.line);
    lua_rawseti(L, -2, place + 1);
  }
  lua_setfield(L, -2, "largest");
}

static void push_dates(lua_State *L, const DateReading *reading) {
  lua_newtable(L);
  bind_set_integer(L, "count", reading->count);
  bind_set_integer(L, "checksum", reading->checksum);
  set_string(L, "min", reading->first.string);
  set_string(L, "max", reading->last.string);
  set_string(L, "grain", reading->days ? "day" : reading->months ? "month" : "quarter");
  set_examples(L, "misfits", &reading->misfits);
}

static void push_readings(lua_State *L, uint64_t count, const Examples *disputed) {
  lua_newtable(L);
  bind_set_integer(L, "count", count);
  set_examples(L, "disputed", disputed);
}

static void set_values(lua_State *L, const Values *values) {
  bind_set_integer(L, "blanks", values->blanks);
  bind_set_integer(L, "absences", values->absences);
  bind_set_integer(L, "absent_words", values->absent_words);
  bind_set_integer(L, "padded", values->padded);
  bind_set_integer(L, "ornate", values->ornate);
  bind_set_integer(L, "percents", values->percents);
  bind_set_integer(L, "commonest", values->commonest);
  bind_set_integer(L, "repeated", values->repeated);
  bind_set_integer(L, "shortest", values->shortest);
  bind_set_integer(L, "longest", values->longest);
  set_examples(L, "filled", &values->filled);
  set_examples(L, "variants", &values->variants);
  push_readings(L, values->any_numbers, &values->disputed_numbers);
  for (int mark = 0; mark < VALUES_MARKS; mark++) {
    push_numbers(L, &values->numbers[mark]);
    lua_rawseti(L, -2, mark + 1);
  }
  lua_setfield(L, -2, "numbers");
  push_readings(L, values->any_dates, &values->disputed_dates);
  for (int order = 0; order < MOST_READINGS; order++) {
    push_dates(L, &values->dates[order]);
    lua_rawseti(L, -2, order + 1);
  }
  lua_setfield(L, -2, "dates");
}

static void push_column(lua_State *L, const Profile *profile, int column) {
  lua_newtable(L);
  set_values(L, &profile->values[column]);
  bind_set_integer(L, "distinct", census_distinct(profile->censuses[column]));
  lua_pushboolean(L, census_is_exact(profile->censuses[column]));
  lua_setfield(L, -2, "exact");
  const Dependants *dependants = profile->dependants[column];
  if (!dependants || dependants->abandoned) return;
  lua_createtable(L, dependants->count, 0);
  for (int c = 0; c < dependants->count; c++) {
    lua_createtable(L, 0, 2);
    bind_set_integer(L, "position", (uint64_t)dependants->candidates[c].column + 1);
    bind_set_integer(L, "exceptions", dependants->candidates[c].exceptions);
    lua_rawseti(L, -2, c + 1);
  }
  lua_setfield(L, -2, "dependants");
}

static void call_advanced(void *context, uint64_t rows, uint64_t bytes) {
  lua_State *L = context;
  if (!lua_isfunction(L, 3)) return;
  lua_pushvalue(L, 3);
  lua_pushinteger(L, (lua_Integer)rows);
  lua_pushinteger(L, (lua_Integer)bytes);
  lua_call(L, 2, 0);
}

/* core.profile(engine, reader, advanced) returns the survey, and an object that counts combinations. */
static int core_profile(lua_State *L) {
  lua_settop(L, 3);
  Job *job = bind_job(L, 1);
  Source *source = bind_ingest_source(L, job, 2);
  const Profile *profile = profile_read(job, source, call_advanced, L);
  if (!profile) bind_raise(L, job);
  lua_createtable(L, profile->width, 0);
  for (int column = 0; column < profile->width; column++) {
    push_column(L, profile, column);
    lua_rawseti(L, -2, column + 1);
  }
  bind_set_integer(L, "rows", profile->rows);
  bind_set_integer(L, "bad_rows", profile->bad_rows);
  bind_set_integer(L, "first_bad_line", profile->first_bad_line);
  set_string(L, "first_fault", profile->first_fault);
  bind_set_integer(L, "given_marks", source->notation.given[TOPIC_NUMBERS]);
  bind_set_integer(L, "given_orders", source->notation.given[TOPIC_DATES]);
  return 1 + bind_push(L, job, BIND_PROFILE, profile);
}

/* profile:combinations(positions) is nil where the rows were too many to tell. */
static int profile_count_combinations(lua_State *L) {
  const Profile *profile = bind_check(L, 1, BIND_PROFILE);
  luaL_checktype(L, 2, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  int count = (int)lua_rawlen(L, 2);
  int *columns = bind_alloc(L, job, (size_t)count, sizeof *columns);
  for (int c = 0; c < count; c++, lua_pop(L, 1)) {
    lua_rawgeti(L, 2, c + 1);
    lua_Integer position = lua_tointeger(L, -1);
    luaL_argcheck(L, position >= 1 && position <= profile->width, 2, "no such column");
    columns[c] = (int)position - 1;
  }
  uint64_t combinations;
  if (!profile_combinations(job, profile, columns, count, &combinations)) bind_raise(L, job);
  bind_push_number(L, combinations ? number_decimal(combinations, 0) : number_empty());
  return 1;
}

void bind_open_profile(lua_State *L) {
  bind_type(L, BIND_PROFILE, (luaL_Reg[]){{"combinations", profile_count_combinations}, {NULL, NULL}});
  luaL_setfuncs(L, (luaL_Reg[]){{"profile", core_profile}, {NULL, NULL}}, 0);
}
