/* The types of Arrow's columns, and whether an array has the shape that its type demands. */
#ifndef ARROW_TYPE_H
#define ARROW_TYPE_H

#include "base/arrow.h"

#include <stdbool.h>
#include <stddef.h>

typedef enum ArrowKind {
  ARROW_UNREADABLE,
  ARROW_NULL,
  ARROW_BOOLEAN,
  ARROW_SIGNED,
  ARROW_UNSIGNED,
  ARROW_FLOAT,
  ARROW_DECIMAL,
  ARROW_DATE,
  ARROW_TIME,
  ARROW_TIMESTAMP,
  ARROW_OFFSETS, /* these three are layouts of strings */
  ARROW_VIEWS,
  ARROW_FIXED,
} ArrowKind;

typedef struct ArrowType {
  ArrowKind kind;
  int width; /* in bytes, of a value or of an offset */
  bool is_binary;
  int scale;          /* a decimal's places, or those of the seconds in a time */
  int64_t per_day;    /* of dates and times */
  int zone;           /* seconds ahead of UTC */
  const char *advice; /* for one that is unreadable */
} ArrowType;

typedef struct ArrowField {
  ArrowType value;
  ArrowType index; /* unreadable unless the values are in a dictionary */
} ArrowField;

ArrowField arrow_field(const ArrowSchema *schema);

static inline bool arrow_has_dictionary(const ArrowField *field) { return field->index.kind != ARROW_UNREADABLE; }

/* Whether it has the buffers of a readable field, and at least `length` values. */
bool arrow_array_fits(const ArrowField *field, const ArrowArray *array, int64_t length);

#endif
