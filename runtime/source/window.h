/* The part of a file that is in memory. The next part can be read while this one is parsed. */
#ifndef SOURCE_WINDOW_H
#define SOURCE_WINDOW_H

#include "base/text.h"
#include "source/input.h"

typedef struct WindowBuffer {
  char *bytes;
  size_t capacity;
  size_t start;
  size_t end;
} WindowBuffer;

typedef struct Window {
  Shared shared;
  Input *input;
  size_t step; /* how much to read at a time */
  WindowBuffer current;
  WindowBuffer ahead;
  bool has_ahead;
  bool drained; /* nothing is left to read */
  bool at_end;  /* the window holds all the rest, and that ends with a line end */
} Window;

/* Retains the input, and reads its first part. It fails if that is NULL. */
Window *window_open(Job *job, Input *input, size_t step);

/* Reads the next part, unless that is done. It may run beside readers of the current part. */
bool window_read_ahead(Job *job, Window *window);

/* Puts the next part after what is not yet consumed. Earlier texts become invalid. */
bool window_advance(Job *job, Window *window);

/* For a window that is at the end, with everything consumed. */
void window_free_buffers(Window *window);

/* What is not yet consumed, up to its last line end. */
Text window_lines(const Window *window);

static inline size_t window_length(const Window *window) { return window->current.end - window->current.start; }
static inline void window_consume(Window *window, size_t bytes) { window->current.start += bytes; }

/* The length of `lines` up to the first line end at or after `from`, with that end. */
size_t window_line_end(Text lines, size_t from);

#endif
