#include "ingest/twins.h"

#include "base/twin.h"
#include "ingest/tabulate.h"
#include "outline/naming.h"

#include <stdio.h>

enum { ROLE_BYTES = 32, NAMES_SCANNED_PER_LOOKUP = 256 };

typedef struct Respelling {
  Table *table;
  TableColumn *column;
  Text *texts; /* by code; NULL until one changes */
} Respelling;

static bool respell(Job *job, Respelling *respelling, int32_t code, Text text) {
  if (!respelling->texts && !(respelling->texts = tabulate_list_texts(job, respelling->column))) return false;
  respelling->texts[code] = text;
  return true;
}

static bool finish(Job *job, const Respelling *respelling) {
  return !respelling->texts || tabulate_replace(job, respelling->table, respelling->column, respelling->texts);
}

static bool refuse(Job *job, const Respelling *respelling, int32_t code, Text twin, const char *advice) {
  const TableColumn *column = respelling->column;
  return table_fail(job, respelling->table, table_first_row(column, code),
                    "column %s: %s and %s are one number, but would be two members; %s",
                    TEXT_QUOTED(text_of(column->name)), TEXT_QUOTED(dictionary_text(column->texts, code)),
                    TEXT_QUOTED(twin), advice);
}

static bool has_point(const Dictionary *texts) {
  return texts->count > 0 && memchr(texts->bytes, '.', texts->starts[texts->count]) != NULL;
}

/* Most keys have no point, and a scan shows that far sooner than looking up each, unless they are few. */
static bool may_have_twins(const Outline *outline, const TableColumn *column) {
  bool are_few = column->texts->count < outline->names->count / NAMES_SCANNED_PER_LOOKUP;
  return are_few || has_point(column->texts) || has_point(outline->names);
}

static bool is_key(const Outline *outline, int level, Text text) {
  return naming_is_key_at(outline, level, dictionary_find(outline->names, text));
}

/* The key of the member that is the twin of a text which is none itself. It has no bytes otherwise. */
static Text twin_member(const Outline *outline, int level, Text text) {
  int32_t name = outline->count > 0 ? twin_find(outline->names, text) : -1;
  bool is_meant = naming_is_key_at(outline, level, name) && !is_key(outline, level, text);
  return is_meant ? dictionary_text(outline->names, name) : (Text){0};
}

/* The column's own twin of a text with ".0", where neither is a member yet. It has no bytes otherwise. */
static Text twin_arrival(const Outline *outline, int level, const TableColumn *column, Text text) {
  int32_t code = twin_has_point(text) ? twin_find(column->texts, text) : -1;
  if (code < 0 || is_key(outline, level, text)) return (Text){0};
  return dictionary_text(column->texts, code);
}

bool twins_settle_arrivals(Job *job, LetterCase policy, const Outline *outline, int level, Table *table,
                           TableColumn *column) {
  if (policy == LETTER_CASE_KEEP || !may_have_twins(outline, column)) return true;
  Respelling respelling = {table, column, NULL};
  for (int32_t code = 0; code < column->texts->count; code++) {
    Text text = dictionary_text(column->texts, code), twin = twin_member(outline, level, text);
    if (!twin.bytes) twin = twin_arrival(outline, level, column, text);
    if (!twin.bytes) continue;
    if (policy == LETTER_CASE_REFUSE) return refuse(job, &respelling, code, twin, LETTER_CASE_ADVICE);
    if (!respell(job, &respelling, code, twin)) return false;
  }
  return finish(job, &respelling);
}

static bool settle_keys(Job *job, const Outline *outline, int level, Respelling respelling) {
  const TableColumn *column = respelling.column;
  bool are_leaves = level == outline->shape.leaf_level;
  for (int32_t code = 0; code < column->texts->count; code++) {
    Text text = dictionary_text(column->texts, code), twin = twin_member(outline, level, text);
    if (twin.bytes) {
      bool lists_both = are_leaves && dictionary_find(column->texts, twin) >= 0;
      if (!lists_both && !respell(job, &respelling, code, twin)) return false;
    } else if (!are_leaves && (twin = twin_arrival(outline, level, column, text)).bytes) {
      return refuse(job, &respelling, code, twin, "write it in one way");
    }
  }
  return finish(job, &respelling);
}

static bool settle_parents(Job *job, const Outline *outline, const TableColumn *keys, Respelling respelling) {
  for (int32_t code = 0; code < respelling.column->texts->count; code++) {
    Text text = dictionary_text(respelling.column->texts, code);
    if (dictionary_find(keys->texts, text) >= 0 || is_key(outline, 0, text)) continue;
    int32_t listed = twin_find(keys->texts, text);
    Text twin = listed >= 0 ? dictionary_text(keys->texts, listed) : twin_member(outline, 0, text);
    if (!twin.bytes && text_equal(text, text_of("0.0"))) twin = text_of("0"); /* which marks a root */
    if (twin.bytes && !respell(job, &respelling, code, twin)) return false;
  }
  return finish(job, &respelling);
}

static bool settle_values(Job *job, const Dictionary *known, Respelling respelling) {
  for (int32_t code = 0; code < respelling.column->texts->count; code++) {
    Text text = dictionary_text(respelling.column->texts, code);
    const Dictionary *holder = known;
    int32_t twin = twin_find(holder, text);
    if (twin < 0 && twin_has_point(text)) twin = twin_find(holder = respelling.column->texts, text);
    bool is_meant = twin >= 0 && dictionary_find(known, text) < 0;
    if (is_meant && !respell(job, &respelling, code, dictionary_text(holder, twin))) return false;
  }
  return finish(job, &respelling);
}

/* Its column is NULL if the table has none. `index` counts from 0, or is -1 for a role that has no number. */
static Respelling of_role(Table *table, const char *role, int index) {
  char full[ROLE_BYTES];
  (void)snprintf(full, sizeof full, index < 0 ? "%s" : "%s:%d", role, index + 1);
  const TableColumn *found = table_find(table, full);
  return (Respelling){table, found ? &table->columns[found - table->columns] : NULL, NULL};
}

bool twins_settle_values(Job *job, const Outline *outline, Table *table) {
  for (int attribute = 0; attribute < outline->shape.attribute_count; attribute++) {
    Respelling values = of_role(table, "attribute", attribute);
    if (values.column && !settle_values(job, outline->values[attribute], values)) return false;
  }
  return true;
}

bool twins_settle_members(Job *job, const Outline *outline, Table *table) {
  for (int level = 0; level < outline->shape.level_count; level++) {
    Respelling keys = of_role(table, "key", level);
    if (keys.column && may_have_twins(outline, keys.column) && !settle_keys(job, outline, level, keys)) return false;
  }
  Respelling parents = of_role(table, "parent", -1);
  const TableColumn *keys = of_role(table, "key", 0).column;
  if (parents.column && keys && !settle_parents(job, outline, keys, parents)) return false;
  return twins_settle_values(job, outline, table);
}
