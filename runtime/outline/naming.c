#include "outline/naming.h"

#include "base/date.h"
#include "base/twin.h"
#include "outline/scrub.h"

#include <stdarg.h>
#include <stdio.h>

enum { MEMBERS_LISTED = 6, SUGGESTION_CANDIDATES = 200000 };

typedef struct Message {
  char text[NAMING_REASON_SIZE];
  size_t length;
} Message;

__attribute__((format(printf, 2, 3))) static void say(Message *message, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message->text + message->length, sizeof message->text - message->length, format, arguments);
  va_end(arguments);
  message->length = strlen(message->text);
}

static void say_path(Message *message, const Outline *outline, int32_t member) {
  int32_t path[OUTLINE_MAX_DEPTH];
  int depth = 0, hierarchy = outline_home(outline, member);
  for (; member >= 0; member = outline_parent(outline, hierarchy, member)) path[depth++] = member;
  say(message, "cuboid.path(");
  while (depth-- > 0) say(message, "%s%s", TEXT_QUOTED(outline_key(outline, path[depth])), depth ? ", " : ")");
}

static void say_members(Message *message, const Outline *outline, Members members) {
  for (size_t i = 0; i < members.count && i < MEMBERS_LISTED; i++) {
    if (i > 0) say(message, ", ");
    say_path(message, outline, members.ids[i]);
    /* Keys that are mere numbers do not tell which is meant. */
    int32_t parent = outline_parent(outline, outline_home(outline, members.ids[i]), members.ids[i]);
    if (parent >= 0 && !text_equal(outline_label(outline, parent), outline_key(outline, parent)))
      say(message, " under %s", TEXT_QUOTED(outline_label(outline, parent)));
  }
  if (members.count > MEMBERS_LISTED) say(message, " and %zu more", members.count - MEMBERS_LISTED);
}

static void say_nearest(Message *message, const Dictionary *texts, Text name, const char *otherwise) {
  Nearest nearest = {.wanted = name};
  for (int32_t code = 0; code < texts->count; code++) {
    /* The upper levels' names may come before those of the leaves, or after. */
    if (code == SUGGESTION_CANDIDATES && texts->count > 2 * SUGGESTION_CANDIDATES)
      code = texts->count - SUGGESTION_CANDIDATES;
    Text text = dictionary_text(texts, code);
    if (text.length > 0 && !text_equal(text, name) && !scrub_is_blot(text)) text_offer(&nearest, text);
  }
  int32_t twin = twin_find(texts, name);
  if (twin >= 0) nearest.best = dictionary_text(texts, twin);
  if (nearest.best.bytes)
    say(message, "; did you mean %s?", TEXT_QUOTED(nearest.best));
  else
    say(message, "; %s", otherwise);
}

static int32_t first_named(const Outline *outline, int field, Text name) {
  int32_t code = outline->first_named[field] ? dictionary_find(outline->names, name) : OUTLINE_NONE;
  return code < 0 ? OUTLINE_NONE : outline->first_named[field][code];
}

bool naming_is_key_at(const Outline *outline, int level, int32_t name) {
  int32_t member = name < 0 ? OUTLINE_NONE : outline->first_named[MEMBER_KEY][name];
  while (member >= 0 && outline_level(outline, member) != level) member = outline->next_named[MEMBER_KEY][member];
  return member >= 0;
}

void naming_select(const Outline *outline, Text name, Selection *selection) {
  for (int field = MEMBER_KEY; field <= MEMBER_LABEL; field++) {
    int32_t first = first_named(outline, field, name);
    for (int32_t m = first; m >= 0; m = outline->next_named[field][m]) selection_add(selection, m);
  }
}

Text naming_twin_key(const Outline *outline, Text name) {
  int32_t code = outline->first_named[MEMBER_KEY] ? twin_find(outline->names, name) : OUTLINE_NONE;
  return code >= 0 && outline->first_named[MEMBER_KEY][code] >= 0 ? dictionary_text(outline->names, code) : (Text){0};
}

