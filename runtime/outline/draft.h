/* An outline while a table is being loaded into it. */
#ifndef OUTLINE_DRAFT_H
#define OUTLINE_DRAFT_H

#include "outline/outline.h"
#include "outline/sparse.h"

/* One of the table's columns, with its texts translated to the outline's codes. */
typedef struct DraftColumn {
  const TableColumn *cells; /* NULL where the table has no such column */
  int32_t *codes;           /* by the table's code */
} DraftColumn;

/* What a column says of a member. */
typedef struct Description {
  const DraftColumn *column;
  int field;
  int direction; /* 0 where rows must agree; else -1 keeps the least value that they give, and 1 the greatest */
} Description;

typedef struct Descriptions {
  Description *items;
  int count;
} Descriptions;

typedef struct Draft {
  Job *job;
  const Table *table;
  const Outline *before;
  Outline *outline;
  int32_t capacity;
  size_t most_members;
  bool names_leaves_once;         /* there were no members, and each row has a leaf's key of its own */
  Sparse given_in[MEMBER_FIELDS]; /* by member: the row of this table that set the field */
  int32_t *row_members;           /* NULL, or by row: its leaf */
  int32_t *successor;             /* NULL, or by member: for a new one that turned out to be an old one, that one */
  DraftColumn keys[OUTLINE_MAX_LEVELS];
  DraftColumn labels[OUTLINE_MAX_LEVELS];
  DraftColumn orders[OUTLINE_MAX_LEVELS];
  DraftColumn attributes[OUTLINE_MAX_ATTRIBUTES];
  DraftColumn parent;
  DraftColumn sign;
  DraftColumn order;
  DraftColumn start;
  DraftColumn end;
  Descriptions of_level[OUTLINE_MAX_LEVELS];
  Descriptions of_leaf;
} Draft;

Draft *draft_begin(Job *job, const Outline *outline, const Table *table);

/* OUTLINE_NONE where the cell is blank or the column absent. */
static inline int32_t draft_cell(const DraftColumn *column, size_t row) {
  int32_t code = column->cells ? column->cells->codes[row] : TABLE_BLANK;
  return code == TABLE_BLANK ? OUTLINE_NONE : column->codes[code];
}

/* Returns the new member, which no hierarchy holds yet, or OUTLINE_NONE on failure. */
int32_t draft_add(Draft *draft, int32_t key, int level);

/* These fail where an earlier row of the table said otherwise. */
bool draft_set_parent(Draft *draft, int hierarchy, int32_t member, int32_t parent, size_t row);

/* Takes from the row what it says of its member at a level, or of its leaf. */
bool draft_describe_each(Draft *draft, Descriptions descriptions, int32_t member, size_t row);

static inline bool draft_describe_level(Draft *draft, int level, int32_t member, size_t row) {
  return draft->of_level[level].count == 0 || draft_describe_each(draft, draft->of_level[level], member, row);
}

static inline bool draft_describe_leaf(Draft *draft, int32_t member, size_t row) {
  return draft->of_leaf.count == 0 || draft_describe_each(draft, draft->of_leaf, member, row);
}

enum { DRAFT_LEAVES_AT_ONCE = 512 };

/* In an outline of one hierarchy, adds a leaf for each of up to that many rows, under its entry in `parents`, and
 * describes it. */
bool draft_add_leaves(Draft *draft, size_t first_row, const int32_t *parents, size_t count);

/* Each of these reads every row, and sets `row_members`. */
bool draft_read_levels(Draft *draft);
bool draft_read_parents(Draft *draft);

#endif
