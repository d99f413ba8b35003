#include "paging/sheaf.h"

#include "column/bits.h"

/* Packed blocks may take this share more room than a compressed page. While they win, only some pages are compressed
 * to see whether they still do. */
enum { PACKING_SHARE = 4, PAGES_PER_TRIAL = 4 };

/* Neighbouring pages are read together up to this size. No page is as large as the other. */
enum { BYTES_AT_ONCE = 32 << 10, MOST_PAGE_BYTES = 1 << 18 };

static Page part_of(Page sheaf, size_t first, size_t end) {
  sheaf.end_block = sheaf.first_block + end < sheaf.end_block ? sheaf.first_block + end : sheaf.end_block;
  sheaf.first_block += first;
  return sheaf;
}

typedef struct Binding {
  Page sheaf;
  uint64_t seed;
  char *bytes;
  size_t length;
  uint32_t ends[SHEAF_BLOCKS];
} Binding;

static void add_packed(Binding *binding, size_t block, Bits bits) {
  ChunkCells cells = page_cells(part_of(binding->sheaf, block, block + 1));
  char *page = binding->bytes + binding->length;
  size_t size = bits_size(cells, bits.count);
  bits_pack(cells, bits, page + CHUNK_CHECKSUM_BYTES);
  uint64_t checksum = chunk_checksum(page + CHUNK_CHECKSUM_BYTES, size, ~sheaf_page_seed(binding->seed, block));
  memcpy(page, &checksum, sizeof checksum);
  binding->length += CHUNK_CHECKSUM_BYTES + size;
  binding->ends[block] = (uint32_t)binding->length | SHEAF_IS_PACKED;
}

/* Adds the blocks of one page, compressed together or each packed alone. `packs` says which, of the last page too. */
static bool add_blocks(Job *job, ChunkCodec *codec, Binding *binding, size_t first, bool *packs) {
  Page page = part_of(binding->sheaf, first, first + PAGE_BLOCKS);
  size_t count = page.end_block - page.first_block, packed = 0;
  Bits bits[PAGE_BLOCKS];
  bool can_pack = true;
  for (size_t b = 0; b < count && can_pack; b++) {
    ChunkCells cells = page_cells(part_of(page, b, b + 1));
    bits[b] = bits_measure(job->engine.simd, cells);
    can_pack = bits[b].count <= BITS_MOST;
    packed += cells.count * (size_t)bits[b].count / 8 + job->engine.block_rows / 64;
  }
  Text chunk = {0};
  if (!can_pack || !*packs || first % ((size_t)PAGE_BLOCKS * PAGES_PER_TRIAL) == 0) {
    if (!page_pack(job, job, codec, sheaf_page_seed(binding->seed, first), page, &chunk)) return false;
    *packs = can_pack && packed <= chunk.length + chunk.length / PACKING_SHARE;
  }
  if (!*packs) {
    memcpy(binding->bytes + binding->length, chunk.bytes, chunk.length);
    binding->length += chunk.length;
  }
  for (size_t b = 0; b < count; b++) {
    if (*packs)
      add_packed(binding, first + b, bits[b]);
    else
      binding->ends[first + b] = (uint32_t)binding->length;
  }
  return true;
}

bool sheaf_pack(Job *job, Job *keeper, ChunkCodec *codec, uint64_t seed, Page sheaf, Text *chunk) {
  size_t count = sheaf.end_block - sheaf.first_block, room = count * sizeof(uint32_t);
  Binding binding = {.sheaf = sheaf, .seed = seed, .length = room};
  for (size_t first = 0; first < count; first += PAGE_BLOCKS) {
    ChunkCells cells = page_cells(part_of(sheaf, first, first + PAGE_BLOCKS));
    room +=
        chunk_bound(cells) + PAGE_BLOCKS * (CHUNK_CHECKSUM_BYTES + bits_size((ChunkCells){NULL, 1, cells.width}, 1));
  }
  binding.bytes = job_alloc(keeper, room, 1);
  bool packs = false;
  for (size_t first = 0; first < count && !job_failed(job); first += PAGE_BLOCKS) {
    Job scratch = job_branch(job);
    (void)add_blocks(&scratch, codec, &binding, first, &packs);
    job_end(&scratch);
  }
  if (job_failed(job)) return false;
  *chunk = (Text){memcpy(binding.bytes, binding.ends, count * sizeof(uint32_t)), binding.length};
  return true;
}

typedef struct Contents {
  size_t count;
  uint32_t ends[SHEAF_BLOCKS];
} Contents;

static size_t start_of(const Contents *contents, size_t block) {
  return block ? contents->ends[block - 1] & ~SHEAF_IS_PACKED : contents->count * sizeof(uint32_t);
}

