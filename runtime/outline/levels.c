/* Reads a table with one column for each level. */
#include "outline/draft.h"
#include "outline/roster.h"

typedef struct Identity {
  int32_t parent;
  int32_t level;
  int32_t key;
} Identity;

enum { RECENT_MEMBERS = 2048 };

/* All zeros is none. */
typedef struct Recent {
  Identity identity;
  int32_t member_plus_one;
} Recent;

/* Finds members by identity. */
typedef struct Register {
  Draft *draft;
  Dictionary *identities;
  int32_t *members; /* by code */
  size_t capacity;
  Sparse leaves;  /* by key: the first leaf that has it, which is the only one where a leaf is its key alone */
  Recent *recent; /* by the low bits of the key: upper levels come again in row after row */
} Register;

static bool known_by_key(const Outline *outline, int level) {
  return outline->shape.kind == OUTLINE_SOURCED && level == outline->shape.leaf_level;
}

/* Where the member with this identity is recorded; it holds OUTLINE_NONE if there is none yet. */
static int32_t *register_slot(Register *known, Identity identity) {
  Job *job = known->draft->job;
  const Outline *outline = known->draft->outline;
  if (identity.level == outline->shape.leaf_level) {
    int32_t *first = sparse_slot(job, known->leaves, identity.key);
    if (!first || *first < 0 || known_by_key(outline, identity.level) ||
        outline_parent(outline, 0, *first) == identity.parent)
      return first;
  }
  int32_t count = known->identities->count;
  int32_t code = dictionary_add(job, known->identities, (Text){(const char *)&identity, sizeof identity});
  if (code < 0) return NULL;
  if (code < count) return &known->members[code];
  if (!known->members || (size_t)code == known->capacity) {
    known->capacity = known->capacity * 2 + 16;
    if (!job_resize(job, &known->members, known->capacity, sizeof(int32_t))) return NULL;
  }
  known->members[code] = OUTLINE_NONE;
  return &known->members[code];
}

static bool register_named(Register *known, int32_t name) {
  const Outline *outline = known->draft->before;
  if (name < 0 || name >= outline->names->count) return true;
  for (int32_t m = outline->first_named[MEMBER_KEY][name]; m >= 0; m = outline->next_named[MEMBER_KEY][m]) {
    int32_t *slot = register_slot(
        known, (Identity){outline_parent(outline, outline_home(outline, m), m), outline_level(outline, m), name});
    if (!slot) return false;
    if (m > *slot) *slot = m;
  }
  return true;
}

/* Only those that the table can name, so that a small load hashes few. */
static bool register_existing(Register *known) {
  const Draft *draft = known->draft;
  const Dictionary *names = draft->outline->names;
  known->identities = dictionary_new(draft->job);
  known->recent = job_zeroed(draft->job, RECENT_MEMBERS, sizeof(Recent));
  if (!known->identities || !known->recent || !sparse_begin(draft->job, &known->leaves, (size_t)names->count + 1))
    return false;
  for (int l = 0; draft->before->count > 0 && l < draft->outline->shape.level_count; l++) {
    const DraftColumn *keys = &draft->keys[l];
    for (int32_t code = TABLE_BLANK + 1; keys->cells && code < keys->cells->texts->count; code++) {
      if (!register_named(known, keys->codes[code])) return false;
    }
  }
  return register_named(known, dictionary_find(names, text_of("")));
}

static int32_t register_member(Register *known, Identity identity) {
  Recent *recent = &known->recent[identity.key % RECENT_MEMBERS];
  if (recent->member_plus_one && memcmp(&recent->identity, &identity, sizeof identity) == 0)
    return recent->member_plus_one - 1;
  int32_t *slot = register_slot(known, identity);
  if (!slot) return OUTLINE_NONE;
  if (*slot < 0) *slot = draft_add(known->draft, identity.key, identity.level);
  if (identity.level != known->draft->outline->shape.leaf_level) *recent = (Recent){identity, *slot + 1};
  return *slot;
}

