#include "xlsx/part.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <utf8proc.h>

/* Expat holds a whole tag, and every open element, so those are limited too. */
enum { PIECE_BYTES = 64 << 10, MAX_TEXT_MIB = 16, MAX_TEXT = MAX_TEXT_MIB << 20, MAX_DEPTH = 256 };
enum { ESCAPE_LENGTH = sizeof "_x000D_" - 1, MAX_INDEX_DIGITS = 9 };

struct XlsxPart {
  Shared shared;
  const XlsxArchive *archive;
  char *name;
  XlsxHandler handler;
  zip_file_t *file;
  XML_Parser parser;
  Job *job; /* of the call in progress */
  uint64_t unzipped;
  uint64_t unzipped_at_last_tag;
  bool ended;
  int depth;
  int phonetic_depth; /* of the guide to pronunciation that is open, or 0 */
  bool gathering;
  char *text;
  size_t text_length;
  size_t text_capacity;
  size_t element_start; /* in `text` */
  char piece[PIECE_BYTES];
};

static void archive_destroy(void *object) {
  XlsxArchive *archive = object;
  if (archive->zip) archive->calls.zip_discard(archive->zip);
  memory_free(archive->path);
}

XlsxArchive *xlsx_archive_open(Job *job, const char *path) {
  XlsxArchive *archive = job_new(job, sizeof *archive, archive_destroy);
  if (!archive || !job_copy_string(job, &archive->path, path) || !xlsx_libraries_load(job, &archive->calls))
    return NULL;
  int code = ZIP_ER_OK;
  if ((archive->zip = archive->calls.zip_open(path, ZIP_RDONLY, &code))) return archive;
  if (code == ZIP_ER_NOENT || code == ZIP_ER_OPEN) {
    job_record_error(job, "cannot open %s: %s", TEXT_QUOTED(text_of(path)),
                     strerror(code == ZIP_ER_NOENT ? ENOENT : errno));
  } else {
    job_record_error(job,
                     "%s is not an xlsx workbook, or is cut short, or has a password; save it again as xlsx without "
                     "one, or read it with cuboid.csv if it is text",
                     TEXT_QUOTED(text_of(path)));
  }
  return NULL;
}

bool xlsx_archive_has(const XlsxArchive *archive, const char *name) {
  zip_stat_t status;
  return archive->calls.zip_stat(archive->zip, name, ZIP_FL_NOCASE, &status) == 0;
}

