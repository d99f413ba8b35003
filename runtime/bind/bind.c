#include "bind/bind.h"

#include "base/simd.h"
#include "bind/watch.h"
#include "outline/crown.h"
#include "paging/paging.h"

#include <math.h>

#define BIND_JOB "cuboid.job"
#define OWN_SOURCE_PREFIX "@cuboid/"

/* The collector is told of C memory in steps. A large one costs it a whole cycle, so they grow with what is in use. */
enum { LEAST_STEP = 256 << 10, GREATEST_STEP = 16 << 20, STEPS_IN_USE = 16, KILOBYTE = 1024 };

/* One for each Lua state. It is created before any object, so it is finalised after all of them. */
typedef struct Runtime {
  Meter meter;
  Workers workers;
  size_t reported;
} Runtime;

typedef struct Box {
  const void *object;
  Engine engine;
} Box;

typedef struct JobSlot {
  Job job;
  Error error;
} JobSlot;

static const char RUNTIME_KEY = 0, SPARE_JOB_KEY = 0;

static int runtime_finalise(lua_State *L) {
  Runtime *runtime = lua_touserdata(L, 1);
  workers_stop(&runtime->workers);
  meter_detach(L, &runtime->meter);
  return 0;
}

static Runtime *bind_runtime(lua_State *L) {
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &RUNTIME_KEY) == LUA_TNIL) {
    lua_pop(L, 1);
    memset(lua_newuserdatauv(L, sizeof(Runtime), 0), 0, sizeof(Runtime));
    lua_createtable(L, 0, 1);
    lua_pushcfunction(L, runtime_finalise);
    lua_setfield(L, -2, "__gc");
    lua_setmetatable(L, -2);
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &RUNTIME_KEY);
  }
  Runtime *runtime = lua_touserdata(L, -1);
  lua_pop(L, 1);
  return runtime;
}

Meter *bind_meter(lua_State *L) { return &bind_runtime(L)->meter; }

static Box *bind_box(lua_State *L, int index) {
  bool boxed = lua_type(L, index) == LUA_TUSERDATA && luaL_getmetafield(L, index, "boxed") != LUA_TNIL;
  luaL_argexpected(L, boxed, index, "an object of Cuboid's");
  lua_pop(L, 1);
  return lua_touserdata(L, index);
}

static int box_free(lua_State *L) {
  Box *box = bind_box(L, 1);
  shared_release(box->object);
  box->object = NULL;
  return 0;
}

void bind_type(lua_State *L, const char *type, const luaL_Reg *methods) {
  if (luaL_newmetatable(L, type)) {
    luaL_setfuncs(L, (luaL_Reg[]){{"__gc", box_free}, {"__close", box_free}, {"free", box_free}, {NULL, NULL}}, 0);
    lua_pushboolean(L, true);
    lua_setfield(L, -2, "boxed");
    lua_pushvalue(L, -1);
    lua_setfield(L, -2, "__index");
  }
  if (methods) luaL_setfuncs(L, methods, 0);
  lua_pop(L, 1);
}

static int job_finalise(lua_State *L) {
  job_end(luaL_checkudata(L, 1, BIND_JOB));
  return 0;
}

/* The next call takes the slot over. A new one for each would be most of the collector's work in a small query. */
static int job_close(lua_State *L) {
  job_finalise(L);
  lua_settop(L, 1);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &SPARE_JOB_KEY);
  return 0;
}

Job *bind_job(lua_State *L, int index) {
  Engine engine = bind_box(L, index)->engine;
  if (engine.memory->limit) meter_make_room(L, bind_meter(L));
  bool has_spare = lua_rawgetp(L, LUA_REGISTRYINDEX, &SPARE_JOB_KEY) == LUA_TUSERDATA;
  if (!has_spare) lua_pop(L, 1);
  JobSlot *slot = has_spare ? lua_touserdata(L, -1) : lua_newuserdatauv(L, sizeof *slot, 0);
  slot->job = (Job){.engine = engine, .error = &slot->error};
  slot->error.failed = false;
  if (!has_spare) luaL_setmetatable(L, BIND_JOB);
  lua_pushboolean(L, false);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &SPARE_JOB_KEY);
  lua_toclose(L, -1);
  return &slot->job;
}

static void push_box(lua_State *L, const char *type, const void *object, Engine engine) {
  Box *box = lua_newuserdatauv(L, sizeof *box, 0);
  *box = (Box){NULL, engine};
  luaL_setmetatable(L, type);
  box->object = shared_retain(object);
}

/* The collector cannot see C memory, and would let dead frames pile up. */
static void report_memory(lua_State *L) {
  Runtime *runtime = bind_runtime(L);
  size_t used = runtime->meter.watch.memory.used;
  if (used < runtime->reported) runtime->reported = used;
  size_t growth = used - runtime->reported;
  bool is_due = growth >= GREATEST_STEP || (growth >= LEAST_STEP && growth >= used / STEPS_IN_USE);
  if (!is_due || lua_gc(L, LUA_GCISRUNNING) != 1) return;
  runtime->reported = used;
  lua_gc(L, LUA_GCSTEP, (int)(growth / KILOBYTE < INT32_MAX ? growth / KILOBYTE : INT32_MAX));
}

