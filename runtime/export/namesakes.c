#include "export/namesakes.h"

#include "export/listing_texts.h"

/* One field of one axis. */
typedef struct Headings {
  const Listing *listing;
  const CrosstabAxis *axis;
  int first_field;
  int field;
  Buffer *scratch;
} Headings;

/* Positions that have one label, as a chain. */
typedef struct Group {
  uint32_t last;
  uint32_t count;
  bool clashes; /* they are not all one member */
} Group;

typedef struct Groups {
  Group *items;
  int32_t count;
  uint32_t *previous; /* by position */
  bool clash;
} Groups;

static int32_t id_at(const Headings *headings, int field, size_t position) {
  return vector_id(headings->listing->columns[field].vector, headings->axis->records[position]);
}

/* Groups the positions by their label and their members in the fields from `from` up to the headings' own. */
static bool find_groups(Job *job, const Headings *headings, int from, Groups *groups) {
  size_t count = headings->axis->shown;
  Dictionary *keys = dictionary_new(job);
  *groups = (Groups){job_alloc(job, count, sizeof(Group)), .previous = job_alloc(job, count, sizeof(uint32_t))};
  if (!keys || !groups->items || !groups->previous) return false;
  for (uint32_t position = 0; position < count; position++) {
    int32_t id = id_at(headings, headings->field, position);
    if (id < 0) continue;
    listing_fetch_ahead(headings->listing, headings->axis->records[position]);
    headings->scratch->length = 0;
    for (int field = from; field < headings->field; field++) {
      int32_t above = id_at(headings, field, position);
      if (!buffer_add(job, headings->scratch, (Text){(const char *)&above, sizeof above})) return false;
    }
    if (!buffer_add(job, headings->scratch, listing_text(headings->listing, headings->field, id))) return false;
    int32_t code = dictionary_add(job, keys, buffer_text(headings->scratch));
    if (code < 0) return false;
    Group *group = &groups->items[code];
    if (code == groups->count) *group = (Group){.last = position}, groups->count++;
    if (id_at(headings, headings->field, group->last) != id) groups->clash = group->clashes = true;
    groups->previous[position] = group->last;
    group->last = position;
    group->count++;
  }
  return true;
}

typedef struct Namesake {
  uint32_t position;
  int32_t member;
  int32_t above; /* the ancestor being tried; negative past the root */
  Text mark;
} Namesake;

static int32_t parent_of(const Outline *outline, int32_t member) {
  return member < 0 ? member : outline_parent(outline, outline_home(outline, member), member);
}

/* Whether no two members have one mark. False on failure too. */
static bool marks_differ(Job *job, const Namesake *namesakes, size_t count) {
  Job branch = job_branch(job);
  Dictionary *marks = dictionary_new(&branch);
  int32_t *owners = job_alloc(&branch, count, sizeof *owners);
  bool differ = marks && owners;
  for (size_t i = 0; differ && i < count; i++) {
    int32_t known = marks->count, code = dictionary_add(&branch, marks, namesakes[i].mark);
    if (code == known) owners[code] = namesakes[i].member;
    differ = code >= 0 && owners[code] == namesakes[i].member;
  }
  job_end(&branch);
  return differ;
}

/* Climbs to the nearest ancestors whose labels tell them apart, if there are any. */
static bool climb(Job *job, const Outline *outline, Namesake *namesakes, size_t count) {
  for (bool is_left = true; is_left && !job_failed(job);) {
    is_left = false;
    for (Namesake *one = namesakes; one < namesakes + count; one++) {
      one->above = parent_of(outline, one->above);
      one->mark = one->above < 0 ? text_of("") : outline_label(outline, one->above);
      is_left |= one->above >= 0;
    }
    if (marks_differ(job, namesakes, count)) return true;
  }
  return false;
}

