/* A workbook is a zip archive of XML parts. Each is unzipped and parsed a piece at a time, and never held whole. */
#ifndef XLSX_PART_H
#define XLSX_PART_H

#include "base/text.h"
#include "xlsx/libraries.h"

/* How many MiB a part may unzip to. A sheet is streamed, while what the other parts say stays in memory. */
enum { XLSX_MAX_SHEET_MIB = 4096, XLSX_MAX_PART_MIB = 1024 };

typedef struct XlsxArchive {
  Shared shared;
  XlsxLibraries calls;
  zip_t *zip;
  char *path;
} XlsxArchive;

XlsxArchive *xlsx_archive_open(Job *job, const char *path);
bool xlsx_archive_has(const XlsxArchive *archive, const char *name);

/* Fails the job with "path is damaged: " before the message. */
__attribute__((format(printf, 3, 4))) void xlsx_record_damage(Job *job, const XlsxArchive *archive, const char *format,
                                                              ...);
#define xlsx_fail(...) (xlsx_record_damage(__VA_ARGS__), false)

/* Begins with a Shared. */
typedef struct XlsxPart XlsxPart;

/* Names come without their namespace's prefix. `end` may be NULL. */
typedef struct XlsxHandler {
  bool (*start)(Job *job, void *context, XlsxPart *part, const char *name, const char **attributes);
  bool (*end)(Job *job, void *context, XlsxPart *part, const char *name);
  void *context;
  int limit_mib;
} XlsxHandler;

XlsxPart *xlsx_part_open(Job *job, const XlsxArchive *archive, const char *name, XlsxHandler handler);

/* Gives the handler the next piece, and must not be called once the part has ended. */
bool xlsx_part_advance(Job *job, XlsxPart *part);
bool xlsx_part_ended(const XlsxPart *part);

/* Gives the handler the whole part. */
bool xlsx_part_parse(Job *job, const XlsxArchive *archive, const char *name, XlsxHandler handler);

/* Whether the part's bytes hold `word`, which is several times faster to learn than parsing them. */
bool xlsx_part_mentions(Job *job, const XlsxArchive *archive, const char *name, const char *word, bool *found);

/* For `start`: keeps the text inside this element, unless it is a guide to pronunciation. */
void xlsx_part_gather(XlsxPart *part);

/* The text kept since the last call, valid until more is kept. */
Text xlsx_part_take(XlsxPart *part);

/* NULL where it is absent. */
const char *xlsx_attribute(const char **attributes, const char *name);

/* False unless the whole of `digits`, which may be NULL, is a number of at most nine digits. */
bool xlsx_read_index(const char *digits, uint32_t *index);

static inline bool xlsx_is(const char *name, const char *wanted) {
  return name && name[0] == wanted[0] && strcmp(name, wanted) == 0;
}

#endif
