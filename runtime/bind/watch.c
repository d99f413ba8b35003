#include "bind/watch.h"

#include "bind/bind.h"

/* Lua may overdraw by the reserve, so that the limit is met in a job or a user's code, not half way through a commit.
 */
enum { HOOK_INTERVAL = 1000, LUA_RESERVE = 1 << 20, LEAST_BETWEEN_COLLECTIONS = 64 << 10 };

Watch *bind_watch(lua_State *L) { return &bind_meter(L)->watch; }

static bool meter_refuses(Meter *meter, size_t size, size_t growth) {
  Memory *memory = &meter->watch.memory;
  bool is_retry = meter->retry == size;
  meter->retry = 0;
  if (is_retry) return true;
  if (meter->fails_lua && memory_is_due_to_fail(memory)) {
    meter->retry = size;
    return true;
  }
  return memory->limit && memory_total(memory) + growth > memory->limit + LUA_RESERVE;
}

static void *meter_allocate(void *context, void *block, size_t former_size, size_t size) {
  Meter *meter = context;
  Memory *memory = &meter->watch.memory;
  size_t former = block ? former_size : 0;
  if (size > former && meter_refuses(meter, size, size - former)) {
    memory->refused = true;
    return NULL;
  }
  void *moved = meter->allocate(meter->allocator, block, former_size, size);
  if (size && !moved) return NULL;
  /* A string buffer that was made before the counting began is freed without having been counted. */
  size_t held = atomic_load_explicit(&memory->outside, memory_order_relaxed) + size;
  atomic_store_explicit(&memory->outside, held > former ? held - former : 0, memory_order_relaxed);
  return moved;
}

static void meter_attach(lua_State *L, Meter *meter) {
  if (meter->allocate) return;
  int kilobytes = lua_gc(L, LUA_GCCOUNT);
  meter->watch.memory.outside = kilobytes > 0 ? (size_t)kilobytes * 1024 + (size_t)lua_gc(L, LUA_GCCOUNTB) : 0;
  meter->allocate = lua_getallocf(L, &meter->allocator);
  lua_setallocf(L, meter_allocate, meter);
}

void meter_detach(lua_State *L, Meter *meter) {
  if (meter->allocate) lua_setallocf(L, meter->allocate, meter->allocator);
  meter->allocate = NULL;
}

static void meter_set_limit(Meter *meter, size_t limit) {
  Memory *memory = &meter->watch.memory;
  size_t total = memory_total(memory), half_left = limit > total ? (limit - total) / 2 : 0;
  memory->limit = limit;
  meter->collect_at = total + (half_left > LEAST_BETWEEN_COLLECTIONS ? half_left : LEAST_BETWEEN_COLLECTIONS);
}

void meter_make_room(lua_State *L, Meter *meter) {
  Memory *memory = &meter->watch.memory;
  if (!memory->limit) return;
  size_t total = memory_total(memory);
  if (total < meter->collect_at && total <= memory->limit) return;
  lua_gc(L, LUA_GCCOLLECT);
  meter_set_limit(meter, memory->limit);
}

void bind_limit_memory(lua_State *L, size_t bytes) {
  Meter *meter = bind_meter(L);
  if (bytes) meter_attach(L, meter);
  meter_set_limit(meter, bytes < PTRDIFF_MAX ? bytes : PTRDIFF_MAX);
}

/* Makes the nth allocation from now, of Lua or of C, fail (0: none). Returns what was left of the last n. */
static long fail_allocation(lua_State *L, long n) {
  Meter *meter = bind_meter(L);
  meter_attach(L, meter);
  meter->fails_lua = n > 0;
  meter->retry = 0;
  return atomic_exchange(&meter->watch.memory.fail_in, n);
}

/* Turns the hook on or off for this Lua thread, and for the coroutines that it makes from now on. */
static void set_hook(lua_State *L, bool on);

static void watch_hook(lua_State *L, lua_Debug *frame) {
  Meter *meter = bind_meter(L);
  Memory *memory = &meter->watch.memory;
  WatchVerdict verdict = watch_check(&meter->watch);
  int interval = lua_gethookcount(L);
  if (verdict == WATCH_GO_ON) {
    if (interval != HOOK_INTERVAL) set_hook(L, true);
    if (!memory->limit || memory_total(memory) <= memory->limit) return;
  }
  lua_getinfo(L, "S", frame);
  if (bind_is_own_source(frame->source)) {
    /* At a fixed interval, a loop that calls Cuboid could be caught inside Cuboid every time. */
    lua_sethook(L, watch_hook, LUA_MASKCOUNT, HOOK_INTERVAL / 10 + (interval + 1) % (HOOK_INTERVAL / 10));
    return;
  }
  if (verdict == WATCH_GO_ON) {
    meter_make_room(L, meter);
    if (memory_total(memory) <= memory->limit) return;
    memory->refused = true;
  } else {
    /* Whoever catches this error raises it again with its next instruction. */
    lua_sethook(L, watch_hook, LUA_MASKCOUNT, 1);
  }
  luaL_where(L, 0);
  lua_pushstring(L, verdict == WATCH_GO_ON ? "not enough memory: the limit is spent" : watch_message(verdict));
  lua_concat(L, 2);
  lua_error(L);
}

