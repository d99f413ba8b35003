#include "source/input.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <inttypes.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

#define PACKED_EXTENSION ".zst"

enum { STAGE_BYTES = 1 << 16, MOST_STAGES = 4 };

typedef struct Stage Stage;

/* Writes at most `room` bytes, and none only at the end. */
typedef bool StageRead(Job *job, Input *input, Stage *stage, char *bytes, size_t room, size_t *length);

/* Holds what the stage before gave, until it is asked for. */
struct Stage {
  StageRead *read;
  char *bytes;
  size_t start;
  size_t end;
  bool drained;
};

struct Input {
  Shared shared;
  char *name;
  int descriptor;
  size_t left;
  uint64_t position;
  ZSTD_DStream *unpacker;
  bool in_frame;
  char *encoding;
  iconv_t decoder;
  uint64_t line; /* of what has been decoded */
  Stage stages[MOST_STAGES];
  Stage *last;
};

static void input_destroy(void *object) {
  Input *input = object;
  if (input->descriptor >= 0) (void)close(input->descriptor);
  if (input->decoder) (void)iconv_close(input->decoder);
  (void)ZSTD_freeDStream(input->unpacker);
  for (size_t s = 0; s < MOST_STAGES; s++) memory_free(input->stages[s].bytes);
  memory_free(input->encoding);
  memory_free(input->name);
}

static bool fail_to_read(Job *job, const Input *input, const char *reason) {
  return job_fail(job, "cannot read %s: %s", TEXT_QUOTED(text_of(input->name)), reason);
}

static bool read_file(Job *job, Input *input, Stage *stage, char *bytes, size_t room, size_t *length) {
  (void)stage;
  ssize_t count;
  while ((count = read(input->descriptor, bytes, room)) < 0) {
    if (errno != EINTR) return fail_to_read(job, input, strerror(errno));
    if (!job_may_go_on(job)) return false;
  }
  *length = (size_t)count;
  input->position += *length;
  if (input->left != SIZE_MAX) input->left = *length <= input->left ? input->left - *length : SIZE_MAX;
  return true;
}

static bool refill(Job *job, Input *input, Stage *stage) {
  size_t kept = stage->end - stage->start, fresh;
  memmove(stage->bytes, stage->bytes + stage->start, kept);
  if (!stage[-1].read(job, input, stage - 1, stage->bytes + kept, STAGE_BYTES - kept, &fresh)) return false;
  *stage = (Stage){stage->read, stage->bytes, 0, kept + fresh, fresh == 0};
  return true;
}

static bool unpack(Job *job, Input *input, Stage *stage, char *bytes, size_t room, size_t *length) {
  ZSTD_outBuffer out = {bytes, room, 0};
  while (out.pos == 0) {
    if (stage->start == stage->end && !stage->drained && !refill(job, input, stage)) return false;
    if (stage->drained && !input->in_frame) break;
    ZSTD_inBuffer in = {stage->bytes, stage->end, stage->start};
    size_t status = ZSTD_decompressStream(input->unpacker, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) {
      return fail_to_read(job, input, "its window is over the limit of 128 MiB; pack it again without --long");
    }
    if (ZSTD_isError(status)) return fail_to_read(job, input, ZSTD_getErrorName(status));
    if (stage->drained && out.pos == 0 && status != 0) return fail_to_read(job, input, "it is cut short");
    stage->start = in.pos;
    input->in_frame = status != 0;
  }
  *length = out.pos;
  return true;
}

/* `room` must hold any one character. */
static bool decode(Job *job, Input *input, Stage *stage, char *bytes, size_t room, size_t *length) {
  char *out = bytes;
  while (out == bytes && !stage->drained) {
    if (stage->end - stage->start < STAGE_BYTES / 2 && !refill(job, input, stage)) return false;
    char *in = stage->bytes + stage->start;
    size_t left = stage->end - stage->start;
    int problem = iconv(input->decoder, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
    stage->start = stage->end - left;
    for (const char *at = bytes; at < out; at++) input->line += *at == '\n';
    if (problem == EILSEQ || (problem == EINVAL && stage->drained)) {
      return job_fail(job, "%s:%" PRIu64 ": the bytes are not %s text; give the option encoding the right name",
                      input->name, input->line, input->encoding);
    }
    stage->drained &= left == 0;
  }
  /* Some decoders keep back a letter that an accent may follow. */
  if (out == bytes) (void)iconv(input->decoder, NULL, NULL, &out, &room);
  *length = (size_t)(out - bytes);
  return true;
}

/* Lets a reader ask for half a character. */
static bool pass_on(Job *job, Input *input, Stage *stage, char *bytes, size_t room, size_t *length) {
  if (stage->start == stage->end && !refill(job, input, stage)) return false;
  *length = stage->end - stage->start < room ? stage->end - stage->start : room;
  memcpy(bytes, stage->bytes + stage->start, *length);
  stage->start += *length;
  return true;
}

static bool add_stage(Job *job, Input *input, StageRead *read) {
  input->left = SIZE_MAX;
  (++input->last)->read = read;
  return job_resize(job, &input->last->bytes, STAGE_BYTES, 1);
}

static bool add_unpacker(Job *job, Input *input) {
  if (!(input->unpacker = ZSTD_createDStream())) return fail_to_read(job, input, "not enough memory");
  return add_stage(job, input, unpack);
}

static bool add_decoder(Job *job, Input *input, const char *encoding) {
  iconv_t decoder = iconv_open("UTF-8", encoding);
  if ((intptr_t)decoder == -1) {
    return job_fail(job, "option \"encoding\": %s is not known; iconv -l lists the names",
                    TEXT_QUOTED(text_of(encoding)));
  }
  input->decoder = decoder;
  input->line = 1;
  return job_copy_string(job, &input->encoding, encoding) && add_stage(job, input, decode) &&
         add_stage(job, input, pass_on);
}

static bool is_standard(const char *path) { return strcmp(path, "-") == 0; }

static bool is_packed(const char *path) {
  const char *extension = strrchr(path, '.');
  return extension && strcasecmp(extension, PACKED_EXTENSION) == 0;
}

const char *input_name(const char *path) { return is_standard(path) ? "stdin" : path; }

Input *input_open(Job *job, const char *path, const char *encoding) {
  Input *input = job_new(job, sizeof *input, input_destroy);
  if (!input) return NULL;
  input->descriptor = -1;
  input->last = input->stages;
  input->last->read = read_file;
  if (!job_copy_string(job, &input->name, input_name(path))) return NULL;
  input->descriptor = is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
  struct stat status;
  if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0) {
    (void)fail_to_read(job, input, strerror(errno));
    return NULL;
  }
  input->left = S_ISREG(status.st_mode) ? (size_t)status.st_size : SIZE_MAX;
  return (!is_packed(path) || add_unpacker(job, input)) && (!encoding || add_decoder(job, input, encoding)) ? input
                                                                                                            : NULL;
}

bool input_read(Job *job, Input *input, char *bytes, size_t room, size_t *length) {
  size_t fresh = 1;
  for (*length = 0; *length < room && fresh; *length += fresh) {
    if (!job_may_go_on(job) || !input->last->read(job, input, input->last, bytes + *length, room - *length, &fresh))
      return false;
  }
  return true;
}

size_t input_left(const Input *input) { return input->left; }
uint64_t input_position(const Input *input) { return input->position; }
