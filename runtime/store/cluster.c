#include "store/cluster.h"

#include "base/sort.h"
#include "frame/blocks.h"

enum {
  KEY_BITS = SORT_SHORT_BITS, /* several times finer than the blocks of the largest segment */
  DIGIT_BITS = 4,             /* so that one wide level does not use up the key */
  POSITION_BITS = 12,
  MEMBERS_PER_ROW = 2,
  PART_BLOCKS = 256, /* few, as a later write may have to rewrite such a segment whole; yet too many to be merged */
};

/* Some bits of a member's place among its siblings. */
typedef struct Digit {
  int dimension;
  int depth;
  int round;
  int source_shift;
  int bits;
  uint32_t values;
  int key_shift;
} Digit;

typedef struct Tree {
  int32_t *depth;
  int32_t *place; /* among its siblings */
  int32_t widest[OUTLINE_MAX_DEPTH];
} Tree;

static Tree *measure_tree(Job *job, const Outline *outline) {
  Tree *tree = job_zeroed(job, 1, sizeof *tree);
  if (!tree) return NULL;
  tree->depth = job_zeroed(job, (size_t)outline->count, sizeof(int32_t));
  tree->place = job_zeroed(job, (size_t)outline->count, sizeof(int32_t));
  if (!tree->depth || !tree->place) return NULL;
  int32_t next_place[OUTLINE_MAX_DEPTH + 1] = {0};
  for (int32_t position = 0; position < outline->walks[0].held; position++) {
    int32_t member = outline->walks[0].members[position], parent = outline_parent(outline, 0, member);
    int32_t depth = tree->depth[member] = parent < 0 ? 0 : tree->depth[parent] + 1;
    tree->place[member] = next_place[depth]++;
    next_place[depth + 1] = 0;
    if (next_place[depth] > tree->widest[depth]) tree->widest[depth] = next_place[depth];
  }
  return tree;
}

/* Measuring the tree would cost more than a small load, so stretches of the hierarchy's order serve as one level. */
static Tree *coarse_tree(Job *job, Clustering *clustering, const Outline *outline, int dimension) {
  Tree *tree = job_zeroed(job, 1, sizeof *tree);
  if (!tree) return NULL;
  clustering->positions[dimension] = outline->walks[0].position;
  clustering->shifts[dimension] = sort_bits_for((uint32_t)outline->count) - POSITION_BITS;
  tree->widest[0] = ((outline->count - 1) >> clustering->shifts[dimension]) + 1;
  return tree;
}

static int list_digits(const Tree *tree, int dimension, int settled, Digit *digits) {
  int count = 0;
  for (int depth = settled; depth < OUTLINE_MAX_DEPTH && tree->widest[depth] > 0; depth++) {
    uint32_t last = (uint32_t)tree->widest[depth] - 1;
    for (int left = sort_bits_for(last + 1); left > 0 && count < KEY_BITS; count++) {
      int bits = left < DIGIT_BITS ? left : DIGIT_BITS;
      left -= bits;
      uint32_t values = (last >> left) < (1U << bits) ? (last >> left) + 1 : 1U << bits;
      digits[count] = (Digit){dimension, depth, count, left, bits, values, 0};
    }
  }
  return count;
}

/* The digits of one dimension that have a place in the key. */
typedef struct Digits {
  const Digit *items;
  int count;
} Digits;

static inline uint32_t bits_of_place(Digits digits, int depth, uint32_t place) {
  uint32_t bits = 0;
  for (const Digit *digit = digits.items; digit < digits.items + digits.count; digit++) {
    if (digit->depth == depth) bits |= (place >> digit->source_shift & ((1U << digit->bits) - 1)) << digit->key_shift;
  }
  return bits;
}

static uint32_t *assign_bits(Job *job, const Outline *outline, const Tree *tree, Digits digits) {
  bool is_coarse = !tree->place;
  uint32_t *bits = job_zeroed(job, (size_t)(is_coarse ? tree->widest[0] : outline->count), sizeof *bits);
  for (uint32_t stretch = 0; bits && is_coarse && stretch < (uint32_t)tree->widest[0]; stretch++)
    bits[stretch] = bits_of_place(digits, 0, stretch);
  for (int32_t position = 0; bits && !is_coarse && position < outline->walks[0].held; position++) {
    int32_t member = outline->walks[0].members[position], parent = outline_parent(outline, 0, member);
    bits[member] =
        (parent < 0 ? 0 : bits[parent]) | bits_of_place(digits, tree->depth[member], (uint32_t)tree->place[member]);
  }
  return bits;
}

