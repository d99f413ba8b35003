#include "store/blob.h"

#include "column/bits.h"

enum { CHUNK_BYTES = 1 << 17, PACKED_AT_ONCE = 16 };

typedef struct Packing {
  Job *keeper;
  Shelf *shelf;
  BlobPacker *pack;
  const void *context;
  size_t first;
  Text chunks[PACKED_AT_ONCE];
} Packing;

static bool pack_one(Job *job, void *context, size_t task, int worker) {
  Packing *packing = context;
  return packing->pack(job, packing->keeper, &packing->shelf->codecs[worker], packing->context, packing->first + task,
                       &packing->chunks[task]);
}

bool blob_put_run(Job *job, Container *container, ChunkRun run, BlobPacker *pack, const void *context) {
  for (size_t first = 0; first < run.count && !job_failed(job); first += PACKED_AT_ONCE) {
    Job keeper = job_branch(job);
    Packing packing = {&keeper, container_shelf(container), pack, context, first, {{0}}};
    size_t count = run.count - first < PACKED_AT_ONCE ? run.count - first : PACKED_AT_ONCE;
    bool going = job_parallel(job, count, count * CHUNK_BYTES, pack_one, &packing);
    for (size_t i = 0; going && i < count; i++)
      going = container_put(job, container, run.first + (int64_t)(first + i), packing.chunks[i]);
    job_end(&keeper);
  }
  return !job_failed(job);
}

typedef struct Blob {
  Shelf *shelf;
  ChunkRun run;
  Text bytes;
} Blob;

static ChunkCells part_of(const Blob *blob, size_t index) {
  size_t start = index * CHUNK_BYTES, left = blob->bytes.length - start;
  return (ChunkCells){(char *)blob->bytes.bytes + start, left < CHUNK_BYTES ? left : CHUNK_BYTES, 1};
}

static bool pack_part(Job *job, Job *keeper, ChunkCodec *codec, const void *context, size_t index, Text *chunk) {
  const Blob *blob = context;
  return chunk_pack(job, keeper, codec, chunk_seed(blob->run, index), part_of(blob, index), chunk);
}

bool blob_save(Job *job, Container *container, Text bytes, ChunkRun *run) {
  *run = container_reserve(container, bytes.length / CHUNK_BYTES + 1);
  return blob_put_run(job, container, *run, pack_part, &(Blob){.run = *run, .bytes = bytes});
}

static bool unpack_part(Job *job, const Blob *blob, size_t index, Text chunk, int worker) {
  return chunk_unpack(job, &blob->shelf->codecs[worker], chunk_seed(blob->run, index), chunk, part_of(blob, index)) ||
         shelf_fail_damaged(job, blob->shelf, "a chunk fails its check");
}

/* The last chunk is fetched first, so that a false count is found before memory is spent on it. */
static bool fetch_last(Job *job, Shelf *shelf, ChunkRun run, Text *last) {
  if (run.count == 0 || run.first <= 0 || run.first > INT64_MAX / 2)
    return shelf_fail_damaged(job, shelf, "it names chunks that cannot exist");
  return shelf->reader.fetch(job, shelf, run.first + run.count - 1, last);
}

bool blob_fetch(Job *job, Container *container, ChunkRun run, BlobChunks *chunks) {
  Shelf *shelf = container_shelf(container);
  Text last = {0};
  if (!fetch_last(job, shelf, run, &last)) return false;
  Text *items = job_alloc(job, run.count, sizeof *items);
  if (!items) return false;
  items[run.count - 1] = last;
  for (size_t i = 0; i + 1 < run.count; i++) {
    if (!shelf->reader.fetch(job, shelf, run.first + (int64_t)i, &items[i])) return false;
  }
  chunks->items = items;
  return true;
}

static Blob room_for(Job *job, Container *container, ChunkRun run, Text last) {
  size_t length = (size_t)(run.count - 1) * CHUNK_BYTES + chunk_count(last) % CHUNK_BYTES;
  return (Blob){container_shelf(container), run, {job_alloc(job, length, 1), length}};
}

bool blob_unpack(Job *job, Container *container, ChunkRun run, BlobChunks chunks, int worker, Text *bytes) {
  Blob blob = room_for(job, container, run, chunks.items[run.count - 1]);
  for (size_t i = 0; i < run.count && !job_failed(job); i++) (void)unpack_part(job, &blob, i, chunks.items[i], worker);
  *bytes = blob.bytes;
  return !job_failed(job);
}

/* One worker reads while another unpacks, and only their chunks are in memory. */
static bool load_part(Job *job, void *context, size_t index, int worker) {
  const Blob *blob = context;
  Shelf *shelf = blob->shelf;
  ChunkPart part = {.id = blob->run.first + (int64_t)index};
  size_t size = 0;
  if (!shelf->reader.read(job, shelf, worker, part, &size)) return false;
  part.length = size;
  return (part.into = job_alloc(job, size, 1)) && shelf->reader.read(job, shelf, worker, part, &size) &&
         unpack_part(job, blob, index, (Text){part.into, size}, worker);
}

