/* The scans: grouping the selected rows of many frames, or collecting them. */
#include "scan/group.h"

#include "bind/frames.h"
#include "scan/collect.h"
#include "scan/leaves.h"
#include "scan/postings.h"

static void read_key(lua_State *L, void *item) {
  const char *column = bind_field_name(L, "column"), *name = bind_field_string(L, -1, "name");
  *(GroupKey *)item = (GroupKey){column, name ? name : column, bind_field_object(L, -1, "grouping", BIND_GROUPING)};
}

static void read_value(lua_State *L, void *item) {
  GroupValue *value = item;
  value->name = bind_field_name(L, "name");
  value->column = bind_field_string(L, -1, "column");
  static const char *const reductions[] = {"sum",  "min",   "max",  "count",    "stddev", "percentile",
                                           "mode", "first", "last", "distinct", NULL};
  lua_getfield(L, -1, "reduce");
  lua_getfield(L, -2, "fraction");
  value->reduction = (Reduction)luaL_checkoption(L, -2, NULL, reductions);
  value->fraction = lua_tonumber(L, -1);
  lua_pop(L, 2);
  if (!value->column && value->reduction != REDUCE_COUNT && value->reduction != REDUCE_DISTINCT)
    luaL_error(L, "the value '%s' needs a column", value->name);
  if (!(value->fraction >= 0 && value->fraction <= 1)) luaL_error(L, "a fraction must be from 0 to 1");
  if (!accumulator_needs_codes(value->reduction)) return;
  if (lua_getfield(L, -1, "of") != LUA_TTABLE) luaL_error(L, "the value '%s' needs 'of'", value->name);
  read_key(L, &value->of);
  lua_pop(L, 1);
}

/* Adds to the fields of the table at `index`, if there is one. */
static void report_counts(lua_State *L, int index, ScanCounts counts) {
  if (!lua_istable(L, index)) return;
  const char *names[] = {"segments", "segments_read", "blocks", "blocks_read", "rows_read", "indexed"};
  size_t values[] = {counts.segments,    counts.segments_read, counts.blocks,
                     counts.blocks_read, counts.rows_read,     counts.indexed};
  for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
    lua_pushinteger(L, bind_field_integer(L, index, names[i], 0) + (lua_Integer)values[i]);
    lua_setfield(L, index, names[i]);
  }
}

static int push_groups(lua_State *L, Frame *(*group)(Job *job, const GroupRequest *request, ScanCounts *counts)) {
  lua_settop(L, 6);
  Job *job = bind_job(L, 1);
  GroupRequest request = {.inputs = bind_paged_frames(L, job, 2)};
  request.keys = bind_items(L, job, 3, sizeof(GroupKey), read_key, &request.key_count);
  request.values = bind_items(L, job, 4, sizeof(GroupValue), read_value, &request.value_count);
  request.filters = bind_filters(L, job, 5, &request.filter_count);
  for (int v = 0; request.value_count > 1 && v < request.value_count; v++) {
    luaL_argcheck(L, !accumulator_needs_codes(request.values[v].reduction), 4,
                  "a value with 'of' must be the only one");
  }
  ScanCounts counts;
  bind_push(L, job, BIND_FRAME, group(job, &request, &counts));
  report_counts(L, 6, counts);
  return 1;
}

/* core.group(engine, frames, keys, values, filters, counts), with keys of `{ column, name, grouping }` and values of
 * `{ name, column, reduce, of }`. */
static int core_group(lua_State *L) { return push_groups(L, group_frames); }

/* Likewise, where the keys are the leaves of every dimension. */
static int core_leaves(lua_State *L) { return push_groups(L, leaves_group); }

/* core.collect(engine, frames, columns, filters, counts) */
static int core_collect(lua_State *L) {
  lua_settop(L, 5);
  Job *job = bind_job(L, 1);
  ScanRequest request = {.inputs = bind_paged_frames(L, job, 2)};
  int count;
  const char **columns = bind_strings(L, job, 3, &count);
  request.filters = bind_filters(L, job, 4, &request.filter_count);
  ScanCounts counts;
  bind_push(L, job, BIND_FRAME, collect_rows(job, request, columns, count, &counts));
  report_counts(L, 5, counts);
  return 1;
}

/* frame:split(filters) returns the rows that they select, and the others. */
static int frame_split(lua_State *L) {
  Frame *frame = bind_check(L, 1, BIND_FRAME), *selected = NULL, *others = NULL;
  Job *job = bind_job(L, 1);
  int count;
  const Filter *filters = bind_filters(L, job, 2, &count);
  (void)collect_split(job, frame, filters, count, &selected, &others);
  return bind_push(L, job, BIND_FRAME, selected) + bind_push(L, job, BIND_FRAME, others);
}

/* core.index(engine, segments, column, room) returns the bytes of its indexes. */
static int core_index(lua_State *L) {
  const char *name = luaL_checkstring(L, 3);
  size_t room = (size_t)luaL_optinteger(L, 4, LUA_MAXINTEGER);
  Job *job = bind_job(L, 1);
  Frames segments = bind_paged_frames(L, job, 2);
  if (!postings_build(job, segments, name, room)) bind_raise(L, job);
  lua_pushinteger(L, (lua_Integer)postings_bytes(segments, name));
  return 1;
}

void bind_open_group(lua_State *L) {
  bind_type(L, BIND_FRAME, (luaL_Reg[]){{"split", frame_split}, {NULL, NULL}});
  luaL_setfuncs(L,
                (luaL_Reg[]){{"group", core_group},
                             {"leaves", core_leaves},
                             {"collect", core_collect},
                             {"index", core_index},
                             {NULL, NULL}},
                0);
}