/* The bits belong to `keeper`. */
static bool choose_bits(Job *job, Job *keeper, Clustering *clustering, const Outline *const *outlines,
                        const int *settled, int count, size_t rows) {
  *clustering = (Clustering){.dimension_count = count};
  const Tree *trees[CLUSTER_MAX_DIMENSIONS] = {0};
  size_t most = (size_t)count * KEY_BITS, digit_count = 0;
  Digit *digits = job_alloc(job, most, sizeof *digits);
  uint64_t *priority = job_alloc(job, most, sizeof *priority);
  uint32_t *order = sort_identity(job, most);
  for (int d = 0; d < count && !job_failed(job); d++) {
    size_t members = outlines[d] ? (size_t)outlines[d]->count : 0;
    bool is_coarse = members >> POSITION_BITS > 1 && members > MEMBERS_PER_ROW * rows && settled[d] == 0;
    trees[d] = is_coarse     ? coarse_tree(job, clustering, outlines[d], d)
               : outlines[d] ? measure_tree(job, outlines[d])
                             : NULL;
    if (trees[d]) digit_count += (size_t)list_digits(trees[d], d, settled[d], digits + digit_count);
  }
  if (job_failed(job)) return false;
  /* Narrow digits go first, so that as many dimensions as possible have a say before the blocks run out. */
  for (size_t i = 0; i < digit_count; i++) priority[i] = (uint64_t)digits[i].round << 32 | digits[i].values;
  if (!sort_by_key(job, priority, order, digit_count)) return false;
  size_t chosen = 0;
  for (int left = KEY_BITS; chosen < digit_count && digits[order[chosen]].bits <= left; chosen++)
    digits[order[chosen]].key_shift = left -= digits[order[chosen]].bits;
  for (int d = 0; d < count; d++) {
    Digit own[KEY_BITS];
    int owned = 0;
    for (size_t i = 0; i < chosen; i++) {
      if (digits[order[i]].dimension == d) own[owned++] = digits[order[i]];
    }
    if (!trees[d] || owned == 0) continue;
    if (!(clustering->bits[d] = assign_bits(keeper, outlines[d], trees[d], (Digits){own, owned}))) return false;
  }
  return true;
}

bool cluster_plan(Job *job, Clustering *clustering, const Outline *const *outlines, const int *settled, int count,
                  size_t rows) {
  Job scratch = job_branch(job);
  bool chosen = choose_bits(&scratch, job, clustering, outlines, settled, count, rows);
  job_end(&scratch);
  return chosen;
}

typedef struct Cutter {
  const uint32_t *keys;
  const uint32_t *order;
  size_t longest;
  uint32_t *ends;
  size_t count;
} Cutter;

/* Halves a run at the highest bit in which its keys differ, so that blocks end where clusters do. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each bit, then halving */
static void cut(Cutter *cutter, size_t start, size_t end) {
  if (end - start <= cutter->longest) {
    cutter->ends[cutter->count++] = (uint32_t)end;
    return;
  }
  uint32_t differing = cutter->keys[cutter->order[start]] ^ cutter->keys[cutter->order[end - 1]];
  /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero): an engine's blocks have at least one row. */
  size_t middle = start + (end - start + cutter->longest - 1) / cutter->longest / 2 * cutter->longest;
  if (differing) {
    uint32_t bit = 1U << (31 - __builtin_clz(differing));
    size_t low = start;
    for (middle = end - 1; middle - low > 1;) {
      size_t probe = low + (middle - low) / 2;
      *(cutter->keys[cutter->order[probe]] & bit ? &middle : &low) = probe;
    }
  }
  cut(cutter, start, middle);
  cut(cutter, middle, end);
}

static Frame *with_blocks(Job *job, Frame *segment, const Blocks *blocks, int dimension_count) {
  if (!segment || !blocks) return NULL;
  shared_release(segment->blocks);
  segment->blocks = shared_retain(blocks);
  for (int d = 0; d < dimension_count; d++) {
    Column column = segment->columns[d];
    column.ranges = blocks_measure(job, blocks, column.vector, column.name);
    if (!column.ranges || !frame_put_column(job, segment, column.name, &column)) return NULL;
  }
  return segment;
}

