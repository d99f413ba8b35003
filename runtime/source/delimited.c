#include "source/delimited.h"

#include "source/header.h"
#include "source/scanner.h"
#include "source/window.h"

#include <inttypes.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A chunk stays in a core's cache, and a window has enough of them to keep every worker busy. */
enum { CHUNK_BYTES_PER_BLOCK_ROW = 256, LEAST_CHUNKS = 8, CHUNKS_PER_THREAD = 4, BYTES_PER_ROW_OF_WORK = 8 };

typedef struct Chunk {
  Text text;
  Scanned scanned;
  TextMarks marks;
  Batch *batch;
} Chunk;

typedef struct Delimited {
  Source source;
  Dialect dialect;
  Window *window;
  bool parsed; /* whether the window has nothing more to give as it stands */
  uint64_t line;
  size_t chunk_bytes;
  size_t chunk_limit;
  Chunk *chunks;
  Batch **ready;
  const Converter *converter;
} Delimited;

static void free_chunks(Delimited *file) {
  for (size_t c = 0; file->chunks && c < file->chunk_limit; c++) {
    marks_free(&file->chunks[c].marks);
    shared_release(file->chunks[c].batch);
    file->chunks[c] = (Chunk){0};
  }
}

static void delimited_destroy(void *object) {
  Delimited *file = object;
  free_chunks(file);
  memory_free(file->chunks);
  memory_free(file->ready);
  shared_release(file->window);
  source_destroy(file);
}

static bool parse_chunk(Job *job, const Delimited *file, Chunk *chunk) {
  if (!chunk->batch && !(chunk->batch = shared_retain(batch_new(job)))) return false;
  if (!scanner_read(job, &file->dialect, chunk->text, &chunk->marks, chunk->batch, &chunk->scanned)) return false;
  const Converter *converter = file->converter;
  return !converter || chunk->batch->rows == 0 || converter->convert(job, converter->context, chunk->batch);
}

static bool window_task(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  Delimited *file = context;
  return task == 0 ? window_read_ahead(job, file->window) : parse_chunk(job, file, &file->chunks[task - 1]);
}

/* Cuts at line ends, on the guess that they are not inside quotes. */
static size_t cut_chunks(Delimited *file, Text lines) {
  size_t count = 0;
  for (size_t start = 0; start < lines.length; count++) {
    size_t end = count + 1 == file->chunk_limit ? lines.length : window_line_end(lines, start + file->chunk_bytes);
    file->chunks[count].text = (Text){lines.bytes + start, end - start};
    start = end;
  }
  return count;
}

static void consume(Delimited *file, Scanned scanned) {
  window_consume(file->window, scanned.bytes);
  file->line += scanned.lines;
}

/* Where the guess was wrong, a chunk is parsed again from the row that the one before left unfinished. */
static bool gather_chunks(Job *job, Delimited *file, size_t count, Batches *batches) {
  const char *next = file->chunks[0].text.bytes;
  bool stalled = false;
  for (size_t c = 0; c < count; c++) {
    if (stalled) c = count - 1;
    Chunk *chunk = &file->chunks[c];
    if (chunk->text.bytes != next) {
      chunk->text = (Text){next, (size_t)(chunk->text.bytes - next) + chunk->text.length};
      Job branch = job_branch(job);
      bool parsed = parse_chunk(&branch, file, chunk);
      job_end(&branch);
      if (!parsed) return false;
    }
    chunk->batch->first_line = file->line;
    if (chunk->batch->rows) batches->items[batches->count++] = chunk->batch;
    consume(file, chunk->scanned);
    next += chunk->scanned.bytes;
    stalled = chunk->scanned.bytes == 0;
  }
  return true;
}

/* Brings in more of the file, for a row that the window does not finish. */
static bool read_on(Job *job, Delimited *file) {
  if (window_length(file->window) > LAYOUT_MAX_ROW) {
    return job_fail(job, "%s:%" PRIu64 ": the row is longer than %d MiB; look for a quote that is never closed",
                    file->source.name, file->line, LAYOUT_MAX_ROW_MIB);
  }
  if (file->window->at_end) {
    return job_fail(job, "%s:%" PRIu64 ": a quote in this row is never closed; close it, or double it if it is text",
                    file->source.name, file->line);
  }
  return window_advance(job, file->window);
}

static bool is_exhausted(const Delimited *file) { return file->window->at_end && window_length(file->window) == 0; }

static bool delimited_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  Delimited *file = (Delimited *)source;
  file->converter = converter;
  *batches = (Batches){file->ready, 0};
  while (batches->count == 0 && !is_exhausted(file)) {
    if (file->parsed && !read_on(job, file)) return false;
    file->parsed = true;
    Text lines = window_lines(file->window);
    size_t count = cut_chunks(file, lines);
    if (count == 0) continue;
    if (!job_parallel(job, count + 1, lines.length / BYTES_PER_ROW_OF_WORK, window_task, file)) return false;
    if (!gather_chunks(job, file, count, batches)) return false;
  }
  source->bytes_read = input_position(file->window->input);
  source->bytes_left = input_left(file->window->input) == SIZE_MAX ? 0 : input_left(file->window->input);
  /* The caller's own peak of memory comes next, when it sorts what it has read. */
  if (batches->count == 0) {
    free_chunks(file);
    window_free_buffers(file->window);
  }
  return true;
}

