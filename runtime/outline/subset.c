#include "outline/subset.h"

#include "base/simd.h"

static void add_positions(Selection *selection, const Walk *walk, int32_t first, int32_t end) {
  if (walk->by_id) selection_add_run(selection, first, end);
  for (int32_t position = first; !walk->by_id && position < end; position++)
    selection_add(selection, walk->members[position]);
}

/* Above the level, a member stands in only for its own facts. */
static int32_t end_of_member(const Outline *outline, int hierarchy, int32_t member, int level) {
  const int8_t *depth = outline->shape.depth[hierarchy];
  const Walk *walk = &outline->walks[hierarchy];
  return level >= 0 && depth[outline_level(outline, member)] < depth[level] ? walk->position[member] + 1
                                                                            : walk->end[member];
}

Selection *subset_under(Job *job, const Outline *outline, Members members, int level) {
  Selection *selection = selection_new(job, outline->count);
  for (size_t i = 0; selection && i < members.count; i++) {
    int32_t member = members.ids[i];
    int hierarchy = level >= 0 ? outline->shape.home[level] : outline_home(outline, member);
    const Walk *walk = &outline->walks[hierarchy];
    add_positions(selection, walk, walk->position[member], end_of_member(outline, hierarchy, member, level));
  }
  return selection_seal(selection);
}

static bool holds(const Outline *outline, int hierarchy, int32_t member) {
  return member < 0 || outline_parent(outline, hierarchy, member) != OUTLINE_OUTSIDE;
}

Selection *subset_between(Job *job, const Outline *outline, int32_t from, int32_t to, int level) {
  int hierarchy = level >= 0 ? outline->shape.home[level] : 0;
  while (level < 0 && !(holds(outline, hierarchy, from) && holds(outline, hierarchy, to))) {
    if (++hierarchy < outline->shape.hierarchy_count) continue;
    job_record_error(job, "%s and %s are in different hierarchies of %s; give both ends of a range in one",
                     TEXT_QUOTED(outline_key(outline, from)), TEXT_QUOTED(outline_key(outline, to)),
                     outline->shape.name);
    return NULL;
  }
  const Walk *walk = &outline->walks[hierarchy];
  int32_t first = from < 0 ? 0 : walk->position[from];
  int32_t end = to >= 0              ? end_of_member(outline, hierarchy, to, level)
                : first < walk->held ? walk->held
                                     : outline->count;
  if (from >= 0 && to >= 0 && end <= first) {
    job_record_error(job, "the range from %s to %s ends before it starts in the order of %s; swap its ends",
                     TEXT_QUOTED(outline_key(outline, from)), TEXT_QUOTED(outline_key(outline, to)),
                     outline->shape.name);
    return NULL;
  }
  Selection *selection = selection_new(job, outline->count);
  if (selection) add_positions(selection, walk, first, end);
  return selection_seal(selection);
}

Selection *subset_leaves(Job *job, const Outline *outline, int grain) {
  Selection *selection = selection_new(job, outline->count);
  int hierarchy = outline->shape.home[grain];
  const int8_t *depth = outline->shape.depth[hierarchy];
  const Walk *walk = &outline->walks[hierarchy];
  bool has_levels = outline->shape.kind != OUTLINE_PARENT_CHILD;
  for (int32_t position = 0; selection && position < walk->held;) {
    int32_t member = walk->members[position];
    bool is_leaf =
        walk->end[member] == position + 1 || (has_levels && depth[outline_level(outline, member)] >= depth[grain]);
    if (is_leaf) selection_add(selection, member);
    position = is_leaf ? walk->end[member] : position + 1;
  }
  return selection_seal(selection);
}

