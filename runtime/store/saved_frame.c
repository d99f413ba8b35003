#include "store/saved_frame.h"

#include "base/simd.h"
#include "frame/blocks.h"

#include <math.h>

enum { INLINE_BYTES_PER_BLOCK_ROW = 16, MOST_COLUMNS = 1 << 16 };

/* Reading a directory costs about as much as scanning this many rows. */
enum { READ_AT_ONCE = 32, ROWS_PER_DIRECTORY = 2048 };

/* Follows a column's name in the directory. Its ranges follow it, then the marks of its emptied cells, and then its
 * cells if its run has no chunks. */
typedef struct Heading {
  uint8_t type;
  uint8_t scale;
  uint8_t has_empty;
  uint8_t has_ranges;
  uint32_t has_emptied;
  double magnitude;
  ChunkRun run;
} Heading;

/* A frame that has no blocks is paged as if it had full ones. */
static const Blocks *blocks_for_paging(Job *job, const Frame *frame) {
  if (frame->blocks) return frame->blocks;
  uint32_t block_rows = job->engine.block_rows;
  job->engine.block_rows = JOB_BLOCK_ROWS;
  const Blocks *blocks = blocks_regular(job, frame->rows, NULL);
  job->engine.block_rows = block_rows;
  return blocks;
}

static const Ranges *ranges_of(const Frame *frame, const Column *column) {
  return frame->blocks && column->vector->type <= VECTOR_I64 ? column->ranges : NULL;
}

typedef struct Writing {
  const Frame *frame;
  const Blocks *blocks;
  int *columns; /* those whose pages are written */
  ChunkRun run; /* of them all */
} Writing;

static bool pack_sheaf(Job *job, Job *keeper, ChunkCodec *codec, const void *context, size_t index, Text *chunk) {
  const Writing *writing = context;
  size_t sheaves = sheaf_count(writing->blocks);
  const Column *column = &writing->frame->columns[writing->columns[index / sheaves]];
  Page sheaf = sheaf_at(column->vector, writing->blocks, ranges_of(writing->frame, column), index % sheaves);
  return sheaf_pack(job, keeper, codec, chunk_seed(writing->run, index), sheaf, chunk);
}

/* Sets each column's run. */
static bool write_pages(Job *job, Container *container, const Frame *frame, const Blocks *blocks, ChunkRun *runs) {
  Writing writing = {frame, blocks, job_alloc(job, (size_t)frame->column_count, sizeof(int)), {0}};
  size_t count = 0, sheaves = sheaf_count(blocks);
  bool is_small = frame_bytes(frame) <= (size_t)INLINE_BYTES_PER_BLOCK_ROW * job->engine.block_rows;
  Demand demand = {.job = job};
  for (int c = 0; writing.columns && c < frame->column_count; c++) {
    runs[c] = paging_run(frame->columns[c].vector, container_shelf(container));
    if (runs[c].count) continue;
    demand_add(&demand, frame->columns[c].vector, 0, frame->rows);
    if (!is_small) writing.columns[count++] = c;
  }
  if (!demand_meet(&demand)) return false;
  writing.run = container_reserve(container, count * sheaves);
  for (size_t i = 0; i < count; i++)
    runs[writing.columns[i]] =
        (ChunkRun){writing.run.first + (int64_t)(i * sheaves), (uint32_t)sheaves, writing.run.salt};
  return blob_put_run(job, container, writing.run, pack_sheaf, &writing);
}

/* That of a vector may still be the size of a value that has been replaced. */
static double magnitude_to_save(const Job *job, const Vector *vector) {
  Vector measured = {.type = vector->type, .count = vector->count, .data = vector->data};
  vector_measure(job, &measured);
  return measured.magnitude;
}

static void write_column(BlobWriter *writer, const Frame *frame, const Column *column, ChunkRun run, bool was_saved) {
  const Vector *vector = column->vector;
  const Mask *emptied = was_saved ? paging_emptied(vector) : NULL;
  const Ranges *ranges = ranges_of(frame, column);
  blob_write_u32(writer, strlen(column->name) + 1);
  blob_write(writer, column->name, strlen(column->name) + 1);
  Heading heading = {
      vector->type, (uint8_t)vector->scale, vector->has_empty, ranges != NULL, emptied != NULL, vector->magnitude, run};
  if (!was_saved && !ranges) heading.magnitude = magnitude_to_save(writer->job, vector);
  blob_write(writer, &heading, sizeof heading);
  if (ranges) blob_write_packed(writer, &ranges->blocks[0].least, 2 * frame->blocks->count);
  if (emptied) blob_write(writer, emptied->words, mask_words(frame->rows) * sizeof(uint64_t));
  if (run.count == 0) blob_write(writer, vector->data, frame->rows * vector_width(vector->type));
}

