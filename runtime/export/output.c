#include "export/output.h"

#include "base/display.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

static void buffer_destroy(void *buffer) { memory_free(((Buffer *)buffer)->bytes); }

Buffer *buffer_new(Job *job) { return job_new(job, sizeof(Buffer), buffer_destroy); }

bool buffer_grow(Job *job, Buffer *buffer, size_t more) {
  size_t capacity = buffer->length + buffer->length / 2 + more + 1;
  if (!job_resize(job, &buffer->bytes, capacity, 1)) return false;
  buffer->capacity = capacity;
  return true;
}

bool buffer_add(Job *job, Buffer *buffer, Text text) {
  if (text.length == 0) return true;
  char *room = buffer_room(job, buffer, text.length);
  if (!room) return false;
  memcpy(room, text.bytes, text.length);
  buffer->length += text.length;
  return true;
}

/* Whether eight bytes are all from the space to the tilde. */
static bool are_plain(const char *bytes) {
  uint64_t word, ones = UINT64_MAX / UINT8_MAX;
  memcpy(&word, bytes, sizeof word);
  return (((word - ones * ' ') | (word + ones) | word) & ones << 7) == 0;
}

bool buffer_printable(Job *job, Buffer *scratch, Text *text, size_t most, size_t *width) {
  size_t plain = 0;
  while (plain + sizeof(uint64_t) <= text->length && are_plain(text->bytes + plain)) plain += sizeof(uint64_t);
  while (plain < text->length && text->bytes[plain] >= ' ' && text->bytes[plain] <= '~') plain++;
  *width = plain;
  if (plain == text->length && (most == 0 || plain <= most)) return true;
  char *room = buffer_room(job, scratch, display_bound(*text));
  if (room) *text = display_escape(*text, most, room, width);
  return room != NULL;
}

static bool fail_to_write(Job *job, const char *path) {
  const char *reason = strerror(errno);
  return job_fail(job, "cannot write %s: %s", TEXT_QUOTED(text_of(path)), reason);
}

bool output_write(Job *job, const Output *output, Text piece) {
  if (output->buffer) return buffer_add(job, output->buffer, piece);
  return piece.length == 0 || fwrite(piece.bytes, 1, piece.length, output->file) == piece.length ||
         fail_to_write(job, output->path);
}

typedef struct Saving {
  const char *path;
  OutputAuthor *author;
  const void *document;
} Saving;

static bool write_and_close(Job *job, Saving saving, FILE *file) {
  if (!file) return fail_to_write(job, saving.path);
  bool written = saving.author(job, saving.document, &(Output){.file = file, .path = saving.path});
  return (fclose(file) == 0 || fail_to_write(job, saving.path)) && written;
}

/* Writes beside the file and renames. `former` describes the file that is there, if one is. */
static bool replace_file(Job *job, Saving saving, const struct stat *former) {
  char resolved[PATH_MAX], draft[PATH_MAX + 32];
  const char *target = former ? realpath(saving.path, resolved) : saving.path;
  unsigned suffix;
  if (!target || (former && access(target, W_OK) != 0) || getentropy(&suffix, sizeof suffix) != 0) {
    return fail_to_write(job, saving.path);
  }
  (void)snprintf(draft, sizeof draft, "%s.%08x", target, suffix);
  FILE *file = fopen(draft, "wxe");
  if (file && former) (void)fchmod(fileno(file), former->st_mode & ACCESSPERMS);
  bool saved = write_and_close(job, saving, file) && (rename(draft, target) == 0 || fail_to_write(job, saving.path));
  if (file && !saved) (void)unlink(draft);
  return saved;
}

bool output_save(Job *job, const char *path, OutputAuthor *author, const void *document) {
  Saving saving = {path, author, document};
  struct stat former;
  if (stat(path, &former) != 0) return replace_file(job, saving, NULL);
  /* A pipe or a device cannot be replaced, nor may the file that the standard output was sent to. */
  bool is_stream = !S_ISREG(former.st_mode) || strcmp(path, "/dev/stdout") == 0;
  return is_stream ? write_and_close(job, saving, fopen(path, "ae")) : replace_file(job, saving, &former);
}