/* The next lines: `count` of them, unless the file ends or they would be longer than any row. */
static bool peek_lines(Job *job, Delimited *file, size_t count, Text *first) {
  for (;;) {
    Text lines = window_lines(file->window);
    size_t found = 0;
    *first = (Text){lines.bytes, 0};
    for (; found < count && first->length < lines.length && first->length <= LAYOUT_MAX_ROW; found++) {
      first->length = window_line_end(lines, first->length);
    }
    if (found == count || file->window->at_end || (found && window_length(file->window) > LAYOUT_MAX_ROW)) return true;
    if (!read_on(job, file)) return false;
  }
}

/* Passes the byte-order mark, a line that names the separator, and the lines to skip. */
static bool pass_preamble(Job *job, Delimited *file, FileOptions *options) {
  Text line;
  size_t mark = strlen(BYTE_ORDER_MARK);
  if (!peek_lines(job, file, 1, &line)) return false;
  if (line.length >= mark && memcmp(line.bytes, BYTE_ORDER_MARK, mark) == 0) window_consume(file->window, mark);
  for (uint64_t passed = 0; !is_exhausted(file); passed++) {
    if (!peek_lines(job, file, 1, &line)) return false;
    char declared = passed == 0 ? header_declared_separator(line) : 0;
    if (!declared && passed >= options->skip) break;
    if (!options->separator) options->separator = declared;
    consume(file, (Scanned){line.length, 1});
  }
  return true;
}

/* Looks at more lines while they hold no whole row, because they are blank or inside quotes. It ends the job
 * after each such look. */
static Header *find_header(Job *job, Delimited *file, const FileOptions *options) {
  for (size_t count = PREVIEW_ROWS;; count *= 2) {
    Text lines;
    Header *header = peek_lines(job, file, count, &lines) ? header_find(job, lines, file->line, options) : NULL;
    if (!header || header->preview.count) return header;
    bool saw_all = lines.length == window_lines(file->window).length || lines.length > LAYOUT_MAX_ROW;
    consume(file, header->starts[0]);
    if (is_exhausted(file)) {
      header->starts[0] = (Scanned){0};
      return header;
    }
    if (saw_all && !read_on(job, file)) return NULL;
    if (header->starts[0].bytes) count /= 2;
    job_end(job);
  }
}

static bool read_header(Job *job, Delimited *file, FileOptions options) {
  const Header *header = pass_preamble(job, file, &options) ? find_header(job, file, &options) : NULL;
  if (!header || !layout_apply(job, &header->preview, &options, header->layout, &file->source)) return false;
  if (header->rival) {
    return job_fail(job,
                    "%s:%" PRIu64 ": cannot tell whether %s or %s separates the cells; name it, as in "
                    "cuboid.csv(path, { separator = \";\" })",
                    file->source.name, header->preview.rows[header->layout.header].line,
                    TEXT_QUOTED(((Text){&header->dialect.separator, 1})), TEXT_QUOTED(((Text){&header->rival, 1})));
  }
  consume(file, header->starts[header->layout.first_data]);
  file->dialect = header->dialect;
  file->dialect.notes = options.notes;
  file->dialect.names = file->source.names;
  file->dialect.missing = file->source.missing;
  /* Where commas are decimal marks, spreadsheets separate cells by something else. */
  file->source.notation.points = file->dialect.separator == ',' ? POINTS_USUAL : POINTS_DOUBTED;
  return true;
}

static bool prepare_chunks(Job *job, Delimited *file) {
  size_t wanted = (size_t)job->engine.threads * CHUNKS_PER_THREAD;
  file->chunk_limit = wanted > LEAST_CHUNKS ? wanted : LEAST_CHUNKS;
  file->chunk_bytes = (size_t)job->engine.block_rows * CHUNK_BYTES_PER_BLOCK_ROW;
  if (!job_resize(job, &file->chunks, file->chunk_limit, sizeof *file->chunks)) return false;
  memset(file->chunks, 0, file->chunk_limit * sizeof *file->chunks);
  return job_resize(job, &file->ready, file->chunk_limit, sizeof *file->ready);
}

Source *delimited_open(Job *job, const char *path, const FileOptions *options) {
  Delimited *file = job_new(job, sizeof *file, delimited_destroy);
  if (!file || !source_start(job, &file->source, input_name(path)) || !prepare_chunks(job, file)) return NULL;
  Input *input = input_open(job, path, options->encoding);
  file->line = 1;
  file->window = shared_retain(window_open(job, input, file->chunk_limit * file->chunk_bytes));
  file->source.next = delimited_next;
  Job branch = job_branch(job);
  bool opened = file->window && read_header(&branch, file, *options);
  job_end(&branch);
  return opened ? &file->source : NULL;
}
