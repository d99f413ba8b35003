#include "base/csv_cell.h"
#include "export/export.h"
#include "export/lines.h"

/* Readers skip a blank line, so an empty cell that is alone on its own needs quotes. */
static char *spell_alone(Text text, char *out) {
  return text.length ? csv_cell_write(text, out) : mempcpy(out, "\"\"", 2);
}

bool export_csv(Job *job, const void *document, const Output *output) {
  const Listing *listing = document;
  bool alone = listing->column_count == 1;
  Text *before = job_alloc(job, (size_t)listing->column_count, sizeof *before);
  Buffer *header = buffer_new(job);
  if (!before || !header) return false;
  LinesNotation notation = {
      .spell = alone ? spell_alone : csv_cell_write,
      .before = before,
      .total = text_of("Total"),
      .empty = text_of(alone ? "\"\"" : ""),
      .ending = text_of("\n"),
      .last_ending = text_of("\n"),
  };
  for (int c = 0; c < listing->column_count; c++) {
    before[c] = text_of(c ? "," : "");
    char *out = buffer_room(job, header, lines_bound(listing->columns[c].name) + 1);
    if (!out) return false;
    out = notation.spell(listing->columns[c].name, out);
    *out++ = c + 1 < listing->column_count ? ',' : '\n';
    header->length = (size_t)(out - header->bytes);
  }
  return output_write(job, output, buffer_text(header)) && lines_write(job, listing, &notation, output);
}
