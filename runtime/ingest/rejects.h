/* The CSV file that collects a load's bad rows. It is written beside its place, and takes that place only once the load
 * has succeeded; otherwise it is removed when the last reference goes. */
#ifndef INGEST_REJECTS_H
#define INGEST_REJECTS_H

#include "source/source.h"

#define REJECTS_ADVICE ", or pass rejects = \"bad.csv\""

/* Begins with a Shared. */
typedef struct Rejects Rejects;

/* Refuses to replace the source itself, or any file that holds something other than rejects. It takes the first
 * `width` columns. */
Rejects *rejects_open(Job *job, const char *path, const Source *source, int width);

/* Refuses to replace the file that a source of several is at. */
bool rejects_spare(Job *job, const Rejects *rejects, const Source *source);

/* Adds the batch's bad rows. `file` is NULL unless there are several. */
bool rejects_add(Job *job, Rejects *rejects, const char *file, const Batch *batch);

/* Ends the writing, so that a full disk is known before the load is committed. */
bool rejects_close(Job *job, Rejects *rejects);

bool rejects_publish(Job *job, Rejects *rejects);

#endif
