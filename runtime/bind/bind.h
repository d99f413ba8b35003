/* What every part of the Lua module shares.
 *
 * B1: a bound function holds nothing but its job, which sits in a to-be-closed slot. So it may raise at any point,
 *     as long as no worker is running. */
#ifndef BIND_BIND_H
#define BIND_BIND_H

#include "base/job.h"
#include "base/number.h"

#include <lauxlib.h>
#include <lua.h>

#define BIND_ENGINE "cuboid.engine"
#define BIND_TABLE "cuboid.table"
#define BIND_OUTLINE "cuboid.outline"
#define BIND_SELECTION "cuboid.selection"
#define BIND_GROUPING "cuboid.grouping"
#define BIND_FRAME "cuboid.frame"
#define BIND_EXPRESSION "cuboid.expression"

/* Adds methods to a type of shared object, creating it if need be. Each type has `free()`, and may be `<close>`. */
void bind_type(lua_State *L, const char *type, const luaL_Reg *methods);

/* Pushes a job with the settings of the object (of any type above) at `index`. */
Job *bind_job(lua_State *L, int index);

/* Pushes a shared object, retaining it, and returns 1. It raises the job's error if the object is NULL. */
int bind_push(lua_State *L, Job *job, const char *type, const void *object);

/* Likewise for one that will not be garbage soon, so that its memory does not hurry the collector. */
int bind_push_lasting(lua_State *L, Job *job, const char *type, const void *object);

/* The object at `index`, which lives as long as that value does. */
void *bind_check(lua_State *L, int index, const char *type);

/* `bind_check` replaces a frame whose cells are in a file by a copy in memory. This leaves it as it is. */
void *bind_check_paged(lua_State *L, int index);

/* Likewise, `bind_check` reads an outline that is still in a file. This may have only its shape, count and moves. */
void *bind_check_deferred(lua_State *L, int index);

/* Raises the job's error, or the message on top of the stack, at the line of the user's code that called Cuboid. */
_Noreturn void bind_raise(lua_State *L, const Job *job);
_Noreturn void bind_raise_message(lua_State *L);

/* Whether a chunk of this name is one of Cuboid's modules. */
bool bind_is_own_source(const char *source);

/* Scratch memory of the job, zeroed; it raises where there is none. */
void *bind_alloc(lua_State *L, Job *job, size_t count, size_t size);

/* Fields of the table at `index`. What they return lives as long as the table holds it; NULL where it is absent. */
const char *bind_field_string(lua_State *L, int index, const char *name);
void *bind_field_object(lua_State *L, int index, const char *name, const char *type);
lua_Integer bind_field_integer(lua_State *L, int index, const char *name, lua_Integer absent);
bool bind_field_boolean(lua_State *L, int index, const char *name);

/* Sets a field of the table on top of the stack. */
static inline void bind_set_integer(lua_State *L, const char *name, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_setfield(L, -2, name);
}

/* The strings in the list at `index`, which live as long as it holds them. */
const char **bind_strings(lua_State *L, Job *job, int index, int *count);

Text bind_check_text(lua_State *L, int index);
static inline void bind_push_text(lua_State *L, Text text) { lua_pushlstring(L, text.bytes, text.length); }

/* Empty is nil, and a whole number that fits is an integer. */
void bind_push_number(lua_State *L, Number number);
bool bind_whole_number(Number number, int64_t *whole);
Number bind_to_number(lua_State *L, int index);

/* A Lua number as a cell or a key spells it, with every digit of a whole float. Not finite, it is "NaN", "inf" or
 * "-inf". */
Text bind_spell_number(lua_State *L, int index, char buffer[NUMBER_TEXT_SIZE]);

/* Each part adds its types, and its functions to the table on top of the stack. */
void bind_open_engine(lua_State *L);
void bind_open_watch(lua_State *L);
void bind_open_data(lua_State *L);
void bind_open_sandbox(lua_State *L);
void bind_open_outline(lua_State *L);
void bind_open_selection(lua_State *L);
void bind_open_spellings(lua_State *L);
void bind_open_frame(lua_State *L);
void bind_open_group(lua_State *L);
void bind_open_series(lua_State *L);
void bind_open_analysis(lua_State *L);
void bind_open_calls(lua_State *L);
void bind_open_store(lua_State *L);
void bind_open_container(lua_State *L);
void bind_open_calendar(lua_State *L);
void bind_open_expression(lua_State *L);
void bind_open_ingest(lua_State *L);
void bind_open_xlsx(lua_State *L);
void bind_open_profile(lua_State *L);
void bind_open_grid(lua_State *L);
void bind_open_export(lua_State *L);
void bind_open_typeset(lua_State *L);

#endif