/* The keys from the root down, joined by slashes. It has no bytes on failure. */
static Text path_of(Job *job, const Outline *outline, int32_t member) {
  size_t size = 0;
  for (int32_t up = member; up >= 0; up = parent_of(outline, up)) size += outline_key(outline, up).length + 1;
  char *path = job_alloc(job, size, 1);
  if (!path) return (Text){0};
  char *start = path + size;
  for (int32_t up = member; up >= 0; up = parent_of(outline, up)) {
    Text key = outline_key(outline, up);
    start = memcpy(start - key.length, key.bytes, key.length);
    *--start = '/';
  }
  return (Text){path + 1, size - 1};
}

/* Each gains the nearest ancestor that tells it from the others or, failing that, its key or its path. */
static bool qualify(Job *job, const Headings *headings, Group group, const uint32_t *previous, Text *names) {
  const ListingColumn *column = &headings->listing->columns[headings->field];
  const Outline *outline = column->outline;
  Text label = listing_text(headings->listing, headings->field, id_at(headings, headings->field, group.last));
  Namesake *namesakes = job_alloc(job, group.count, sizeof *namesakes);
  if (!namesakes) return false;
  for (uint32_t i = 0, position = group.last; i < group.count; i++, position = previous[position]) {
    int32_t member = listing_member(column, id_at(headings, headings->field, position));
    namesakes[i] = (Namesake){position, member, member, outline_key(outline, member)};
  }
  bool keys_differ = marks_differ(job, namesakes, group.count), is_told = climb(job, outline, namesakes, group.count);
  for (const Namesake *one = namesakes; one < namesakes + group.count; one++) {
    Text mark = is_told && one->above >= 0 ? one->mark
                : keys_differ              ? outline_key(outline, one->member)
                                           : path_of(job, outline, one->member);
    if (!mark.bytes || job_failed(job)) return false;
    if (text_compare(mark, label) == 0) continue;
    size_t length = label.length + mark.length + strlen(" ()");
    char *name = job_alloc(job, length, 1);
    if (!name) return false;
    char *end = mempcpy(stpcpy(mempcpy(name, label.bytes, label.length), " ("), mark.bytes, mark.length);
    *end = ')';
    names[one->position] = (Text){name, length};
  }
  return true;
}

/* Whether each member shows a key that no other has. */
static bool have_own_keys(const Headings *headings) {
  const ListingColumn *column = &headings->listing->columns[headings->field];
  if (headings->listing->labels && (column->labelled || column->outline->fields[MEMBER_LABEL])) return false;
  for (size_t position = 0; position < headings->axis->shown; position++) {
    int32_t id = id_at(headings, headings->field, position);
    if (id >= 0 && !outline_has_own_key(column->outline, listing_member(column, id))) return false;
  }
  return true;
}

static bool name_field(Job *job, const Headings *headings, const Text **found) {
  Groups groups;
  if (have_own_keys(headings)) return true;
  /* By label alone first, which is cheaper, and mostly shows that there are none. */
  if (!find_groups(job, headings, headings->field, &groups)) return false;
  if (groups.clash && !find_groups(job, headings, headings->first_field, &groups)) return false;
  if (!groups.clash) return true;
  Text *names = job_zeroed(job, headings->axis->shown, sizeof *names);
  *found = names;
  for (int32_t code = 0; names && code < groups.count; code++) {
    if (groups.items[code].clashes && !qualify(job, headings, groups.items[code], groups.previous, names)) return false;
  }
  return names != NULL;
}

bool namesakes_tell_apart(Job *job, Exhibit *exhibit) {
  const Listing *listing = &exhibit->listing;
  Buffer *scratch = buffer_new(job);
  exhibit->names = job_zeroed(job, (size_t)listing->fields, sizeof *exhibit->names);
  if (!scratch || !exhibit->names || !buffer_room(job, scratch, 0)) return false;
  for (int field = 0; field < listing->fields; field++) {
    if (exhibit->is_tree[field] || listing->columns[field].attribute >= 0) continue;
    bool in_rows = field < listing->row_fields;
    const CrosstabAxis *axis = in_rows ? &exhibit->crosstab.rows : &exhibit->crosstab.columns;
    Headings headings = {listing, axis, in_rows ? 0 : listing->row_fields, field, scratch};
    if (!name_field(job, &headings, &exhibit->names[field])) return false;
  }
  return true;
}
