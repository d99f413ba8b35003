#include "outline/draft.h"

#include "base/date.h"
#include "outline/derive.h"
#include "outline/ranks.h"
#include "outline/roster.h"

#include <stdio.h>

enum { ROLE_SIZE = 32 };

/* Leaves the translation to the caller where `dictionary` is NULL. `index` counts from 0, or is -1 for a role with
 * none. */
static bool open_column(Draft *draft, DraftColumn *column, const char *role, int index, Dictionary *dictionary) {
  char full_role[ROLE_SIZE];
  (void)snprintf(full_role, sizeof full_role, index < 0 ? "%s" : "%s:%d", role, index + 1);
  column->cells = table_find(draft->table, full_role);
  if (!column->cells) return true;
  const Dictionary *texts = column->cells->texts;
  column->codes = roster_scratch(draft->job, (size_t)texts->count);
  if (!column->codes) return false;
  memset(column->codes, -1, (size_t)texts->count * sizeof(int32_t));
  if (!dictionary) return true;
  if (dictionary->bytes != texts->bytes || dictionary->count < texts->count)
    return dictionary_add_from(draft->job, dictionary, texts, TABLE_BLANK + 1, column->codes);
  for (int32_t code = TABLE_BLANK + 1; code < texts->count; code++) column->codes[code] = code;
  return true;
}

/* Values are numbered in the order in which rows give them, the blank one too; a calendar lists its own. */
static bool open_attribute(Draft *draft, int attribute) {
  DraftColumn *column = &draft->attributes[attribute];
  Dictionary *values = draft->outline->values[attribute];
  if (!open_column(draft, column, "attribute", attribute, draft->outline->shape.calendar ? values : NULL)) return false;
  const int32_t *cells = column->cells ? column->cells->codes : NULL;
  for (size_t row = 0, rows = draft->table->rows; cells && row < rows; row++) {
    int32_t *code = &column->codes[cells[row]];
    if (*code < 0 && (*code = dictionary_add(draft->job, values, table_cell(column->cells, row))) < 0) return false;
  }
  return dictionary_add(draft->job, values, text_of("")) >= 0;
}

static bool open_dates(Draft *draft, DraftColumn *column, const char *role) {
  if (!open_column(draft, column, role, -1, NULL)) return false;
  for (size_t row = 0; column->cells && row < draft->table->rows; row++) {
    int32_t *code = &column->codes[column->cells->codes[row]], days;
    int hour;
    if (*code >= 0) continue;
    if (!date_parse(table_cell(column->cells, row), &days, &hour)) {
      return table_fail(draft->job, draft->table, row, "column %s: %s is not a date; write it as 2024-01-31",
                        TEXT_QUOTED(text_of(column->cells->name)), TEXT_QUOTED(table_cell(column->cells, row)));
    }
    *code = days - OUTLINE_FIRST_DAY;
  }
  return true;
}

/* A first load starts its names from the table's largest column of keys, which it then need not hash again. */
static bool adopt_keys(Draft *draft) {
  const Dictionary *largest = draft->outline->names;
  if (largest->count > 0) return true;
  for (int c = 0; c < draft->table->column_count; c++) {
    const TableColumn *column = &draft->table->columns[c];
    if (strncmp(column->role, "key:", 4) == 0 && column->texts->count > largest->count) largest = column->texts;
  }
  Dictionary *names = dictionary_copy(draft->job, largest);
  if (!names) return false;
  shared_release(draft->outline->names);
  draft->outline->names = shared_retain(names);
  return true;
}

static bool open_columns(Draft *draft) {
  Outline *outline = draft->outline;
  if (!adopt_keys(draft)) return false;
  for (int l = 0; l < outline->shape.level_count; l++) {
    if (!open_column(draft, &draft->keys[l], "key", l, outline->names) ||
        !open_column(draft, &draft->labels[l], "label", l, outline->names) ||
        !open_column(draft, &draft->orders[l], "order", l, outline->ranked)) {
      return false;
    }
  }
  for (int a = 0; a < outline->shape.attribute_count; a++) {
    if (!open_attribute(draft, a)) return false;
  }
  return open_column(draft, &draft->parent, "parent", -1, outline->names) &&
         open_column(draft, &draft->sign, "sign", -1, outline->ranked) &&
         open_column(draft, &draft->order, "order", -1, outline->ranked) && open_dates(draft, &draft->start, "start") &&
         open_dates(draft, &draft->end, "end");
}

