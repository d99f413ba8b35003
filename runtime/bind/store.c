/* Changing a cube's segments. Each function takes (engine, segments, dimension count, ...) and returns a new list. */
#include "bind/frames.h"
#include "store/builder.h"
#include "store/clear.h"
#include "store/cluster.h"
#include "store/partition.h"

static Frames check_facts(lua_State *L, Job *job, int index, int dimension_count, bool stored) {
  Frames frames = bind_paged_frames(L, job, index);
  for (size_t i = 0; i < frames.count; i++) {
    bool fits = frames.items[i]->column_count >= dimension_count;
    for (int d = 0; fits && stored && d < dimension_count; d++) fits = frames.items[i]->columns[d].ranges != NULL;
    luaL_argcheck(L, fits, index, "not facts of that many dimensions");
  }
  return frames;
}

static Clearing check_clearing(lua_State *L, Job *job, bool stored) {
  lua_Integer count = luaL_checkinteger(L, 3);
  luaL_argcheck(L, count >= 1 && count <= SCAN_MAX_FILTERS, 3, "out of range");
  Clearing clearing = {check_facts(L, job, 2, (int)count, stored), (int)count, NULL, 0};
  if (stored) clearing.measures = bind_strings(L, job, 4, &clearing.measure_count);
  return clearing;
}

int bind_push_segments(lua_State *L, Job *job, int index, Frames given, Frames left) {
  bind_push_frames(L, job, left);
  lua_createtable(L, 0, (int)given.count);
  for (size_t i = 0; lua_istable(L, index) && i < given.count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    lua_rawsetp(L, -2, given.items[i]);
  }
  for (size_t i = 0; i < left.count; i++) {
    if (lua_rawgetp(L, -1, left.items[i]) == LUA_TNIL)
      lua_pop(L, 1);
    else
      lua_rawseti(L, -3, (lua_Integer)i + 1);
  }
  lua_pop(L, 1);
  return 1;
}

/* (..., measures, filters) */
static int core_clear_slice(lua_State *L) {
  lua_settop(L, 5);
  Job *job = bind_job(L, 1);
  Clearing clearing = check_clearing(L, job, true);
  int count;
  const Filter *filters = bind_filters(L, job, 5, &count);
  Frames left = {0};
  (void)clear_slice(job, &clearing, filters, count, &left);
  return bind_push_segments(L, job, 2, clearing.segments, left);
}

/* (..., measures, segments that name the cells) */
static int core_clear_cells(lua_State *L) {
  Job *job = bind_job(L, 1);
  Clearing clearing = check_clearing(L, job, true);
  Frames left = {0};
  (void)clear_cells(job, &clearing, check_facts(L, job, 5, clearing.dimension_count, true), &left);
  return bind_push_segments(L, job, 2, clearing.segments, left);
}

static int core_clear_unused(lua_State *L) {
  Job *job = bind_job(L, 1);
  Clearing clearing = check_clearing(L, job, false);
  Frames left = {0};
  (void)clear_unused(job, clearing.segments, clearing.dimension_count, &left);
  return bind_push_segments(L, job, 2, clearing.segments, left);
}

/* (..., outlines, time): clusters one frame. An outline is false for an attribute; `time` counts columns from 1. */
static int core_segments(lua_State *L) {
  Frame *cells = bind_check(L, 2, BIND_FRAME);
  lua_Integer time = luaL_optinteger(L, 5, 0) - 1;
  luaL_checktype(L, 4, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  int count = check_clearing(L, job, false).dimension_count;
  const Outline *outlines[BUILDER_MAX_DIMENSIONS] = {0};
  for (int d = 0; d < count; d++, lua_pop(L, 1)) {
    if (lua_rawgeti(L, 4, d + 1) == LUA_TUSERDATA) outlines[d] = bind_check(L, lua_gettop(L), BIND_OUTLINE);
  }
  luaL_argcheck(L, time < count && (time < 0 || outlines[time]), 5, "not a column of members");
  const char **names = bind_alloc(L, job, (size_t)cells->column_count, sizeof *names);
  for (int c = 0; c < cells->column_count; c++) names[c] = cells->columns[c].name;
  Builder *builder =
      builder_new(job, names, cells->column_count, count, (int)time, time < 0 ? NULL : outlines[time], false);
  Frames segments = {0};
  (void)(builder && builder_append(job, builder, (Frames){&cells, 1}, 0) &&
         builder_finish(job, builder, outlines, NULL, &segments));
  return bind_push_frames(L, job, segments);
}

/* (..., like): gives one frame the blocks of another with the same rows. It returns nothing if that has none. */
static int core_segments_like(lua_State *L) {
  const Frame *cells = bind_check(L, 2, BIND_FRAME), *like = bind_check_paged(L, 4);
  luaL_argcheck(L, like->rows == cells->rows, 4, "not the same rows");
  if (!like->blocks) return 0;
  Job *job = bind_job(L, 1);
  Frames segments = {0};
  (void)cluster_in_blocks(job, cells, like->blocks, check_clearing(L, job, false).dimension_count, &segments);
  return bind_push_frames(L, job, segments);
}

/* (..., column, grouping): cuts one segment. */
static int core_partition(lua_State *L) {
  const Frame *segment = bind_check(L, 2, BIND_FRAME);
  const char *column = luaL_checkstring(L, 4);
  const Grouping *grouping = bind_check(L, 5, BIND_GROUPING);
  Job *job = bind_job(L, 1);
  Frames parts = {0};
  (void)partition_split(job, segment, check_clearing(L, job, false).dimension_count, column, grouping, &parts);
  return bind_push_frames(L, job, parts);
}

/* segment:renamed(names) gives each column the name that the table has for it, or drops it for false. It reads no cell.
 */
static int segment_renamed(lua_State *L) {
  const Frame *segment = bind_check_paged(L, 1);
  luaL_checktype(L, 2, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  Frame *result = frame_new(job, segment->rows);
  if (result) result->blocks = shared_retain(segment->blocks);
  for (int c = 0; result && c < segment->column_count; c++, lua_pop(L, 1)) {
    const Column *column = &segment->columns[c];
    int given = lua_getfield(L, 2, column->name);
    if (given == LUA_TBOOLEAN) continue;
    if (!frame_put_column(job, result, given == LUA_TSTRING ? lua_tostring(L, -1) : column->name, column))
      result = NULL;
  }
  return bind_push(L, job, BIND_FRAME, result);
}

/* segment:unmasked() shares no page that holds a cleared cell. */
static int segment_unmasked(lua_State *L) {
  const Frame *segment = bind_check_paged(L, 1);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_FRAME, paging_unmasked(job, segment));
}

/* segment:range(column) returns its least and greatest id, or nothing if it keeps none. */
static int segment_range(lua_State *L) {
  const Column *column = frame_find(bind_check_paged(L, 1), luaL_checkstring(L, 2));
  if (!column || !column->ranges) return 0;
  lua_pushinteger(L, column->ranges->whole.least);
  lua_pushinteger(L, column->ranges->whole.greatest);
  return 2;
}

void bind_open_store(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"clear_slice", core_clear_slice},
      {"clear_cells", core_clear_cells},
      {"clear_unused", core_clear_unused},
      {"segments", core_segments},
      {"segments_like", core_segments_like},
      {"partition", core_partition},
      {NULL, NULL},
  };
  bind_type(L, BIND_FRAME,
            (luaL_Reg[]){
                {"renamed", segment_renamed}, {"unmasked", segment_unmasked}, {"range", segment_range}, {NULL, NULL}});
  luaL_setfuncs(L, functions, 0);
}
