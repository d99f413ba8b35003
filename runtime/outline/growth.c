#include "outline/growth.h"

#include "base/sort.h"
#include "outline/roster.h"

enum { SHIFTED_AT_ONCE = 64 };

static bool keeps_field(const Outline *outline, const Outline *before, int field) {
  const int32_t *now = outline->fields[field], *then = before->fields[field];
  return then && (now == then || memcmp(now, then, (size_t)before->count * sizeof *now) == 0);
}

/* That of a leaf, by its level's order column or else by the dimension's. Those that have none go last. */
static uint32_t rank_of(const Outline *outline, int32_t leaf) {
  int32_t code = outline_field(outline, MEMBER_ORDER, leaf);
  if (code < 0) code = outline_field(outline, MEMBER_LEAF_ORDER, leaf);
  return code < 0 ? UINT32_MAX : (uint32_t)outline->ranks[code];
}

/* Whether it goes among older leaves, and does not bring its parent forward. */
static bool is_plain_leaf(const Outline *outline, const Outline *before, int32_t member) {
  int32_t parent = outline_parent(outline, 0, member), own = outline_field(outline, MEMBER_LEAF_ORDER, member);
  if (outline->shape.leaf_level == 0) return parent == OUTLINE_NONE;
  if (parent < 0 || parent >= before->count || outline_level(outline, parent) != outline->shape.leaf_level - 1 ||
      outline_is_leaf(before, parent)) {
    return false;
  }
  int32_t first =
      outline_field(outline, MEMBER_LEAF_ORDER, before->walks[0].members[before->walks[0].position[parent] + 1]);
  return own < 0 || (first >= 0 && outline->ranks[own] >= outline->ranks[first]);
}

static bool keeps_sorting(const Outline *outline, const Outline *before) {
  bool keeps = !outline->fields[MEMBER_START] && outline->shape.hierarchy_count == 1 &&
               outline->shape.kind != OUTLINE_PARENT_CHILD;
  for (int f = MEMBER_ORDER; keeps && f <= MEMBER_LEAF_ORDER; f++)
    keeps = !outline->fields[f] || keeps_field(outline, before, f);
  for (int32_t m = before->count; keeps && m < outline->count; m++) keeps = is_plain_leaf(outline, before, m);
  return keeps;
}

bool growth_applies(const Outline *outline, const Outline *before) {
  if (!before || before->count == 0 || outline->count - before->count > before->count) return false;
  if (outline_is_sorted(outline) && !keeps_sorting(outline, before)) return false;
  for (int32_t m = before->count; m < outline->count; m++) {
    if (outline->fields[MEMBER_AGE][m] < before->next_age) return false;
    for (int h = 0; h < outline->shape.hierarchy_count; h++) {
      int32_t parent = outline_parent(outline, h, m);
      if (parent >= 0 && outline_parent(outline, h, parent) == OUTLINE_OUTSIDE) return false;
    }
  }
  for (int h = 0; h < outline->shape.hierarchy_count; h++) {
    if (!keeps_field(outline, before, MEMBER_PARENT + h)) return false;
  }
  return keeps_field(outline, before, MEMBER_AGE) && keeps_field(outline, before, MEMBER_LEVEL);
}

/* The high half is the old position before which a child of `parent` goes. Where subtrees end together, the low half
 * puts the innermost first. */
static uint64_t place_under(const Outline *before, int hierarchy, int32_t parent) {
  const Walk *old = &before->walks[hierarchy];
  if (parent >= 0) return (uint64_t)old->end[parent] << 32 | (uint32_t)(INT32_MAX - old->position[parent]);
  return (uint64_t)(parent == OUTLINE_NONE ? old->held : before->count) << 32 |
         ((uint32_t)INT32_MAX + (uint32_t)-parent);
}

/* Likewise for a leaf that goes after the older ones that do not outrank it. */
static uint64_t place_among(const Outline *outline, const Outline *before, int32_t leaf) {
  const Walk *old = &before->walks[0];
  int32_t parent = outline_parent(outline, 0, leaf), first = parent < 0 ? 0 : old->position[parent] + 1;
  for (int32_t end = parent < 0 ? old->held : old->end[parent]; first < end;) {
    int32_t middle = first + (end - first) / 2;
    if (rank_of(outline, old->members[middle]) <= rank_of(outline, leaf))
      first = middle + 1;
    else
      end = middle;
  }
  return (uint64_t)first << 32;
}

/* The new members of one hierarchy. */
typedef struct Grafts {
  int32_t kept;
  int32_t count;
  int32_t *members;     /* in order */
  int32_t *places;      /* likewise: the old position before which each goes */
  int32_t *first_child; /* by member, less `kept` */
  int32_t *next_sibling;
} Grafts;

/* NOLINTNEXTLINE(misc-no-recursion): no hierarchy is deeper than OUTLINE_MAX_DEPTH */
static void add_subtree(Grafts *grafts, int32_t member, int32_t place) {
  grafts->places[grafts->count] = place;
  grafts->members[grafts->count++] = member;
  for (int32_t m = grafts->first_child[member - grafts->kept]; m >= 0; m = grafts->next_sibling[m - grafts->kept])
    add_subtree(grafts, m, place);
}