static bool has_name(const Outline *outline, int32_t member, Text name) {
  return text_equal(outline_key(outline, member), name) || text_equal(outline_label(outline, member), name);
}

/* How well a member fits the keys that a row gives for the levels above it. */
typedef enum Fit {
  FIT_NONE,
  FIT_STRAY, /* the row has a key at a level that the member skips */
  FIT_LOOSE, /* the row is blank where the member has an ancestor, or repeats a name where it has none */
  FIT_EXACT,
} Fit;

static bool is_on_path(const Outline *outline, int hierarchy, int32_t member, Text name) {
  while (member >= 0 && !has_name(outline, member, name)) member = outline_parent(outline, hierarchy, member);
  return member >= 0;
}

static Fit fit_to_row(const Outline *outline, int32_t member, const Text *above) {
  int hierarchy = outline_home(outline, member);
  const int8_t *depth = outline->shape.depth[hierarchy];
  Fit least = FIT_EXACT;
  for (int level = 0; level < outline->shape.level_count; level++) {
    Text given = above[level];
    if (!given.bytes || depth[level] < 0 || depth[level] >= depth[outline_level(outline, member)]) continue;
    int32_t up = outline_parent(outline, hierarchy, member);
    while (up >= 0 && outline_level(outline, up) != level) up = outline_parent(outline, hierarchy, up);
    Fit fit = up >= 0 ? FIT_LOOSE : FIT_EXACT;
    if (given.length > 0 && up >= 0) fit = has_name(outline, up, given) ? FIT_EXACT : FIT_NONE;
    if (given.length > 0 && up < 0) fit = is_on_path(outline, hierarchy, member, given) ? FIT_LOOSE : FIT_STRAY;
    if (fit < least) least = fit;
  }
  return least;
}

static int preference_for(const Outline *outline, int grain, int32_t member) {
  bool at_grain = outline->shape.kind != OUTLINE_PARENT_CHILD && outline_level(outline, member) == grain;
  return at_grain ? 3 : outline_is_leaf(outline, member) ? 2 : 1;
}

/* Collects in `found`, which has room for two, the places that the name could mean. */
static bool places_named(const Outline *outline, int field, int grain, Text name, const Text *above, Members *found) {
  int best = 0, namesakes = 0;
  Fit closest = FIT_STRAY;
  for (int32_t m = first_named(outline, field, name); m >= 0; m = outline->next_named[field][m]) {
    int preference = preference_for(outline, grain, m);
    if (preference < best) continue;
    if (preference > best) {
      found->count = 0;
      namesakes = 0;
      closest = FIT_STRAY;
    }
    best = preference;
    namesakes++;
    bool is_its_key = field == MEMBER_KEY && outline_level(outline, m) == outline->shape.leaf_level;
    Fit fit = is_its_key || !above ? FIT_EXACT : fit_to_row(outline, m, above);
    if (fit < closest) continue;
    if (fit > closest) found->count = 0;
    closest = fit;
    int32_t place = outline_stand_in(outline, grain, m);
    if (found->count == 0 || (found->count == 1 && found->ids[0] != place)) found->ids[found->count++] = place;
  }
  /* Among namesakes, such a row is of yet another, which the dimension lacks. */
  if (closest == FIT_STRAY && namesakes > 1) found->count = 0;
  return found->count > 0;
}

