#include "source/window.h"

/* Room before each part for the unfinished row of the one before. */
enum { HEADROOM = 4096 };

void window_free_buffers(Window *window) {
  memory_free(window->current.bytes);
  memory_free(window->ahead.bytes);
  window->current = window->ahead = (WindowBuffer){0};
}

static void window_destroy(void *object) {
  Window *window = object;
  shared_release(window->input);
  window_free_buffers(window);
}

Window *window_open(Job *job, Input *input, size_t step) {
  Window *window = input ? job_new(job, sizeof *window, window_destroy) : NULL;
  if (!window) return NULL;
  window->input = shared_retain(input);
  window->step = step;
  return window_advance(job, window) ? window : NULL;
}

static bool buffer_reserve(Job *job, WindowBuffer *buffer, size_t capacity) {
  if (capacity <= buffer->capacity) return true;
  if (!job_resize(job, &buffer->bytes, capacity, 1)) return false;
  buffer->capacity = capacity;
  return true;
}

/* A row longer than a step doubles the window, so that it is not parsed over and over. A small file gets a small
 * buffer, with one byte more to find its end. */
static size_t next_step(const Window *window, bool stalled) {
  size_t step = stalled && window_length(window) > window->step ? window_length(window) : window->step;
  size_t left = input_left(window->input);
  return left < step ? left + 1 : step;
}

static bool read_step(Job *job, Window *window, bool stalled) {
  if (window->has_ahead || window->drained) return true;
  WindowBuffer *ahead = &window->ahead;
  size_t step = next_step(window, stalled), length;
  if (!buffer_reserve(job, ahead, HEADROOM + step + 1)) return false;
  if (!input_read(job, window->input, ahead->bytes + HEADROOM, step, &length)) return false;
  ahead->start = HEADROOM;
  ahead->end = HEADROOM + length;
  window->drained = length < step;
  window->has_ahead = true;
  return true;
}

bool window_read_ahead(Job *job, Window *window) { return read_step(job, window, false); }

bool window_advance(Job *job, Window *window) {
  if (window->at_end) return true;
  if (!read_step(job, window, true)) return false;
  WindowBuffer *next = &window->ahead, former = window->current;
  size_t left = window_length(window), fresh = next->end - next->start;
  if (left > next->start) {
    if (!buffer_reserve(job, next, left + fresh + 1)) return false;
    memmove(next->bytes + left, next->bytes + next->start, fresh);
    next->start = left;
    next->end = left + fresh;
  }
  next->start -= left;
  if (left) memcpy(next->bytes + next->start, former.bytes + former.start, left);
  window->at_end = window->drained;
  if (window->at_end && left + fresh > 0 && next->bytes[next->end - 1] != '\n') next->bytes[next->end++] = '\n';
  window->current = *next;
  window->ahead = former;
  window->has_ahead = false;
  return true;
}

Text window_lines(const Window *window) {
  Text text = {window->current.bytes + window->current.start, window_length(window)};
  /* A CR at the very end may be half of a CRLF. */
  if (text.length && text.bytes[text.length - 1] == '\r') text.length--;
  while (text.length && text.bytes[text.length - 1] != '\n' && text.bytes[text.length - 1] != '\r') text.length--;
  return text;
}

size_t window_line_end(Text lines, size_t from) {
  size_t at = from;
  while (at < lines.length && lines.bytes[at] != '\n' && lines.bytes[at] != '\r') at++;
  if (at >= lines.length) return lines.length;
  return at + 1 + (lines.bytes[at] == '\r' && at + 1 < lines.length && lines.bytes[at + 1] == '\n');
}