int bind_push_lasting(lua_State *L, Job *job, const char *type, const void *object) {
  bind_runtime(L)->reported = job->engine.memory->used;
  return bind_push(L, job, type, object);
}

int bind_push(lua_State *L, Job *job, const char *type, const void *object) {
  if (!object) bind_raise(L, job);
  push_box(L, type, object, job->engine);
  report_memory(L);
  return 1;
}

static void *check_object(lua_State *L, int index, const char *type) {
  const Box *box = luaL_checkudata(L, index, type);
  if (!box->object) {
    lua_pushfstring(L, "this %s was freed", type);
    bind_raise_message(L);
  }
  return (void *)box->object;
}

void *bind_check_paged(lua_State *L, int index) { return check_object(L, index, BIND_FRAME); }

static int push_resident(lua_State *L) {
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_FRAME, paging_resident(job, bind_check_paged(L, 1)));
}

void *bind_check_deferred(lua_State *L, int index) { return check_object(L, index, BIND_OUTLINE); }

static int read_deferred(lua_State *L) {
  Deferral *deferral = ((Outline *)bind_check_deferred(L, 1))->deferral;
  Job *job = bind_job(L, 1);
  if (!deferral->read(job, deferral)) bind_raise(L, job);
  return 0;
}

static Outline *whole_outline(lua_State *L, int index, Outline *outline) {
  if (!outline->deferral) return outline;
  if (outline->deferral->whole) return outline->deferral->whole;
  luaL_checkstack(L, 2, NULL);
  index = lua_absindex(L, index);
  lua_pushcfunction(L, read_deferred);
  lua_pushvalue(L, index);
  lua_call(L, 1, 0);
  return outline->deferral->whole;
}

void *bind_check(lua_State *L, int index, const char *type) {
  void *object = check_object(L, index, type);
  if (strcmp(type, BIND_OUTLINE) == 0) return whole_outline(L, index, object);
  if (strcmp(type, BIND_FRAME) != 0 || !paging_applies(object)) return object;
  index = lua_absindex(L, index);
  luaL_checkstack(L, 2, NULL);
  lua_pushcfunction(L, push_resident);
  lua_pushvalue(L, index);
  lua_call(L, 1, 1);
  lua_replace(L, index);
  return bind_check_paged(L, index);
}

bool bind_is_own_source(const char *source) {
  return strncmp(source, OWN_SOURCE_PREFIX, strlen(OWN_SOURCE_PREFIX)) == 0;
}

void bind_raise_message(lua_State *L) {
  lua_Debug frame;
  for (int level = 1; lua_getstack(L, level, &frame); level++) {
    lua_getinfo(L, "Sl", &frame);
    if (frame.currentline <= 0 || bind_is_own_source(frame.source)) continue;
    lua_pushfstring(L, "%s:%d: ", frame.short_src, frame.currentline);
    lua_insert(L, -2);
    lua_concat(L, 2);
    break;
  }
  lua_error(L);
  __builtin_unreachable();
}

void bind_raise(lua_State *L, const Job *job) {
  lua_pushstring(L, job->error->message);
  bind_raise_message(L);
}

void *bind_alloc(lua_State *L, Job *job, size_t count, size_t size) {
  void *block = job_zeroed(job, count, size);
  if (!block) bind_raise(L, job);
  return block;
}

const char *bind_field_string(lua_State *L, int index, const char *name) {
  const char *string = lua_getfield(L, index, name) == LUA_TSTRING ? lua_tostring(L, -1) : NULL;
  lua_pop(L, 1);
  return string;
}

void *bind_field_object(lua_State *L, int index, const char *name, const char *type) {
  void *object = lua_getfield(L, index, name) == LUA_TNIL ? NULL : bind_check(L, lua_gettop(L), type);
  lua_pop(L, 1);
  return object;
}

lua_Integer bind_field_integer(lua_State *L, int index, const char *name, lua_Integer absent) {
  lua_Integer value = lua_getfield(L, index, name) == LUA_TNUMBER ? lua_tointeger(L, -1) : absent;
  lua_pop(L, 1);
  return value;
}

bool bind_field_boolean(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  bool value = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return value;
}

const char **bind_strings(lua_State *L, Job *job, int index, int *count) {
  luaL_checktype(L, index, LUA_TTABLE);
  *count = (int)lua_rawlen(L, index);
  const char **strings = bind_alloc(L, job, (size_t)*count, sizeof *strings);
  for (int i = 0; i < *count; i++) {
    luaL_argexpected(L, lua_rawgeti(L, index, i + 1) == LUA_TSTRING, index, "a list of names");
    strings[i] = lua_tostring(L, -1);
    lua_pop(L, 1);
  }
  return strings;
}