typedef struct Ladder {
  int count; /* 0 where the table lacks the hierarchy's columns */
  int levels[OUTLINE_MAX_LEVELS];
} Ladder;

static Ladder ladder_of(const Draft *draft, int hierarchy) {
  const OutlineShape *shape = &draft->outline->shape;
  Ladder ladder = {0};
  for (int l = 0; l < shape->level_count; l++) {
    if (shape->depth[hierarchy][l] < 0) continue;
    if (hierarchy > 0 && shape->home[l] == hierarchy && !draft->keys[l].cells) return (Ladder){0};
    ladder.levels[shape->depth[hierarchy][l]] = l;
    ladder.count++;
  }
  return ladder;
}

/* `members` holds the row's member at each level that an earlier hierarchy defined. Sets `*last` to its lowest here. */
static bool read_path(Register *known, int hierarchy, const Ladder *ladder, size_t row, int32_t *members,
                      int32_t *last) {
  Draft *draft = known->draft;
  *last = OUTLINE_NONE;
  for (int depth = 0; depth < ladder->count; depth++) {
    int level = ladder->levels[depth];
    int32_t key = draft_cell(&draft->keys[level], row);
    if (key >= 0 && draft->outline->shape.home[level] == hierarchy) {
      members[level] = register_member(known, (Identity){*last, level, key});
      if (members[level] < 0 || !draft_describe_level(draft, level, members[level], row)) return false;
    }
    if (members[level] < 0) continue;
    if (!draft_set_parent(draft, hierarchy, members[level], *last, row)) return false;
    *last = members[level];
  }
  return true;
}

/* A table with no upper levels says more about leaves that have their places already. */
static bool read_known_path(Register *known, size_t row, int32_t *members, int32_t *leaf) {
  Draft *draft = known->draft;
  const Outline *outline = draft->outline;
  const DraftColumn *keys = &draft->keys[outline->shape.leaf_level];
  int32_t key = draft_cell(keys, row);
  *leaf = key < 0 ? OUTLINE_NONE : sparse_get(known->leaves, key);
  if (*leaf < 0) {
    return table_fail(draft->job, draft->table, row, "dimension %s has no leaf %s; load it first, or remove the row",
                      outline->shape.name, TEXT_QUOTED(table_cell(keys->cells, row)));
  }
  for (int32_t m = *leaf; m >= 0; m = outline_parent(outline, 0, m)) {
    members[outline_level(outline, m)] = m;
    if (!draft_describe_level(draft, outline_level(outline, m), m, row)) return false;
  }
  return true;
}

static int32_t blank_member(Register *known, size_t row) {
  Draft *draft = known->draft;
  Outline *outline = draft->outline;
  if (outline->shape.kind != OUTLINE_FROM_FACTS) {
    table_record_error(draft->job, draft->table, row, "dimension %s: the row has no key; fill it in, or remove the row",
                       outline->shape.name);
    return OUTLINE_NONE;
  }
  int32_t key = dictionary_add(draft->job, outline->names, text_of(""));
  int32_t member =
      key < 0 ? OUTLINE_NONE : register_member(known, (Identity){OUTLINE_NONE, outline->shape.leaf_level, key});
  return member >= 0 && draft_set_parent(draft, 0, member, OUTLINE_NONE, row) ? member : OUTLINE_NONE;
}

/* A large table mostly gives new leaves to parents that earlier rows have described already. */
typedef struct Shortcut {
  const int32_t *by; /* the codes of the parents' keys; NULL where there are no parents */
  int32_t *paths;    /* by such a code: the parent plus one, or 0; then the code that its row had in each column */
  const int32_t **columns; /* the codes of the other columns of upper levels */
  size_t width;
} Shortcut;