/* A copy with no slim column, as pages are made from cells of their type's width. */
static Frame *at_full_width(Job *job, const Frame *frame) {
  Frame *copy = frame_copy(job, frame);
  for (int c = 0; copy && c < frame->column_count; c++) {
    Column column = frame->columns[c];
    if (!vector_is_slim(column.vector)) continue;
    column.vector = vector_copy(job, column.vector, 0, frame->rows);
    if (!column.vector || !frame_put_column(job, copy, column.name, &column)) return NULL;
  }
  return copy;
}

Frame *saved_frame_write(Job *job, Container *container, const Frame *frame, ChunkRun *directory) {
  if (!(frame = at_full_width(job, frame))) return NULL;
  const Blocks *blocks = blocks_for_paging(job, frame);
  ChunkRun *runs = job_zeroed(job, (size_t)frame->column_count, sizeof *runs);
  BlobWriter *writer = blob_writer(job);
  Frame *saved = frame_copy(job, frame);
  if (job_failed(job) || !write_pages(job, container, frame, blocks, runs)) return NULL;
  blob_write_u32(writer, frame->rows);
  blob_write_u32(writer, frame->blocks ? blocks->count : 0);
  if (frame->blocks) blob_write_ints(writer, (const int32_t *)blocks->starts + 1, blocks->count);
  blob_write_u32(writer, (size_t)frame->column_count);
  for (int c = 0; c < frame->column_count; c++) {
    Column column = frame->columns[c];
    bool was_saved = paging_run(column.vector, container_shelf(container)).count > 0;
    write_column(writer, frame, &column, runs[c], was_saved);
    if (runs[c].count == 0 || was_saved) continue;
    column.vector = paging_vector(job, container_shelf(container), runs[c],
                                  sheaf_at(column.vector, blocks, ranges_of(frame, &column), 0), NULL);
    if (!column.vector || !frame_put_column(job, saved, column.name, &column)) return NULL;
  }
  return blob_finish(writer, container, directory) ? saved : NULL;
}

/* From here on, false with no error in the job means that the directory cannot be right. */

static bool read_blocks(Job *job, BlobReader *reader, Frame *frame) {
  size_t count = blob_read_u32(reader);
  uint32_t *ends = blob_has_ints(reader, count) ? job_alloc(job, count, sizeof *ends) : NULL;
  if (!ends) return false;
  if (count == 0) return true;
  blob_read_ints(reader, (int32_t *)ends, count);
  for (size_t b = 0, start = 0; b < count; start = ends[b++]) {
    if (ends[b] <= start || ends[b] - start > JOB_BLOCK_ROWS) return false;
  }
  frame->blocks = shared_retain(blocks_new(job, ends, count));
  return frame->blocks && ends[count - 1] == frame->rows;
}

SIMD_KERNEL(find_whole, (Ranges * ranges, size_t count, bool *is_sound), (ranges, count, is_sound)) {
  int32_t least = INT32_MAX, greatest = -1, faults = 0;
  for (size_t b = 0; b < count; b++) {
    IdRange range = ranges->blocks[b];
    faults |= range.greatest < range.least;
    least = range.least < least ? range.least : least;
    greatest = range.greatest > greatest ? range.greatest : greatest;
  }
  ranges->whole = (IdRange){least, greatest};
  *is_sound = !faults && least >= 0;
}

static Ranges *read_ranges(Job *job, BlobReader *reader, const Frame *frame, const Vector *ids) {
  bool are_ids = frame->blocks && ids->type <= VECTOR_I64 && ids->scale == 0 && ids->magnitude < INT32_MAX;
  Ranges *ranges = are_ids ? blocks_ranges_new(job, frame->blocks) : NULL;
  if (!ranges || !blob_read_packed(job, reader, &ranges->blocks[0].least, 2 * frame->blocks->count)) return NULL;
  bool is_sound;
  SIMD_CHOOSE(job->engine.simd, find_whole)(ranges, frame->blocks->count, &is_sound);
  int32_t greatest = ranges->whole.greatest;
  return is_sound && greatest <= ids->magnitude && vector_type_for(greatest) <= ids->type ? ranges : NULL;
}

