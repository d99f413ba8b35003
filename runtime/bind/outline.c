/* Building outlines, and reading their members. */
#include "base/date.h"
#include "bind/members.h"
#include "ingest/twins.h"
#include "outline/reshape.h"
#include "outline/scrub.h"

#include <stdlib.h>
#include <utf8proc.h>

int32_t bind_check_id(lua_State *L, int index, int32_t count) {
  lua_Integer id = luaL_checkinteger(L, index);
  luaL_argcheck(L, id >= 0 && id < count, index, "out of range");
  return (int32_t)id;
}

static int check_ordinal(lua_State *L, int index, int count) {
  lua_Integer ordinal = luaL_checkinteger(L, index);
  luaL_argcheck(L, ordinal >= 1 && ordinal <= count, index, "out of range");
  return (int)ordinal - 1;
}

int bind_optional_level(lua_State *L, int index, const Outline *outline) {
  return lua_isnoneornil(L, index) ? -1 : check_ordinal(L, index, outline->shape.level_count);
}

int bind_check_attribute(lua_State *L, int index, const Outline *outline) {
  return check_ordinal(L, index, outline->shape.attribute_count);
}

Members bind_ids(lua_State *L, Job *job, int index, int32_t count) {
  luaL_checktype(L, index, LUA_TTABLE);
  Members members = {NULL, lua_rawlen(L, index)};
  members.ids = bind_alloc(L, job, members.count, sizeof(int32_t));
  for (size_t i = 0; i < members.count; i++) {
    lua_rawgeti(L, index, (lua_Integer)i + 1);
    members.ids[i] = bind_check_id(L, -1, count);
    lua_pop(L, 1);
  }
  return members;
}

int bind_push_ids(lua_State *L, Members members) {
  lua_createtable(L, (int)members.count, 0);
  for (size_t i = 0; i < members.count; i++) {
    lua_pushinteger(L, members.ids[i]);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int list_length(lua_State *L, int limit) {
  luaL_argcheck(L, lua_istable(L, -1) && lua_rawlen(L, -1) <= (size_t)limit, 2, "a list is missing or too long");
  return (int)lua_rawlen(L, -1);
}

static void read_hierarchies(lua_State *L, OutlineShape *shape) {
  memset(shape->depth, -1, sizeof shape->depth);
  lua_getfield(L, 2, "hierarchies");
  shape->hierarchy_count = list_length(L, OUTLINE_MAX_HIERARCHIES);
  for (int h = shape->hierarchy_count; h-- > 0; lua_pop(L, 1)) {
    lua_rawgeti(L, -1, h + 1);
    for (int depth = list_length(L, OUTLINE_MAX_LEVELS); depth-- > 0; lua_pop(L, 1)) {
      lua_rawgeti(L, -1, depth + 1);
      int level = check_ordinal(L, -1, OUTLINE_MAX_LEVELS);
      shape->depth[h][level] = (int8_t)depth;
      shape->home[level] = (uint8_t)h;
      if (level >= shape->level_count) shape->level_count = level + 1;
      if (h == 0 && level > shape->leaf_level) shape->leaf_level = level;
    }
  }
  luaL_argcheck(L, shape->level_count > 0, 2, "there must be a level");
}

/* core.outline(engine, { name, kind, calendar, hourly, hierarchies = { { level, ... }, ... }, attribute_levels }),
 * where an attribute of the leaves has the level false. */
static int core_outline(lua_State *L) {
  luaL_checktype(L, 2, LUA_TTABLE);
  OutlineShape shape = {.calendar = bind_field_boolean(L, 2, "calendar"), .hourly = bind_field_boolean(L, 2, "hourly")};
  lua_getfield(L, 2, "name");
  memcpy(shape.name, TEXT_QUOTED(bind_check_text(L, -1)), sizeof shape.name);
  lua_getfield(L, 2, "kind");
  shape.kind =
      (OutlineKind)luaL_checkoption(L, -1, NULL, (const char *[]){"sourced", "from_facts", "parent_child", NULL});
  read_hierarchies(L, &shape);
  lua_getfield(L, 2, "attribute_levels");
  shape.attribute_count = list_length(L, OUTLINE_MAX_ATTRIBUTES);
  for (int a = 0; a < shape.attribute_count; a++, lua_pop(L, 1)) {
    shape.attribute_level[a] =
        (int8_t)(lua_rawgeti(L, -1, a + 1) == LUA_TNUMBER ? check_ordinal(L, -1, shape.level_count) : -1);
  }
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_OUTLINE, outline_new(job, &shape));
}

static Outline *self(lua_State *L) { return bind_check(L, 1, BIND_OUTLINE); }
static const Outline *deferred(lua_State *L) { return bind_check_deferred(L, 1); }

static int32_t id_in_whole(const Crown *crown, int32_t member) { return crown ? crown->ids[member] : member; }

/* outline:load(table) returns the new outline and the number of rows. */
static int outline_with(lua_State *L) {
  const Outline *outline = self(L);
  Table *table = bind_check(L, 2, BIND_TABLE);
  Job *job = bind_job(L, 1);
  bind_push(L, job, BIND_OUTLINE,
            twins_settle_members(job, outline, table) ? outline_load(job, outline, table, NULL) : NULL);
  lua_pushinteger(L, (lua_Integer)table->rows);
  return 2;
}

/* outline:with_virtual(key): the new member has the last id. */
static int outline_adding_virtual(lua_State *L) {
  const Outline *outline = self(L);
  Text key = bind_check_text(L, 2);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_OUTLINE, outline_with_virtual(job, outline, key));
}