Text bind_check_text(lua_State *L, int index) {
  Text text;
  text.bytes = luaL_checklstring(L, index, &text.length);
  return text;
}

bool bind_whole_number(Number number, int64_t *whole) {
  if (number.scale > 0) number = number_reduced(number);
  if (number.kind == NUMBER_DECIMAL && number.scale == 0 && number.mantissa == (int64_t)number.mantissa) {
    *whole = (int64_t)number.mantissa;
  } else if (number.kind == NUMBER_DOUBLE && fabs(number.real) <= 0x1p53 && number.real == trunc(number.real)) {
    *whole = (int64_t)number.real;
  } else {
    return false;
  }
  return true;
}

void bind_push_number(lua_State *L, Number number) {
  int64_t whole;
  if (number.kind == NUMBER_EMPTY) {
    lua_pushnil(L);
  } else if (bind_whole_number(number, &whole)) {
    lua_pushinteger(L, whole);
  } else {
    lua_pushnumber(L, number_to_double(number));
  }
}

Number bind_to_number(lua_State *L, int index) {
  if (lua_isinteger(L, index)) return number_decimal(lua_tointeger(L, index), 0);
  if (lua_isboolean(L, index)) return number_decimal(lua_toboolean(L, index), 0);
  return lua_type(L, index) == LUA_TNUMBER ? number_from_double(lua_tonumber(L, index)) : number_empty();
}

Text bind_spell_number(lua_State *L, int index, char buffer[NUMBER_TEXT_SIZE]) {
  double real = lua_tonumber(L, index);
  if (!isfinite(real)) return text_of(isnan(real) ? "NaN" : real < 0 ? "-inf" : "inf");
  int is_whole;
  lua_Integer whole = lua_tointegerx(L, index, &is_whole);
  return (Text){buffer, number_format(is_whole ? number_decimal(whole, 0) : bind_to_number(L, index), buffer)};
}

/* core.engine { threads, simd, block_rows } */
static int core_engine(lua_State *L) {
  Runtime *runtime = bind_runtime(L);
  lua_Integer threads = bind_field_integer(L, 1, "threads", workers_available());
  lua_Integer block_rows = bind_field_integer(L, 1, "block_rows", JOB_BLOCK_ROWS);
  luaL_argcheck(L, threads >= 1 && block_rows >= 1 && block_rows <= JOB_BLOCK_ROWS, 1, "setting out of range");
  push_box(L, BIND_ENGINE, NULL,
           (Engine){.memory = &runtime->meter.watch.memory,
                    .watch = &runtime->meter.watch,
                    .workers = &runtime->workers,
                    .threads = threads < WORKERS_MAX ? (int)threads : WORKERS_MAX,
                    .simd = bind_field_boolean(L, 1, "simd") && simd_supported(),
                    .block_rows = (uint32_t)block_rows});
  return 1;
}

static int core_fail(lua_State *L) {
  luaL_checkstring(L, 1);
  lua_settop(L, 1);
  bind_raise_message(L);
}

static int core_quote(lua_State *L) {
  lua_pushstring(L, TEXT_QUOTED(bind_check_text(L, 1)));
  return 1;
}

/* core.nearest(name, candidates) */
static int core_nearest(lua_State *L) {
  Nearest nearest = {.wanted = bind_check_text(L, 1)};
  for (lua_Integer i = 1; lua_rawgeti(L, 2, i) == LUA_TSTRING; i++, lua_pop(L, 1)) {
    text_offer(&nearest, bind_check_text(L, -1));
  }
  if (nearest.best.bytes)
    bind_push_text(L, nearest.best);
  else
    lua_pushnil(L);
  return 1;
}

static int core_clock(lua_State *L) {
  lua_pushnumber(L, watch_seconds());
  return 1;
}

static int core_memory_used(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)bind_watch(L)->memory.used);
  return 1;
}

/* core.fail_allocation(n) makes the nth allocation from now fail (0: none), and returns what was left of the last n. */
static int core_fail_allocation(lua_State *L) {
  lua_pushinteger(L, atomic_exchange(&bind_watch(L)->memory.fail_in, (long)luaL_checkinteger(L, 1)));
  return 1;
}

void bind_open_engine(lua_State *L) {
  (void)bind_runtime(L);
  luaL_newmetatable(L, BIND_JOB);
  luaL_setfuncs(L, (luaL_Reg[]){{"__gc", job_finalise}, {"__close", job_close}, {NULL, NULL}}, 0);
  lua_pop(L, 1);
  bind_type(L, BIND_ENGINE, NULL);
  bind_type(L, BIND_TABLE, NULL);
  static const luaL_Reg functions[] = {
      {"engine", core_engine},
      {"fail", core_fail},
      {"quote", core_quote},
      {"nearest", core_nearest},
      {"clock", core_clock},
      {"memory_used", core_memory_used},
      {"fail_allocation", core_fail_allocation},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
