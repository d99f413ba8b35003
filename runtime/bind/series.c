/* The frame operations that formulas and writes need beyond arithmetic. */
#include "frame/series.h"
#include "base/twin.h"
#include "equations/solver.h"

#include "bind/frames.h"
#include "bind/members.h"
#include "equations/program.h"
#include "frame/apportion.h"
#include "frame/lookup.h"
#include "scan/accumulator.h"

Series bind_series(lua_State *L, Job *job, const Frame *frame, int index) {
  int count;
  Series series;
  const char **keys = bind_strings(L, job, index, &count);
  if (!series_find(job, frame, keys, count, &series)) bind_raise(L, job);
  return series;
}

/* frame:windows(keys, place, value, combining, firsts, lasts) */
static int frame_windows(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  Windows windows = {.place = luaL_checkstring(L, 3), .value = luaL_checkstring(L, 4)};
  windows.combining = (Combining)luaL_checkoption(L, 5, NULL, (const char *[]){"sum", "min", "max", "avg", NULL});
  Job *job = bind_job(L, 1);
  Members firsts = bind_ids(L, job, 6, INT32_MAX), lasts = bind_ids(L, job, 7, INT32_MAX);
  bool ordered = firsts.count == lasts.count;
  for (size_t w = 1; ordered && w < firsts.count; w++)
    ordered = firsts.ids[w] >= firsts.ids[w - 1] && lasts.ids[w] >= lasts.ids[w - 1];
  luaL_argcheck(L, ordered, 6, "the windows must be in order");
  windows.firsts = firsts.ids;
  windows.lasts = lasts.ids;
  windows.count = firsts.count;
  return bind_push(L, job, BIND_FRAME, series_windows(job, frame, bind_series(L, job, frame, 2), &windows));
}

/* frame:standing(keys, value, how) replaces the values. */
static int frame_standing(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  const char *value = luaL_checkstring(L, 3);
  Standing standing =
      (Standing)luaL_checkoption(L, 4, NULL, (const char *[]){"plain", "dense", "average", "gap", "mean", NULL});
  Job *job = bind_job(L, 1);
  Series series = bind_series(L, job, frame, 2);
  return bind_push_with(L, job, frame, value, series_standing(job, frame_vector(job, frame, value), series, standing));
}

/* The names at index 2, and the expressions at 3. */
static Equations check_equations(lua_State *L, Job *job) {
  Equations equations = {0};
  luaL_checktype(L, 3, LUA_TTABLE);
  equations.names = bind_strings(L, job, 2, &equations.count);
  const Expression **expressions = bind_alloc(L, job, (size_t)equations.count, sizeof(Expression *));
  for (int e = 0; e < equations.count; e++, lua_pop(L, 1)) {
    lua_rawgeti(L, 3, e + 1);
    expressions[e] = bind_check(L, lua_gettop(L), BIND_EXPRESSION);
  }
  equations.expressions = expressions;
  return equations;
}

/* frame:run(names, expressions, kept) adds the columns whose names are keys of `kept`. */
static int frame_run(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  luaL_checktype(L, 4, LUA_TTABLE);
  Job *job = bind_job(L, 1);
  Equations equations = check_equations(L, job);
  bool *kept = bind_alloc(L, job, (size_t)equations.count, sizeof *kept);
  for (int e = 0; e < equations.count; e++) kept[e] = bind_field_boolean(L, 4, equations.names[e]);
  return bind_push(L, job, BIND_FRAME, program_run(job, frame, equations, kept));
}

/* frame:solve(names, expressions, multiply) returns the frame with the solutions, and the first row that has none. */
static int frame_solve(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  bool multiply = lua_toboolean(L, 4);
  Job *job = bind_job(L, 1);
  Equations equations = check_equations(L, job);
  equations.multiply = multiply;
  size_t unsolved = SIZE_MAX;
  bind_push(L, job, BIND_FRAME, solver_solve(job, frame, equations, &unsolved));
  if (unsolved == SIZE_MAX) return 1;
  lua_pushinteger(L, (lua_Integer)unsolved + 1);
  return 2;
}

static int check_hierarchy(lua_State *L, int index, const Outline *outline) {
  int hierarchy = bind_check_id(L, index, outline->shape.hierarchy_count + 1) - 1;
  luaL_argcheck(L, hierarchy >= 0, index, "out of range");
  return hierarchy;
}

