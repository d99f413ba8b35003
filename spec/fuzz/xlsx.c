/* A libFuzzer target for workbooks. Random bytes would never pass a zip file's checksums, so the input is the parts'
 * XML, with a zero byte after each, and is packed here. Reading must end in rows or an error, and free everything. */
#include "xlsx/xlsx.h"

#include <assert.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static const char *const PARTS[] = {
    "xl/sheet.xml", "xl/strings.xml", "xl/styles.xml", "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "_rels/.rels",
};
enum { PART_COUNT = sizeof PARTS / sizeof *PARTS, MOST_ROWS = 20000 };

static uint32_t checksum(Text text) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < text.length; i++) {
    crc ^= (uint8_t)text.bytes[i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1) * 0xEDB88320;
  }
  return ~crc;
}

static void put(FILE *file, uint64_t value, int bytes) {
  for (; bytes > 0; bytes--, value >>= 8) (void)fputc((int)(value & 0xFF), file);
}

/* What a part's own header and its entry in the directory have in common. */
static void put_entry(FILE *file, const char *name, Text part, uint32_t crc) {
  put(file, 20, 10);
  put(file, crc, 4);
  put(file, part.length, 4);
  put(file, part.length, 4);
  put(file, strlen(name), 4);
}

static void pack(FILE *file, Text rest) {
  Text parts[PART_COUNT];
  uint32_t crcs[PART_COUNT];
  long starts[PART_COUNT];
  for (int p = 0; p < PART_COUNT; p++) {
    parts[p] = (Text){rest.bytes, strnlen(rest.bytes, rest.length)};
    size_t taken = parts[p].length + (parts[p].length < rest.length);
    rest = (Text){rest.bytes + taken, rest.length - taken};
    starts[p] = ftell(file);
    (void)fputs("PK\3\4", file);
    put_entry(file, PARTS[p], parts[p], crcs[p] = checksum(parts[p]));
    (void)fprintf(file, "%s%.*s", PARTS[p], (int)parts[p].length, parts[p].bytes);
  }
  long directory = ftell(file);
  for (int p = 0; p < PART_COUNT; p++) {
    (void)fputs("PK\1\2", file);
    put(file, 20, 2);
    put_entry(file, PARTS[p], parts[p], crcs[p]);
    put(file, 0, 10);
    put(file, (uint64_t)starts[p], 4);
    (void)fputs(PARTS[p], file);
  }
  long end = ftell(file);
  (void)fputs("PK\5\6", file);
  put(file, 0, 4);
  put(file, PART_COUNT << 16 | PART_COUNT, 4);
  put(file, (uint64_t)(end - directory), 4);
  put(file, (uint64_t)directory, 6);
}

static void read_all(const char *path, XlsxChoice choice, const FileOptions *options) {
  Memory memory = {0};
  Workers workers = {0};
  Error error = {0};
  Job job = {{.memory = &memory, .workers = &workers, .threads = 1, .block_rows = JOB_BLOCK_ROWS}, .error = &error};
  Source *source = xlsx_open(&job, path, choice, options);
  bool ended = false;
  size_t rows = 0;
  for (Batches batches; source && !ended && source_next(&job, source, &batches);) {
    for (size_t b = 0; b < batches.count; b++) rows += batches.items[b]->rows;
    ended = batches.count == 0 || rows > MOST_ROWS;
  }
  job_end(&job);
  assert(ended != error.failed && memory.used == 0);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

/* Most changes to XML only make it malformed. Three in four are kept to one attribute's value or one gap between tags.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  uint8_t piece[256] = {0};
  size_t start = size ? seed / 4 % size : 0;
  while (start < size && data[start] != '>' && !(start > 0 && data[start] == '"' && data[start - 1] == '=')) start++;
  size_t end = ++start;
  while (end < size && data[end] != '<' && data[end] != '"' && data[end] != 0) end++;
  if (seed % 4 == 0 || end >= size || end - start > sizeof piece) return LLVMFuzzerMutate(data, size, most);
  memcpy(piece, data + start, end - start);
  size_t length = LLVMFuzzerMutate(piece, end - start, sizeof piece);
  if (start + length + size - end > most) return size;
  memmove(data + start + length, data + end, size - end);
  memcpy(data + start, piece, length);
  return start + length + size - end;
}

/* The first byte chooses the options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2) return 0;
  FILE *file = fdopen(memfd_create("input", 0), "w");
  assert(file);
  pack(file, (Text){(const char *)data + 1, size - 1});
  (void)fflush(file);
  char path[sizeof "/proc/self/fd/2147483647"];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
  read_all(path, (XlsxChoice){.position = data[0] & 1}, &(FileOptions){.decimal = data[0] & 2 ? ',' : 0});
  (void)fclose(file);
  return 0;
}
