/* What the parts of the binding for sources and loads share. */
#ifndef BIND_INGEST_H
#define BIND_INGEST_H

#include "bind/bind.h"
#include "ingest/digest.h"
#include "source/layout.h"

#define BIND_FILE "cuboid.file"
#define BIND_REJECTS "cuboid.rejects"

/* The source for the cuboid.Reader at `index`, which must stay there while it is read. Row tables are read by calling
 * Lua, so reading may raise. */
Source *bind_ingest_source(lua_State *L, Job *job, int index);

/* The part of that for a reader with more files after the open one. */
Source *bind_ingest_chain(lua_State *L, Job *job, int index, Source *first);

/* The options of a file, from the table at `index` that cuboid.write.source has checked. They last as long as the job.
 */
FileOptions bind_ingest_file_options(lua_State *L, Job *job, int index);

/* Appends the strings of the list at `index`, tidied. */
void bind_ingest_cells(lua_State *L, Job *job, int index, CellList *cells);

/* A column's position, from the one counted from 1 on top of the stack, which it pops. */
int bind_ingest_pop_column(lua_State *L, const Source *source);

/* From the fields `digested` (a list of columns), `identifies` and `seed` of the table at `index`. */
Digest bind_ingest_digest(lua_State *L, Job *job, int index, const Source *source);

int bind_ingest_row_fields(lua_State *L);
int bind_ingest_load(lua_State *L);
int bind_ingest_publish(lua_State *L);
void bind_ingest_open_reconcile(lua_State *L);
void bind_ingest_open_sql(lua_State *L);

#endif