/* False where there is none to take. */
static bool open_shortcut(const Draft *draft, Shortcut *shortcut) {
  const OutlineShape *shape = &draft->outline->shape;
  int above = shape->leaf_level - 1;
  if (shape->hierarchy_count > 1 || !draft->keys[shape->leaf_level].cells) return false;
  if (above < 0) return true;
  const TableColumn *keys = draft->keys[above].cells;
  shortcut->columns = keys ? job_alloc(draft->job, (size_t)draft->table->column_count, sizeof(int32_t *)) : NULL;
  if (!shortcut->columns) return false;
  for (int l = 0; l <= above; l++) {
    if (l < above && draft->keys[l].cells) shortcut->columns[shortcut->width++] = draft->keys[l].cells->codes;
    for (int d = 0; d < draft->of_level[l].count; d++)
      shortcut->columns[shortcut->width++] = draft->of_level[l].items[d].column->cells->codes;
  }
  shortcut->by = keys->codes;
  shortcut->paths = job_zeroed(draft->job, (size_t)keys->texts->count, (shortcut->width + 1) * sizeof(int32_t));
  return shortcut->paths != NULL;
}

static int32_t *path_of(const Shortcut *shortcut, size_t row) {
  return shortcut->paths + (size_t)shortcut->by[row] * (shortcut->width + 1);
}

static void note_path(const Shortcut *shortcut, size_t row, int32_t parent) {
  int32_t *path = path_of(shortcut, row);
  path[0] = parent + 1;
  for (size_t c = 0; c < shortcut->width; c++) path[c + 1] = shortcut->columns[c][row];
}

/* OUTLINE_OUTSIDE where it is not known. */
static int32_t parent_in(const Shortcut *shortcut, size_t row) {
  if (!shortcut->by) return OUTLINE_NONE;
  const int32_t *path = path_of(shortcut, row);
  bool is_known = path[0] > 0;
  for (size_t c = 0; c < shortcut->width; c++) is_known &= path[c + 1] == shortcut->columns[c][row];
  return is_known ? path[0] - 1 : OUTLINE_OUTSIDE;
}

/* Registers the leaf that a row is about to add. False, perhaps with no error, unless it has a new key. */
static bool claim_leaf(Register *known, size_t row, int32_t member) {
  const Draft *draft = known->draft;
  int32_t key = draft_cell(&draft->keys[draft->outline->shape.leaf_level], row);
  int32_t *leaf = key < 0 ? NULL : sparse_slot(draft->job, known->leaves, key);
  if (!leaf || *leaf >= 0) return false;
  *leaf = member;
  return true;
}

/* Moves `row` on to the first that is not such a one. */
static bool take_shortcut(Register *known, Shortcut shortcut, size_t *row) {
  Draft *draft = known->draft;
  bool are_claimed = !draft->names_leaves_once;
  int32_t parents[DRAFT_LEAVES_AT_ONCE];
  for (size_t count = DRAFT_LEAVES_AT_ONCE; count == DRAFT_LEAVES_AT_ONCE; *row += count) {
    size_t first = *row, left = draft->table->rows - first;
    for (count = 0; count < DRAFT_LEAVES_AT_ONCE && count < left; count++) {
      if ((parents[count] = parent_in(&shortcut, first + count)) == OUTLINE_OUTSIDE) break;
      if (are_claimed && !claim_leaf(known, first + count, draft->outline->count + (int32_t)count)) break;
    }
    if (job_failed(draft->job) || (count > 0 && !draft_add_leaves(draft, *row, parents, count))) return false;
  }
  return true;
}

static bool read_rows(Register *known) {
  Draft *draft = known->draft;
  const OutlineShape *shape = &draft->outline->shape;
  Ladder ladders[OUTLINE_MAX_HIERARCHIES];
  ladders[0] = ladder_of(draft, 0);
  for (int h = 1; h < shape->hierarchy_count; h++) ladders[h] = ladder_of(draft, h);
  bool has_paths = shape->kind != OUTLINE_SOURCED || draft->keys[0].cells || !draft->keys[shape->leaf_level].cells;
  Shortcut shortcut = {0};
  bool has_shortcut = has_paths && open_shortcut(draft, &shortcut);
  for (size_t row = 0; row < draft->table->rows && !job_failed(draft->job); row++) {
    if (has_shortcut && (!take_shortcut(known, shortcut, &row) || row == draft->table->rows)) break;
    int32_t members[OUTLINE_MAX_LEVELS], leaf, last;
    memset(members, -1, (size_t)shape->level_count * sizeof *members);
    if (!(has_paths ? read_path(known, 0, &ladders[0], row, members, &leaf)
                    : read_known_path(known, row, members, &leaf)))
      return false;
    if (leaf < 0) leaf = members[shape->leaf_level] = blank_member(known, row);
    if (leaf < 0 || !draft_describe_leaf(draft, leaf, row)) return false;
    if (draft->row_members) draft->row_members[row] = leaf;
    if (shortcut.paths && members[shape->leaf_level] >= 0)
      note_path(&shortcut, row, outline_parent(draft->outline, 0, leaf));
    for (int h = 1; h < shape->hierarchy_count; h++) {
      if (!read_path(known, h, &ladders[h], row, members, &last)) return false;
    }
  }
  return !job_failed(draft->job);
}

