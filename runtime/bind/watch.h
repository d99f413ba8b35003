/* The Watch of a Lua state, and how it reaches Lua code.
 *
 * Jobs always heed it. Users' Lua code heeds it while the hook is on, which slows Lua down, so it is on only there.
 * The hook never raises in Cuboid's own Lua code, which stops at its next job: see W1. */
#ifndef BIND_WATCH_H
#define BIND_WATCH_H

#include "base/watch.h"

#include <lua.h>

/* It lives as long as the state. Once cuboid.core is loaded, none of these functions allocates or raises. */
Watch *bind_watch(lua_State *L);

/* Limits the bytes that Lua and C hold together; 0 lifts the limit. */
void bind_limit_memory(lua_State *L, size_t bytes);

/* The rest is for bind.c. */

/* How Lua's allocations are counted. Starts as all zeros. */
typedef struct Meter {
  Watch watch;
  lua_Alloc allocate; /* the state's own allocator, once the counting one stands in for it */
  void *allocator;
  size_t collect_at;
  size_t retry; /* the size of a failed request, which Lua makes once more */
  bool fails_lua;
} Meter;

Meter *bind_meter(lua_State *L);

/* Collects garbage if the limit is near, since C cannot do so when it is refused memory. */
void meter_make_room(lua_State *L, Meter *meter);

/* Gives the state its allocator back, since this library may be unloaded before the state's last block is freed. */
void meter_detach(lua_State *L, Meter *meter);

#endif
