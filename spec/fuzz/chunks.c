/* A libFuzzer target for a workspace's chunks. Sound frames and outlines are saved to a container in memory. The input
 * edits their directories, pages and pieces, which then get valid checksums. What is read must be safe to use. */
#include "base/simd.h"
#include "frame/blocks.h"
#include "outline/subset.h"
#include "scan/group.h"
#include "scan/postings.h"
#include "store/saved_crown.h"
#include "store/saved_frame.h"

#include <assert.h>

enum { MOST_CHUNKS = 32, MOST_BYTES = 4096, EDIT_BYTES = 4, MOST_ROWS = 100000, IDS = 200, BLOCK_ROWS = 2 };

typedef enum Subject { INLINE_FRAME, PAGED_FRAME, UNBLOCKED_FRAME, LEVELS, TREE, CALENDAR, SUBJECTS } Subject;

typedef struct Plain {
  size_t count;
  size_t blocks; /* 0 unless it is a sheaf, which is kept as it was written */
  _Alignas(16) uint8_t cells[MOST_BYTES];
} Plain;

struct Container {
  Shelf shelf;
  int64_t last_id;
  size_t blocks; /* of the frame that is being saved */
  Plain chunks[MOST_CHUNKS + 1];
};

static ChunkCodec codec;

ChunkRun container_reserve(Container *container, size_t count) {
  container->last_id += (int64_t)count;
  assert(container->last_id <= MOST_CHUNKS);
  return (ChunkRun){container->last_id - (int64_t)count + 1, (uint32_t)count, 0};
}

bool container_is_begun(const Container *container) { return container != NULL; }
ChunkRun container_root(const Container *container) { return (ChunkRun){.first = container->last_id}; }

/* Every read is in one transaction, so these three are never called. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
bool container_begin(Job *job, Container *container, bool writes, ChunkRun *root) { __builtin_trap(); }
bool container_has(Job *job, Container *container, int64_t id, bool *has) { __builtin_trap(); }
void container_end(Container *container) { __builtin_trap(); }
#pragma GCC diagnostic pop

bool container_put(Job *job, Container *container, int64_t id, Text chunk) {
  Plain *plain = &container->chunks[id];
  plain->count = chunk_count(chunk);
  if (plain->count <= MOST_BYTES &&
      chunk_unpack(job, &codec, (uint64_t)id, chunk, (ChunkCells){plain->cells, plain->count, 1}))
    return true;
  assert(chunk.length <= MOST_BYTES);
  plain->count = chunk.length;
  plain->blocks = container->blocks;
  memcpy(plain->cells, chunk.bytes, chunk.length);
  return true;
}

static bool fetch(Job *job, Shelf *shelf, int64_t id, Text *chunk) {
  Container *container = (Container *)shelf;
  if (id < 1 || id > container->last_id) return shelf_fail_damaged(job, shelf, "a chunk is missing");
  Plain *plain = &container->chunks[id];
  return chunk_pack(job, job, &codec, (uint64_t)id, (ChunkCells){plain->cells, plain->count, 1}, chunk);
}

static void seal_pages(Plain *sheaf, int64_t id) {
  size_t start = sheaf->blocks * sizeof(uint32_t);
  for (size_t b = 0; b < sheaf->blocks; b++) {
    uint32_t entry = ((const uint32_t *)sheaf->cells)[b], end = entry & ~SHEAF_IS_PACKED;
    if (end > sheaf->count || end < start + CHUNK_CHECKSUM_BYTES) continue;
    uint64_t seed = sheaf_page_seed((uint64_t)id, b);
    uint64_t checksum = chunk_checksum(sheaf->cells + start + sizeof checksum, end - start - sizeof checksum,
                                       entry & SHEAF_IS_PACKED ? ~seed : seed);
    memcpy(sheaf->cells + start, &checksum, sizeof checksum);
    start = end;
  }
}

static bool read_part(Job *job, Shelf *shelf, int worker, ChunkPart part, size_t *size) {
  Container *container = (Container *)shelf;
  Plain *sheaf = worker == 0 && part.id >= 1 && part.id <= container->last_id ? &container->chunks[part.id] : NULL;
  if (!sheaf || part.offset + part.length > sheaf->count) return shelf_fail_damaged(job, shelf, "a chunk is missing");
  seal_pages(sheaf, part.id);
  memcpy(part.into, sheaf->cells + part.offset, part.length);
  *size = sheaf->count;
  return true;
}

static void rest(Shelf *shelf) { (void)shelf; }

/* An edit is a chunk, a place in it, and a byte to put there. The chunk's top bit ends it there instead. */
static void edit(Container *container, const uint8_t *bytes) {
  Plain *plain = &container->chunks[1 + (bytes[0] & 127) % container->last_id];
  size_t at = (size_t)(bytes[1] | bytes[2] << 8) % (plain->count + 1) % MOST_BYTES;
  if (bytes[0] & 128)
    plain->count = (at + bytes[3]) % MOST_BYTES;
  else
    plain->cells[at] = bytes[3];
}