SIMD_KERNEL(select_by_code, (const Grouping *grouping, const Selection *codes, uint32_t *restrict words),
            (grouping, codes, words)) {
  bool is_interval = codes->count > codes->last - codes->first;
  uint32_t least = (uint32_t)codes->first, span = (uint32_t)(codes->last - codes->first);
  int32_t whole = grouping->size / 32;
  for (int32_t w = 0; w < whole; w++) {
    const int32_t *own = grouping->codes + (size_t)w * 32;
    uint32_t word = 0;
    for (int i = 0; is_interval && i < 32; i++) word |= (uint32_t)((uint32_t)own[i] - least <= span) << i;
    for (int i = 0; !is_interval && i < 32; i++) word |= (uint32_t)selection_has(codes, own[i]) << i;
    words[w] = word;
  }
  for (int32_t m = whole * 32; m < grouping->size; m++)
    words[whole] |= (uint32_t)selection_has(codes, grouping->codes[m]) << (m & 31);
}

Selection *subset_in_groups(Job *job, const Grouping *grouping, const Selection *codes) {
  Selection *selection = selection_new(job, grouping->size);
  if (selection && codes->count > 0) SIMD_CHOOSE(job->engine.simd, select_by_code)(grouping, codes, selection->words);
  return selection_seal(selection);
}

Selection *subset_counted_at(Job *job, const Outline *outline, int depth) {
  const Walk *walk = &outline->walks[0];
  Selection *counted = selection_new(job, outline->count);
  int32_t ends[OUTLINE_MAX_DEPTH + 1], open = 0; /* of the subtrees that hold the position */
  for (int32_t position = 0; counted && position < walk->held;) {
    int32_t member = walk->members[position];
    while (open > 0 && ends[open - 1] <= position) open--;
    const Number *sign = outline->signs ? &outline->signs[member] : NULL;
    if (open > depth && sign && sign->kind == NUMBER_DECIMAL && sign->mantissa == 0) {
      position = walk->end[member];
      continue;
    }
    if (open >= depth) selection_add(counted, member);
    ends[open++] = walk->end[member];
    position++;
  }
  return selection_seal(counted);
}

/* The next selected member after the run of ids that share a group with `member`. */
static int32_t after_run(const Grouping *grouping, const Selection *selection, int32_t member) {
  int32_t changes = selection_rank(grouping->changes, member + 1);
  return selection_next(selection, changes < grouping->changes->count ? grouping->changing[changes] : grouping->size);
}

Selection *subset_groups_of(Job *job, const Grouping *grouping, const Selection *members) {
  if (grouping->by_id) return job_keep(job, members);
  Selection *codes = selection_new(job, grouping->count);
  for (int32_t m = members->first; codes && m <= members->last; m = after_run(grouping, members, m)) {
    selection_add(codes, grouping->codes[m]);
  }
  return selection_seal(codes);
}

/* It does if the groups that it touches are no larger, together, than it is. */
bool subset_respects(Job *job, const Grouping *grouping, const Selection *selection, bool *respects) {
  *respects = grouping->one_to_one;
  if (*respects) return true;
  Selection *touched = selection_new(job, grouping->count);
  int32_t members = 0;
  for (int32_t m = selection->first; touched && m <= selection->last && members <= selection->count;) {
    int32_t code = grouping->codes[m];
    if (!selection_has(touched, code)) members += grouping->sizes[code];
    selection_add(touched, code);
    m = after_run(grouping, selection, m);
  }
  *respects = members == selection->count;
  return touched != NULL;
}

int32_t subset_common_ancestor(const Outline *outline, int32_t a, int32_t b) {
  const Walk *walk = &outline->walks[0];
  while (a >= 0 && (walk->position[b] < walk->position[a] || walk->position[b] >= walk->end[a])) {
    a = outline_parent(outline, 0, a);
  }
  return a < 0 ? OUTLINE_NONE : a;
}

int32_t subset_top(const Outline *outline, const Selection *selection) {
  int32_t top = selection->count > 0 ? selection->first : OUTLINE_NONE;
  for (int32_t m = selection->first; top >= 0 && m <= selection->last; m = selection_next(selection, m + 1)) {
    top = subset_common_ancestor(outline, top, m);
  }
  return top;
}