static int32_t place_date(const Outline *outline, int grain, Text name, int32_t day, int hour, Message *why) {
  bool within = day >= outline->first_day && day - outline->first_day < outline->day_count;
  int32_t leaf = within ? outline->leaf_of_day[day - outline->first_day] : OUTLINE_NONE;
  if (leaf == OUTLINE_SEVERAL) {
    say(why, "several members of %s have the date %s; give a key instead", outline->shape.name, TEXT_QUOTED(name));
  } else if (leaf < 0) {
    char first[DATE_TEXT_SIZE], last[DATE_TEXT_SIZE];
    date_format(outline->first_day, first);
    date_format(outline->first_day + outline->day_count - 1, last);
    say(why, "the date %s is %s the calendar %s, which runs from %s to %s; add it to the calendar", TEXT_QUOTED(name),
        within ? "missing from" : "outside", outline->shape.name, first, last);
  }
  if (leaf < 0) return OUTLINE_NONE;
  if (outline->shape.hourly) {
    leaf = hour < 0 ? outline_parent(outline, 0, leaf)
                    : outline->walks[0].members[outline->walks[0].position[leaf] + hour];
  }
  return outline_stand_in(outline, grain, leaf);
}

static int32_t place_fact(const Outline *outline, int grain, Text name, const Text *above, Message *why) {
  int32_t places[2], day;
  int hour;
  Members found = {places, 0};
  if (!places_named(outline, MEMBER_KEY, grain, name, above, &found)) {
    if (outline->day_count > 0 && date_parse(name, &day, &hour))
      return place_date(outline, grain, name, day, hour, why);
    (void)places_named(outline, MEMBER_LABEL, grain, name, above, &found);
  }
  if (found.count == 1) return places[0];
  if (found.count > 1) {
    say(why, "%s fits several members of %s, such as ", TEXT_QUOTED(name), outline->shape.name);
    say_members(why, outline, found);
    say(why, "; give a key that only one has, or the columns of the levels above");
  } else if (name.length == 0) {
    say(why, "the cell is blank, but dimension %s needs a member; fill it in", outline->shape.name);
  } else if (outline->shape.calendar) {
    say(why, "%s is no date or period of %s; write it as 2024-01-31 or 2024-01", TEXT_QUOTED(name),
        outline->shape.name);
  } else if (first_named(outline, MEMBER_KEY, name) < 0 && naming_twin_key(outline, name).bytes) {
    say(why, "dimension %s has no member %s, and keys are text; write it as %s", outline->shape.name, TEXT_QUOTED(name),
        TEXT_QUOTED(naming_twin_key(outline, name)));
  } else {
    bool elsewhere = first_named(outline, MEMBER_KEY, name) >= 0;
    say(why, "dimension %s has no member %s%s; add it to the dimension", outline->shape.name, TEXT_QUOTED(name),
        elsewhere ? " under the parents that the row gives" : "");
  }
  return OUTLINE_NONE;
}

int32_t naming_place_fact(const Outline *outline, int grain, Text name, const Text *above,
                          char reason[NAMING_REASON_SIZE]) {
  Message why;
  why.length = 0;
  int32_t member = place_fact(outline, grain, name, above, &why);
  if (member < 0) memcpy(reason, why.text, why.length + 1);
  return member;
}

/* `names` are for the member's ancestors. A whole path gives every one; otherwise some may be left out. */
static bool fits_path(const Outline *outline, int32_t member, const Text *names, size_t count, bool whole) {
  for (int h = 0; h < outline->shape.hierarchy_count; h++) {
    size_t left = count;
    int32_t up = outline_parent(outline, h, member);
    for (; up >= 0 && left > 0; up = outline_parent(outline, h, up)) {
      if (has_name(outline, up, names[left - 1]))
        left--;
      else if (whole)
        break;
    }
    if (left == 0 && (!whole || up == OUTLINE_NONE)) return true;
  }
  return false;
}

typedef struct Search {
  const Text *names;
  size_t count;
  int level;
  bool whole;
  int field;
} Search;

static size_t search_members(const Outline *outline, Search search, int32_t *ids) {
  size_t count = 0;
  Text name = search.names[search.count - 1];
  for (int32_t m = first_named(outline, search.field, name); m >= 0; m = outline->next_named[search.field][m]) {
    if (search.level >= 0 && outline_stand_in(outline, search.level, m) != m) continue;
    if (!fits_path(outline, m, search.names, search.count - 1, search.whole)) continue;
    if (ids) ids[count] = m;
    count++;
  }
  return count;
}

