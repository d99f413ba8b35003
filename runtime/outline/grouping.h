/* Sends each member to a group: its stand-in at a level, or its value of an attribute. Groups are numbered densely by
 * codes, in the order in which results list them. */
#ifndef OUTLINE_GROUPING_H
#define OUTLINE_GROUPING_H

#include "outline/outline.h"
#include "outline/selection.h"

typedef struct Grouping {
  Shared shared;
  int32_t size;          /* how many members there are */
  int32_t *codes;        /* by member; so for a level, this also ranks the members that stand at it */
  uint16_t *short_codes; /* the same, where they fit and are too many for the nearest cache */
  int32_t count;         /* how many groups there are */
  int32_t *ids;          /* by code: the member that stands for the group, or the code of the attribute's value */
  Selection *changes;    /* the members whose code differs from that of the id before */
  int32_t *changing;     /* the same members, as a list */
  Selection *descents;   /* likewise, where it is smaller */
  int32_t *sizes;        /* by code: how many members it has */
  int32_t *in_crown;     /* NULL unless a crown made it; by code: what `ids` has, as the crown numbers it */
  int32_t greatest_id;
  bool one_to_one; /* every group has exactly one member */
  bool by_id;      /* every member's code is its id */
} Grouping;

/* For a caller that fills `codes`, `ids` and `count`, and then seals it. */
Grouping *grouping_new(Job *job, int32_t size, int32_t most_groups);
Grouping *grouping_seal(Job *job, Grouping *grouping);

Grouping *grouping_by_level(Job *job, const Outline *outline, int level);
Grouping *grouping_by_attribute(Job *job, const Outline *outline, int attribute);

/* Sends each member to its ancestor that has `depth` ancestors itself; one with fewer is its own group. */
Grouping *grouping_by_depth(Job *job, const Outline *outline, int hierarchy, int depth);

/* Gathers the members at or under `top`, or all with OUTLINE_NONE, whose signs give them one weight there. One of them
 * stands for the rest. Other members are in any group. */
Grouping *grouping_by_weight(Job *job, const Outline *outline, int32_t top);

/* Whether every member that `older` has is in the same group in both. */
bool grouping_agrees(const Grouping *grouping, const Grouping *older);

/* A group for each pair of groups that some member is in. Its ids mean nothing. */
Grouping *grouping_pair(Job *job, const Grouping *a, const Grouping *b);

/* The codes that the members from `first` to `last` have, among those in `selection` (NULL for all). The bounds may be
 * wider than need be; `*least > *greatest` if there is no such member. */
void grouping_bounds(const Grouping *grouping, const Selection *selection, int32_t first, int32_t last, int32_t *least,
                     int32_t *greatest);

#endif
