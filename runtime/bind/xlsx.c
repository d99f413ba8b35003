#include "xlsx/xlsx.h"
#include "bind/ingest.h"

/* core.open_xlsx(engine, path, options) */
static int core_open_xlsx(lua_State *L) {
  const char *path = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  FileOptions options = bind_ingest_file_options(L, job, 3);
  XlsxChoice choice = {bind_field_string(L, 3, "sheet"), bind_field_integer(L, 3, "sheet", 0)};
  return bind_push(L, job, BIND_FILE, xlsx_open(job, path, choice, &options));
}

void bind_open_xlsx(lua_State *L) { luaL_setfuncs(L, (luaL_Reg[]){{"open_xlsx", core_open_xlsx}, {NULL, NULL}}, 0); }
