/* Grids as records. */
#include "bind/grid.h"

#include "export/listing_texts.h"
#include "frame/frame.h"

/* A table of names is an array where its ids are at most this many to a record. */
enum { IDS_PER_RECORD = 8 };

enum { MANY_RECORDS = 16384 };

static const Frame *grid_frame(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_getfield(L, 1, "frame");
  return bind_check(L, lua_gettop(L), BIND_FRAME);
}

static int push_list(lua_State *L, const char *name, int *count) {
  lua_getfield(L, 1, name);
  *count = (int)luaL_len(L, -1);
  return lua_gettop(L);
}

/* The field on top of the stack may have `labels`, a table of texts by id. */
static void read_labels(lua_State *L, Job *job, ListingColumn *column) {
  if (lua_getfield(L, -1, "labels") == LUA_TTABLE) {
    column->labelled = column->grouping->size;
    Text *labels = bind_alloc(L, job, (size_t)column->labelled, sizeof *labels);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      lua_Integer id = lua_tointeger(L, -2);
      if (id >= 0 && id < column->labelled) labels[id] = bind_check_text(L, -1);
    }
    column->labels = labels;
  }
  lua_pop(L, 1);
}

/* The field on top of the stack may have `formats`: by id, a position in the shape's `member_notations`. */
static void read_formats(lua_State *L, Job *job, ListingColumn *column, int style_count) {
  if (lua_getfield(L, -1, "formats") == LUA_TTABLE) {
    int32_t count = column->grouping->size, *formats = bind_alloc(L, job, (size_t)count, sizeof *formats);
    for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
      lua_Integer id = lua_tointeger(L, -2), position = lua_tointeger(L, -1);
      if (id >= 0 && id < count && position > 0 && position <= style_count) formats[id] = (int32_t)position;
    }
    column->formats = formats;
  }
  lua_pop(L, 1);
}

static void read_member_styles(lua_State *L, Job *job, Listing *listing) {
  int count = lua_getfield(L, 1, "member_notations") == LUA_TTABLE ? (int)luaL_len(L, -1) : 0;
  DisplayStyle *styles = count ? bind_alloc(L, job, (size_t)count, sizeof *styles) : NULL;
  for (int i = 0; i < count; i++, lua_pop(L, 1)) {
    lua_rawgeti(L, -1, i + 1);
    styles[i] = bind_grid_style(L, lua_gettop(L));
  }
  listing->member_styles = styles;
  listing->member_style_count = count;
  lua_pop(L, 1);
}

static void read_style(lua_State *L, Job *job, ListingColumn *column) {
  if (lua_getfield(L, 1, "notations") != LUA_TTABLE || lua_getfield(L, -1, column->name.bytes) != LUA_TTABLE) return;
  DisplayStyle *style = bind_alloc(L, job, 1, sizeof *style);
  *style = bind_grid_style(L, lua_gettop(L));
  column->style = style;
}

/* A crown has every member that its own groupings give. */
static void read_outline(lua_State *L, ListingColumn *column) {
  lua_getfield(L, -1, "outline");
  const Deferral *deferral = ((const Outline *)bind_check_deferred(L, -1))->deferral;
  column->crown = deferral && column->grouping && column->grouping->in_crown ? deferral->crown : NULL;
  column->outline = column->crown ? column->crown->top : bind_check(L, -1, BIND_OUTLINE);
  lua_pop(L, 1);
}

/* The item is a field, or the name of a measure. */
static ListingColumn read_column(lua_State *L, Job *job, const Frame *frame, const Listing *listing, int list,
                                 int item) {
  ListingColumn column = {0};
  int top = lua_gettop(L);
  if (lua_rawgeti(L, list, item) == LUA_TTABLE) {
    column.grouping = bind_field_object(L, -1, "grouping", BIND_GROUPING);
    read_outline(L, &column);
    column.attribute = (int)bind_field_integer(L, -1, "attribute", 0) - 1;
    read_labels(L, job, &column);
    read_formats(L, job, &column, listing->member_style_count);
    lua_getfield(L, -1, "name");
  }
  column.name = bind_check_text(L, -1);
  column.vector = frame_vector(job, frame, column.name.bytes);
  if (!column.vector) bind_raise(L, job);
  if (!column.outline) read_style(L, job, &column);
  lua_settop(L, top);
  return column;
}

