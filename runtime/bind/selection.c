/* Selections and groupings: making them from an outline, and combining them. */
#include "bind/members.h"
#include "frame/frame.h"
#include "outline/subset.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static Outline *outline_at_1(lua_State *L) { return bind_check(L, 1, BIND_OUTLINE); }
static const Outline *deferred_at_1(lua_State *L) { return bind_check_deferred(L, 1); }

static Selection *check_selection(lua_State *L, int index, int32_t size) {
  Selection *selection = bind_check(L, index, BIND_SELECTION);
  luaL_argcheck(L, selection->size == size, index, "the selection is of another outline");
  return selection;
}

static Selection *selection_of(lua_State *L, Job *job, int index, int32_t size) {
  Members members = bind_ids(L, job, index, size);
  Selection *selection = selection_new(job, size);
  for (size_t i = 0; selection && i < members.count; i++) selection_add(selection, members.ids[i]);
  if (!selection) bind_raise(L, job);
  return selection_seal(selection);
}

/* outline:exactly(ids): not what is under them. */
static int outline_exactly(lua_State *L) {
  const Outline *outline = deferred_at_1(L);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, selection_of(L, job, 2, outline->count));
}

static int outline_everything(lua_State *L) {
  const Outline *outline = deferred_at_1(L);
  Job *job = bind_job(L, 1);
  Selection *selection = selection_new(job, outline->count);
  if (selection) selection_add_run(selection, 0, outline->count);
  return bind_push(L, job, BIND_SELECTION, selection_seal(selection));
}

/* outline:named(texts) */
static int outline_named(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  luaL_checktype(L, 2, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  Selection *selection = selection_new(job, outline->count);
  for (lua_Integer i = 1; selection && lua_rawgeti(L, 2, i) != LUA_TNIL; i++, lua_pop(L, 1))
    naming_select(outline, bind_check_text(L, -1), selection);
  return bind_push(L, job, BIND_SELECTION, selection_seal(selection));
}

/* The crown, if it can answer; the members then become its own. */
static const Crown *crown_for(lua_State *L, Members members, int level) {
  const Crown *crown = bind_crown(deferred_at_1(L));
  if (!crown || !crown_has_level(crown, level) || !crown_has_members(crown, members)) return NULL;
  for (size_t i = 0; i < members.count; i++) members.ids[i] = crown_find(crown, members.ids[i]);
  return crown;
}

static int push_selection(lua_State *L, Job *job, const Crown *crown, const Selection *selection) {
  return bind_push(L, job, BIND_SELECTION, crown ? crown_selection(job, crown, selection) : selection);
}

/* outline:under(ids, level) */
static int outline_under(lua_State *L) {
  int level = bind_optional_level(L, 3, deferred_at_1(L));
  Job *job = bind_job(L, 1);
  Members members = bind_ids(L, job, 2, deferred_at_1(L)->count);
  const Crown *crown = crown_for(L, members, level);
  return push_selection(L, job, crown, subset_under(job, bind_top_or_whole(L, crown), members, level));
}

/* outline:between(from, to, level) */
static int outline_between(lua_State *L) {
  const Outline *outline = deferred_at_1(L);
  int32_t ends[2];
  for (int e = 0; e < 2; e++)
    ends[e] = lua_isnoneornil(L, 2 + e) ? OUTLINE_NONE : bind_check_id(L, 2 + e, outline->count);
  int level = bind_optional_level(L, 4, outline);
  const Crown *crown = crown_for(L, (Members){ends + (ends[0] < 0), (size_t)(ends[0] >= 0) + (ends[1] >= 0)}, level);
  Job *job = bind_job(L, 1);
  return push_selection(L, job, crown, subset_between(job, bind_top_or_whole(L, crown), ends[0], ends[1], level));
}

static int check_level(lua_State *L, int index, const Outline *outline) {
  luaL_checkinteger(L, index);
  return bind_optional_level(L, index, outline);
}

/* outline:leaves(grain) */
static int outline_leaves(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  int grain = check_level(L, 2, outline);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, subset_leaves(job, outline, grain));
}

