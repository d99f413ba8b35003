#include "outline/grouping.h"

#include "base/simd.h"

/* Looking at more members than this, for each segment, would cost more than tighter bounds save. */
enum { MEMBERS_EXAMINED = 2048 };

enum { CACHED_CODES_PER_BLOCK_ROW = 8 };

static void grouping_destroy(void *object) {
  Grouping *grouping = object;
  memory_free(grouping->codes);
  memory_free(grouping->short_codes);
  memory_free(grouping->ids);
  memory_free(grouping->changing);
  memory_free(grouping->sizes);
  memory_free(grouping->in_crown);
  shared_release(grouping->changes);
  shared_release(grouping->descents);
}

Grouping *grouping_new(Job *job, int32_t size, int32_t most_groups) {
  Grouping *grouping = job_new(job, sizeof *grouping, grouping_destroy);
  if (!grouping || !job_resize(job, &grouping->codes, (size_t)size, sizeof(int32_t))) return NULL;
  grouping->size = size;
  return job_resize(job, &grouping->ids, (size_t)most_groups, sizeof(int32_t)) ? grouping : NULL;
}

SIMD_KERNEL(mark_changes,
            (const int32_t *restrict codes, int32_t size, uint32_t *restrict changes, uint32_t *restrict descents),
            (codes, size, changes, descents)) {
  for (int32_t first = 1, end; first < size; first = end) {
    end = size - (first & ~31) < 32 ? size : (first & ~31) + 32;
    uint32_t changed = 0, descended = 0;
    for (int32_t m = first; m < end; m++) {
      changed |= (uint32_t)(codes[m] != codes[m - 1]) << (m & 31);
      descended |= (uint32_t)(codes[m] < codes[m - 1]) << (m & 31);
    }
    changes[first >> 5] = changed;
    descents[first >> 5] = descended;
  }
}

Grouping *grouping_seal(Job *job, Grouping *grouping) {
  Selection *changes = selection_new(job, grouping->size), *descents = selection_new(job, grouping->size);
  if (!changes || !descents || !job_resize(job, &grouping->ids, (size_t)grouping->count, sizeof(int32_t))) return NULL;
  SIMD_CHOOSE(job->engine.simd, mark_changes)(grouping->codes, grouping->size, changes->words, descents->words);
  for (int32_t code = 0; code < grouping->count; code++) {
    if (grouping->ids[code] > grouping->greatest_id) grouping->greatest_id = grouping->ids[code];
  }
  if (!job_resize(job, &grouping->sizes, (size_t)grouping->count, sizeof(int32_t))) return NULL;
  memset(grouping->sizes, 0, (size_t)grouping->count * sizeof(int32_t));
  grouping->changes = shared_retain(selection_seal(changes));
  grouping->descents = shared_retain(selection_seal(descents));
  if (!job_resize(job, &grouping->changing, (size_t)changes->count + SELECTION_SPARE_IDS, sizeof(int32_t))) return NULL;
  selection_write(changes, grouping->changing);
  for (int32_t run = 0, start = 0; start < grouping->size; run++) {
    int32_t end = run < changes->count ? grouping->changing[run] : grouping->size;
    grouping->sizes[grouping->codes[start]] += end - start;
    start = end;
  }
  if (grouping->count <= UINT16_MAX && (uint32_t)grouping->size > CACHED_CODES_PER_BLOCK_ROW * job->engine.block_rows) {
    if (!job_resize(job, &grouping->short_codes, (size_t)grouping->size, sizeof(uint16_t))) return NULL;
    for (int32_t m = 0; m < grouping->size; m++) grouping->short_codes[m] = (uint16_t)grouping->codes[m];
  }
  /* An attribute has groups with no member: the blank value's, and those of values that have been replaced. */
  bool one_to_one = grouping->count == grouping->size;
  for (int32_t code = 0; one_to_one && code < grouping->count; code++) one_to_one = grouping->sizes[code] == 1;
  grouping->one_to_one = one_to_one;
  grouping->by_id = one_to_one && descents->count == 0;
  return grouping;
}

/* A member joins its parent's group where the parent is at `group_depth` or below: by its level, or by its ancestors.
 */
static Grouping *grouping_below(Job *job, const Outline *outline, int hierarchy, int group_depth, bool by_level) {
  Grouping *grouping = grouping_new(job, outline->count, outline->count);
  int32_t *depths = job_alloc(job, (size_t)outline->count, sizeof *depths);
  if (!grouping || !depths) return NULL;
  for (int32_t position = 0; position < outline->count; position++) {
    int32_t member = outline->walks[hierarchy].members[position], parent = outline_parent(outline, hierarchy, member);
    depths[member] = by_level     ? outline->shape.depth[hierarchy][outline_level(outline, member)]
                     : parent < 0 ? 0
                                  : depths[parent] + 1;
    if (parent < 0 || depths[parent] < group_depth) grouping->ids[grouping->count++] = member;
    grouping->codes[member] = grouping->count - 1;
  }
  return grouping_seal(job, grouping);
}