/* For a method that takes (name, column, outline, hierarchy): adds the number that each member has in `by_member`. */
static int push_by_member(lua_State *L, Job *job, const Outline *outline, const int32_t *by_member) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME);
  const char *name = luaL_checkstring(L, 2), *column = luaL_checkstring(L, 3);
  int32_t *ids = frame_ids(job, frame, column, outline->count);
  for (size_t row = 0; ids && row < frame->rows; row++) ids[row] = ids[row] < 0 ? -1 : by_member[ids[row]];
  return bind_push_with(L, job, frame, name, ids ? vector_from_ids(job, ids, frame->rows) : NULL);
}

/* frame:parents(name, column, outline, hierarchy): empty for a root. */
static int frame_parents(lua_State *L) {
  const Outline *outline = bind_check(L, 4, BIND_OUTLINE);
  int hierarchy = check_hierarchy(L, 5, outline);
  return push_by_member(L, bind_job(L, 1), outline, outline->fields[MEMBER_PARENT + hierarchy]);
}

/* frame:depths(name, column, outline, hierarchy): how many ancestors each member has. */
static int frame_depths(lua_State *L) {
  const Outline *outline = bind_check(L, 4, BIND_OUTLINE);
  int hierarchy = check_hierarchy(L, 5, outline);
  Job *job = bind_job(L, 1);
  int32_t *depths = bind_alloc(L, job, (size_t)outline->count, sizeof *depths);
  for (int32_t position = 0; position < outline->count; position++) {
    int32_t member = outline->walks[hierarchy].members[position], parent = outline_parent(outline, hierarchy, member);
    depths[member] = parent < 0 ? 0 : depths[parent] + 1;
  }
  return push_by_member(L, job, outline, depths);
}

/* frame:with(name, other, column) adds a column of another frame of as many rows. */
static int frame_with(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME), *other = bind_check(L, 3, BIND_FRAME);
  const char *name = luaL_checkstring(L, 2), *column = luaL_checkstring(L, 4);
  luaL_argcheck(L, frame->rows == other->rows, 3, "the frames differ in length");
  Job *job = bind_job(L, 1);
  return bind_push_with(L, job, frame, name, frame_vector(job, other, column));
}

/* core.beside(engine, frames): the columns of frames that have as many rows. */
static int core_beside(lua_State *L) {
  Job *job = bind_job(L, 1);
  Frames frames = bind_frames(L, job, 2);
  Frame *result = frame_new(job, frames.count ? frames.items[0]->rows : 0);
  for (size_t f = 0; result && f < frames.count; f++) {
    const Frame *part = frames.items[f];
    luaL_argcheck(L, part->rows == result->rows, 2, "the frames differ in length");
    for (int c = 0; c < part->column_count; c++)
      (void)frame_put(job, result, part->columns[c].name, part->columns[c].vector);
  }
  return bind_push(L, job, BIND_FRAME, job_failed(job) ? NULL : result);
}

/* core.ids(engine, column, ids): a frame of one column. */
static int core_ids(lua_State *L) {
  const char *column = luaL_checkstring(L, 2);
  Job *job = bind_job(L, 1);
  Members members = bind_ids(L, job, 3, INT32_MAX);
  const Frame *frame = frame_new(job, members.count);
  if (!frame) bind_raise(L, job);
  return bind_push_with(L, job, frame, column, vector_from_ids(job, members.ids, members.count));
}

/* frame:apportion(column, total, ties, places) shares out the first value of the same column of another frame. */
static int frame_apportion(lua_State *L) {
  const Frame *frame = bind_check(L, 1, BIND_FRAME), *total = bind_check(L, 3, BIND_FRAME);
  const char *column = luaL_checkstring(L, 2);
  int places = lua_isnoneornil(L, 5) ? APPORTION_AUTOMATIC : bind_check_id(L, 5, NUMBER_MAX_SCALE + 1);
  Job *job = bind_job(L, 1);
  const Vector *amount = frame_vector(job, total, column);
  if (!amount) bind_raise(L, job);
  luaL_argcheck(L, amount->count > 0, 3, "there is no amount");
  Apportioning apportioning = {frame, column, vector_number(amount, 0), places, NULL, 0};
  apportioning.ties = bind_order_keys(L, job, 4, &apportioning.tie_count);
  return bind_push_with(L, job, frame, column, apportion_amount(job, &apportioning));
}

