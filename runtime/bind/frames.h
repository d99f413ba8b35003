/* Lists of frames and of filters, as the bindings of scans take and return them. */
#ifndef BIND_FRAMES_H
#define BIND_FRAMES_H

#include "bind/bind.h"
#include "frame/order.h"
#include "frame/series.h"
#include "scan/scan.h"

/* One frame, or a list of them. */
Frames bind_frames(lua_State *L, Job *job, int index);

/* Likewise, for a scan: cells that are in a file stay there. */
Frames bind_paged_frames(lua_State *L, Job *job, int index);
int bind_push_frames(lua_State *L, Job *job, Frames frames);

/* Pushes what is left of the segments `given`, which are the list at `index`. One that is as it was is the same Lua
 * value, so what is known of it still applies. */
int bind_push_segments(lua_State *L, Job *job, int index, Frames given, Frames left);

/* Pushes a copy of the frame with one column added or replaced. It raises the job's error if `vector` is NULL. */
int bind_push_with(lua_State *L, Job *job, const Frame *frame, const char *name, const Vector *vector);

/* The runs of the columns that the list at `index` names. */
Series bind_series(lua_State *L, Job *job, const Frame *frame, int index);

/* A list of `{ column, selection }`, or nil. */
Filter *bind_filters(lua_State *L, Job *job, int index, int *count);

/* A list of `{ column, grouping, descending, empty_first }`. */
OrderKey *bind_order_keys(lua_State *L, Job *job, int index, int *count);

/* Scratch with one item of `size` bytes for each table in the list at `index` (nil is an empty one), filled by `read`
 * from the table on top of the stack. */
void *bind_items(lua_State *L, Job *job, int index, size_t size, void (*read)(lua_State *L, void *item), int *count);

/* A field that must be a string. */
const char *bind_field_name(lua_State *L, const char *field);

#endif
