#include "store/new_file.h"

#include "store/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool fail_backup(Job *job, const char *path) {
  return job_fail(job, "cannot write the backup %s: %s", path,
                  errno == EEXIST ? "it exists; delete it and its log first, or choose another name" : strerror(errno));
}

bool new_file_begin(Job *job, const char *path, const char *like, char partial[PATH_MAX]) {
  (void)snprintf(partial, PATH_MAX, "%s-wal", path);
  bool is_taken = access(path, F_OK) == 0 || access(partial, F_OK) == 0;
  uint32_t suffix;
  sqlite3_randomness(sizeof suffix, &suffix);
  (void)snprintf(partial, PATH_MAX, "%s%s.%08x", path[0] == '/' ? "" : "./", path, suffix);
  struct stat status = {.st_mode = DEFFILEMODE};
  if (like && stat(like, &status) != 0) status.st_mode = S_IRUSR;
  errno = EEXIST;
  int descriptor =
      is_taken ? -1 : open(partial, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & DEFFILEMODE) | S_IWUSR);
  return (descriptor >= 0 && close(descriptor) == 0) || fail_backup(job, path);
}

bool new_file_publish(Job *job, const char *partial, const char *path) {
  return (renameat2(AT_FDCWD, partial, AT_FDCWD, path, RENAME_NOREPLACE) == 0 && connection_sync_folder(path)) ||
         fail_backup(job, path);
}
