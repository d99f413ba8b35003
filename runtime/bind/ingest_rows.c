/* Row tables as a source. Their values become the text that a file would hold, so both load alike. */
#include "bind/ingest.h"

#include "source/cell.h"

#include <math.h>

enum { BLOCKS_PER_BATCH = 4, STACK_NEEDED = 16 };

typedef struct RowSource {
  Source source;
  lua_State *L;
  int reader; /* its place on the stack */
  lua_Integer rows_read;
  bool ended;
  Batch *batch;
  CellList *row;  /* the cells of one row, in the order in which its table gives them */
  size_t *places; /* by column: the index in `row` plus one, or 0 */
} RowSource;

/* Places on the stack while a batch is read. */
typedef struct RowSlots {
  int list;
  int rest;
  int fields;
} RowSlots;

static void row_source_destroy(void *object) {
  RowSource *rows = object;
  shared_release(rows->batch);
  shared_release(rows->row);
  source_destroy(rows);
}

/* Returns what is wrong with the number, or NULL. */
static const char *number_cell(lua_State *L, int index, char buffer[NUMBER_TEXT_SIZE], Text *cell) {
  *cell = bind_spell_number(L, index, buffer);
  return isfinite(lua_tonumber(L, index)) ? NULL : "is not a finite number; use nil for an empty cell";
}

static size_t rows_per_batch(const Job *job) { return (size_t)job->engine.block_rows * BLOCKS_PER_BATCH; }

static bool note_false(const RowSource *rows, int column) {
  Batch *batch = rows->batch;
  size_t width = (size_t)rows->source.width;
  if (!batch->falses) batch->falses = job_zeroed(&batch->job, rows_per_batch(&batch->job), width);
  if (batch->falses) batch->falses[(batch->rows - 1) * width + (size_t)column] = true;
  return batch->falses != NULL;
}

/* Adds the value on top of the stack to the row being read. */
static bool add_value(Job *job, RowSource *rows, int column) {
  lua_State *L = rows->L;
  ColumnUse use = rows->source.uses[column];
  char buffer[NUMBER_TEXT_SIZE];
  const char *problem = NULL;
  Text cell;
  bool valid = true;
  switch (lua_type(L, -1)) {
  case LUA_TSTRING:
    cell.bytes = lua_tolstring(L, -1, &cell.length);
    if (use != COLUMN_UNUSED && !cell_normalise(&rows->batch->job, &cell, CELL_TIDY, &valid)) return false;
    if (!valid) problem = "is not UTF-8 text; convert it";
    break;
  case LUA_TNUMBER: problem = number_cell(L, -1, buffer, &cell); break;
  case LUA_TBOOLEAN:
    cell = text_of(lua_toboolean(L, -1) ? "true" : "false");
    if (lua_toboolean(L, -1)) break;
    if (!note_false(rows, column)) return false;
    if (use == COLUMN_KEY) problem = "is a boolean, not a key; use text, a number or nil";
    break;
  default: cell = text_of(luaL_typename(L, -1)); problem = "is a type that no cell can hold; use text or a number";
  }
  if (rows->places[column]) problem = "is in the second of two fields with that name; keep one";
  if (problem && use != COLUMN_UNUSED &&
      !batch_fault(rows->batch, rows->batch->rows - 1, "column %s: %s %s",
                   TEXT_QUOTED(cell_list_at(rows->source.names, (size_t)column)), TEXT_QUOTED(cell), problem)) {
    return false;
  }
  rows->places[column] = rows->row->count + 1;
  return cell_list_add(job, rows->row, cell);
}

static bool add_fields(Job *job, RowSource *rows, RowSlots slots) {
  lua_State *L = rows->L;
  for (lua_pushnil(L); lua_next(L, -2); lua_pop(L, 1)) {
    lua_pushvalue(L, -2);
    lua_gettable(L, slots.fields);
    lua_Integer column = lua_tointeger(L, -1);
    lua_pop(L, 1);
    if (column >= 1 && column <= rows->source.width && !add_value(job, rows, (int)column - 1)) return false;
  }
  return true;
}

