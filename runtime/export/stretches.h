/* Workers each turn a stretch of lines into text, and the calling thread writes the stretches in order. */
#ifndef EXPORT_STRETCHES_H
#define EXPORT_STRETCHES_H

#include "export/output.h"

typedef struct Stretches {
  size_t lines;
  size_t cells;  /* in all */
  size_t length; /* in lines; the last may be shorter */
  size_t count;
  size_t workers;
} Stretches;

Stretches stretches_of(const Job *job, size_t lines, size_t cells_per_line);

/* Adds the lines from `first` up to `end` to the text, or only measures them if it is NULL. */
typedef bool StretchTask(Job *job, const void *context, size_t first, size_t end, int worker, Buffer *text);

/* With no output, the tasks have no text. */
bool stretches_run(Job *job, Stretches stretches, StretchTask *task, const void *context, const Output *output);

#endif