static bool find_grafts(Job *job, const Outline *outline, int hierarchy, const Outline *before, Grafts *grafts) {
  int32_t kept = before->count;
  size_t added = (size_t)(outline->count - kept), roots = 0;
  const int32_t *parents = outline->fields[MEMBER_PARENT + hierarchy] + kept;
  int32_t *lists = job_alloc(job, 4 * added, sizeof *lists);
  uint64_t *keys = job_alloc(job, added, sizeof *keys);
  uint32_t *order = sort_identity(job, added);
  if (!lists || !keys || !order) return false;
  *grafts = (Grafts){kept, 0, lists, lists + added, lists + 2 * added, lists + 3 * added};
  for (int32_t m = kept; m < outline->count; m++)
    keys[m - kept] = (uint64_t)rank_of(outline, m) << 32 | (uint32_t)outline->fields[MEMBER_AGE][m];
  if (!sort_by_key(job, keys, order, added)) return false;
  memset(grafts->first_child, OUTLINE_NONE, added * sizeof *lists);
  for (size_t i = added; i-- > 0;) {
    if (parents[order[i]] < kept) continue;
    int32_t *first = &grafts->first_child[parents[order[i]] - kept];
    grafts->next_sibling[order[i]] = *first;
    *first = kept + (int32_t)order[i];
  }
  for (size_t i = 0; i < added; i++) {
    if (parents[order[i]] >= kept) continue;
    keys[roots] = outline_is_sorted(outline) ? place_among(outline, before, kept + (int32_t)order[i])
                                             : place_under(before, hierarchy, parents[order[i]]);
    order[roots++] = order[i];
  }
  if (!sort_by_key(job, keys, order, roots)) return false;
  for (size_t i = 0; i < roots; i++) add_subtree(grafts, kept + (int32_t)order[i], (int32_t)(keys[i] >> 32));
  return true;
}

int32_t *growth_order(Job *job, const Outline *outline, const Outline *before) {
  Grafts grafts;
  return find_grafts(job, outline, 0, before, &grafts) ? grafts.members : NULL;
}

static void add_to_each(int32_t *restrict sums, const int32_t *restrict values, int32_t shift) {
  for (int i = 0; i < SHIFTED_AT_ONCE; i++) sums[i] = values[i] + shift;
}

/* Positions are mostly of ids that follow each other, and then many move at once. */
static void shift_members(Walk *walk, const Walk *old, int32_t first, int32_t end, int32_t shift) {
  memcpy(walk->members + first + shift, old->members + first, (size_t)(end - first) * sizeof(int32_t));
  for (int32_t last; first < end; first = last) {
    last = end - first < SHIFTED_AT_ONCE ? end : first + SHIFTED_AT_ONCE;
    int32_t least = old->members[first], gaps = last - first != SHIFTED_AT_ONCE;
    for (int32_t i = 0; i < last - first; i++) gaps |= old->members[first + i] ^ (least + i);
    if (!gaps) {
      add_to_each(walk->position + least, old->position + least, shift);
      add_to_each(walk->end + least, old->end + least, shift);
    }
    for (int32_t position = first; gaps && position < last; position++) {
      walk->position[old->members[position]] = position + shift;
      walk->end[old->members[position]] = old->end[old->members[position]] + shift;
    }
  }
}

/* Where all go last, no older member changes its position. */
static bool carry_over(Job *job, Walk *walk, const Walk *old, const Grafts *grafts) {
  size_t kept = (size_t)grafts->kept, added = (size_t)grafts->count;
  if (added == 0 || grafts->places[0] == grafts->kept) {
    return roster_extend(job, &walk->members, old->members, kept, added) &&
           roster_extend(job, &walk->position, old->position, kept, added) &&
           roster_extend(job, &walk->end, old->end, kept, added);
  }
  if (!roster_succeed(job, &walk->members, kept + added) || !roster_succeed(job, &walk->position, kept + added) ||
      !roster_succeed(job, &walk->end, kept + added)) {
    return false;
  }
  for (int32_t i = 0; i <= grafts->count; i++)
    shift_members(walk, old, i ? grafts->places[i - 1] : 0, i < grafts->count ? grafts->places[i] : grafts->kept, i);
  return true;
}

bool growth_walk(Job *job, Outline *outline, int hierarchy, const Outline *before) {
  const int32_t *parents = outline->fields[MEMBER_PARENT + hierarchy];
  Walk *walk = &outline->walks[hierarchy];
  const Walk *old = &before->walks[hierarchy];
  Grafts grafts;
  if (!find_grafts(job, outline, hierarchy, before, &grafts) || !carry_over(job, walk, old, &grafts)) return false;
  walk->held = old->held;
  for (int32_t i = 0; i < grafts.count; i++) {
    int32_t member = grafts.members[i], position = grafts.places[i] + i;
    walk->members[position] = member;
    walk->position[member] = position;
    walk->end[member] = position + 1;
    walk->held += parents[member] != OUTLINE_OUTSIDE;
    if (parents[member] >= 0 && parents[member] < grafts.kept && !roster_own(job, &walk->end)) return false;
    for (int32_t up = parents[member]; up >= 0; up = parents[up]) walk->end[up]++;
  }
  return true;
}

bool growth_names(Job *job, Outline *outline, int field, const Outline *before) {
  int32_t **first = &outline->first_named[field], **next = &outline->next_named[field], steps = outline->count;
  int32_t known = before->names->count, kept = before->count;
  if (!keeps_field(outline, before, field) ||
      !roster_extend(job, first, before->first_named[field], (size_t)known, (size_t)(outline->names->count - known)) ||
      !roster_extend(job, next, before->next_named[field], (size_t)kept, (size_t)(outline->count - kept))) {
    return false;
  }
  const int32_t *names = outline->fields[field], *position = outline->walks[0].position;
  for (int32_t m = kept; m < outline->count; m++) {
    if (names[m] < 0 || outline_is_virtual(outline, m)) continue;
    if (names[m] < known && !(roster_own(job, first) && roster_own(job, next))) return false;
    int32_t *link = &(*first)[names[m]];
    for (; *link >= 0 && position[*link] < position[m]; link = &(*next)[*link]) {
      if (--steps < 0) return false;
    }
    (*next)[m] = *link;
    *link = m;
  }
  return true;
}
