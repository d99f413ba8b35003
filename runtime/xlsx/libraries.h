/* The calls of libzip and expat that workbooks need. They are loaded on first use, so that Cuboid starts as fast
 * without them, and runs where they are not installed. */
#ifndef XLSX_LIBRARIES_H
#define XLSX_LIBRARIES_H

#include "base/job.h"

#include <expat.h>
#include <zip.h>

#define XLSX_ZIP_CALLS(CALL)                                                                                           \
  CALL(zip_open)                                                                                                       \
  CALL(zip_discard)                                                                                                    \
  CALL(zip_stat)                                                                                                       \
  CALL(zip_fopen_index)                                                                                                \
  CALL(zip_fread)                                                                                                      \
  CALL(zip_fclose)                                                                                                     \
  CALL(zip_strerror)                                                                                                   \
  CALL(zip_file_strerror)

#define XLSX_XML_CALLS(CALL)                                                                                           \
  CALL(XML_ParserCreate)                                                                                               \
  CALL(XML_ParserFree)                                                                                                 \
  CALL(XML_SetUserData)                                                                                                \
  CALL(XML_SetElementHandler)                                                                                          \
  CALL(XML_SetCharacterDataHandler)                                                                                    \
  CALL(XML_SetStartDoctypeDeclHandler)                                                                                 \
  CALL(XML_Parse)                                                                                                      \
  CALL(XML_StopParser)                                                                                                 \
  CALL(XML_GetErrorCode)                                                                                               \
  CALL(XML_ErrorString)

#define XLSX_CALL_FIELD(name) __typeof__(name) *name;

typedef struct XlsxLibraries {
  XLSX_ZIP_CALLS(XLSX_CALL_FIELD)
  XLSX_XML_CALLS(XLSX_CALL_FIELD)
} XlsxLibraries;

/* The libraries stay loaded for the life of the process. */
bool xlsx_libraries_load(Job *job, XlsxLibraries *libraries);

#endif