/* frame:is_exact(column): whether it holds decimals. */
static int frame_is_exact(lua_State *L) {
  const Column *column = frame_find(bind_check(L, 1, BIND_FRAME), luaL_checkstring(L, 2));
  lua_pushboolean(L, column && column->vector->type != VECTOR_F64);
  return 1;
}

/* core.adds_exactly(engine, frames, column) reads no cell. */
static int core_adds_exactly(lua_State *L) {
  const char *name = luaL_checkstring(L, 3);
  Frames frames = bind_paged_frames(L, bind_job(L, 1), 2);
  Intake intake = {.reduction = REDUCE_SUM};
  for (size_t f = 0; f < frames.count; f++) {
    const Column *column = frame_find(frames.items[f], name);
    if (column) intake.values = vector_shape_with(intake.values, column->vector);
    intake.rows += frames.items[f]->rows;
  }
  lua_pushboolean(L, totals_type(intake) != VECTOR_F64);
  return 1;
}

/* core.cells(engine, columns, name, cells), where each cell lists its ids and has a `value`. */
static int core_cells(lua_State *L) {
  const char *name = luaL_checkstring(L, 3);
  luaL_checktype(L, 4, LUA_TTABLE);
  size_t rows = lua_rawlen(L, 4);
  Job *job = bind_job(L, 1);
  int count;
  const char **columns = bind_strings(L, job, 2, &count);
  int32_t *ids = bind_alloc(L, job, rows * (size_t)count, sizeof *ids);
  Number *values = bind_alloc(L, job, rows, sizeof *values);
  for (size_t row = 0; row < rows; row++, lua_pop(L, 2)) {
    luaL_argexpected(L, lua_rawgeti(L, 4, (lua_Integer)row + 1) == LUA_TTABLE, 4, "a list of tables");
    for (int c = 0; c < count; c++, lua_pop(L, 1)) {
      lua_rawgeti(L, -1, c + 1);
      ids[(size_t)c * rows + row] = bind_check_id(L, -1, INT32_MAX);
    }
    lua_getfield(L, -1, "value");
    values[row] = bind_to_number(L, -1);
  }
  Frame *frame = frame_new(job, rows);
  for (int c = 0; frame && c < count; c++) {
    if (!frame_put(job, frame, columns[c], vector_from_ids(job, ids + (size_t)c * rows, rows))) frame = NULL;
  }
  if (!frame) bind_raise(L, job);
  return bind_push_with(L, job, frame, name, vector_from_numbers(job, values, rows));
}

/* core.number_text(number): the shortest text that reads back as it, in any locale. */
static int core_number_text(lua_State *L) {
  char text[NUMBER_TEXT_SIZE];
  lua_pushlstring(L, text, number_format(bind_to_number(L, 1), text));
  return 1;
}

/* core.twin(text): as in base/twin.h, or else the text itself. */
static int core_twin(lua_State *L) {
  char buffer[TWIN_SIZE];
  Text text = bind_check_text(L, 1), twin = twin_of(text, buffer);
  lua_pushlstring(L, twin.bytes ? twin.bytes : text.bytes, twin.bytes ? twin.length : text.length);
  return 1;
}

/* core.check_filled(engine, cells) */
static int core_check_filled(lua_State *L) {
  lua_Number cells = luaL_checknumber(L, 2);
  Job *job = bind_job(L, 1);
  if (!frame_check_filled(job, cells < FRAME_MAX_ROWS ? (size_t)cells : FRAME_MAX_ROWS)) bind_raise(L, job);
  return 0;
}

void bind_open_series(lua_State *L) {
  static const luaL_Reg methods[] = {
      {"windows", frame_windows},   {"standing", frame_standing},
      {"solve", frame_solve},       {"run", frame_run},
      {"parents", frame_parents},   {"depths", frame_depths},
      {"with", frame_with},         {"apportion", frame_apportion},
      {"is_exact", frame_is_exact}, {NULL, NULL},
  };
  bind_type(L, BIND_FRAME, methods);
  luaL_setfuncs(L,
                (luaL_Reg[]){{"ids", core_ids},
                             {"beside", core_beside},
                             {"adds_exactly", core_adds_exactly},
                             {"cells", core_cells},
                             {"number_text", core_number_text},
                             {"twin", core_twin},
                             {"check_filled", core_check_filled},
                             {NULL, NULL}},
                0);
}
