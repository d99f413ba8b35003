#include "export/typeset.h"

#include "base/display.h"

enum { GAP = 2, TONE_BYTES = 16 };

const char *typeset_tone(Tone tone) {
  static const char *const CODES[] = {
      [TONE_NONE] = "\33[0m",      [TONE_STRONG] = "\33[1m", [TONE_FAINT] = "\33[2m",
      [TONE_NEGATIVE] = "\33[31m", [TONE_GOOD] = "\33[32m",  [TONE_STRONG_NEGATIVE] = "\33[1;31m",
      [TONE_ACCENT] = "\33[36m",
  };
  return CODES[tone];
}

bool typeset_begin(Job *job, size_t most_columns, bool color, Typesetter *setter) {
  *setter = (Typesetter){job, color, .scratch = buffer_new(job)};
  setter->widths = job_zeroed(job, most_columns, sizeof *setter->widths);
  return setter->scratch && setter->widths;
}

void typeset_widen(Typesetter *setter, const Typesetter *other) {
  if (other->columns > setter->columns) setter->columns = other->columns;
  for (size_t column = 0; column < other->columns; column++) {
    if (other->widths[column] > setter->widths[column]) setter->widths[column] = other->widths[column];
  }
}

static size_t room_of(const Typesetter *setter, size_t first, size_t last) {
  size_t room = GAP * (last - first);
  for (size_t column = first; column <= last; column++) room += setter->widths[column];
  return room;
}

static char *put_spaces(char *out, size_t count) { return (char *)memset(out, ' ', count) + count; }

static void write_cell(Typesetter *setter, const TypesetCell *cell, size_t padding) {
  size_t spaces = setter->owed + (cell->left ? 0 : padding);
  char *out = buffer_room(setter->job, setter->text, spaces + cell->indent + cell->text.length + TONE_BYTES);
  if (!out) return;
  bool is_painted = setter->color && cell->tone != TONE_NONE;
  out = put_spaces(out, spaces);
  if (is_painted) out = stpcpy(out, typeset_tone(cell->tone));
  out = put_spaces(out, cell->indent);
  if (cell->text.length) out = mempcpy(out, cell->text.bytes, cell->text.length);
  if (is_painted) out = stpcpy(out, typeset_tone(TONE_NONE));
  setter->text->length = (size_t)(out - setter->text->bytes);
  setter->owed = (cell->left ? padding : 0) + GAP;
}

void typeset_cell(Typesetter *setter, TypesetCell cell) {
  size_t width, last = setter->column + cell.joined, room = room_of(setter, setter->column, last);
  setter->column = last + 1;
  if (!buffer_printable(setter->job, setter->scratch, &cell.text, cell.most, &width)) return;
  width += cell.indent;
  if (!setter->text) {
    if (width > room) setter->widths[last] += width - room;
  } else if (cell.text.length + cell.indent == 0) {
    setter->owed += room + GAP;
  } else {
    write_cell(setter, &cell, room - width);
  }
}

bool typeset_end_line(Typesetter *setter) {
  if (setter->column > setter->columns) setter->columns = setter->column;
  setter->column = setter->owed = 0;
  return !job_failed(setter->job) && job_may_go_on(setter->job) &&
         (!setter->text || buffer_add(setter->job, setter->text, text_of("\n")));
}

bool typeset_rule(Typesetter *setter) {
  size_t width = typeset_width(setter);
  const char *stroke = setter->color ? "─" : "-";
  char *out = buffer_room(setter->job, setter->text, width * strlen(stroke) + TONE_BYTES);
  if (!out) return false;
  if (setter->color && width) out = stpcpy(out, typeset_tone(TONE_FAINT));
  for (size_t column = 0; column < setter->columns; column++) {
    out = put_spaces(out, column ? GAP : 0);
    for (size_t i = 0; i < setter->widths[column]; i++) out = stpcpy(out, stroke);
  }
  if (setter->color && width) out = stpcpy(out, typeset_tone(TONE_NONE));
  setter->text->length = (size_t)(out - setter->text->bytes);
  return typeset_end_line(setter);
}

size_t typeset_width(const Typesetter *setter) { return setter->columns ? room_of(setter, 0, setter->columns - 1) : 0; }