void xlsx_record_damage(Job *job, const XlsxArchive *archive, const char *format, ...) {
  char reason[JOB_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(reason, sizeof reason, format, arguments);
  va_end(arguments);
  job_record_error(job, "%s is damaged: %s; open it in a spreadsheet program and save it again",
                   TEXT_QUOTED(text_of(archive->path)), reason);
}

static const char *local_name(const char *name) {
  for (const char *at = name; *at; at++) {
    if (*at == ':') return at + 1;
  }
  return name;
}

const char *xlsx_attribute(const char **attributes, const char *name) {
  for (; *attributes; attributes += 2) {
    if (xlsx_is(local_name(attributes[0]), name)) return attributes[1];
  }
  return NULL;
}

bool xlsx_read_index(const char *digits, uint32_t *index) {
  int count = 0;
  for (*index = 0; digits && count < MAX_INDEX_DIGITS && digits[count] >= '0' && digits[count] <= '9'; count++) {
    *index = *index * 10 + (uint32_t)(digits[count] - '0');
  }
  return count > 0 && digits[count] == '\0';
}

/* The character that _x000D_ stands for, or 0. XML cannot hold most control characters, so they are written so. */
static int32_t escaped_character(const char *at, size_t room) {
  if (room < ESCAPE_LENGTH || at[0] != '_' || at[1] != 'x' || at[ESCAPE_LENGTH - 1] != '_') return 0;
  char digits[] = {at[2], at[3], at[4], at[5], '\0'};
  if (strspn(digits, "0123456789abcdefABCDEF") != sizeof digits - 1) return 0;
  int32_t character = (int32_t)strtol(digits, NULL, 16);
  return utf8proc_codepoint_valid(character) ? character : 0;
}

static void unescape_element(XlsxPart *part) {
  if (part->text_length - part->element_start < ESCAPE_LENGTH) return;
  const char *end = part->text + part->text_length;
  char *out = memchr(part->text + part->element_start, '_', part->text_length - part->element_start);
  if (!out) return;
  for (const char *at = out; at < end;) {
    int32_t character = escaped_character(at, (size_t)(end - at));
    if (character)
      out += utf8proc_encode_char(character, (utf8proc_uint8_t *)out);
    else
      *out++ = *at;
    at += character ? ESCAPE_LENGTH : 1;
  }
  part->text_length = (size_t)(out - part->text);
}

void xlsx_part_gather(XlsxPart *part) {
  part->gathering = part->phonetic_depth == 0;
  part->element_start = part->text_length;
}

Text xlsx_part_take(XlsxPart *part) {
  Text text = {part->text, part->text_length};
  part->text[part->text_length] = '\0';
  part->text_length = part->element_start = 0;
  return text;
}

static void stop(XlsxPart *part) { (void)part->archive->calls.XML_StopParser(part->parser, XML_FALSE); }

static bool fail_long_text(Job *job, const XlsxPart *part) {
  return xlsx_fail(job, part->archive, "%s has a text longer than %d MiB", TEXT_QUOTED(text_of(part->name)),
                   MAX_TEXT_MIB);
}

static bool keep_text(XlsxPart *part, Text text) {
  size_t length = part->text_length + text.length;
  if (length > MAX_TEXT) return fail_long_text(part->job, part);
  if (length >= part->text_capacity) {
    if (!job_resize(part->job, &part->text, 2 * length + 1, 1)) return false;
    part->text_capacity = 2 * length + 1;
  }
  memcpy(part->text + part->text_length, text.bytes, text.length);
  part->text_length = length;
  return true;
}

static void on_text(void *context, const char *bytes, int length) {
  XlsxPart *part = context;
  if (part->gathering && !keep_text(part, (Text){bytes, (size_t)length})) stop(part);
}

static void on_start(void *context, const char *name, const char **attributes) {
  XlsxPart *part = context;
  name = local_name(name);
  part->unzipped_at_last_tag = part->unzipped;
  if (++part->depth > MAX_DEPTH)
    xlsx_record_damage(part->job, part->archive, "%s nests too deeply", TEXT_QUOTED(text_of(part->name)));
  if (!part->phonetic_depth && xlsx_is(name, "rPh")) part->phonetic_depth = part->depth;
  if (job_failed(part->job) || !part->handler.start(part->job, part->handler.context, part, name, attributes))
    stop(part);
}

static void on_end(void *context, const char *name) {
  XlsxPart *part = context;
  if (job_failed(part->job)) return;
  if (part->gathering) unescape_element(part);
  part->gathering = false;
  if (part->phonetic_depth == part->depth--) part->phonetic_depth = 0;
  if (part->handler.end && !part->handler.end(part->job, part->handler.context, part, local_name(name))) stop(part);
}

/* The format forbids these, and their entities could expand past any limit on the unzipped size. */
static void on_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
  (void)name, (void)system, (void)public, (void)has_subset;
  XlsxPart *part = context;
  xlsx_record_damage(part->job, part->archive, "%s has a DOCTYPE", TEXT_QUOTED(text_of(part->name)));
  stop(part);
}

static void part_destroy(void *object) {
  XlsxPart *part = object;
  if (part->parser) part->archive->calls.XML_ParserFree(part->parser);
  if (part->file) (void)part->archive->calls.zip_fclose(part->file);
  shared_release(part->archive);
  memory_free(part->name);
  memory_free(part->text);
}

static bool check_size(Job *job, const XlsxPart *part, uint64_t bytes) {
  if (bytes <= (uint64_t)part->handler.limit_mib << 20) return true;
  return job_fail(job, "%s: %s unzips to more than the limit of %d MiB; split the workbook, or save it as CSV",
                  part->archive->path, TEXT_QUOTED(text_of(part->name)), part->handler.limit_mib);
}

