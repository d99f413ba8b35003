#include "arrow/type.h"

#include "base/number.h"

#include <stdlib.h>

enum { SECONDS_PER_DAY = 86400, VIEW_BYTES = 16, WIDEST_SCALE = 1000 };

static const ArrowType UNREADABLE = {.advice = "cast it to a number, text, a date or a timestamp"};

static bool take_prefix(const char **rest, const char *prefix) {
  bool found = strncmp(*rest, prefix, strlen(prefix)) == 0;
  if (found) *rest += strlen(prefix);
  return found;
}

static long take_number(const char **rest) { return strtol(*rest, (char **)rest, 10); }

/* After "d:" come the precision, the scale and perhaps the bits. */
static ArrowType decimal_type(const char *rest) {
  (void)take_number(&rest);
  if (!take_prefix(&rest, ",")) return UNREADABLE;
  long scale = take_number(&rest), bits = take_prefix(&rest, ",") ? take_number(&rest) : 128;
  bool known = !*rest && labs(scale) <= WIDEST_SCALE && (bits == 32 || bits == 64 || bits == 128 || bits == 256);
  return known ? (ArrowType){ARROW_DECIMAL, (int)bits / 8, .scale = (int)scale} : UNREADABLE;
}

static ArrowType clock_type(ArrowKind kind, char unit) {
  static const char UNITS[] = "smun";
  const char *found = unit ? strchr(UNITS, unit) : NULL;
  if (!found) return UNREADABLE;
  int scale = 3 * (int)(found - UNITS);
  return (ArrowType){kind, kind == ARROW_TIME && scale <= 3 ? 4 : 8, .scale = scale,
                     .per_day = SECONDS_PER_DAY * NUMBER_POWERS[scale]};
}

/* Which day an instant falls on depends on the zone's rules, which only the producer is sure to have. */
static ArrowType timestamp_type(const char *rest) {
  ArrowType type = clock_type(ARROW_TIMESTAMP, *rest);
  if (type.kind == ARROW_UNREADABLE || rest[1] != ':') return UNREADABLE;
  const char *zone = rest + 2;
  (void)take_prefix(&zone, "Etc/");
  if (!*zone || strcmp(zone, "UTC") == 0 || strcmp(zone, "GMT") == 0 || strcmp(zone, "Z") == 0) return type;
  int sign = take_prefix(&zone, "+") ? 1 : take_prefix(&zone, "-") ? -1 : 0;
  long hours = take_number(&zone), minutes = take_prefix(&zone, ":") ? take_number(&zone) : -1;
  if (!sign || *zone || hours < 0 || hours > 23 || minutes < 0 || minutes > 59) {
    return (ArrowType){.advice = "turn it into local time without a zone, or into UTC"};
  }
  type.zone = sign * (int)(hours * 60 + minutes) * 60;
  return type;
}

static ArrowType type_named(const char *format) {
  static const struct {
    const char *format;
    ArrowType type;
  } PLAIN[] = {
      {"n", {ARROW_NULL, .width = 0}},
      {"b", {ARROW_BOOLEAN, .width = 0}},
      {"c", {ARROW_SIGNED, .width = 1}},
      {"s", {ARROW_SIGNED, .width = 2}},
      {"i", {ARROW_SIGNED, .width = 4}},
      {"l", {ARROW_SIGNED, .width = 8}},
      {"C", {ARROW_UNSIGNED, .width = 1}},
      {"S", {ARROW_UNSIGNED, .width = 2}},
      {"I", {ARROW_UNSIGNED, .width = 4}},
      {"L", {ARROW_UNSIGNED, .width = 8}},
      {"f", {ARROW_FLOAT, .width = 4}},
      {"g", {ARROW_FLOAT, .width = 8}},
      {"u", {ARROW_OFFSETS, .width = 4}},
      {"U", {ARROW_OFFSETS, .width = 8}},
      {"vu", {ARROW_VIEWS, .width = VIEW_BYTES}},
      {"z", {ARROW_OFFSETS, 4, .is_binary = true}},
      {"Z", {ARROW_OFFSETS, 8, .is_binary = true}},
      {"vz", {ARROW_VIEWS, VIEW_BYTES, .is_binary = true}},
      {"tdD", {ARROW_DATE, 4, .per_day = 1}},
      {"tdm", {ARROW_DATE, 8, .per_day = SECONDS_PER_DAY * INT64_C(1000)}},
  };
  if (!format) return UNREADABLE;
  for (size_t p = 0; p < sizeof PLAIN / sizeof *PLAIN; p++) {
    if (strcmp(format, PLAIN[p].format) == 0) return PLAIN[p].type;
  }
  if (take_prefix(&format, "d:")) return decimal_type(format);
  if (take_prefix(&format, "tt")) return clock_type(ARROW_TIME, *format);
  if (take_prefix(&format, "ts")) return timestamp_type(format);
  long width = take_prefix(&format, "w:") ? take_number(&format) : 0;
  return width > 0 && width <= INT32_MAX ? (ArrowType){ARROW_FIXED, (int)width, .is_binary = true} : UNREADABLE;
}

ArrowField arrow_field(const ArrowSchema *schema) {
  ArrowType own = type_named(schema->format);
  if (!schema->dictionary) return (ArrowField){own, UNREADABLE};
  bool is_plain = (own.kind == ARROW_SIGNED || own.kind == ARROW_UNSIGNED) && !schema->dictionary->dictionary;
  return is_plain ? (ArrowField){type_named(schema->dictionary->format), own} : (ArrowField){UNREADABLE, UNREADABLE};
}

static bool has_buffers(const ArrowType *type, const ArrowArray *array, int64_t length) {
  if (!array || array->length < length || array->offset < 0 || array->offset > INT64_MAX - array->length) return false;
  if (type->kind == ARROW_NULL || array->length == 0) return true;
  int64_t count = type->kind == ARROW_OFFSETS || type->kind == ARROW_VIEWS ? 3 : 2;
  bool counted = type->kind == ARROW_VIEWS ? array->n_buffers >= count : array->n_buffers == count;
  return counted && array->buffers && array->buffers[1];
}

bool arrow_array_fits(const ArrowField *field, const ArrowArray *array, int64_t length) {
  if (!arrow_has_dictionary(field)) return has_buffers(&field->value, array, length);
  return has_buffers(&field->index, array, length) && has_buffers(&field->value, array->dictionary, 0);
}
