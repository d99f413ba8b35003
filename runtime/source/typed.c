#include "source/typed.h"

#include "source/cell.h"
#include "source/layout.h"

enum { BLOCKS_PER_BATCH = 4 };

static bool typed_next(Job *job, Source *source, const Converter *converter, Batches *batches) {
  TypedRows *rows = (TypedRows *)source;
  Batch *batch = rows->batch;
  batch_reset(job, batch);
  batch->first_line = rows->rows_read + 1;
  if (!rows->ended && !rows->fill(&batch->job, rows)) return false;
  rows->rows_read += batch->rows;
  batch_seal(batch, source->width);
  *batches = (Batches){&rows->batch, batch->rows != 0};
  return !converter || batch->rows == 0 || converter->convert(&batch->job, converter->context, batch);
}

bool typed_start(Job *job, TypedRows *rows, const char *name, TypedFill *fill) {
  rows->fill = fill;
  rows->batch_rows = (size_t)job->engine.block_rows * BLOCKS_PER_BATCH;
  rows->source.next = typed_next;
  rows->source.notation.booleans = true;
  return source_start(job, &rows->source, name) && (rows->batch = shared_retain(batch_new(job)));
}

bool typed_add_name(Job *job, TypedRows *rows, Text name) {
  bool valid;
  if (rows->source.names->count == LAYOUT_MAX_COLUMNS) {
    return job_fail(job, "%s has more than %d columns; select fewer", rows->source.name, LAYOUT_MAX_COLUMNS);
  }
  return cell_normalise(job, &name, CELL_TIDY, &valid) && cell_list_add(job, rows->source.names, name);
}

void typed_destroy(void *object) {
  TypedRows *rows = object;
  shared_release(rows->batch);
  source_destroy(rows);
}

static inline bool is_ascii(Text text) {
  unsigned bits = 0;
  for (size_t i = 0; i < text.length; i++) bits |= (unsigned char)text.bytes[i] | ((unsigned char)text.bytes[i] - 1U);
  return bits < 0x80;
}

bool typed_tidy(Job *job, Text *text, bool *valid) {
  if (!(*valid = is_ascii(*text))) return cell_normalise(job, text, CELL_TIDY, valid);
  *text = cell_trim(*text);
  return true;
}

bool typed_refuse(const Source *source, Batch *batch, size_t row, int column, Text shown, const char *problem) {
  return source->uses[column] == COLUMN_UNUSED ||
         batch_fault(batch, row, "column %s: %s %s", TEXT_QUOTED(cell_list_at(source->names, (size_t)column)),
                     TEXT_QUOTED(shown), problem);
}

bool typed_add_unfit(Job *job, TypedRows *rows, Text shown, const char *problem) {
  return typed_refuse(&rows->source, rows->batch, rows->batch->rows - 1, rows->column, shown, problem) &&
         typed_add_plain(job, rows, shown);
}

bool typed_add_text(Job *job, TypedRows *rows, Text text) {
  bool valid;
  if (!typed_tidy(job, &text, &valid)) return false;
  return valid ? typed_add_plain(job, rows, text) : typed_add_unfit(job, rows, text, TYPED_NOT_TEXT);
}

bool typed_add_number(Job *job, TypedRows *rows, Number number) {
  char text[NUMBER_TEXT_SIZE];
  return typed_add_plain(job, rows, (Text){text, number_format(number, text)});
}

Number typed_number(double real) {
  if (!isfinite(real)) return number_empty();
  return fabs(real) < 0x1p63 && real == trunc(real) ? number_decimal((int64_t)real, 0) : number_from_double(real);
}

Text typed_spell_double(double real, char text[NUMBER_TEXT_SIZE]) {
  if (!isfinite(real)) return text_of(isnan(real) ? "NaN" : real < 0 ? "-inf" : "inf");
  return (Text){text, number_format(typed_number(real), text)};
}

bool typed_add_double(Job *job, TypedRows *rows, double real) {
  char text[NUMBER_TEXT_SIZE];
  return typed_add_plain(job, rows, typed_spell_double(real, text));
}

bool typed_add_boolean(Job *job, TypedRows *rows, bool value) {
  Batch *batch = rows->batch;
  if (!value) {
    if (!batch->falses && !(batch->falses = job_zeroed(&batch->job, rows->batch_rows, (size_t)rows->source.width))) {
      return false;
    }
    batch->falses[batch->copies->count] = true;
  }
  return typed_add_plain(job, rows, text_of(value ? "true" : "false"));
}

bool typed_spell_bytes(Job *job, Text *bytes) {
  static const char DIGITS[] = "0123456789abcdef";
  char *text = job_alloc(job, bytes->length, 2);
  for (size_t i = 0; text && i < bytes->length; i++) {
    text[2 * i] = DIGITS[(unsigned char)bytes->bytes[i] >> 4];
    text[2 * i + 1] = DIGITS[bytes->bytes[i] & 0xF];
  }
  *bytes = (Text){text, 2 * bytes->length};
  return text != NULL;
}

bool typed_add_bytes(Job *job, TypedRows *rows, Text bytes) {
  return typed_spell_bytes(job, &bytes) && typed_add_plain(job, rows, bytes);
}