static int32_t successor_of(const Draft *draft, int32_t member) {
  return member >= 0 && draft->successor[member] >= 0 ? draft->successor[member] : member;
}

/* The new member that took all of the old one's children, if it has the same key and level. */
static int32_t heir_of(const Draft *draft, int32_t old) {
  const Outline *before = draft->before, *outline = draft->outline;
  int hierarchy = outline_home(before, old);
  const Walk *walk = &before->walks[hierarchy];
  int32_t heir = OUTLINE_NONE;
  for (int32_t at = walk->position[old] + 1; at < walk->end[old]; at = walk->end[walk->members[at]]) {
    int32_t parent = outline_parent(outline, hierarchy, walk->members[at]);
    if (parent < before->count || (heir >= 0 && parent != heir)) return OUTLINE_NONE;
    heir = parent;
  }
  bool same = heir >= 0 && draft->successor[heir] < 0 && outline_level(outline, heir) == outline_level(before, old) &&
              outline->fields[MEMBER_KEY][heir] == before->fields[MEMBER_KEY][old];
  return same ? heir : OUTLINE_NONE;
}

/* A member whose children all went to a namesake has itself moved, so it keeps its id and the facts that sit on it. */
static bool follow_moves(Draft *draft) {
  const Outline *before = draft->before;
  Outline *outline = draft->outline;
  if (outline->moves == before->moves || outline->count == before->count || outline->shape.kind != OUTLINE_SOURCED)
    return true;
  draft->successor = job_alloc(draft->job, (size_t)outline->count, sizeof(int32_t));
  if (!draft->successor) return false;
  for (int f = 0; f < MEMBER_FIELDS; f++) {
    if (draft->given_in[f].pages && !roster_own(draft->job, &outline->fields[f])) return false;
  }
  memset(draft->successor, -1, (size_t)outline->count * sizeof(int32_t));
  for (int h = 0; h < outline->shape.hierarchy_count; h++) {
    for (int32_t position = before->walks[h].held; position-- > 0;) {
      int32_t old = before->walks[h].members[position];
      int32_t heir = outline_home(before, old) == h ? heir_of(draft, old) : OUTLINE_NONE;
      if (heir < 0 || sparse_get(draft->given_in[MEMBER_PARENT + h], old) >= 0) continue;
      draft->successor[heir] = old;
      for (int f = 0; f < MEMBER_FIELDS; f++) {
        if (sparse_get(draft->given_in[f], heir) >= 0) outline->fields[f][old] = outline->fields[f][heir];
      }
    }
  }
  for (int h = 0; h < outline->shape.hierarchy_count; h++) {
    if (!roster_own(draft->job, &outline->fields[MEMBER_PARENT + h])) return false;
    int32_t *parents = outline->fields[MEMBER_PARENT + h];
    for (int32_t m = 0; m < outline->count; m++) {
      parents[m] = draft->successor[m] >= 0 ? OUTLINE_OUTSIDE : successor_of(draft, parents[m]);
    }
  }
  return true;
}

bool draft_read_levels(Draft *draft) {
  Register known = {.draft = draft};
  bool done = register_existing(&known) && read_rows(&known) && follow_moves(draft);
  memory_free(known.members);
  return done;
}