static void list_description(Descriptions *list, const DraftColumn *column, int field, int direction) {
  if (column->cells) list->items[list->count++] = (Description){column, field, direction};
}

static void list_attributes(Draft *draft, Descriptions *list, int level) {
  for (int a = 0; a < draft->outline->shape.attribute_count; a++) {
    if (draft->outline->shape.attribute_level[a] == level)
      list_description(list, &draft->attributes[a], MEMBER_ATTRIBUTE + a, 0);
  }
}

static bool list_descriptions(Draft *draft) {
  const OutlineShape *shape = &draft->outline->shape;
  Description *next = job_alloc(draft->job, (size_t)draft->table->column_count + 1, sizeof *next);
  if (!next) return false;
  for (int l = 0; l < shape->level_count; next += draft->of_level[l++].count) {
    draft->of_level[l].items = next;
    list_description(&draft->of_level[l], &draft->labels[l], MEMBER_LABEL, 0);
    list_description(&draft->of_level[l], &draft->orders[l], MEMBER_ORDER, -1);
    list_attributes(draft, &draft->of_level[l], l);
  }
  Descriptions *list = &draft->of_leaf;
  list->items = next;
  list_attributes(draft, list, -1);
  list_description(list, &draft->sign, MEMBER_SIGN, 0);
  list_description(list, &draft->order, shape->kind == OUTLINE_PARENT_CHILD ? MEMBER_ORDER : MEMBER_LEAF_ORDER, -1);
  list_description(list, &draft->start, MEMBER_START, -1);
  list_description(list, draft->end.cells ? &draft->end : &draft->start, MEMBER_END, 1);
  return true;
}

/* Each distinct key is likely to be a member. */
static size_t count_keys(const Table *table) {
  size_t count = 0;
  for (int c = 0; c < table->column_count; c++) {
    if (strncmp(table->columns[c].role, "key:", 4) == 0) count += (size_t)table->columns[c].texts->count;
  }
  return count;
}

Draft *draft_begin(Job *job, const Outline *outline, const Table *table) {
  Draft *draft = job_zeroed(job, 1, sizeof *draft);
  if (!draft) return NULL;
  draft->job = job;
  draft->table = table;
  draft->before = outline;
  size_t most = (size_t)outline->count + table->rows * (size_t)outline->shape.level_count + 1;
  draft->most_members = most < OUTLINE_MAX_MEMBERS ? most : OUTLINE_MAX_MEMBERS;
  size_t keys = count_keys(table), left = draft->most_members - (size_t)outline->count,
         room = keys < left ? keys : left;
  draft->capacity = outline->count + (int32_t)room;
  draft->outline = outline_copy(job, outline, room);
  if (!draft->outline || !open_columns(draft) || !list_descriptions(draft)) return NULL;
  const TableColumn *leaves = draft->keys[outline->shape.leaf_level].cells;
  draft->names_leaves_once = outline->count == 0 && leaves && (size_t)leaves->texts->count == table->rows + 1;
  return ranks_derive(job, draft->outline, outline) ? draft : NULL;
}

static bool grow_array(Draft *draft, int32_t **array, int32_t from, int32_t to) {
  if (!roster_resize(draft->job, array, (size_t)to)) return false;
  memset(*array + from, -1, (size_t)(to - from) * sizeof(int32_t));
  return true;
}

static bool draft_grow(Draft *draft) {
  Outline *outline = draft->outline;
  int32_t capacity = draft->capacity + (draft->capacity - draft->before->count) / 2 + 16;
  for (int f = 0; f < MEMBER_FIELDS; f++) {
    if (outline->fields[f] && !grow_array(draft, &outline->fields[f], draft->capacity, capacity)) return false;
  }
  draft->capacity = capacity;
  return true;
}

