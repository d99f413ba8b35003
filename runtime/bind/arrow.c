#include "bind/arrow.h"

#include "arrow/arrow.h"
#include "bind/grid.h"
#include "bind/ingest.h"
#include "export/listing_arrow.h"

#define BIND_ARROW "cuboid.stream"

static int stream_release(lua_State *L) {
  ArrowArrayStream *stream = luaL_checkudata(L, 1, BIND_ARROW);
  ARROW_RELEASE(stream);
  return 0;
}

ArrowArrayStream *bind_push_arrow(lua_State *L) {
  ArrowArrayStream *stream = lua_newuserdatauv(L, sizeof *stream, 0);
  *stream = (ArrowArrayStream){0};
  luaL_setmetatable(L, BIND_ARROW);
  return stream;
}

int bind_grid_arrow(lua_State *L) {
  bool labels = lua_toboolean(L, 2), decimals = lua_toboolean(L, 3);
  Listing listing;
  Job *job = bind_grid_listing(L, labels, &listing);
  if (!listing_export_arrow(job, &listing, decimals, bind_push_arrow(L))) bind_raise(L, job);
  return 1;
}

/* core.open_arrow(engine, stream, name) returns a file; nil if the stream has been read. */
static int core_open_arrow(lua_State *L) {
  ArrowArrayStream *stream = luaL_checkudata(L, 2, BIND_ARROW);
  const char *name = luaL_checkstring(L, 3);
  if (!stream->release) return 0;
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_FILE, arrow_open(job, name, stream));
}

void bind_open_arrow(lua_State *L) {
  luaL_newmetatable(L, BIND_ARROW);
  luaL_setfuncs(L, (luaL_Reg[]){{"__gc", stream_release}, {"__close", stream_release}, {NULL, NULL}}, 0);
  lua_pop(L, 1);
  luaL_setfuncs(L, (luaL_Reg[]){{"open_arrow", core_open_arrow}, {NULL, NULL}}, 0);
}
