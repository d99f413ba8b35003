/* Turns delimited text, quoted as in RFC 4180, into a batch. */
#ifndef SOURCE_SCANNER_H
#define SOURCE_SCANNER_H

#include "source/layout.h"
#include "source/marks.h"

typedef struct Dialect {
  char separator;
  int width;
  Notes notes;
  int spare_cells;           /* how many blank cells a row may have beyond `width` */
  bool last_is_filled;       /* in all the first rows, so that further blank cells hide no shifted ones */
  const CellList *names;     /* for messages */
  const Dictionary *missing; /* words that mean empty, or NULL */
} Dialect;

/* How much of the text was whole rows. Less than all means that it ends inside quotes. */
typedef struct Scanned {
  size_t bytes;
  uint32_t lines;
} Scanned;

/* `text` begins at a row and ends with a line end. The batch may point into it and into `marks`. Blank rows are left
 * out, and malformed ones are marked as bad. */
bool scanner_read(Job *job, const Dialect *dialect, Text text, TextMarks *marks, Batch *batch, Scanned *scanned);

/* The first whole rows of such a text, whatever their widths. `starts` receives where each begins, and then where the
 * last ends; the preview's lines are left to the caller. */
bool scanner_preview(Job *job, char separator, Text text, Preview *preview, Scanned starts[PREVIEW_ROWS + 1]);

#define SCANNER_NOT_TEXT                                                                                               \
  "is not UTF-8 text, or holds a NUL; name the file's encoding, as in encoding = \"windows-1252\""

#endif
