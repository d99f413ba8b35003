#include "outline/derive.h"
#include "outline/draft.h"
#include "outline/founding.h"
#include "outline/growth.h"
#include "outline/roster.h"
#include "outline/walk.h"

static bool is_superseded(const Draft *draft, int32_t member) {
  return draft->successor && draft->successor[member] >= 0;
}

/* The final ids of the members that a load adds. Old members keep theirs. */
typedef struct Renumbering {
  const Draft *draft;
  int32_t kept;
  int32_t *final_ids; /* by draft id, less `kept` */
  int32_t *draft_ids; /* the reverse */
  int32_t added;      /* which leaves out the superseded */
  int fields[MEMBER_FIELDS];
} Renumbering;

static void rename_ids(const Renumbering *renumbering, int32_t *ids, size_t count) {
  int32_t kept = renumbering->kept;
  for (size_t i = 0; i < count; i++) {
    if (ids[i] >= kept) ids[i] = renumbering->final_ids[ids[i] - kept];
  }
}

static bool renumber_field(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Renumbering *renumbering = context;
  const Draft *draft = renumbering->draft;
  int field = renumbering->fields[task];
  int32_t *values = draft->outline->fields[field], kept = renumbering->kept;
  int32_t *moved = job_alloc(job, (size_t)renumbering->added, sizeof *moved);
  if (!moved) return false;
  for (int32_t i = 0; i < renumbering->added; i++) moved[i] = values[renumbering->draft_ids[i]];
  memcpy(values + kept, moved, (size_t)renumbering->added * sizeof *moved);
  int32_t first = draft->outline->moves == draft->before->moves ? kept : 0;
  if (field >= MEMBER_PARENT && field < MEMBER_ATTRIBUTE)
    rename_ids(renumbering, values + first, (size_t)(kept + renumbering->added - first));
  return true;
}

/* O2: the new members take their ids in the order of the main hierarchy. `order` lists them so, perhaps among old ones,
 * and is renamed too. */
static bool renumber(Job *job, Draft *draft, int32_t *order, size_t listed) {
  Outline *outline = draft->outline;
  int32_t kept = draft->before->count;
  size_t drafted = (size_t)(outline->count - kept), field_count = 0;
  Renumbering renumbering = {.draft = draft,
                             .kept = kept,
                             .final_ids = roster_scratch(job, drafted),
                             .draft_ids = roster_scratch(job, drafted)};
  if (!renumbering.final_ids || !renumbering.draft_ids) return false;
  for (size_t i = 0; i < listed; i++) {
    int32_t member = order[i];
    if (member < kept) continue;
    bool stays = !is_superseded(draft, member);
    order[i] = renumbering.final_ids[member - kept] = stays ? kept + renumbering.added : draft->successor[member];
    if (stays) renumbering.draft_ids[renumbering.added++] = member;
  }
  for (int f = 0; f < outline_field_end(outline); f++) {
    if (outline->fields[f]) renumbering.fields[field_count++] = f;
  }
  if (!job_parallel(job, field_count, field_count * drafted, renumber_field, &renumbering)) return false;
  outline->count = kept + renumbering.added;
  for (size_t i = 0; i < field_count; i++) {
    if (!roster_resize(job, &outline->fields[renumbering.fields[i]], (size_t)outline->count)) return false;
  }
  if (draft->row_members) rename_ids(&renumbering, draft->row_members, draft->table->rows);
  return true;
}

static bool renumber_and_walk(Job *job, Draft *draft) {
  Outline *outline = draft->outline;
  const Outline *before = draft->before;
  int32_t drafted = outline->count;
  if (founding_applies(draft)) return founding_walk(job, draft);
  if (growth_applies(outline, before)) {
    int32_t *order = growth_order(job, outline, before);
    return order && renumber(job, draft, order, (size_t)(drafted - before->count)) &&
           walk_all(job, outline, before, NULL);
  }
  Route route;
  if (!walk_route(job, outline, 0, before, &route)) return false;
  Job scratch = job_branch(job);
  bool renumbered = renumber(&scratch, draft, route.members, (size_t)drafted);
  job_end(&scratch);
  /* Members that were superseded had places to give up. */
  return renumbered && walk_all(job, outline, before, outline->count < drafted ? NULL : &route);
}

static bool finish(Draft *draft) {
  Job scratch = job_branch(draft->job);
  bool walked = renumber_and_walk(&scratch, draft);
  job_end(&scratch);
  return walked && derive_from_walks(draft->job, draft->outline, draft->before);
}

Outline *outline_load(Job *job, const Outline *outline, const Table *table, int32_t *members) {
  if (table->rows > OUTLINE_MAX_MEMBERS) {
    job_record_error(job, "%s has more than %d rows, the limit for a dimension", table->source, OUTLINE_MAX_MEMBERS);
    return NULL;
  }
  Job scratch = job_branch(job);
  Draft *draft = draft_begin(&scratch, outline, table);
  Outline *loaded = NULL;
  if (draft) {
    draft->row_members = members;
    bool read = outline->shape.kind == OUTLINE_PARENT_CHILD ? draft_read_parents(draft) : draft_read_levels(draft);
    if (read && finish(draft)) loaded = job_keep(job, draft->outline);
  }
  job_end(&scratch);
  return loaded;
}

Outline *outline_with_virtual(Job *job, const Outline *outline, Text key) {
  const Table *no_rows = table_new(job, "");
  Draft *draft = no_rows ? draft_begin(job, outline, no_rows) : NULL;
  int32_t code = draft ? dictionary_add(job, draft->outline->names, key) : OUTLINE_NONE;
  return code >= 0 && draft_add(draft, code, outline->shape.leaf_level) >= 0 && finish(draft) ? draft->outline : NULL;
}
