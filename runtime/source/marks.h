/* Finds the bytes that give delimited text its structure (separators, line ends and quotes), 64 at a time. */
#ifndef SOURCE_MARKS_H
#define SOURCE_MARKS_H

#include "base/job.h"
#include "base/text.h"

/* Starts as all zeros, and may be used again. */
typedef struct TextMarks {
  uint32_t *after; /* 0, then the position after each mark */
  size_t count;
  size_t room;
  size_t line_feeds;
  size_t returns;
  bool quotes;
  bool padding;   /* a cell may begin or end with white space */
  bool non_ascii; /* or NUL; a reader that finds nothing to tidy in them may clear it */
} TextMarks;

bool marks_find(Job *job, TextMarks *marks, Text text, char separator);

void marks_free(TextMarks *marks);

#endif