/* The block after the page that begins at `first`. */
static size_t end_of_page(const Contents *contents, size_t first) {
  size_t end = first + 1;
  while (end < contents->count && contents->ends[end] == contents->ends[first]) end++;
  return end;
}

/* The checksums of the pages vouch for the rest. */
static bool is_sound(const Contents *contents, size_t size) {
  bool sound = start_of(contents, contents->count) == size;
  for (size_t b = 0; b < contents->count; b++)
    sound &= start_of(contents, b + 1) - start_of(contents, b) < MOST_PAGE_BYTES;
  return sound;
}

static bool unpack_block(const Job *job, uint64_t seed, Text bytes, Page page) {
  if (page.end_block != page.first_block + 1 || bytes.length < CHUNK_CHECKSUM_BYTES) return false;
  Text packed = {bytes.bytes + CHUNK_CHECKSUM_BYTES, bytes.length - CHUNK_CHECKSUM_BYTES};
  uint64_t checksum = chunk_checksum(packed.bytes, packed.length, ~seed);
  return memcmp(bytes.bytes, &checksum, sizeof checksum) == 0 &&
         bits_unpack(job->engine.simd, packed, page_cells(page)) && page_is_sound(job, page);
}

static bool fail_check(Job *job, const SheafReading *reading) {
  return shelf_fail_damaged(job, reading->shelf, "a chunk of facts fails its check");
}

/* `bytes` are those of the pages from the block `first` to `last`, which is not included. */
static bool fill_pages(Job *job, SheafReading *reading, int worker, const Contents *contents, size_t first, size_t last,
                       const char *bytes) {
  uint64_t seed = chunk_seed(reading->run, reading->sheaf.first_block / SHEAF_BLOCKS);
  for (size_t end; first < last; first = end) {
    end = end_of_page(contents, first);
    Page page = part_of(reading->sheaf, first, end);
    Text own = {bytes, start_of(contents, end) - start_of(contents, first)};
    Job scratch = job_branch(job);
    bool filled = contents->ends[first] & SHEAF_IS_PACKED
                      ? unpack_block(job, sheaf_page_seed(seed, first), own, page)
                      : page_unpack(&scratch, &reading->shelf->codecs[worker], sheaf_page_seed(seed, first), own, page);
    job_end(&scratch);
    if (!filled) return fail_check(job, reading);
    const uint32_t *starts = page.blocks->starts;
    if (reading->emptied)
      vector_empty_marked(page.vector, reading->emptied, starts[page.first_block], starts[page.end_block]);
    for (size_t b = page.first_block; b < page.end_block; b++) {
      reading->filled += reading->states[b] != BLOCK_PRESENT;
      reading->states[b] = BLOCK_PRESENT;
    }
    bytes += own.length;
  }
  return true;
}

/* The block after the wanted pages that follow one another from `first`, or `first` if its own is not wanted. */
static size_t end_of_wanted(const Contents *contents, const uint8_t *states, size_t first) {
  size_t last = first;
  while (last < contents->count) {
    size_t end = end_of_page(contents, last);
    bool fits = last == first || start_of(contents, end) - start_of(contents, first) <= BYTES_AT_ONCE;
    if (!fits || !memchr(states + last, BLOCK_WANTED, end - last)) break;
    last = end;
  }
  return last;
}

bool sheaf_read(Job *job, SheafReading *reading, int worker) {
  Shelf *shelf = reading->shelf;
  Page sheaf = reading->sheaf;
  Contents contents;
  contents.count = sheaf.end_block - sheaf.first_block;
  ChunkPart part = {reading->run.first + (int64_t)(sheaf.first_block / SHEAF_BLOCKS), 0,
                    contents.count * sizeof(uint32_t), contents.ends};
  size_t size, room = 0;
  if (!shelf->reader.read(job, shelf, worker, part, &size)) return false;
  if (!is_sound(&contents, size)) return fail_check(job, reading);
  for (size_t first = 0; first < contents.count;) {
    size_t last = end_of_wanted(&contents, reading->states + sheaf.first_block, first);
    if (last == first) {
      first = end_of_page(&contents, first);
      continue;
    }
    part.offset = start_of(&contents, first);
    part.length = start_of(&contents, last) - part.offset;
    if (part.length >= room) part.into = job_alloc(job, room = part.length + BYTES_AT_ONCE, 1);
    if (!part.into || !shelf->reader.read(job, shelf, worker, part, &size) ||
        !fill_pages(job, reading, worker, &contents, first, last, part.into)) {
      return false;
    }
    first = last;
  }
  return true;
}
