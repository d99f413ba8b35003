#include "bind/ingest.h"

#include "ingest/tabulate.h"
#include "source/cell.h"
#include "source/delimited.h"
#include "source/unpivot.h"

#include <glob.h>

void bind_ingest_cells(lua_State *L, Job *job, int index, CellList *cells) {
  for (lua_Integer i = 1; lua_rawgeti(L, index, i) == LUA_TSTRING; i++, lua_pop(L, 1)) {
    Text cell = bind_check_text(L, -1);
    bool valid;
    if (!cell_normalise(job, &cell, CELL_TIDY, &valid) || !cell_list_add(job, cells, cell)) bind_raise(L, job);
  }
  lua_pop(L, 1);
}

int bind_ingest_pop_column(lua_State *L, const Source *source) {
  lua_Integer column = lua_tointeger(L, -1);
  if (column < 1 || column > source->width) luaL_error(L, "%s has no column %I", source->name, column);
  lua_pop(L, 1);
  return (int)column - 1;
}

static const CellList *field_cells(lua_State *L, Job *job, int index, const char *name) {
  CellList *cells = NULL;
  if (lua_getfield(L, index, name) == LUA_TTABLE) {
    if (!(cells = cell_list_new(job))) bind_raise(L, job);
    bind_ingest_cells(L, job, lua_gettop(L), cells);
  }
  lua_pop(L, 1);
  return cells;
}

static char field_character(lua_State *L, int index, const char *name) {
  const char *string = bind_field_string(L, index, name);
  return string ? string[0] : '\0';
}

static Notes field_notes(lua_State *L, int index) {
  Notes notes = lua_getfield(L, index, "notes") == LUA_TNIL ? NOTES_RECOGNISED
                : lua_toboolean(L, -1)                      ? NOTES_ALL
                                                            : NOTES_NONE;
  lua_pop(L, 1);
  return notes;
}

FileOptions bind_ingest_file_options(lua_State *L, Job *job, int index) {
  return (FileOptions){
      .separator = field_character(L, index, "separator"),
      .encoding = bind_field_string(L, index, "encoding"),
      .dates = bind_field_string(L, index, "dates"),
      .decimal = field_character(L, index, "decimal"),
      .may_have_totals = bind_field_boolean(L, index, "totals"),
      .mixed_currencies = bind_field_boolean(L, index, "mixed_currencies"),
      .notes = field_notes(L, index),
      .skip = (uint64_t)bind_field_integer(L, index, "skip", 0),
      .columns = field_cells(L, job, index, "columns"),
      .missing = field_cells(L, job, index, "missing"),
      .expected = field_cells(L, job, index, "expected"),
  };
}

/* core.open_delimited(engine, path, options) */
static int core_open_delimited(lua_State *L) {
  const char *path = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  FileOptions options = bind_ingest_file_options(L, job, 3);
  return bind_push(L, job, BIND_FILE, delimited_open(job, path, &options));
}

/* file:unpivot(columns, { key, value }) returns another file, to be read in its place. */
static int file_unpivot(lua_State *L) {
  Source *wide = bind_check(L, 1, BIND_FILE);
  luaL_checktype(L, 2, LUA_TTABLE);
  luaL_argcheck(L, lua_rawlen(L, 2) > 0 && lua_istable(L, 3), 2, "nothing to unpivot");
  Job *job = bind_job(L, 1);
  int count = (int)lua_rawlen(L, 2), *columns = bind_alloc(L, job, (size_t)count, sizeof *columns);
  for (int c = 0; c < count; c++) {
    lua_rawgeti(L, 2, c + 1);
    columns[c] = bind_ingest_pop_column(L, wide);
  }
  CellList *names = cell_list_new(job);
  if (!names) bind_raise(L, job);
  bind_ingest_cells(L, job, 3, names);
  luaL_argcheck(L, names->count == 2, 3, "two names expected");
  return bind_push(L, job, BIND_FILE, unpivot_open(job, wide, columns, count, names));
}

typedef struct Matches {
  Shared shared;
  glob_t found;
} Matches;

static void matches_destroy(void *object) { globfree(&((Matches *)object)->found); }

