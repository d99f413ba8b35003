/* Anything that yields rows: a file, or the host language's tables. It is read once, from start to end.
 *
 * To add a file format, implement the one function of a Sheet (source/sheet.h), which gives each row's text cells and
 * line, and pass it to `sheet_open`. The resulting source finds its header and tidies its cells as a delimited file
 * does, and everything after that is shared. Its bound function takes the options from `bind_ingest_file_options`,
 * pushes the source as a BIND_FILE, and is registered with cuboid.write.source. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "base/dictionary.h"
#include "source/batch.h"

/* What can be written in more than one way. */
typedef enum Topic { TOPIC_NUMBERS, TOPIC_DATES, TOPICS } Topic;

/* What to make of 1.200 where no option says. */
typedef enum Points {
  POINTS_DECIMAL,
  POINTS_USUAL, /* decimal, unless other cells show that they are not */
  POINTS_DOUBTED,
} Points;

/* How a source writes its values. */
typedef struct Notation {
  unsigned given[TOPICS]; /* the set of the one reading that an option names, or 0; see source/clues.h */
  Points points;
  bool booleans; /* the words true and false are 1 and 0 */
  bool mixed_currencies;
} Notation;

/* What a reader wants of a column. A source may leave unused ones blank. */
typedef enum ColumnUse { COLUMN_UNUSED, COLUMN_READ, COLUMN_KEY } ColumnUse;

/* Runs on each batch while it is in the cache, on any thread. It may be given rows that are then read again another
 * way, so it changes nothing but the batch, and it cannot rely on `first_line`. `job` ends with the call. */
typedef struct Converter {
  bool (*convert)(Job *job, const void *context, Batch *batch);
  const void *context;
} Converter;

/* The first field of each kind of source. */
typedef struct Source {
  Shared shared;
  char *name; /* what messages call it */
  bool is_file;
  bool may_have_totals;
  Notation notation;
  bool mixes_date_orders; /* its files were given different ones */
  uint64_t bytes_read;    /* of its files as they are on disk; 0 where that is not known */
  uint64_t bytes_left;    /* likewise, of a single file */
  int width;
  CellList *names;
  ColumnUse *uses;
  uint8_t (*excluded)[TOPICS]; /* by column, and one more for formulas: the readings that cells have ruled out */
  const Dictionary *missing;   /* words that the user says mean empty, or NULL */

  /* The next batches in order, valid until the next call; none at the end of a file. `converter` may be NULL. */
  bool (*next)(Job *job, struct Source *source, const Converter *converter, Batches *batches);

  /* NULL unless there are several files. It moves on to the next, which changes the name and the notation. */
  bool (*next_file)(Job *job, struct Source *source, bool *found);
} Source;

bool source_start(Job *job, Source *source, const char *name);

/* Fixes the columns, once `names` lists them. */
bool source_seal_columns(Job *job, Source *source);

/* For a source that passes on the rows of `other`. */
void source_resemble(Source *source, const Source *other);

bool source_next_file(Job *job, Source *source, bool *found);

/* The next batches of any file, for a reader that converts nothing. */
bool source_next(Job *job, Source *source, Batches *batches);

/* Frees the parts that every source has. */
void source_destroy(void *object);

static inline void source_use(Source *source, int column, ColumnUse use) {
  if (source->uses[column] < use) source->uses[column] = use;
}

/* Fails the job, naming the first bad row, if the batch has one. `advice` ends the message. */
bool source_require_good(Job *job, const Source *source, const Batch *batch, const char *advice);

#endif
