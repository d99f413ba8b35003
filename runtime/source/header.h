/* Works out from the first lines of a delimited file what separates its cells, and where its table begins. */
#ifndef SOURCE_HEADER_H
#define SOURCE_HEADER_H

#include "source/scanner.h"

typedef struct Header {
  Dialect dialect;
  char rival; /* another separator that fits as well, or 0 */
  Preview preview;
  Layout layout;
  Scanned starts[PREVIEW_ROWS + 1]; /* of each row of the preview, and of what follows them */
  size_t fitting_rows;
} Header;

/* `lines` begin at the line `first_line`. With no separator in the options, it takes the one of comma, semicolon, tab
 * and pipe that makes the best table of them. */
Header *header_find(Job *job, Text lines, uint64_t first_line, const FileOptions *options);

/* The separator that a first line such as sep=; names, or 0. */
char header_declared_separator(Text line);

#endif