Grouping *grouping_by_level(Job *job, const Outline *outline, int level) {
  if (outline->shape.kind == OUTLINE_PARENT_CHILD) return grouping_by_depth(job, outline, 0, OUTLINE_MAX_DEPTH);
  int hierarchy = outline->shape.home[level];
  return grouping_below(job, outline, hierarchy, outline->shape.depth[hierarchy][level], true);
}

Grouping *grouping_by_depth(Job *job, const Outline *outline, int hierarchy, int depth) {
  return grouping_below(job, outline, hierarchy, depth, false);
}

static int32_t code_of_weight(Job *job, Dictionary *weights, Number weight) {
  Wide spelt[2] = {weight.kind == NUMBER_DECIMAL ? weight.scale : -1 - (int)weight.kind};
  if (weight.kind == NUMBER_DECIMAL) spelt[1] = weight.mantissa;
  if (weight.kind == NUMBER_DOUBLE) memcpy(&spelt[1], &weight.real, sizeof weight.real);
  return dictionary_add(job, weights, (Text){(const char *)spelt, sizeof spelt});
}

Grouping *grouping_by_weight(Job *job, const Outline *outline, int32_t top) {
  const Walk *walk = &outline->walks[0];
  int32_t first = top < 0 ? 0 : walk->position[top], end = top < 0 ? outline->count : walk->end[top];
  Grouping *grouping = grouping_new(job, outline->count, end - first);
  Number *weights = job_alloc(job, (size_t)(end - first), sizeof *weights); /* by code */
  Dictionary *known = dictionary_new(job);
  if (!grouping || !weights || !known) return NULL;
  memset(grouping->codes, 0, (size_t)outline->count * sizeof *grouping->codes);
  for (int32_t position = first; position < end; position++) {
    int32_t member = walk->members[position],
            parent = member == top ? OUTLINE_NONE : outline_parent(outline, 0, member);
    Number weight = member == top || !outline->signs ? number_decimal(1, 0) : outline->signs[member];
    if (parent >= 0) weight = number_multiply(weight, weights[grouping->codes[parent]]);
    int32_t code = grouping->codes[member] = code_of_weight(job, known, weight);
    if (code < 0) return NULL;
    if (code < grouping->count) continue;
    weights[code] = weight;
    grouping->ids[grouping->count++] = member;
  }
  return grouping_seal(job, grouping);
}

bool grouping_agrees(const Grouping *grouping, const Grouping *older) {
  bool agrees = older->size <= grouping->size;
  for (int32_t m = 0; agrees && m < older->size; m++)
    agrees = grouping->ids[grouping->codes[m]] == older->ids[older->codes[m]];
  return agrees;
}

Grouping *grouping_by_attribute(Job *job, const Outline *outline, int attribute) {
  int32_t values = outline->values[attribute]->count;
  Grouping *grouping = grouping_new(job, outline->count, values);
  if (!grouping) return NULL;
  for (int32_t m = 0; m < outline->count; m++) grouping->codes[m] = outline_attribute(outline, attribute, m);
  for (; grouping->count < values; grouping->count++) grouping->ids[grouping->count] = grouping->count;
  return grouping_seal(job, grouping);
}

Grouping *grouping_pair(Job *job, const Grouping *a, const Grouping *b) {
  Grouping *grouping = grouping_new(job, a->size, a->size);
  Dictionary *pairs = dictionary_new(job);
  if (!grouping || !pairs) return NULL;
  for (int32_t m = 0; m < a->size; m++) {
    int32_t pair[2] = {a->codes[m], b->codes[m]};
    int32_t code = grouping->codes[m] = dictionary_add(job, pairs, (Text){(const char *)pair, sizeof pair});
    if (code < 0) return NULL;
    grouping->ids[code] = code;
  }
  grouping->count = pairs->count;
  return grouping_seal(job, grouping);
}

static int32_t next_member(const Selection *selection, int32_t id) {
  return selection ? selection_next(selection, id) : id;
}

void grouping_bounds(const Grouping *grouping, const Selection *selection, int32_t first, int32_t last, int32_t *least,
                     int32_t *greatest) {
  if (selection && first < selection->first) first = selection->first;
  if (selection && last > selection->last) last = selection->last;
  *least = INT32_MAX;
  *greatest = -1;
  if (first > last) return;
  if (selection_count_between(grouping->descents, first + 1, last) == 0) {
    *least = grouping->codes[first];
    *greatest = grouping->codes[last];
  } else if ((selection ? selection_count_between(selection, first, last) : last - first) > MEMBERS_EXAMINED) {
    *least = 0;
    *greatest = grouping->count - 1;
  } else {
    for (int32_t m = next_member(selection, first); m <= last; m = next_member(selection, m + 1)) {
      if (grouping->codes[m] < *least) *least = grouping->codes[m];
      if (grouping->codes[m] > *greatest) *greatest = grouping->codes[m];
    }
  }
}
