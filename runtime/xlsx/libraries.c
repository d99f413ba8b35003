#include "xlsx/libraries.h"

#include "base/library.h"

static bool fail_missing(Job *job, const char *library, const char *package) {
  return job_fail(job, "reading a workbook needs %s (%s); install it (on Debian, the package %s), or save as CSV",
                  library, dlerror(), package);
}

#define AND_FIND(name) &&library_find(library, #name, &libraries->name)

bool xlsx_libraries_load(Job *job, XlsxLibraries *libraries) {
  /* Debian 12 and its kin give the same interface an older number. */
  void *library = dlopen("libzip.so.5", RTLD_LAZY | RTLD_LOCAL);
  if (!library) library = dlopen("libzip.so.4", RTLD_LAZY | RTLD_LOCAL);
  if (!(library XLSX_ZIP_CALLS(AND_FIND))) return fail_missing(job, "libzip", "libzip4 or libzip5");
  library = dlopen("libexpat.so.1", RTLD_LAZY | RTLD_LOCAL);
  if (!(library XLSX_XML_CALLS(AND_FIND))) return fail_missing(job, "expat", "libexpat1");
  return true;
}
