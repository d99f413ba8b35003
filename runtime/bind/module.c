#include "bind/module.h"

#include "bind/arrow.h"
#include "bind/bind.h"
#include "include/cuboid.h"

int luaopen_cuboid_core(lua_State *L) {
  lua_newtable(L);
  lua_pushliteral(L, CUBOID_VERSION);
  lua_setfield(L, -2, "version");
  bind_open_engine(L);
  bind_open_watch(L);
  bind_open_data(L);
  bind_open_sandbox(L);
  bind_open_outline(L);
  bind_open_selection(L);
  bind_open_spellings(L);
  bind_open_frame(L);
  bind_open_group(L);
  bind_open_series(L);
  bind_open_analysis(L);
  bind_open_calls(L);
  bind_open_store(L);
  bind_open_container(L);
  bind_open_calendar(L);
  bind_open_expression(L);
  bind_open_ingest(L);
  bind_open_xlsx(L);
  bind_open_arrow(L);
  bind_open_profile(L);
  bind_open_grid(L);
  bind_open_export(L);
  bind_open_typeset(L);
  return 1;
}