static Mask *read_mask(Job *job, BlobReader *reader, size_t cells) {
  const char *words = blob_take(reader, mask_words(cells), sizeof(uint64_t));
  Mask *marks = words ? mask_new(job, cells) : NULL;
  if (marks) memcpy(marks->words, words, mask_words(cells) * sizeof(uint64_t));
  return marks;
}

static Vector *read_cells(Job *job, BlobReader *reader, Page page) {
  const Vector *like = page.vector;
  const char *cells = blob_take(reader, like->count, vector_width(like->type));
  Vector *vector = cells ? vector_new(job, like->type, like->scale, like->count) : NULL;
  if (!vector) return NULL;
  memcpy(vector->data, cells, like->count * vector_width(like->type));
  vector->has_empty = like->has_empty;
  vector->magnitude = like->magnitude;
  page.vector = vector;
  page.end_block = page.blocks->count;
  return page_is_sound(job, page) ? vector : NULL;
}

static bool read_column(Job *job, Container *container, BlobReader *reader, const Blocks *blocks, Frame *frame) {
  size_t name_size = blob_read_u32(reader);
  const char *name = blob_take(reader, name_size, 1);
  Heading heading;
  blob_read(reader, &heading, sizeof heading);
  if (reader->overran || name_size == 0 || name[name_size - 1] || heading.type > VECTOR_F64 ||
      heading.scale > NUMBER_MAX_SCALE || !(heading.magnitude >= 0)) {
    return false;
  }
  Vector like = {.type = heading.type,
                 .scale = heading.scale,
                 .has_empty = heading.has_empty,
                 .magnitude = heading.magnitude,
                 .count = frame->rows};
  Column column = {.name = name};
  if (heading.has_ranges && !(column.ranges = read_ranges(job, reader, frame, &like))) return false;
  const Mask *emptied = heading.has_emptied ? read_mask(job, reader, frame->rows) : NULL;
  if (heading.has_emptied && !emptied) return false;
  Page page = sheaf_at(&like, blocks, column.ranges, 0);
  if (heading.run.count == 0) {
    column.vector = read_cells(job, reader, page);
  } else if (heading.run.count == sheaf_count(blocks) && heading.run.first > 0 && heading.run.first < INT64_MAX / 2) {
    column.vector = paging_vector(job, container_shelf(container), heading.run, page, emptied);
  }
  return column.vector && frame_put_column(job, frame, name, &column);
}

static Frame *read_frame(Job *job, Container *container, BlobReader *reader) {
  size_t rows = blob_read_u32(reader);
  Frame *frame = rows <= FRAME_MAX_ROWS ? frame_new(job, rows) : NULL;
  const Blocks *blocks = frame && read_blocks(job, reader, frame) ? blocks_for_paging(job, frame) : NULL;
  size_t count = blob_read_u32(reader);
  if (!blocks || count > MOST_COLUMNS) return NULL;
  for (size_t c = 0; c < count; c++) {
    if (!read_column(job, container, reader, blocks, frame)) return NULL;
  }
  return reader->overran ? NULL : frame;
}

typedef struct Directories {
  Job *keeper;
  Container *container;
  const ChunkRun *runs;
  BlobChunks *chunks;
  Frame **frames;
} Directories;

static bool read_directory(Job *job, void *context, size_t index, int worker) {
  const Directories *directories = context;
  Container *container = directories->container;
  BlobReader reader = {0};
  if (!blob_unpack(job, container, directories->runs[index], directories->chunks[index], worker, &reader.left))
    return false;
  directories->frames[index] = job_keep(directories->keeper, read_frame(job, container, &reader));
  return directories->frames[index] ||
         shelf_fail_damaged(job, container_shelf(container), "a directory of facts cannot be right");
}

bool saved_frames_read(Job *job, Container *container, const ChunkRun *runs, size_t count, Frame **frames) {
  BlobChunks chunks[READ_AT_ONCE];
  for (size_t first = 0; first < count && !job_failed(job); first += READ_AT_ONCE) {
    Job scratch = job_branch(job);
    size_t some = count - first < READ_AT_ONCE ? count - first : READ_AT_ONCE, fetched = 0;
    while (fetched < some && blob_fetch(&scratch, container, runs[first + fetched], &chunks[fetched])) fetched++;
    Directories directories = {job, container, runs + first, chunks, frames + first};
    if (fetched == some) (void)job_parallel(job, some, some * ROWS_PER_DIRECTORY, read_directory, &directories);
    job_end(&scratch);
  }
  return !job_failed(job);
}
