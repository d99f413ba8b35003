/* A delimited text file as a source: streamed a window at a time, with each window parsed in parallel. */
#ifndef SOURCE_DELIMITED_H
#define SOURCE_DELIMITED_H

#include "source/layout.h"

/* Reads as far as the first row of data. */
Source *delimited_open(Job *job, const char *path, const FileOptions *options);

#endif