Job *bind_grid_listing(lua_State *L, bool labels, Listing *listing) {
  const Frame *frame = grid_frame(L);
  Job *job = bind_job(L, -1);
  int top = lua_gettop(L), rows, columns, measures;
  int row_list = push_list(L, "rows", &rows), column_list = push_list(L, "columns", &columns);
  int measure_list = push_list(L, "measures", &measures);
  *listing = (Listing){frame->rows, rows, rows + columns, rows + columns + measures, .labels = labels};
  read_member_styles(L, job, listing);
  ListingColumn *next = listing->columns = bind_alloc(L, job, (size_t)listing->column_count, sizeof *next);
  for (int i = 1; i <= rows; i++) *next++ = read_column(L, job, frame, listing, row_list, i);
  for (int i = 1; i <= columns; i++) *next++ = read_column(L, job, frame, listing, column_list, i);
  for (int i = 1; i <= measures; i++) *next++ = read_column(L, job, frame, listing, measure_list, i);
  lua_settop(L, top);
  return job;
}

bool *bind_grid_trees(lua_State *L, Job *job, const Listing *listing, int index) {
  bool *is_tree = bind_alloc(L, job, (size_t)listing->fields, sizeof *is_tree);
  for (int field = 0; field < listing->fields; field++, lua_pop(L, 1)) {
    luaL_argcheck(L, lua_geti(L, index, field + 1) == LUA_TTABLE, index, "a field is not described");
    is_tree[field] = bind_field_boolean(L, -1, "is_tree");
  }
  return is_tree;
}

/* core.grid_size(shape) */
static int grid_size(lua_State *L) {
  lua_pushinteger(L, (lua_Integer)grid_frame(L)->rows);
  return 1;
}

/* Pushes the member's text, which the table at `texts` remembers. */
static void push_member(lua_State *L, const Listing *listing, int field, int32_t id, int texts) {
  if (lua_rawgeti(L, texts, id + 1) != LUA_TNIL) return;
  lua_pop(L, 1);
  bind_push_text(L, listing_text(listing, field, id));
  lua_pushvalue(L, -1);
  lua_rawseti(L, texts, id + 1);
}

/* From `names` on, the stack holds each column's name and then each field's table of texts. */
static void push_record(lua_State *L, const Listing *listing, size_t record, int names) {
  lua_createtable(L, 0, listing->column_count);
  for (int c = 0; c < listing->fields; c++) {
    int32_t id = vector_id(listing->columns[c].vector, record);
    if (id < 0) continue;
    lua_pushvalue(L, names + c);
    push_member(L, listing, c, id, names + listing->column_count + c);
    lua_rawset(L, -3);
  }
  for (int c = listing->fields; c < listing->column_count; c++) {
    lua_pushvalue(L, names + c);
    bind_push_number(L, vector_number(listing->columns[c].vector, record));
    lua_rawset(L, -3);
  }
}

static int push_records(lua_State *L) {
  lua_Integer position = luaL_optinteger(L, 3, 0);
  Listing listing;
  (void)bind_grid_listing(L, lua_toboolean(L, 2), &listing);
  luaL_argcheck(L, (size_t)position <= listing.records, 3, "no such record");
  size_t first = position ? (size_t)position - 1 : 0, count = position ? 1 : listing.records;

  luaL_checkstack(L, listing.column_count + listing.fields + LUA_MINSTACK, "too many columns");
  int names = lua_gettop(L) + 1;
  for (int c = 0; c < listing.column_count; c++) bind_push_text(L, listing.columns[c].name);
  for (int c = 0; c < listing.fields; c++) {
    double ids = listing.columns[c].vector->magnitude + 1;
    lua_createtable(L, ids <= (double)count * IDS_PER_RECORD && ids <= OUTLINE_MAX_MEMBERS ? (int)ids : 0, 0);
  }
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0; i < count; i++) {
    listing_fetch_ahead(&listing, first + i);
    push_record(L, &listing, first + i, names);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

/* core.grid_records(shape, labels, position) lists every record, or only the one at `position`. None of what it makes
 * is garbage, so the collector waits. */
static int grid_records(lua_State *L) {
  lua_settop(L, 3);
  bool waits = lua_isnil(L, 3) && grid_frame(L)->rows >= MANY_RECORDS && lua_gc(L, LUA_GCISRUNNING) == 1;
  lua_settop(L, 3);
  if (!waits) return push_records(L);
  lua_pushcfunction(L, push_records);
  lua_insert(L, 1);
  (void)lua_gc(L, LUA_GCSTOP);
  int status = lua_pcall(L, 3, 1, 0);
  (void)lua_gc(L, LUA_GCRESTART);
  return status == LUA_OK ? 1 : lua_error(L);
}

void bind_open_grid(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"grid_size", grid_size},      {"grid_records", grid_records}, {"grid_crosstab", bind_grid_crosstab},
      {"grid_rows", bind_grid_rows}, {"figure", bind_grid_figure},   {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
