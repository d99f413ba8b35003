/* A frame read as records: its fields, which name members, and then its measures. It borrows all that it points to. */
#ifndef EXPORT_LISTING_H
#define EXPORT_LISTING_H

#include "base/display.h"
#include "column/vector.h"
#include "outline/crown.h"

typedef struct ListingColumn {
  Text name;
  const Vector *vector;

  /* Only in a field. */
  const Outline *outline;
  const Crown *crown; /* NULL, or the one whose top `outline` is */
  const Grouping *grouping;
  int attribute;      /* negative where the cells are member ids, not codes of values */
  const Text *labels; /* by id, below `labelled`; one that has bytes replaces the outline's label */
  int32_t labelled;
  const int32_t *formats; /* NULL, or by id: one more than its place in `member_styles`, and 0 for none */

  const DisplayStyle *style; /* only in a measure that has a format */
} ListingColumn;

typedef struct Listing {
  size_t records;
  int row_fields; /* the other fields are those of the columns */
  int fields;
  int column_count;
  ListingColumn *columns;
  bool labels; /* in place of keys */
  const DisplayStyle *member_styles;
  int member_style_count;
} Listing;

/* The member of the column's outline that a cell's id names. */
static inline int32_t listing_member(const ListingColumn *column, int32_t id) {
  return column->crown ? column->grouping->in_crown[column->grouping->codes[id]] : id;
}

/* Negative for a root. */
static inline int32_t listing_parent(const ListingColumn *column, int32_t id) {
  int32_t parent = outline_parent(column->outline, 0, listing_member(column, id));
  return column->crown && parent >= 0 ? column->crown->ids[parent] : parent;
}

static inline int listing_depth(const ListingColumn *column, int32_t id) {
  int depth = 0;
  for (int32_t up = listing_member(column, id); (up = outline_parent(column->outline, 0, up)) >= 0;) depth++;
  return depth;
}

static inline Text listing_text(const Listing *listing, int field, int32_t id) {
  const ListingColumn *column = &listing->columns[field];
  if (column->attribute >= 0) return outline_value(column->outline, column->attribute, id);
  if (listing->labels && id < column->labelled && column->labels[id].bytes) return column->labels[id];
  int32_t member = listing_member(column, id);
  return listing->labels ? outline_label(column->outline, member) : outline_key(column->outline, member);
}

/* The format of the record's last member that has one, which overrides the measures'. NULL if none has. */
static inline const DisplayStyle *listing_member_style(const Listing *listing, size_t record) {
  for (int field = listing->member_style_count ? listing->fields - 1 : -1; field >= 0; field--) {
    const ListingColumn *column = &listing->columns[field];
    int32_t id = column->formats ? vector_id(column->vector, record) : -1;
    if (id >= 0 && column->formats[id]) return &listing->member_styles[column->formats[id] - 1];
  }
  return NULL;
}

#endif
