/* A grid's first positions, as the tables of a cuboid.Crosstab. */
#include "base/display.h"
#include "bind/grid.h"
#include "export/crosstab.h"
#include "export/listing_texts.h"

/* The names of a heading's and a position's fields, which lie on the stack in this order while an axis is pushed. */
enum { ID, DEPTH, PARENT_ID, KEY, LABEL, LEVEL, TOTAL, PARENT, NAME_COUNT };

static const char *const NAMES[NAME_COUNT] = {"id", "depth", "parent_id", "key", "label", "level", "total", "parent"};

static void set_integer(lua_State *L, int name, lua_Integer value) {
  lua_pushvalue(L, name);
  lua_pushinteger(L, value);
  lua_rawset(L, -3);
}

/* Returns whether it names a member. */
static bool push_heading(lua_State *L, const Listing *listing, int field, size_t record, int names) {
  const ListingColumn *column = &listing->columns[field];
  int32_t id = vector_id(column->vector, record);
  lua_createtable(L, 0, id < 0 ? 2 : 5);
  if (id < 0) return false;
  bool is_member = column->attribute < 0;
  int32_t parent = is_member ? listing_parent(column, id) : -1;
  set_integer(L, names + ID, id);
  set_integer(L, names + DEPTH, is_member ? listing_depth(column, id) : 0);
  if (parent >= 0) set_integer(L, names + PARENT_ID, parent);
  Text label = listing_text(listing, field, id);
  Text key = is_member ? outline_key(column->outline, listing_member(column, id)) : label;
  lua_pushvalue(L, names + KEY);
  bind_push_text(L, key);
  lua_pushvalue(L, names + LABEL);
  if (label.bytes == key.bytes && label.length == key.length)
    lua_pushvalue(L, -2);
  else
    bind_push_text(L, label);
  lua_rawset(L, -5);
  lua_rawset(L, -3);
  return true;
}

static void push_axis(lua_State *L, Job *job, const Listing *listing, const CrosstabAxis *axis, int first_field,
                      int end_field, const bool *is_tree) {
  const uint32_t *parents = crosstab_parents(job, listing, axis, first_field, end_field, is_tree);
  if (!parents) bind_raise(L, job);
  luaL_checkstack(L, NAME_COUNT + LUA_MINSTACK, NULL);
  lua_createtable(L, (int)axis->shown, 1);
  bind_set_integer(L, "hidden", (lua_Integer)(axis->count - axis->shown));
  int names = lua_gettop(L) + 1;
  for (int name = 0; name < NAME_COUNT; name++) lua_pushstring(L, NAMES[name]);
  for (size_t position = 0; position < axis->shown; position++) {
    int level = 0;
    listing_fetch_ahead(listing, axis->records[position]);
    lua_createtable(L, end_field - first_field, 2);
    for (int field = first_field; field < end_field; field++) {
      level += push_heading(L, listing, field, axis->records[position], names);
      lua_rawseti(L, -2, field - first_field + 1);
    }
    set_integer(L, names + LEVEL, level);
    if (parents[position] != VECTOR_NO_ROW) set_integer(L, names + PARENT, (lua_Integer)parents[position] + 1);
    lua_pushvalue(L, names + TOTAL);
    lua_pushboolean(L, level < end_field - first_field);
    lua_rawset(L, -3);
    lua_rawseti(L, names - 1, (lua_Integer)position + 1);
  }
  lua_pop(L, NAME_COUNT);
}

static Number cell_value(const Crosstab *crosstab, const Vector *measure, size_t cell) {
  return crosstab->cells[cell] == VECTOR_NO_ROW ? number_empty() : vector_number(measure, crosstab->cells[cell]);
}

static const DisplayStyle *member_style(const Listing *listing, const Crosstab *crosstab, size_t cell) {
  return crosstab->cells[cell] == VECTOR_NO_ROW ? NULL : listing_member_style(listing, crosstab->cells[cell]);
}

/* Pushes the measure's values, its figures, and the decimals that suit them. */
static void push_cells(lua_State *L, const Listing *listing, const Crosstab *crosstab, const ListingColumn *measure) {
  size_t count = crosstab->rows.shown * crosstab->columns.shown;
  DisplayPrecision precision = {0};
  lua_newtable(L);
  for (size_t cell = 0; cell < count; cell++) {
    Number value = cell_value(crosstab, measure->vector, cell);
    if (!member_style(listing, crosstab, cell)) display_consider(&precision, value);
    bind_push_number(L, value);
    lua_rawseti(L, -2, (lua_Integer)cell + 1);
  }
  int decimals = display_decimals(precision);
  lua_createtable(L, count < INT32_MAX ? (int)count : 0, 0);
  for (size_t cell = 0; cell < count; cell++) {
    char figure[DISPLAY_STYLED_SIZE];
    Number value = cell_value(crosstab, measure->vector, cell);
    const DisplayStyle *own = member_style(listing, crosstab, cell), *style = own ? own : measure->style;
    bind_push_text(L, style ? display_styled(value, style, figure) : display_number(value, decimals, figure));
    lua_rawseti(L, -2, (lua_Integer)cell + 1);
  }
  lua_pushinteger(L, decimals);
}

