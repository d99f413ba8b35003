/* A source whose rows arrive as typed values, as a database's do. Each value becomes the text that a file would hold,
 * so that all sources load alike and decimals keep every digit. */
#ifndef SOURCE_TYPED_H
#define SOURCE_TYPED_H

#include "base/number.h"
#include "source/source.h"

typedef struct TypedRows TypedRows;

/* Adds whole rows while `typed_has_room`, and sets `ended` after the last. What it allocates in `job` lasts until the
 * next batch. */
typedef bool TypedFill(Job *job, TypedRows *rows);

/* The first field of each such source. */
struct TypedRows {
  Source source;
  TypedFill *fill;
  Batch *batch;
  size_t batch_rows;
  uint64_t rows_read;
  int column; /* of the next value */
  bool ended;
};

/* After this, name each column and then call `source_seal_columns`. */
bool typed_start(Job *job, TypedRows *rows, const char *name, TypedFill *fill);
bool typed_add_name(Job *job, TypedRows *rows, Text name);
void typed_destroy(void *object);

enum { TYPED_BATCH_BYTES = 4 << 20 };

static inline bool typed_has_room(const TypedRows *rows) {
  return !rows->ended && rows->batch->rows < rows->batch_rows && rows->batch->copies->length < TYPED_BATCH_BYTES;
}

/* One value for each column must follow. */
static inline bool typed_begin_row(Job *job, TypedRows *rows) {
  rows->column = 0;
  return batch_add_row(job, rows->batch, (uint32_t)rows->batch->rows);
}

/* For text that is known to be trimmed ASCII, such as a number's. */
static inline bool typed_add_plain(Job *job, TypedRows *rows, Text text) {
  rows->column++;
  return cell_list_add(job, rows->batch->copies, text);
}

static inline bool typed_add_empty(Job *job, TypedRows *rows) { return typed_add_plain(job, rows, (Text){"", 0}); }

/* Text that is not UTF-8 makes its row bad, if its column is read. */
bool typed_add_text(Job *job, TypedRows *rows, Text text);
bool typed_add_number(Job *job, TypedRows *rows, Number number);
bool typed_add_double(Job *job, TypedRows *rows, double real);
bool typed_add_boolean(Job *job, TypedRows *rows, bool value);

/* A value that no cell can hold. It makes its row bad, if its column is read. */
bool typed_add_unfit(Job *job, TypedRows *rows, Text shown, const char *problem);

/* As hexadecimal digits. */
bool typed_add_bytes(Job *job, TypedRows *rows, Text bytes);

/* The rules behind those, for a source that has whole columns. */

#define TYPED_NOT_TEXT "is not UTF-8 text, or holds a NUL; correct it"

bool typed_tidy(Job *job, Text *text, bool *valid);
bool typed_refuse(const Source *source, Batch *batch, size_t row, int column, Text shown, const char *problem);
bool typed_spell_bytes(Job *job, Text *bytes);
Text typed_spell_double(double real, char text[NUMBER_TEXT_SIZE]);

/* Empty if it is not finite. */
Number typed_number(double real);

#endif