/* outline:at_level(level): the members that are really there. */
static int outline_at_level(lua_State *L) {
  int level = check_level(L, 2, deferred_at_1(L));
  const Crown *crown = bind_crown(deferred_at_1(L));
  int32_t size = deferred_at_1(L)->count;
  const Outline *outline = bind_top_or_whole(L, crown);
  Job *job = bind_job(L, 1);
  Selection *selection = selection_new(job, size);
  for (int32_t m = 0; selection && m < outline->count; m++) {
    if (outline_level(outline, m) == level && !outline_is_virtual(outline, m))
      selection_add(selection, crown ? crown->ids[m] : m);
  }
  /* The ids between a crown's are leaves. */
  for (int32_t m = 0; selection && crown && level == outline->shape.leaf_level && m <= outline->count; m++) {
    int32_t first = m ? crown->ids[m - 1] + 1 : 0, end = m < outline->count ? crown->ids[m] : size;
    if (first < end) selection_add_run(selection, first, end);
  }
  return bind_push(L, job, BIND_SELECTION, selection_seal(selection));
}

/* outline:counted_at(depth) */
static int outline_counted_at(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  int depth = lua_isnoneornil(L, 2) ? -1 : bind_check_id(L, 2, OUTLINE_MAX_DEPTH + 2);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, subset_counted_at(job, outline, depth));
}

/* outline:top(selection): the nearest common ancestor, or nothing. */
static int outline_top(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  int32_t top = subset_top(outline, check_selection(L, 2, outline->count));
  if (top < 0)
    lua_pushnil(L);
  else
    lua_pushinteger(L, top);
  return 1;
}

static int outline_by_level(lua_State *L) {
  int level = check_level(L, 2, deferred_at_1(L));
  const Crown *crown = crown_for(L, (Members){0}, level);
  Job *job = bind_job(L, 1);
  const Grouping *grouping = grouping_by_level(job, bind_top_or_whole(L, crown), level);
  return bind_push(L, job, BIND_GROUPING, crown ? crown_grouping(job, crown, grouping, true) : grouping);
}

/* outline:by_depth(hierarchy, depth): with no depth, each member is alone. */
static int outline_by_depth(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  lua_Integer hierarchy = luaL_checkinteger(L, 2);
  luaL_argcheck(L, hierarchy >= 1 && hierarchy <= outline->shape.hierarchy_count, 2, "out of range");
  int depth = lua_isnoneornil(L, 3) ? OUTLINE_MAX_DEPTH : bind_check_id(L, 3, OUTLINE_MAX_DEPTH + 1);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_GROUPING, grouping_by_depth(job, outline, (int)hierarchy - 1, depth));
}

/* outline:by_weight(top) */
static int outline_by_weight(lua_State *L) {
  const Outline *outline = outline_at_1(L);
  int32_t top = lua_isnoneornil(L, 2) ? OUTLINE_NONE : bind_check_id(L, 2, outline->count);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_GROUPING, grouping_by_weight(job, outline, top));
}

static int outline_by_attribute(lua_State *L) {
  int attribute = bind_check_attribute(L, 2, deferred_at_1(L));
  const Crown *crown = bind_crown(deferred_at_1(L));
  if (crown && !crown_has_attribute(crown, attribute)) crown = NULL;
  Job *job = bind_job(L, 1);
  const Grouping *grouping = grouping_by_attribute(job, bind_top_or_whole(L, crown), attribute);
  return bind_push(L, job, BIND_GROUPING, crown ? crown_grouping(job, crown, grouping, false) : grouping);
}

static int grouping_length(lua_State *L) {
  lua_pushinteger(L, ((const Grouping *)bind_check(L, 1, BIND_GROUPING))->count);
  return 1;
}

/* grouping:members(codes): those in the groups. */
static int grouping_members(lua_State *L) {
  const Grouping *grouping = bind_check(L, 1, BIND_GROUPING);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, subset_in_groups(job, grouping, selection_of(L, job, 2, grouping->count)));
}

/* grouping:groups(selection): the ids of the groups that its members are in, in order. */
static int grouping_groups(lua_State *L) {
  const Grouping *grouping = bind_check(L, 1, BIND_GROUPING);
  const Selection *members = check_selection(L, 2, grouping->size);
  Job *job = bind_job(L, 1);
  const Selection *codes = subset_groups_of(job, grouping, members);
  if (!codes) bind_raise(L, job);
  Members groups = {selection_list(job, codes), (size_t)codes->count};
  if (!groups.ids) bind_raise(L, job);
  for (size_t i = 0; i < groups.count; i++) groups.ids[i] = grouping->ids[groups.ids[i]];
  return bind_push_ids(L, groups);
}

/* grouping:codes(selection): the selection of the groups that its members are in. */
static int grouping_codes(lua_State *L) {
  const Grouping *grouping = bind_check(L, 1, BIND_GROUPING);
  const Selection *members = check_selection(L, 2, grouping->size);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, subset_groups_of(job, grouping, members));
}

