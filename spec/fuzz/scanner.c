/* A libFuzzer target for delimited files. It reads each input in tiny chunks with SIMD and in one piece without, and
 * requires the same rows of both. Each cell is also read as a number and as a date. */
#include "base/simd.h"
#include "source/delimited.h"
#include "source/figure.h"
#include "source/spelling.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Outcome {
  uint64_t hash;
  bool read;
} Outcome;

static void mix(Outcome *outcome, uint64_t value) { outcome->hash = (outcome->hash ^ value) * UINT64_C(0x100000001B3); }

static void mix_text(Outcome *outcome, Text text) {
  mix(outcome, text.length);
  for (size_t i = 0; i < text.length; i++) mix(outcome, (uint8_t)text.bytes[i]);
}

static void interpret(Text cell) {
  Number number;
  (void)figure_read(cell, '.', &number);
  (void)figure_read(cell, ',', &number);
  (void)figure_is_absent(cell);
  (void)spelling_read(cell, (SpellingRules){.years = {1990, 2030}, .serials = true});
}

static void mix_batch(Outcome *outcome, const Batch *batch, int width, bool interprets) {
  for (size_t row = 0; row < batch->rows; row++) {
    mix(outcome, batch_line(batch, row));
    if (batch->faults[row]) mix_text(outcome, text_of(batch->faults[row]));
    for (int column = 0; column < width; column++) {
      mix_text(outcome, batch_cell(batch, row, column));
      if (interprets) interpret(batch_cell(batch, row, column));
    }
  }
}

static Outcome read_all(const char *path, const FileOptions *options, bool in_chunks) {
  Memory memory = {0};
  Workers workers = {0};
  Error error = {0};
  Job job = {{.memory = &memory, .workers = &workers, .threads = 1}, .error = &error};
  job.engine.simd = in_chunks && simd_supported();
  job.engine.block_rows = in_chunks ? 1 : JOB_BLOCK_ROWS;
  Outcome outcome = {0};
  Source *source = delimited_open(&job, path, options);
  for (Batches batches; source && !outcome.read && source_next(&job, source, &batches);) {
    for (size_t b = 0; b < batches.count; b++) mix_batch(&outcome, batches.items[b], source->width, in_chunks);
    outcome.read = batches.count == 0;
  }
  job_end(&job);
  if (outcome.read == error.failed || memory.used != 0) abort();
  return outcome;
}

/* The first byte chooses the options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char SEPARATORS[] = {0, 0, ',', ' '};
  static const char *const ENCODINGS[] = {NULL, NULL, NULL, "UTF-16LE"};
  if (size == 0) return 0;
  FileOptions options = {
      .separator = SEPARATORS[data[0] & 3], .encoding = ENCODINGS[data[0] >> 2 & 3], .skip = data[0] >> 7};
  int file = memfd_create("input", 0);
  if (file < 0 || write(file, data + 1, size - 1) != (ssize_t)(size - 1)) abort();
  char path[sizeof "/proc/self/fd/2147483647"];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
  Outcome chunked = read_all(path, &options, true), whole = read_all(path, &options, false);
  (void)close(file);
  if (chunked.read != whole.read || (whole.read && chunked.hash != whole.hash)) abort();
  return 0;
}