static void read_origins(lua_State *L, const char *name, int *origins, int count, int old_count) {
  lua_getfield(L, 3, name);
  luaL_checktype(L, -1, LUA_TTABLE);
  for (int i = 0; i < count; i++, lua_pop(L, 1))
    origins[i] = lua_rawgeti(L, -1, i + 1) == LUA_TNUMBER ? check_ordinal(L, -1, old_count) : -1;
  lua_pop(L, 1);
}

/* outline:reshaped(like, { levels, hierarchies, attributes }) takes the shape of another outline. Each list gives the
 * number that an item had, if it had one. */
static int outline_reshaped(lua_State *L) {
  const Outline *outline = self(L);
  const OutlineShape *old = &outline->shape, *shape = &((const Outline *)bind_check(L, 2, BIND_OUTLINE))->shape;
  Reshaping from;
  read_origins(L, "levels", from.levels, shape->level_count, old->level_count);
  read_origins(L, "hierarchies", from.hierarchies, shape->hierarchy_count, old->hierarchy_count);
  read_origins(L, "attributes", from.attributes, shape->attribute_count, old->attribute_count);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_OUTLINE, reshape_outline(job, outline, shape, &from));
}

static int outline_scrubbed(lua_State *L) {
  const Outline *outline = self(L);
  Text mentioned;
  mentioned.bytes = luaL_checklstring(L, 2, &mentioned.length);
  Job *job = bind_job(L, 1);
  return bind_push(L, job, BIND_OUTLINE, scrub_outline(job, outline, mentioned));
}

static int outline_moves(lua_State *L) {
  lua_pushinteger(L, deferred(L)->moves);
  return 1;
}

/* outline:stand_in(level, id): the member that takes this one's facts at that level. */
static int outline_stand_in_at(lua_State *L) {
  const Outline *outline = self(L);
  int level = check_ordinal(L, 2, outline->shape.level_count);
  lua_pushinteger(L, outline_stand_in(outline, level, bind_check_id(L, 3, outline->count)));
  return 1;
}

static int outline_length(lua_State *L) {
  lua_pushinteger(L, deferred(L)->count);
  return 1;
}

static int outline_signed(lua_State *L) {
  lua_pushboolean(L, !bind_crown(deferred(L)) && self(L)->signs != NULL);
  return 1;
}