static bool fail_unknown(Job *job, const Outline *outline, const Text *names, size_t count, int level) {
  Message why = {0};
  Text name = names[count - 1];
  say(&why, "dimension %s has no member %s", outline->shape.name, TEXT_QUOTED(name));
  for (size_t i = count - 1; i-- > 0;) say(&why, " under %s", TEXT_QUOTED(names[i]));
  int32_t namesake = first_named(outline, MEMBER_KEY, name);
  if (namesake < 0) namesake = first_named(outline, MEMBER_LABEL, name);
  if (namesake >= 0) {
    say(&why, "%s; there is one at ", level >= 0 ? " at that level" : "");
    say_path(&why, outline, namesake);
  } else {
    say_nearest(&why, outline->names, name, "dimension:members() lists those that it has");
  }
  return job_fail(job, "%s", why.text);
}

/* In a time table whose keys are not dates, the one leaf of that date. */
static int32_t leaf_dated(const Outline *outline, Name name, int level) {
  int32_t day;
  int hour;
  if (outline->shape.calendar || name.count > 1 || (level >= 0 && level != outline->shape.leaf_level) ||
      !date_parse(name.parts[0], &day, &hour) || hour >= 0)
    return OUTLINE_NONE;
  bool within = day >= outline->first_day && day - outline->first_day < outline->day_count;
  return within ? outline->leaf_of_day[day - outline->first_day] : OUTLINE_NONE;
}

bool naming_find(Job *job, const Outline *outline, Name name, int level, Members *found) {
  for (int attempt = name.is_path ? 0 : 2; attempt < 4; attempt++) {
    Search search = {name.parts, name.count, level, .whole = attempt < 2,
                     .field = attempt % 2 ? MEMBER_LABEL : MEMBER_KEY};
    found->count = search_members(outline, search, NULL);
    if (found->count == 0) continue;
    found->ids = job_alloc(job, found->count, sizeof(int32_t));
    return found->ids && search_members(outline, search, found->ids);
  }
  int32_t leaf = leaf_dated(outline, name, level);
  if (leaf < 0) {
    (void)fail_unknown(job, outline, name.parts, name.count, level);
    return false;
  }
  *found = (Members){job_alloc(job, 1, sizeof(int32_t)), 1};
  if (found->ids) found->ids[0] = leaf;
  return found->ids != NULL;
}

bool naming_fits_any(const Outline *outline, Name name, int level) {
  return search_members(outline, (Search){name.parts, name.count, level, false, MEMBER_KEY}, NULL) > 0 ||
         search_members(outline, (Search){name.parts, name.count, level, false, MEMBER_LABEL}, NULL) > 0 ||
         leaf_dated(outline, name, level) >= 0;
}

bool naming_find_one(Job *job, const Outline *outline, Name name, int level, int32_t *member) {
  Members found;
  if (!naming_find(job, outline, name, level, &found)) return false;
  size_t at_level = 0;
  for (size_t i = 0; i < found.count; i++) {
    if (outline_level(outline, found.ids[i]) == level) found.ids[at_level++] = found.ids[i];
  }
  if (at_level > 0) found.count = at_level;
  *member = found.ids[0];
  if (found.count == 1) return true;
  Message why = {0};
  say_members(&why, outline, found);
  return job_fail(job, "%s fits %zu members of dimension %s; name one: %s", TEXT_QUOTED(name.parts[name.count - 1]),
                  found.count, outline->shape.name, why.text);
}

bool naming_find_value(Job *job, const Outline *outline, int attribute, Text value, int32_t *code) {
  *code = dictionary_find(outline->values[attribute], value);
  if (*code >= 0) return true;
  Message why = {0};
  say_nearest(&why, outline->values[attribute], value, "a query with it in rows lists the values");
  return job_fail(job, "no member of dimension %s has the value %s for that attribute%s", outline->shape.name,
                  TEXT_QUOTED(value), why.text);
}