static void set_hook(lua_State *L, bool on) {
  lua_sethook(L, on ? watch_hook : NULL, on ? LUA_MASKCOUNT : 0, on ? HOOK_INTERVAL : 0);
}

typedef struct Hook {
  lua_Hook function;
  int mask, count;
} Hook;

/* Setting a hook starts its count again, so a loop of calls that do so would never see it fire. They ask first. */
static void check_watch(lua_State *L, const Watch *watch) {
  WatchVerdict verdict = watch_check(watch);
  if (verdict == WATCH_GO_ON) return;
  lua_pushstring(L, watch_message(verdict));
  bind_raise_message(L);
}

/* Calls the function at `index` with the values above it, and with the hook on or off. */
static int call_hooked(lua_State *L, int index, bool on) {
  Hook former = {lua_gethook(L), lua_gethookmask(L), lua_gethookcount(L)};
  bool switches = on != (former.function == watch_hook);
  if (switches) set_hook(L, on);
  int status = lua_pcall(L, lua_gettop(L) - index, LUA_MULTRET, 0);
  if (switches) lua_sethook(L, former.function, former.mask, former.count);
  return status;
}

static int finish_call(lua_State *L, int index, int status) {
  return status == LUA_OK ? lua_gettop(L) - index + 1 : lua_error(L);
}

/* core.watched(seconds, bytes, body, ...) */
static int core_watched(lua_State *L) {
  Meter *meter = bind_meter(L);
  Watch *watch = &meter->watch;
  lua_Number seconds = luaL_optnumber(L, 1, -1);
  lua_Integer bytes = luaL_optinteger(L, 2, -1);
  luaL_checkany(L, 3);
  check_watch(L, watch);
  int64_t deadline = watch->deadline;
  size_t limit = watch->memory.limit, collect_at = meter->collect_at;
  if (seconds >= 0) watch_limit_time(watch, seconds);
  if (bytes >= 0) {
    meter_attach(L, meter);
    size_t wanted = memory_total(&watch->memory) + (size_t)bytes;
    if (!limit || wanted < limit) meter_set_limit(meter, wanted);
  }
  int status = call_hooked(L, 3, true);
  watch->deadline = deadline;
  if (watch->memory.limit != limit) meter->collect_at = collect_at;
  watch->memory.limit = limit;
  return finish_call(L, 3, status);
}

/* core.unhooked(body, ...) */
static int core_unhooked(lua_State *L) {
  luaL_checkany(L, 1);
  check_watch(L, bind_watch(L));
  return finish_call(L, 1, call_hooked(L, 1, false));
}

/* core.shielded(body, ...) */
static int core_shielded(lua_State *L) {
  Watch *watch = bind_watch(L);
  luaL_checkany(L, 1);
  size_t limit = watch->memory.limit;
  watch->memory.limit = 0;
  watch->shields++;
  int status = lua_pcall(L, lua_gettop(L) - 1, LUA_MULTRET, 0);
  watch->shields--;
  watch->memory.limit = limit;
  return finish_call(L, 1, status);
}

/* core.interrupt(on) raises the flag or lowers it, and returns whether it was up. */
static int core_interrupt(lua_State *L) {
  lua_pushboolean(L, atomic_exchange(&bind_watch(L)->interrupted, lua_toboolean(L, 1)));
  return 1;
}

static int core_memory_left(lua_State *L) {
  const Memory *memory = &bind_watch(L)->memory;
  lua_pushinteger(L, memory->limit ? (lua_Integer)memory->limit - (lua_Integer)memory_total(memory) : LUA_MAXINTEGER);
  return 1;
}

static int core_fail_any_allocation(lua_State *L) {
  lua_pushinteger(L, fail_allocation(L, (long)luaL_checkinteger(L, 1)));
  return 1;
}

void bind_open_watch(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"watched", core_watched},
      {"unhooked", core_unhooked},
      {"shielded", core_shielded},
      {"interrupt", core_interrupt},
      {"memory_left", core_memory_left},
      {"fail_any_allocation", core_fail_any_allocation},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
