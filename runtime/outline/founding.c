#include "outline/founding.h"

#include "outline/roster.h"

bool founding_applies(const Draft *draft) {
  const Outline *outline = draft->outline;
  return draft->before->count == 0 && draft->table->rows > 0 && outline->shape.hierarchy_count == 1 &&
         outline->shape.kind != OUTLINE_PARENT_CHILD && !outline_is_sorted(outline);
}

/* `places` is by draft id, and `ends` by place. False if every member is in its place already. */
static bool find_places(const int32_t *parents, int32_t count, int32_t *restrict places, int32_t *restrict ends,
                        int32_t *next_places) {
  int32_t *sizes = next_places, next_root = 0, moved = 0; /* a member's size is last read as it gets its place */
  for (int32_t m = 0; m < count; m++) sizes[m] = 1;
  for (int32_t place = 0; place < count; place++) ends[place] = place + 1;
  for (int32_t m = count; m-- > 0;) {
    if (parents[m] >= 0) sizes[parents[m]] += sizes[m];
  }
  for (int32_t m = 0; m < count; m++) {
    int32_t *next = parents[m] < 0 ? &next_root : &next_places[parents[m]], place = places[m] = *next;
    *next = place + sizes[m];
    moved |= place ^ m;
    if (sizes[m] == 1) continue;
    ends[place] = *next;
    next_places[m] = place + 1;
  }
  return moved != 0;
}

typedef struct Moving {
  Outline *outline;
  const int32_t *places;
  int fields[MEMBER_FIELDS];
  int32_t *spares[WORKERS_MAX]; /* rosters: each field moves into the one that the last has left */
} Moving;

static bool move_field(Job *job, void *context, size_t task, int worker) {
  Moving *moving = context;
  int field = moving->fields[task];
  size_t count = (size_t)moving->outline->count;
  if (!moving->spares[worker] && !roster_resize(job, &moving->spares[worker], count)) return false;
  int32_t **slot = &moving->outline->fields[field], *values = *slot, *restrict moved = moving->spares[worker];
  const int32_t *places = moving->places;
  if (field == MEMBER_PARENT) {
    for (size_t m = 0; m < count; m++) moved[places[m]] = values[m] < 0 ? values[m] : places[values[m]];
  } else {
    for (size_t m = 0; m < count; m++) moved[places[m]] = values[m];
  }
  *slot = moved;
  moving->spares[worker] = values;
  return true;
}

static bool move_members(Job *job, Draft *draft, const int32_t *places) {
  Outline *outline = draft->outline;
  Moving moving = {.outline = outline, .places = places};
  size_t count = 0;
  for (int f = 0; f < outline_field_end(outline); f++) {
    if (outline->fields[f]) moving.fields[count++] = f;
  }
  bool moved = job_parallel(job, count, count * (size_t)outline->count, move_field, &moving);
  for (int w = 0; w < WORKERS_MAX; w++) roster_free(moving.spares[w]);
  for (size_t row = 0; draft->row_members && row < draft->table->rows; row++)
    draft->row_members[row] = places[draft->row_members[row]];
  return moved;
}

bool founding_walk(Job *job, Draft *draft) {
  Outline *outline = draft->outline;
  Walk *walk = &outline->walks[0];
  size_t count = (size_t)outline->count;
  for (int f = 0; f < outline_field_end(outline); f++) {
    if (outline->fields[f] && !(roster_resize(job, &outline->fields[f], count) && roster_own(job, &outline->fields[f])))
      return false;
  }
  if (!roster_resize(job, &walk->members, count) || !roster_resize(job, &walk->position, count) ||
      !roster_resize(job, &walk->end, count)) {
    return false;
  }
  /* The two arrays that end as 0, 1, 2... serve as scratch until then. */
  if (find_places(outline->fields[MEMBER_PARENT], outline->count, walk->position, walk->end, walk->members) &&
      !move_members(job, draft, walk->position)) {
    return false;
  }
  for (size_t m = 0; m < count; m++) walk->members[m] = walk->position[m] = (int32_t)m;
  walk->held = outline->count;
  walk->by_id = true;
  return true;
}