static ChunkRun save_frame(Job *job, Container *container, Subject subject) {
  static const char *const NAMES[] = {"id", "narrow", "money", "wide", "real"};
  size_t rows = subject == INLINE_FRAME ? 9 : 70;
  Frame *frame = frame_new(job, rows);
  Number *numbers = job_alloc(job, rows, sizeof *numbers);
  for (int c = 0; c < 5; c++) {
    for (int row = 0; row < (int)rows; row++) {
      const Number of_row[] = {number_decimal(row * 2, 0), number_decimal(row - 5, 0), number_decimal(row * 9999, 2),
                               number_decimal((Wide)row << 70, 4), number_double(row / 3e30)};
      numbers[row] = c > 0 && row == c ? (Number){0} : of_row[c];
    }
    (void)frame_put(job, frame, NAMES[c], vector_from_numbers(job, numbers, rows));
  }
  if (subject != UNBLOCKED_FRAME) {
    frame->blocks = shared_retain(blocks_regular(job, rows, NULL));
    frame->columns[0].ranges = shared_retain(blocks_measure(job, frame->blocks, frame->columns[0].vector, "id"));
  }
  ChunkRun directory = {0};
  container->blocks = frame->blocks ? frame->blocks->count : 1;
  job->engine.block_rows = subject == INLINE_FRAME ? JOB_BLOCK_ROWS : BLOCK_ROWS;
  (void)saved_frame_write(job, container, frame, &directory);
  job->engine.block_rows = BLOCK_ROWS;
  return directory;
}

static void use_frame(Job *job, Frame *frame) {
  if (!frame || frame->rows > MOST_ROWS) return;
  Selection *some = selection_new(job, IDS);
  selection_add_run(some, 3, 40);
  selection_add(some, 100);
  const Filter filter = {"id", selection_seal(some)};
  const GroupKey key = {.column = "id", .name = "id"};
  for (int c = 0; c < frame->column_count; c++) {
    for (Reduction reduction = REDUCE_SUM; reduction <= REDUCE_PERCENTILE; reduction++) {
      const GroupValue value = {frame->columns[c].name, "value", reduction, 0.5, {0}};
      GroupRequest request = {{&frame, 1}, &filter, (int)reduction % 2, &key, reduction % 3 == 0, &value, 1};
      if (!group_frames(job, &request, NULL)) return;
    }
    if (c == 2 && !postings_build(job, (Frames){&frame, 1}, "id", SIZE_MAX)) return;
  }
  Frame *whole = paging_resident(job, frame);
  if (whole) (void)frame_concat(job, (Frames){(Frame *[]){whole, whole}, 2});
}

static Outline *empty_outline(Job *job, Subject subject) {
  OutlineShape shape = {.name = "d", .kind = subject == TREE ? OUTLINE_PARENT_CHILD : OUTLINE_SOURCED};
  memset(shape.depth, -1, sizeof shape.depth);
  shape.calendar = subject == CALENDAR;
  shape.level_count = subject == TREE ? 1 : subject == LEVELS ? 3 : 2;
  shape.leaf_level = subject != TREE;
  shape.hierarchy_count = subject == LEVELS ? 2 : 1;
  shape.depth[0][0] = 0;
  if (subject != TREE) shape.depth[0][1] = 1;
  if (subject == LEVELS) shape.depth[1][2] = 0, shape.depth[1][1] = 1, shape.home[2] = 1;
  shape.attribute_count = 1;
  shape.attribute_level[0] = -1;
  return outline_new(job, &shape);
}

/* Each is a list of roles, the rows of a first load, and a row that moves a member. */
static const char *const ROWS[][5][6] = {
    {{"key:1", "key:2", "key:3", "label:2", "order:2", "attribute:1"},
     {"CA", "a", "big", "A", "2", "x"},
     {"CA", "b", "small", "B", "1", ""},
     {"", "c", "big", "", "3", "7"},
     {"WA", "b", "big", "C", "0", "y"}},
    {{"key:1", "parent", "sign", "label:1", "order", "attribute:1"},
     {"a", "", "+", "A", "2", "x"},
     {"b", "a", "-", "B", "1", ""},
     {"c", "b", "0.5", "", "3", "7"},
     {"c", "a", "~", "C", "0", "y"}},
    {{"key:1", "key:2", "start", "end", "label:2", "attribute:1"},
     {"2023", "2023-12", "2023-12-01", "2023-12-31", "", "x"},
     {"2024", "2024-01", "2024-01-01", "2024-01-31", "", "x"},
     {"2024", "2024-02", "2024-02-01", "2024-02-29", "", "x"},
     {"2024", "2024-03", "2024-03-01", "2024-03-31", "March", "y"}},
};