/* Returns the first of that many new members, whose keys and parents are for the caller to set, or OUTLINE_NONE. */
static int32_t add_members(Draft *draft, int32_t count, int level) {
  Outline *outline = draft->outline;
  int32_t first = outline->count, age = outline->next_age;
  if (count > OUTLINE_MAX_MEMBERS - first || count > INT32_MAX - age) {
    job_record_error(draft->job, "dimension %s would have more than %d members, which is the limit",
                     outline->shape.name, OUTLINE_MAX_MEMBERS);
    return OUTLINE_NONE;
  }
  while (first + count > draft->capacity) {
    if (!draft_grow(draft)) return OUTLINE_NONE;
  }
  for (int32_t i = 0; i < count; i++) outline->fields[MEMBER_LEVEL][first + i] = level;
  for (int32_t i = 0; i < count; i++) outline->fields[MEMBER_AGE][first + i] = age + i;
  outline->count += count;
  outline->next_age += count;
  return first;
}

int32_t draft_add(Draft *draft, int32_t key, int level) {
  Outline *outline = draft->outline;
  int32_t member = add_members(draft, 1, level);
  if (member < 0) return OUTLINE_NONE;
  outline->fields[MEMBER_KEY][member] = key;
  for (int h = 0; h < outline->shape.hierarchy_count; h++) outline->fields[MEMBER_PARENT + h][member] = OUTLINE_OUTSIDE;
  return member;
}

/* Where the row that sets the member's field is recorded; NULL on failure. */
static inline int32_t *use_field(Draft *draft, int field, int32_t member) {
  int32_t **values = &draft->outline->fields[field];
  Sparse *given_in = &draft->given_in[field];
  bool is_ready = given_in->pages || ((*values || grow_array(draft, values, 0, draft->capacity)) &&
                                      sparse_begin(draft->job, given_in, draft->most_members));
  return is_ready ? sparse_slot(draft->job, *given_in, member) : NULL;
}

static inline bool give(Draft *draft, int field, int32_t member, int32_t value) {
  int32_t **values = &draft->outline->fields[field];
  if (member < draft->before->count) {
    if ((*values)[member] == value) return true;
    if (!roster_own(draft->job, values)) return false;
    if (field >= MEMBER_PARENT) draft->outline->moves = draft->before->moves + 1;
  }
  (*values)[member] = value;
  return true;
}

static Quoted quoted_parent(const Outline *outline, int32_t parent) {
  return parent < 0 ? (Quoted){"no parent"} : text_quoted(outline_key(outline, parent));
}

bool draft_set_parent(Draft *draft, int hierarchy, int32_t member, int32_t parent, size_t row) {
  int field = MEMBER_PARENT + hierarchy;
  int32_t *given_in = use_field(draft, field, member);
  if (!given_in) return false;
  const Outline *outline = draft->outline;
  int32_t earlier = *given_in, former = outline->fields[field][member];
  if (earlier < 0) {
    *given_in = (int32_t)row;
    return give(draft, field, member, parent);
  }
  if (former == parent) return true;
  return table_fail(draft->job, draft->table, row,
                    "dimension %s: %s has two parents, %s here and %s at %s; give each member a key of "
                    "its own, or one place in the hierarchy",
                    outline->shape.name, TEXT_QUOTED(outline_key(outline, member)),
                    quoted_parent(outline, parent).string, quoted_parent(outline, former).string,
                    table_place(draft->table, (size_t)earlier, row).string);
}

/* A blank cell contradicts nothing. It clears an older value, except among facts, which need not repeat it. */
static bool describe(Draft *draft, int field, const DraftColumn *column, int32_t member, size_t row) {
  int32_t *given_in = use_field(draft, field, member);
  if (!given_in) return false;
  const Outline *outline = draft->outline;
  int32_t value = draft_cell(column, row), earlier = *given_in;
  int32_t former = outline->fields[field][member];
  if (value < 0 && (earlier >= 0 || outline->shape.kind == OUTLINE_FROM_FACTS)) return true;
  if (earlier < 0 || former < 0) {
    *given_in = (int32_t)row;
    return give(draft, field, member, value);
  }
  if (former == value) return true;
  return table_fail(
      draft->job, draft->table, row,
      "column %s: %s has two values, %s here and %s at %s; make them agree, or use a key that tells them apart",
      TEXT_QUOTED(text_of(column->cells->name)), TEXT_QUOTED(outline_key(outline, member)),
      TEXT_QUOTED(table_cell(column->cells, row)), TEXT_QUOTED(table_cell(column->cells, (size_t)earlier)),
      table_place(draft->table, (size_t)earlier, row).string);
}

/* Of the values that rows give a member, keeps the least (`direction` -1) or the greatest (1). Where the rows may be
 * only some of the member's, an older value competes too. */