static bool fail_unzip(Job *job, const XlsxPart *part, const char *reason) {
  return xlsx_fail(job, part->archive, "cannot unzip %s (%s)", TEXT_QUOTED(text_of(part->name)), reason);
}

static bool start_unzipping(Job *job, XlsxPart *part) {
  const XlsxArchive *archive = part->archive;
  zip_stat_t status;
  if (archive->calls.zip_stat(archive->zip, part->name, ZIP_FL_NOCASE, &status) == 0) {
    if (!check_size(job, part, status.size)) return false;
    part->file = archive->calls.zip_fopen_index(archive->zip, status.index, 0);
  }
  return part->file || fail_unzip(job, part, archive->calls.zip_strerror(archive->zip));
}

static bool start_parsing(Job *job, XlsxPart *part) {
  const XlsxLibraries *calls = &part->archive->calls;
  if (!(part->parser = calls->XML_ParserCreate(NULL))) return job_fail(job, "not enough memory; nothing was changed");
  calls->XML_SetUserData(part->parser, part);
  calls->XML_SetElementHandler(part->parser, on_start, on_end);
  calls->XML_SetCharacterDataHandler(part->parser, on_text);
  calls->XML_SetStartDoctypeDeclHandler(part->parser, on_doctype);
  return true;
}

XlsxPart *xlsx_part_open(Job *job, const XlsxArchive *archive, const char *name, XlsxHandler handler) {
  XlsxPart *part = job_new(job, sizeof *part, part_destroy);
  if (!part) return NULL;
  part->archive = shared_retain(archive);
  part->handler = handler;
  bool opened = job_copy_string(job, &part->name, name) && job_copy_string(job, &part->text, "") &&
                start_unzipping(job, part) && start_parsing(job, part);
  return opened ? part : NULL;
}

/* Fills `piece` after its first `kept` bytes. The size that the archive declares may be false, so this counts too. */
static bool unzip_piece(Job *job, XlsxPart *part, size_t kept, size_t *length) {
  const XlsxLibraries *calls = &part->archive->calls;
  zip_int64_t count = calls->zip_fread(part->file, part->piece + kept, PIECE_BYTES - kept);
  if (count < 0) return fail_unzip(job, part, calls->zip_file_strerror(part->file));
  *length = kept + (size_t)count;
  part->unzipped += (uint64_t)count;
  part->ended = count == 0;
  return check_size(job, part, part->unzipped);
}

bool xlsx_part_advance(Job *job, XlsxPart *part) {
  const XlsxLibraries *calls = &part->archive->calls;
  size_t length;
  if (!unzip_piece(job, part, 0, &length)) return false;
  if (part->unzipped - part->unzipped_at_last_tag > MAX_TEXT) return fail_long_text(job, part);
  part->job = job;
  if (calls->XML_Parse(part->parser, part->piece, (int)length, part->ended) == XML_STATUS_OK) return !job_failed(job);
  return xlsx_fail(job, part->archive, "%s is not XML (%s)", TEXT_QUOTED(text_of(part->name)),
                   calls->XML_ErrorString(calls->XML_GetErrorCode(part->parser)));
}

bool xlsx_part_ended(const XlsxPart *part) { return part->ended; }

bool xlsx_part_parse(Job *job, const XlsxArchive *archive, const char *name, XlsxHandler handler) {
  XlsxPart *part = xlsx_part_open(job, archive, name, handler);
  while (part && !part->ended) {
    if (!xlsx_part_advance(job, part)) return false;
  }
  return part != NULL;
}

bool xlsx_part_mentions(Job *job, const XlsxArchive *archive, const char *name, const char *word, bool *found) {
  XlsxPart *part = xlsx_part_open(job, archive, name, (XlsxHandler){.limit_mib = XLSX_MAX_SHEET_MIB});
  size_t word_length = strlen(word), kept = 0, length;
  for (*found = false; part && !part->ended && !*found;) {
    if (!unzip_piece(job, part, kept, &length)) return false;
    *found = memmem(part->piece, length, word, word_length) != NULL;
    kept = length < word_length ? length : word_length;
    memmove(part->piece, part->piece + length - kept, kept);
  }
  return part != NULL;
}