static Outline *with_rows(Job *job, const Outline *outline, Subject subject, int first, int end) {
  Table *table = table_new(job, "rows");
  Text cells[6];
  for (int c = 0; c < 6; c++) (void)table_add_column(job, table, ROWS[subject - LEVELS][0][c], "column");
  for (int row = first; row < end; row++) {
    for (int c = 0; c < 6; c++) cells[c] = text_of(ROWS[subject - LEVELS][row][c]);
    (void)table_add_row(job, table, cells, (uint64_t)row);
  }
  return outline_load(job, outline, table, NULL);
}

static void save_outline(Job *job, Container *container, Subject subject, ChunkRun pieces[3]) {
  size_t changed;
  const Outline *first = with_rows(job, empty_outline(job, subject), subject, 1, 4);
  const Outline *second = outline_with_virtual(job, with_rows(job, first, subject, 4, 5), text_of("group"));
  (void)saved_outline_write(job, container, first, NULL, &pieces[0], &changed);
  (void)saved_outline_write(job, container, second, first, &pieces[1], &changed);
  (void)saved_crown_write(job, container, second, &pieces[2]);
  assert(pieces[2].count == (subject == LEVELS));
}

static const Outline *use_crown(Job *job, const Outline *outline) {
  if (!outline || outline->count > MOST_ROWS) return NULL;
  const Crown *crown = outline->deferral->crown;
  const Grouping *grouping = crown_grouping(job, crown, grouping_by_level(job, crown->top, 0), true);
  for (int32_t id = 0; grouping && id < outline->count; id++) {
    int32_t m = crown_find(crown, id);
    (void)outline_label(crown->top, grouping->in_crown[grouping->codes[id]]);
    const Selection *under =
        m < 0 ? NULL : crown_selection(job, crown, subset_under(job, crown->top, (Members){&m, 1}, 0));
    if (under) (void)subset_groups_of(job, grouping, under);
  }
  return outline->deferral->read(job, outline->deferral) ? outline->deferral->whole : NULL;
}

static void use_outline(Job *job, const Outline *outline, Subject subject) {
  if (!outline || !grouping_by_attribute(job, outline, 0)) return;
  char reason[NAMING_REASON_SIZE];
  for (int level = 0; level < outline->shape.level_count; level++) {
    const Grouping *grouping = grouping_by_level(job, outline, level);
    const Selection *leaves = subset_leaves(job, outline, level);
    if (!grouping || !leaves || !subset_groups_of(job, grouping, leaves)) return;
    (void)subset_top(outline, leaves);
    (void)naming_place_fact(outline, level, text_of("2024-02-10"), NULL, reason);
    for (int32_t m = 0; m < outline->count; m++) {
      (void)naming_place_fact(outline, level, outline_label(outline, m), NULL, reason);
      (void)outline_value(outline, 0, outline_attribute(outline, 0, m));
      if (!subset_under(job, outline, (Members){&m, 1}, level)) return;
    }
  }
  if (grouping_by_depth(job, outline, 0, 1)) (void)with_rows(job, outline, subject, 1, 4);
}

static void container_destroy(void *object) {
  shelf_clear(object);
  chunk_codec_free(&((Shelf *)object)->codecs[0]);
}

/* The first byte chooses what is saved. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0) return 0;
  Memory memory = {0};
  Error error = {0};
  Job job = {{&memory, NULL, &(Workers){0}, 1, data[0] & 128 && simd_supported(), BLOCK_ROWS}, .error = &error};
  Container *container = job_new(&job, sizeof *container, container_destroy);
  container->shelf.name = "file";
  container->shelf.reader = (ShelfReader){fetch, read_part, rest};
  Subject subject = data[0] % SUBJECTS;
  ChunkRun runs[3];
  if (subject < LEVELS)
    runs[0] = save_frame(&job, container, subject);
  else
    save_outline(&job, container, subject, runs);
  assert(!job_failed(&job));
  for (size_t at = 1; at + EDIT_BYTES <= size; at += EDIT_BYTES) edit(container, data + at);
  memory.limit = 256 << 20;
  Frame *frame = NULL;
  if (subject < LEVELS)
    use_frame(&job, saved_frames_read(&job, container, runs, 1, &frame) ? frame : NULL);
  else if (subject == LEVELS)
    use_outline(&job,
                use_crown(&job, saved_crown_read(&job, container, empty_outline(&job, subject), runs, 2, runs[2])),
                subject);
  else
    use_outline(&job, saved_outline_read(&job, container, empty_outline(&job, subject), runs, 2), subject);
  assert(size > EDIT_BYTES || !job_failed(&job));
  job_end(&job);
  assert(memory.used == 0);
  return 0;
}