bool blob_load(Job *job, Container *container, ChunkRun run, Text *bytes) {
  Job scratch = job_branch(job);
  Shelf *shelf = container_shelf(container);
  Text last = {0};
  Blob blob = fetch_last(&scratch, shelf, run, &last) ? room_for(job, container, run, last) : (Blob){0};
  bool loaded = blob.bytes.bytes && unpack_part(&scratch, &blob, run.count - 1, last, 0);
  if (loaded && run.count > 1) {
    loaded = job_parallel(job, run.count - 1, blob.bytes.length, load_part, &blob);
    shelf->reader.rest(shelf);
  }
  job_end(&scratch);
  *bytes = blob.bytes;
  return loaded;
}

static void writer_destroy(void *object) { memory_free(((BlobWriter *)object)->bytes); }

BlobWriter *blob_writer(Job *job) {
  BlobWriter *writer = job_new(job, sizeof *writer, writer_destroy);
  if (writer) writer->job = job;
  return writer;
}

static void *extend(BlobWriter *writer, size_t length) {
  if (job_failed(writer->job) || length == 0) return NULL;
  if (writer->length + length > writer->capacity) {
    size_t capacity = (writer->length + length) / 2 * 3 + 256;
    if (!job_resize(writer->job, &writer->bytes, capacity, 1)) return NULL;
    writer->capacity = capacity;
  }
  writer->length += length;
  return writer->bytes + writer->length - length;
}

void blob_write(BlobWriter *writer, const void *bytes, size_t length) {
  void *end = extend(writer, length);
  if (end) memcpy(end, bytes, length);
}

void blob_write_ints(BlobWriter *writer, const int32_t *values, size_t count) {
  Job scratch = job_branch(writer->job);
  uint32_t *steps = job_alloc(&scratch, count, sizeof *steps);
  uint8_t *planes = extend(writer, count * sizeof *steps);
  for (size_t i = 0; planes && i < count; i++) {
    uint32_t step = (uint32_t)values[i] - (i ? (uint32_t)values[i - 1] : 0);
    steps[i] = (step << 1) ^ (0U - (step >> 31));
  }
  if (planes) chunk_split((ChunkCells){steps, count, sizeof *steps}, planes);
  job_end(&scratch);
}

static ChunkCells stretch_of(const int32_t *values, size_t first, size_t count) {
  return (ChunkCells){(int32_t *)values + first, count - first < JOB_BLOCK_ROWS ? count - first : JOB_BLOCK_ROWS,
                      sizeof *values};
}

void blob_write_packed(BlobWriter *writer, const int32_t *values, size_t count) {
  for (size_t first = 0; first < count; first += JOB_BLOCK_ROWS) {
    ChunkCells cells = stretch_of(values, first, count);
    Bits bits = bits_measure(writer->job->engine.simd, cells);
    char *bytes = extend(writer, bits_size(cells, bits.count));
    if (bytes) bits_pack(cells, bits, bytes);
  }
}

bool blob_finish(BlobWriter *writer, Container *container, ChunkRun *run) {
  return !job_failed(writer->job) && blob_save(writer->job, container, (Text){writer->bytes, writer->length}, run);
}

const char *blob_take(BlobReader *reader, size_t count, size_t size) {
  reader->overran |= count > reader->left.length / size;
  if (reader->overran) return NULL;
  const char *taken = reader->left.bytes;
  reader->left = (Text){taken + count * size, reader->left.length - count * size};
  return taken;
}

void blob_read(BlobReader *reader, void *value, size_t size) {
  const char *bytes = blob_take(reader, size, 1);
  if (bytes)
    memcpy(value, bytes, size);
  else
    memset(value, 0, size);
}

uint32_t blob_read_u32(BlobReader *reader) {
  uint32_t value;
  blob_read(reader, &value, sizeof value);
  return value;
}

void blob_read_ints(BlobReader *reader, int32_t *values, size_t count) {
  const char *planes = blob_take(reader, count, sizeof *values);
  if (!planes) {
    memset(values, 0, count * sizeof *values);
    return;
  }
  chunk_join((ChunkCells){values, count, sizeof *values}, (const uint8_t *)planes);
  uint32_t value = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t step = (uint32_t)values[i];
    value += (step >> 1) ^ (0U - (step & 1));
    values[i] = (int32_t)value;
  }
}

bool blob_read_packed(const Job *job, BlobReader *reader, int32_t *values, size_t count) {
  for (size_t first = 0; first < count; first += JOB_BLOCK_ROWS) {
    ChunkCells cells = stretch_of(values, first, count);
    size_t size = bits_size(cells, reader->left.length ? (uint8_t)reader->left.bytes[0] : 0);
    const char *bytes = blob_take(reader, size, 1);
    if (!bytes || !bits_unpack(job->engine.simd, (Text){bytes, size}, cells)) return false;
  }
  return true;
}
