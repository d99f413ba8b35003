/* Grids as files and as strings. */
#include "export/export.h"

#include "bind/grid.h"
#include "export/glyphs.h"
#include "export/printout.h"

/* Saves the document at `path` or, without one, pushes it as a string. */
static int deliver(lua_State *L, Job *job, const char *path, OutputAuthor *author, const void *document) {
  if (path) {
    if (!output_save(job, path, author, document)) bind_raise(L, job);
    return 0;
  }
  Output output = {.buffer = buffer_new(job)};
  if (!output.buffer || !author(job, document, &output)) bind_raise(L, job);
  bind_push_text(L, buffer_text(output.buffer));
  return 1;
}

static int export_records(lua_State *L, OutputAuthor *author) {
  const char *path = luaL_optstring(L, 3, NULL);
  Listing listing;
  Job *job = bind_grid_listing(L, lua_toboolean(L, 2), &listing);
  return deliver(L, job, path, author, &listing);
}

/* core.grid_csv(shape, labels, path) */
static int grid_csv(lua_State *L) { return export_records(L, export_csv); }

/* core.grid_json(shape, labels, path) */
static int grid_json(lua_State *L) { return export_records(L, export_json); }

static Text field_text(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  Text text = lua_isnil(L, -1) ? text_of("") : bind_check_text(L, -1);
  lua_pop(L, 1);
  return text;
}

/* The first argument is the shape, the second `labels`, and the fourth a cuboid.Exhibit. */
static Job *read_exhibit(lua_State *L, Exhibit *exhibit) {
  luaL_checktype(L, 4, LUA_TTABLE);
  *exhibit = (Exhibit){
      .title = field_text(L, 4, "title"),
      .caption = field_text(L, 4, "caption"),
      .total = field_text(L, 4, "total"),
      .measure_is_captioned = bind_field_boolean(L, 4, "measure_is_captioned"),
  };
  Listing *listing = &exhibit->listing;
  Job *job = bind_grid_listing(L, lua_toboolean(L, 2), listing);
  if (bind_field_boolean(L, 4, "flat")) listing->row_fields = listing->fields;
  exhibit->is_tree = bind_grid_trees(L, job, listing, 4);
  for (int c = 0; c < listing->column_count; c++, lua_pop(L, 1)) {
    luaL_argcheck(L, lua_rawgeti(L, 4, c + 1) == LUA_TTABLE, 4, "a column is not described");
    listing->columns[c].name = field_text(L, -1, "label");
  }
  return job;
}

static int export_exhibit(lua_State *L, OutputAuthor *author) {
  const char *path = luaL_optstring(L, 3, NULL);
  Exhibit exhibit;
  Job *job = read_exhibit(L, &exhibit);
  return deliver(L, job, path, author, &exhibit);
}

/* core.grid_markdown(shape, labels, path, exhibit) */
static int grid_markdown(lua_State *L) { return export_exhibit(L, export_markdown); }

/* core.grid_xlsx(shape, labels, path, exhibit) */
static int grid_xlsx(lua_State *L) { return export_exhibit(L, export_xlsx); }

static size_t field_size(lua_State *L, int index, const char *name) {
  return (size_t)bind_field_integer(L, index, name, 0);
}

/* core.grid_text(shape, labels, printout, exhibit) returns the lines, and a cuboid.Omissions. */
static int grid_text(lua_State *L) {
  luaL_checktype(L, 3, LUA_TTABLE);
  Printout printout = {
      .most_rows = field_size(L, 3, "rows"),
      .most_columns = field_size(L, 3, "columns"),
      .width = field_size(L, 3, "width"),
      .mark_width = field_size(L, 3, "mark_width"),
      .gap_after = field_size(L, 3, "gap_after"),
      .corner = bind_field_string(L, 3, "corner") ? field_text(L, 3, "corner") : (Text){0},
      .bars = (int)bind_field_integer(L, 3, "bars", 0) - 1,
      .sparklines = bind_field_boolean(L, 3, "sparklines"),
      .color = bind_field_boolean(L, 3, "color"),
      .is_of_facts = bind_field_boolean(L, 3, "is_of_facts"),
      .tells_apart = bind_field_boolean(L, 3, "tells_apart"),
  };
  const Exhibit *exhibit = &printout.exhibit;
  Job *job = read_exhibit(L, &printout.exhibit);
  luaL_argcheck(L, exhibit->listing.records && printout.most_rows && printout.most_columns, 1, "nothing to print");
  luaL_argcheck(L, printout.mark_width <= GLYPHS_WIDEST, 3, "mark_width");
  Buffer *text = buffer_new(job);
  if (!text || !printout_write(job, &printout, text)) bind_raise(L, job);
  bind_push_text(L, (Text){text->bytes, text->length - 1});
  lua_newtable(L);
  bind_set_integer(L, "shown_rows", (lua_Integer)exhibit->rows);
  bind_set_integer(L, "rows", (lua_Integer)(exhibit->crosstab.rows.count - exhibit->rows));
  bind_set_integer(L, "columns", (lua_Integer)(exhibit->crosstab.columns.count - printout.columns));
  bind_set_integer(L, "fields", exhibit->listing.row_fields - (lua_Integer)printout.fields);
  bind_set_integer(L, "measures", exhibit->measures - (lua_Integer)printout.measures);
  lua_pushboolean(L, printout.is_whole);
  lua_setfield(L, -2, "fits");
  return 2;
}

static bool write_whole(Job *job, const void *text, const Output *output) {
  return output_write(job, output, *(const Text *)text);
}

/* core.save_text(object, path, text) takes its settings from any object of the engine. */
static int save_text(lua_State *L) {
  const char *path = luaL_checkstring(L, 2);
  Text text = bind_check_text(L, 3);
  return deliver(L, bind_job(L, 1), path, write_whole, &text);
}

void bind_open_export(lua_State *L) {
  static const luaL_Reg functions[] = {
      {"grid_csv", grid_csv},
      {"grid_json", grid_json},
      {"grid_markdown", grid_markdown},
      {"grid_xlsx", grid_xlsx},
      {"grid_text", grid_text},
      {"save_text", save_text},
      {NULL, NULL},
  };
  luaL_setfuncs(L, functions, 0);
}
