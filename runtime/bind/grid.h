#ifndef BIND_GRID_H
#define BIND_GRID_H

#include "bind/bind.h"
#include "export/listing.h"

/* Reads the cuboid.GridShape that is the first argument, and pushes a job, which holds the listing's columns. */
Job *bind_grid_listing(lua_State *L, bool labels, Listing *listing);

/* Reads the cuboid.Notation at `index`, which must outlive the style. */
DisplayStyle bind_grid_style(lua_State *L, int index);

/* By field, whether the cuboid.LaidField in the list at `index` is a tree. */
bool *bind_grid_trees(lua_State *L, Job *job, const Listing *listing, int index);

int bind_grid_crosstab(lua_State *L);
int bind_grid_rows(lua_State *L);
int bind_grid_figure(lua_State *L);

#endif