/* grouping:group_of(member): the id that stands for its group. */
static int grouping_group_of(lua_State *L) {
  const Grouping *grouping = bind_check(L, 1, BIND_GROUPING);
  lua_pushinteger(L, grouping->ids[grouping->codes[bind_check_id(L, 2, grouping->size)]]);
  return 1;
}

/* grouping:respects(selection) */
static int grouping_respects(lua_State *L) {
  const Grouping *grouping = bind_check(L, 1, BIND_GROUPING);
  const Selection *members = check_selection(L, 2, grouping->size);
  Job *job = bind_job(L, 1);
  bool respects;
  if (!subset_respects(job, grouping, members, &respects)) bind_raise(L, job);
  lua_pushboolean(L, respects);
  return 1;
}

/* grouping:agrees(older) */
static int grouping_agrees_with(lua_State *L) {
  lua_pushboolean(L, grouping_agrees(bind_check(L, 1, BIND_GROUPING), bind_check(L, 2, BIND_GROUPING)));
  return 1;
}

static int grouping_with(lua_State *L) {
  const Grouping *a = bind_check(L, 1, BIND_GROUPING), *b = bind_check(L, 2, BIND_GROUPING);
  luaL_argcheck(L, a->size == b->size, 2, "the grouping is of another outline");
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_GROUPING, grouping_pair(job, a, b));
}

static int selection_length(lua_State *L) {
  lua_pushinteger(L, ((const Selection *)bind_check(L, 1, BIND_SELECTION))->count);
  return 1;
}

static int selection_holds(lua_State *L) {
  const Selection *selection = bind_check(L, 1, BIND_SELECTION);
  lua_pushboolean(L, selection_has(selection, bind_check_id(L, 2, selection->size)));
  return 1;
}

/* selection:fingerprint(): 16 bytes that only equal selections share. */
static int selection_fingerprint(lua_State *L) {
  const Selection *selection = bind_check(L, 1, BIND_SELECTION);
  XXH128_hash_t hash = XXH3_128bits(selection->words, ((size_t)selection->size / 32 + 1) * sizeof(uint32_t));
  lua_pushlstring(L, (const char *)&hash, sizeof hash);
  return 1;
}

static int combine(lua_State *L, SelectionOperator how) {
  const Selection *a = bind_check(L, 1, BIND_SELECTION), *b = bind_check(L, 2, BIND_SELECTION);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_SELECTION, selection_combine(job, a, how, b));
}

static int selection_union(lua_State *L) { return combine(L, SELECTION_UNION); }
static int selection_intersection(lua_State *L) { return combine(L, SELECTION_INTERSECTION); }
static int selection_difference(lua_State *L) { return combine(L, SELECTION_DIFFERENCE); }

/* selection:frame(column): a row for each member. */
static int selection_frame(lua_State *L) {
  const Selection *selection = bind_check(L, 1, BIND_SELECTION);
  const char *column = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  size_t count = (size_t)selection->count;
  int32_t *ids = selection_list(job, selection);
  Frame *frame = ids ? frame_new(job, count) : NULL;
  return bind_push(L, job, BIND_FRAME,
                   frame && frame_put(job, frame, column, vector_from_ids(job, ids, count)) ? frame : NULL);
}

void bind_open_selection(lua_State *L) {
  static const luaL_Reg of_outlines[] = {
      {"exactly", outline_exactly},
      {"everything", outline_everything},
      {"named", outline_named},
      {"under", outline_under},
      {"between", outline_between},
      {"leaves", outline_leaves},
      {"top", outline_top},
      {"counted_at", outline_counted_at},
      {"at_level", outline_at_level},
      {"by_level", outline_by_level},
      {"by_depth", outline_by_depth},
      {"by_weight", outline_by_weight},
      {"by_attribute", outline_by_attribute},
      {NULL, NULL},
  };
  static const luaL_Reg of_groupings[] = {
      {"__len", grouping_length},      {"members", grouping_members},    {"groups", grouping_groups},
      {"with", grouping_with},         {"codes", grouping_codes},        {"group_of", grouping_group_of},
      {"respects", grouping_respects}, {"agrees", grouping_agrees_with}, {NULL, NULL},
  };
  static const luaL_Reg of_selections[] = {
      {"__len", selection_length},
      {"has", selection_holds},
      {"fingerprint", selection_fingerprint},
      {"__bor", selection_union},
      {"__band", selection_intersection},
      {"__sub", selection_difference},
      {"frame", selection_frame},
      {NULL, NULL},
  };
  bind_type(L, BIND_OUTLINE, of_outlines);
  bind_type(L, BIND_GROUPING, of_groupings);
  bind_type(L, BIND_SELECTION, of_selections);
}