/* core.grid_crosstab(shape, labels, most_rows, most_columns, fields) */
int bind_grid_crosstab(lua_State *L) {
  lua_Integer most_rows = luaL_checkinteger(L, 3), most_columns = luaL_checkinteger(L, 4);
  Listing listing;
  Job *job = bind_grid_listing(L, lua_toboolean(L, 2), &listing);
  luaL_argcheck(L, listing.records > 0 && most_rows > 0 && most_columns > 0, 1, "nothing to arrange");
  const bool *is_tree = bind_grid_trees(L, job, &listing, 5);
  Crosstab crosstab;
  if (!crosstab_arrange(job, &listing, (size_t)most_rows, (size_t)most_columns, &crosstab)) bind_raise(L, job);

  lua_createtable(L, 0, 3);
  push_axis(L, job, &listing, &crosstab.rows, 0, listing.row_fields, is_tree);
  lua_setfield(L, -2, "rows");
  push_axis(L, job, &listing, &crosstab.columns, listing.row_fields, listing.fields, is_tree);
  lua_setfield(L, -2, "columns");
  static const char *const by_measure[] = {"values", "figures", "decimals"};
  int lists = lua_gettop(L) + 1;
  for (int list = 0; list < 3; list++) lua_createtable(L, listing.column_count - listing.fields, 0);
  for (int c = listing.fields; c < listing.column_count; c++) {
    push_cells(L, &listing, &crosstab, &listing.columns[c]);
    for (int list = 2; list >= 0; list--) lua_rawseti(L, lists + list, c - listing.fields + 1);
  }
  for (int list = 2; list >= 0; list--) lua_setfield(L, lists - 1, by_measure[list]);
  return 1;
}

static void append_run(lua_State *L, const Listing *listing, size_t record) {
  lua_createtable(L, 2, 0);
  lua_pushinteger(L, (lua_Integer)record);
  lua_rawseti(L, -2, 1);
  lua_pushinteger(L, (lua_Integer)crosstab_line_end(listing, record));
  lua_rawseti(L, -2, 2);
  lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
}

/* core.grid_rows(shape, skipped, count, with_totals) lists the records of those rows, and counts all rows. */
int bind_grid_rows(lua_State *L) {
  lua_Integer skipped = luaL_checkinteger(L, 2), count = luaL_checkinteger(L, 3);
  bool with_totals = lua_toboolean(L, 4);
  luaL_argcheck(L, skipped >= 0 && count > 0, 2, "no such rows");
  Listing listing;
  Job *job = bind_grid_listing(L, false, &listing);
  CrosstabAxis lines;
  if (!crosstab_arrange_lines(job, &listing, (size_t)skipped + (size_t)count, &lines)) bind_raise(L, job);
  lua_newtable(L);
  for (size_t line = (size_t)skipped; line < lines.shown; line++) append_run(L, &listing, lines.records[line]);
  for (size_t line = 0; with_totals && line < lines.later_count; line++) append_run(L, &listing, lines.later[line]);
  lua_pushinteger(L, (lua_Integer)lines.count);
  return 2;
}

static int read_bounded(lua_State *L, int index, const char *name, int least) {
  lua_Integer value = bind_field_integer(L, index, name, 0);
  luaL_argcheck(L, value >= least && value <= NUMBER_MAX_SCALE, index, name);
  return (int)value;
}

static Text read_affix(lua_State *L, int index, const char *name) {
  const char *affix = bind_field_string(L, index, name);
  luaL_argcheck(L, affix && strlen(affix) <= DISPLAY_LONGEST_AFFIX, index, name);
  return text_of(affix);
}

DisplayStyle bind_grid_style(lua_State *L, int index) {
  return (DisplayStyle){
      .pattern = bind_field_string(L, index, "pattern"),
      .decimals = read_bounded(L, index, "decimals", 0),
      .least_decimals = read_bounded(L, index, "least_decimals", 0),
      .power = read_bounded(L, index, "power", -NUMBER_MAX_SCALE),
      .grouped = bind_field_boolean(L, index, "grouped"),
      .prefix = {read_affix(L, index, "prefix"), read_affix(L, index, "negative_prefix")},
      .suffix = {read_affix(L, index, "suffix"), read_affix(L, index, "negative_suffix")},
  };
}

/* core.figure(number, notation) chooses the decimals itself if there is no notation. */
int bind_grid_figure(lua_State *L) {
  char figure[DISPLAY_STYLED_SIZE];
  Number number = bind_to_number(L, 1);
  if (lua_istable(L, 2)) {
    DisplayStyle style = bind_grid_style(L, 2);
    bind_push_text(L, display_styled(number, &style, figure));
  } else {
    DisplayPrecision precision = {0};
    display_consider(&precision, number);
    bind_push_text(L, display_number(number, display_decimals(precision), figure));
  }
  return 1;
}