/* outline:member(id) returns its key, label, level and parent. */
static int outline_member(lua_State *L) {
  const Crown *crown = bind_crown(deferred(L));
  int32_t member = bind_check_id(L, 2, deferred(L)->count);
  if (crown && crown_find(crown, member) < 0) crown = NULL;
  if (crown) member = crown_find(crown, member);
  const Outline *outline = bind_top_or_whole(L, crown);
  bind_push_text(L, outline_key(outline, member));
  bind_push_text(L, outline_label(outline, member));
  lua_pushinteger(L, outline_level(outline, member) + 1);
  int32_t parent = outline_parent(outline, outline_home(outline, member), member);
  if (parent < 0)
    lua_pushnil(L);
  else
    lua_pushinteger(L, id_in_whole(crown, parent));
  bind_push_number(L, outline->signs ? outline->signs[member] : number_decimal(1, 0));
  return 5;
}

static int outline_children(lua_State *L) {
  const Outline *outline = self(L);
  int32_t member = bind_check_id(L, 2, outline->count);
  const Walk *walk = &outline->walks[outline_home(outline, member)];
  lua_newtable(L);
  lua_Integer count = 0;
  for (int32_t at = walk->position[member] + 1; at < walk->end[member]; at = walk->end[walk->members[at]]) {
    lua_pushinteger(L, walk->members[at]);
    lua_rawseti(L, -2, ++count);
  }
  return 1;
}

/* outline:period(id) returns its first and last date and its span, or nothing. */
static int outline_period(lua_State *L) {
  const Outline *outline = self(L);
  int32_t member = bind_check_id(L, 2, outline->count);
  if (!outline->start_day || outline->end_day[member] < outline->start_day[member]) return 0;
  char date[DATE_TEXT_SIZE];
  date_format(outline->start_day[member], date);
  lua_pushstring(L, date);
  date_format(outline->end_day[member], date);
  lua_pushstring(L, date);
  lua_pushinteger(L, outline->end_day[member] - outline->start_day[member] + 1);
  return 3;
}

/* outline:attribute(attribute, id) */
static int outline_attribute_text(lua_State *L) {
  const Outline *outline = self(L);
  int attribute = bind_check_attribute(L, 2, outline);
  bind_push_text(
      L, outline_value(outline, attribute, outline_attribute(outline, attribute, bind_check_id(L, 3, outline->count))));
  return 1;
}

static const Outline *with_values(lua_State *L, int attribute) {
  const Crown *crown = bind_crown(deferred(L));
  return crown && crown_has_attribute(crown, attribute) ? crown->top : self(L);
}

/* outline:value(attribute, code) */
static int outline_value_text(lua_State *L) {
  int attribute = bind_check_attribute(L, 2, deferred(L));
  const Outline *outline = with_values(L, attribute);
  bind_push_text(L, outline_value(outline, attribute, bind_check_id(L, 3, outline->values[attribute]->count)));
  return 1;
}

/* A string or a number, as a cell that held it would be read. */
static Text check_name_part(lua_State *L, Job *job, int index) {
  if (lua_type(L, index) == LUA_TNUMBER) return bind_spell_number(L, index, bind_alloc(L, job, NUMBER_TEXT_SIZE, 1));
  Text text = bind_check_text(L, index);
  utf8proc_uint8_t *composed = NULL;
  size_t ascii = 0;
  while (ascii < text.length && (unsigned char)text.bytes[ascii] < 0x80) ascii++;
  if (ascii == text.length) return text;
  utf8proc_ssize_t length = utf8proc_map((const utf8proc_uint8_t *)text.bytes, (utf8proc_ssize_t)text.length, &composed,
                                         UTF8PROC_STABLE | UTF8PROC_COMPOSE);
  char *copy = length < 0 ? NULL : job_alloc(job, (size_t)length, 1);
  if (copy) text = (Text){memcpy(copy, composed, (size_t)length), (size_t)length};
  free(composed);
  if (job_failed(job)) bind_raise(L, job);
  return text;
}