/* Adds the row on top of the stack. */
static bool add_row(Job *job, RowSource *rows, RowSlots slots) {
  Batch *batch = rows->batch;
  if (!batch_add_row(job, batch, (uint32_t)batch->rows)) return false;
  cell_list_cut(rows->row, 0);
  memset(rows->places, 0, (size_t)rows->source.width * sizeof *rows->places);
  if (lua_istable(rows->L, -1)
          ? !add_fields(job, rows, slots)
          : !batch_fault(batch, batch->rows - 1, "the row is a %s; make it a table of named fields",
                         luaL_typename(rows->L, -1))) {
    return false;
  }
  for (int column = 0; column < rows->source.width; column++) {
    size_t place = rows->places[column];
    if (!cell_list_add(job, batch->copies, place ? cell_list_at(rows->row, place - 1) : text_of(""))) return false;
  }
  return true;
}

/* Pushes the next row of the list, then of the iterator; nil at the end. */
static void push_next_row(RowSource *rows, RowSlots slots) {
  lua_State *L = rows->L;
  if (lua_rawgeti(L, slots.list, ++rows->rows_read) == LUA_TNIL && !lua_isnil(L, slots.rest)) {
    lua_copy(L, slots.rest, -1);
    lua_call(L, 0, 1);
  }
  rows->ended = lua_isnil(L, -1);
}

static int push_field(lua_State *L, int index, const char *name) {
  lua_getfield(L, index, name);
  return lua_gettop(L);
}

static bool row_source_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  RowSource *rows = (RowSource *)source;
  lua_State *L = rows->L;
  Batch *batch = rows->batch;
  batch_reset(job, batch);
  batch->first_line = (uint64_t)rows->rows_read + 1;
  luaL_checkstack(L, STACK_NEEDED, NULL);
  int top = lua_gettop(L);
  RowSlots slots;
  slots.list = push_field(L, rows->reader, "list");
  slots.rest = push_field(L, rows->reader, "rest");
  slots.fields = push_field(L, rows->reader, "fields");
  for (; !rows->ended && batch->rows < rows_per_batch(job); lua_pop(L, 1)) {
    push_next_row(rows, slots);
    if (!rows->ended && !add_row(job, rows, slots)) return false;
  }
  lua_settop(L, top);
  batch_seal(batch, source->width);
  *batches = (Batches){&rows->batch, batch->rows != 0};
  return !converter || batch->rows == 0 || converter->convert(&batch->job, converter->context, batch);
}

/* core.row_fields(rows, first) lists the keys that the tables have, each once. */
int bind_ingest_row_fields(lua_State *L) {
  enum { ROWS = 1, FIRST, SEEN, FIELDS, ROW };
  lua_Integer last = luaL_len(L, ROWS), count = 0;
  lua_settop(L, FIRST);
  lua_newtable(L);
  lua_newtable(L);
  for (lua_Integer row = luaL_checkinteger(L, FIRST); row <= last; row++, lua_settop(L, FIELDS)) {
    if (lua_geti(L, ROWS, row) != LUA_TTABLE) continue;
    for (lua_pushnil(L); lua_next(L, ROW); lua_settop(L, ROW + 1)) {
      lua_pushvalue(L, ROW + 1);
      if (lua_rawget(L, SEEN) != LUA_TNIL) continue;
      lua_pushvalue(L, ROW + 1);
      lua_rawseti(L, FIELDS, ++count);
      lua_pushvalue(L, ROW + 1);
      lua_pushboolean(L, true);
      lua_rawset(L, SEEN);
    }
  }
  return 1;
}

Source *bind_ingest_source(lua_State *L, Job *job, int index) {
  Source *file = bind_field_object(L, index, "file", BIND_FILE);
  if (file) return bind_field_string(L, index, "title") ? bind_ingest_chain(L, job, index, file) : file;
  RowSource *rows = job_new(job, sizeof *rows, row_source_destroy);
  if (!rows || !source_start(job, &rows->source, bind_field_string(L, index, "name"))) bind_raise(L, job);
  bind_ingest_cells(L, job, push_field(L, index, "columns"), rows->source.names);
  lua_pop(L, 1);
  rows->L = L;
  rows->reader = index;
  rows->batch = shared_retain(batch_new(job));
  rows->row = shared_retain(cell_list_new(job));
  if (!rows->batch || !rows->row || !source_seal_columns(job, &rows->source)) bind_raise(L, job);
  rows->places = bind_alloc(L, job, (size_t)rows->source.width, sizeof *rows->places);
  rows->source.notation.booleans = true;
  rows->source.next = row_source_next;
  return &rows->source;
}