Frame *cluster_in_place(Job *job, const Frame *facts, const Blocks *blocks, int dimension_count) {
  if (facts->blocks) return job_keep(job, facts);
  return with_blocks(job, frame_copy(job, facts), blocks ? blocks : blocks_regular(job, facts->rows, NULL),
                     dimension_count);
}

typedef struct Parting {
  Job *owner;
  const Frame *facts;
  const Blocks *blocks;
  int dimension_count;
  Frames *segments;
} Parting;

static bool make_part(Job *job, void *context, size_t index, int worker) {
  (void)worker;
  const Parting *parting = context;
  size_t all = parting->blocks->count, parts = parting->segments->count;
  size_t first = all * index / parts, count = all * (index + 1) / parts - first;
  const uint32_t *starts = parting->blocks->starts + first;
  Blocks *blocks = blocks_new(job, starts + 1, count);
  Frame *part = parts == 1 ? frame_copy(job, parting->facts)
                           : frame_slice(job, parting->facts, starts[0], starts[count] - starts[0]);
  if (!blocks || !part) return false;
  for (size_t b = 1; b <= count; b++) blocks->starts[b] -= starts[0];
  parting->segments->items[index] = job_keep(parting->owner, with_blocks(job, part, blocks, parting->dimension_count));
  return !job_failed(job);
}

bool cluster_in_blocks(Job *job, const Frame *facts, const Blocks *blocks, int dimension_count, Frames *segments) {
  size_t longest = (size_t)PART_BLOCKS * job->engine.block_rows, count = (facts->rows + longest - 1) / longest;
  if (count > blocks->count) count = blocks->count;
  *segments = (Frames){job_alloc(job, count, sizeof(Frame *)), count};
  return segments->items &&
         job_parallel(job, count, facts->rows, make_part, &(Parting){job, facts, blocks, dimension_count, segments});
}

typedef struct Reordering {
  Frame *facts;
  const uint32_t *order;
  uint64_t *spare; /* the first worker's */
} Reordering;

static bool reorder_column(Job *job, void *context, size_t c, int worker) {
  const Reordering *reordering = context;
  Vector *vector = reordering->facts->columns[c].vector;
  size_t width = vector_width(vector->type);
  void *spare =
      worker == 0 && width <= sizeof *reordering->spare ? reordering->spare : job_alloc(job, vector->count, width);
  return spare && vector_reorder(job, vector, reordering->order, spare);
}

static void add_key_bits(const Clustering *clustering, const Frame *facts, Span span, uint32_t *restrict keys) {
  for (int d = 0; d < clustering->dimension_count; d++) {
    const uint32_t *bits = clustering->bits[d];
    const int32_t *positions = clustering->positions[d];
    if (!bits) continue;
    int32_t ids[JOB_BLOCK_ROWS];
    vector_read_ids(facts->columns[d].vector, span, ids);
    for (size_t i = 0; positions && i < span.count; i++) ids[i] = positions[ids[i]] >> clustering->shifts[d];
    for (size_t i = 0; i < span.count; i++) keys[i] |= bits[ids[i]];
  }
}

Frame *cluster_segment(Job *job, const Clustering *clustering, Frame *facts, void *scratch) {
  size_t rows = facts->rows, columns = (size_t)facts->column_count;
  uint32_t *keys = memset(scratch, 0, rows * sizeof *keys), *spare = keys + rows, *order = spare + rows;
  for (size_t start = 0; start < rows; start += JOB_BLOCK_ROWS)
    add_key_bits(clustering, facts, vector_block(job, start, rows), keys + start);
  sort_short_keys(keys, rows, order, spare);
  Cutter cutter = {keys, order, job->engine.block_rows, spare, 0};
  cut(&cutter, 0, rows);
  const Blocks *blocks = blocks_new(job, cutter.ends, cutter.count);
  if (!job_parallel(job, columns, rows * columns, reorder_column, &(Reordering){facts, order, scratch})) return NULL;
  return with_blocks(job, facts, blocks, clustering->dimension_count);
}