static bool describe_extreme(Draft *draft, int field, const DraftColumn *column, int32_t member, size_t row,
                             int direction) {
  int32_t value = draft_cell(column, row);
  if (value < 0) return true;
  int32_t *given_in = use_field(draft, field, member);
  if (!given_in) return false;
  int32_t former = draft->outline->fields[field][member];
  bool competes = former >= 0 && (*given_in >= 0 || draft->outline->shape.kind == OUTLINE_FROM_FACTS);
  const int32_t *ranks = field == MEMBER_START || field == MEMBER_END ? NULL : draft->outline->ranks;
  if (competes && direction * (ranks ? ranks[value] - ranks[former] : value - former) <= 0) return true;
  *given_in = (int32_t)row;
  return give(draft, field, member, value);
}

static bool check_sign(const Draft *draft, size_t row) {
  Number sign;
  return derive_sign(table_cell(draft->sign.cells, row), &sign) ||
         table_fail(draft->job, draft->table, row, "column %s: %s is not a sign; use +, -, ~ or a number",
                    TEXT_QUOTED(text_of(draft->sign.cells->name)), TEXT_QUOTED(table_cell(draft->sign.cells, row)));
}

bool draft_describe_each(Draft *draft, Descriptions descriptions, int32_t member, size_t row) {
  for (const Description *it = descriptions.items; it < descriptions.items + descriptions.count; it++) {
    if (it->field == MEMBER_SIGN && !check_sign(draft, row)) return false;
    if (!(it->direction ? describe_extreme(draft, it->field, it->column, member, row, it->direction)
                        : describe(draft, it->field, it->column, member, row))) {
      return false;
    }
  }
  return true;
}

/* For members that are new, and so can contradict nothing. A blank gives them nothing. The rows are noted only if a
 * later one could contradict them. */
static bool give_each(Draft *draft, int field, int32_t first, size_t first_row, const int32_t *values, size_t count) {
  if (!use_field(draft, field, 0)) return false;
  for (size_t i = 0; i < count && !draft->names_leaves_once;) {
    int32_t member = first + (int32_t)i, *given_in = use_field(draft, field, member);
    if (!given_in) return false;
    size_t room = SPARSE_PAGE - (size_t)member % SPARSE_PAGE, end = count - i < room ? count : i + room;
    for (; i < end; i++) *given_in++ = values[i] < 0 && field != MEMBER_PARENT ? -1 : (int32_t)(first_row + i);
  }
  memcpy(draft->outline->fields[field] + first, values, count * sizeof *values);
  return true;
}

/* As `draft_cell` for each row, of a column that the table has. False if all are blank. */
static bool read_cells(const DraftColumn *column, size_t first_row, size_t count, int32_t *restrict values) {
  const int32_t *cells = column->cells->codes + first_row, *codes = column->codes;
  int32_t signs = -1;
  for (size_t i = 0; i < count; i++) signs &= values[i] = codes[cells[i]] | -(cells[i] == TABLE_BLANK);
  return signs >= 0;
}

static bool describe_new(Draft *draft, Descriptions descriptions, int32_t first, size_t first_row, size_t count) {
  int32_t values[DRAFT_LEAVES_AT_ONCE];
  for (const Description *it = descriptions.items; it < descriptions.items + descriptions.count; it++) {
    bool is_used = read_cells(it->column, first_row, count, values) || it->direction == 0;
    for (size_t i = 0; it->field == MEMBER_SIGN && i < count; i++) {
      if (!check_sign(draft, first_row + i)) return false;
    }
    if (is_used && !give_each(draft, it->field, first, first_row, values, count)) return false;
  }
  return true;
}

bool draft_add_leaves(Draft *draft, size_t first_row, const int32_t *parents, size_t count) {
  int level = draft->outline->shape.leaf_level;
  int32_t first = add_members(draft, (int32_t)count, level);
  if (first < 0) return false;
  (void)read_cells(&draft->keys[level], first_row, count, draft->outline->fields[MEMBER_KEY] + first);
  for (size_t i = 0; draft->row_members && i < count; i++) draft->row_members[first_row + i] = first + (int32_t)i;
  return give_each(draft, MEMBER_PARENT, first, first_row, parents, count) &&
         describe_new(draft, draft->of_level[level], first, first_row, count) &&
         describe_new(draft, draft->of_leaf, first, first_row, count);
}