/* core.glob(engine, pattern) lists the paths that match, in no order. */
static int core_glob(lua_State *L) {
  const char *pattern = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  Matches *matches = job_new(job, sizeof *matches, matches_destroy);
  if (!matches) bind_raise(L, job);
  if (glob(pattern, GLOB_NOSORT, NULL, &matches->found) == GLOB_NOSPACE) return luaL_error(L, "not enough memory");
  lua_newtable(L);
  for (size_t m = 0; m < matches->found.gl_pathc; m++) {
    lua_pushstring(L, matches->found.gl_pathv[m]);
    lua_rawseti(L, -2, (lua_Integer)m + 1);
  }
  return 1;
}

static int file_columns(lua_State *L) {
  const Source *source = bind_check(L, 1, BIND_FILE);
  lua_createtable(L, source->width, 0);
  for (int column = 0; column < source->width; column++) {
    bind_push_text(L, cell_list_at(source->names, (size_t)column));
    lua_rawseti(L, -2, column + 1);
  }
  return 1;
}

static void push_row(lua_State *L, const Source *source, const Batch *batch, size_t row, int names) {
  lua_createtable(L, 0, source->width);
  for (int column = 0; column < source->width; column++) {
    if (cell_list_at(source->names, (size_t)column).length == 0) continue;
    lua_rawgeti(L, names, column + 1);
    bind_push_text(L, batch_cell(batch, row, column));
    lua_rawset(L, -3);
  }
}

/* file:rows(names) returns a list of the next row tables; it is empty at the end. */
static int file_rows(lua_State *L) {
  Source *source = bind_check(L, 1, BIND_FILE);
  luaL_checktype(L, 2, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  Batches batches;
  if (!source_next(job, source, &batches)) bind_raise(L, job);
  lua_newtable(L);
  lua_Integer count = 0;
  for (size_t b = 0; b < batches.count; b++) {
    if (!source_require_good(job, source, batches.items[b], "")) bind_raise(L, job);
    for (size_t row = 0; row < batches.items[b]->rows; row++) {
      push_row(L, source, batches.items[b], row, 2);
      lua_rawseti(L, -2, ++count);
    }
  }
  return 1;
}

/* core.fold_name(engine, name) is the same for all names that match. */
static int core_fold_name(lua_State *L) {
  Text name = bind_check_text(L, 2);
  Job *job = bind_job(L, 1);
  bool valid;
  if (!cell_normalise(job, &name, CELL_FOLDED, &valid)) bind_raise(L, job);
  bind_push_text(L, name);
  return 1;
}

/* core.tabulate(engine, reader, { { role, column, is_key }, ... }) */
static int core_tabulate(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  Source *source = bind_ingest_source(L, job, 2);
  int count = (int)lua_rawlen(L, 3);
  TabulatedColumn *columns = bind_alloc(L, job, (size_t)count, sizeof *columns);
  for (int c = 0; c < count; c++, lua_pop(L, 1)) {
    lua_rawgeti(L, 3, c + 1);
    columns[c].role = bind_field_string(L, -1, "role");
    columns[c].use = bind_field_boolean(L, -1, "is_key") ? COLUMN_KEY : COLUMN_READ;
    lua_getfield(L, -1, "column");
    columns[c].column = bind_ingest_pop_column(L, source);
  }
  return bind_push(L, job, BIND_TABLE, tabulate_source(job, source, columns, count));
}

/* core.join(table, here, other, there) changes a table that nothing else holds yet. */
static int core_join(lua_State *L) {
  Table *table = bind_check(L, 1, BIND_TABLE);
  const Table *other = bind_check(L, 3, BIND_TABLE);
  const char *here = luaL_checkstring(L, 2), *there = luaL_checkstring(L, 4);
  Job *job = bind_job(L, 1);
  if (!tabulate_join(job, table, here, other, there)) bind_raise(L, job);
  return 0;
}

void bind_open_ingest(lua_State *L) {
  bind_type(L, BIND_FILE,
            (luaL_Reg[]){{"columns", file_columns}, {"rows", file_rows}, {"unpivot", file_unpivot}, {NULL, NULL}});
  bind_type(L, BIND_REJECTS, (luaL_Reg[]){{"publish", bind_ingest_publish}, {NULL, NULL}});
  static const luaL_Reg functions[] = {
      {"open_delimited", core_open_delimited},
      {"fold_name", core_fold_name},
      {"tabulate", core_tabulate},
      {"join", core_join},
      {"load_facts", bind_ingest_load},
      {"row_fields", bind_ingest_row_fields},
      {"glob", core_glob},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
  bind_ingest_open_reconcile(L);
  bind_ingest_open_sql(L);
}
