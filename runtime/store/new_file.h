/* A backup is written under another name, and takes its own only once it is whole. */
#ifndef STORE_NEW_FILE_H
#define STORE_NEW_FILE_H

#include "base/job.h"

#include <limits.h>

/* Makes an empty file that is to become `path`, which must not exist. It permits no more than `like` does, if that is
 * not NULL. */
bool new_file_begin(Job *job, const char *path, const char *like, char partial[PATH_MAX]);
bool new_file_publish(Job *job, const char *partial, const char *path);

#endif