/* One part, or a path as a list of them. */
static Name check_name(lua_State *L, Job *job, int index) {
  Name name = {.is_path = lua_istable(L, index)};
  name.count = name.is_path ? lua_rawlen(L, index) : 1;
  luaL_argcheck(L, name.count > 0, index, "the path is empty");
  Text *parts = bind_alloc(L, job, name.count, sizeof *parts);
  for (size_t i = 0; i < name.count; i++, lua_pop(L, 1)) {
    if (name.is_path)
      lua_rawgeti(L, index, (lua_Integer)i + 1);
    else
      lua_pushvalue(L, index);
    parts[i] = check_name_part(L, job, -1);
  }
  name.parts = parts;
  return name;
}

typedef struct Search {
  Job *job;
  Name name;
  int level;
  const Crown *crown; /* NULL where it is the whole that is searched */
  const Outline *outline;
} Search;

/* Only the whole can say what is near a name that is not found. */
static Search check_search(lua_State *L, bool must_find) {
  Search search = {.level = bind_optional_level(L, 3, deferred(L)), .crown = bind_crown(deferred(L))};
  search.job = bind_job(L, 1);
  search.name = check_name(L, search.job, 2);
  if (search.crown && (!crown_knows_name(search.crown, search.name, search.level) ||
                       (must_find && !naming_fits_any(search.crown->top, search.name, search.level)))) {
    search.crown = NULL;
  }
  search.outline = bind_top_or_whole(L, search.crown);
  return search;
}

/* outline:find_all(name, level) */
static int outline_find_all(lua_State *L) {
  Search search = check_search(L, true);
  Members found;
  if (!naming_find(search.job, search.outline, search.name, search.level, &found)) bind_raise(L, search.job);
  for (size_t i = 0; i < found.count; i++) found.ids[i] = id_in_whole(search.crown, found.ids[i]);
  return bind_push_ids(L, found);
}

/* outline:has(name, level) */
static int outline_has(lua_State *L) {
  Search search = check_search(L, false);
  lua_pushboolean(L, naming_fits_any(search.outline, search.name, search.level));
  return 1;
}

/* outline:find(name, level) */
static int outline_find(lua_State *L) {
  Search search = check_search(L, true);
  int32_t member;
  if (!naming_find_one(search.job, search.outline, search.name, search.level, &member)) bind_raise(L, search.job);
  lua_pushinteger(L, id_in_whole(search.crown, member));
  return 1;
}

/* outline:find_value(attribute, value) returns its code. */
static int outline_find_value(lua_State *L) {
  int attribute = bind_check_attribute(L, 2, deferred(L));
  const Outline *outline = with_values(L, attribute);
  Job *job = bind_job(L, 1);
  int32_t code;
  if (!naming_find_value(job, outline, attribute, check_name_part(L, job, 3), &code)) bind_raise(L, job);
  lua_pushinteger(L, code);
  return 1;
}

void bind_open_outline(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"load", outline_with},
      {"with_virtual", outline_adding_virtual},
      {"reshaped", outline_reshaped},
      {"scrubbed", outline_scrubbed},
      {"moves", outline_moves},
      {"stand_in", outline_stand_in_at},
      {"__len", outline_length},
      {"signed", outline_signed},
      {"member", outline_member},
      {"children", outline_children},
      {"period", outline_period},
      {"attribute", outline_attribute_text},
      {"value", outline_value_text},
      {"find", outline_find},
      {"has", outline_has},
      {"find_all", outline_find_all},
      {"find_value", outline_find_value},
      {NULL, NULL},
  };
  bind_type(L, BIND_OUTLINE, methods);
  luaL_setfuncs(L, (luaL_Reg[]){{"outline", core_outline}, {NULL, NULL}}, 0);
}
