#include "export/export.h"
#include "export/lines.h"

#include <utf8proc.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD };

/* Beyond what JSON demands: what could end a script element, or act on a terminal. */
static bool needs_code(utf8proc_int32_t point) {
  return point < ' ' || point == '<' || (point >= 0x7F && point <= 0x9F) || (point >= 0x2028 && point <= 0x202E) ||
         (point >= 0x2066 && point <= 0x2069);
}

static char *write_code(utf8proc_int32_t point, char *out) {
  *out++ = '\\';
  *out++ = 'u';
  for (int shift = 12; shift >= 0; shift -= 4) *out++ = "0123456789abcdef"[point >> shift & 15];
  return out;
}

static char *spell_string(Text text, char *out) {
  *out++ = '"';
  for (size_t read = 0; read < text.length;) {
    const utf8proc_uint8_t *at = (const utf8proc_uint8_t *)text.bytes + read;
    utf8proc_int32_t point = *at;
    utf8proc_ssize_t size = point < 0x80 ? 1 : utf8proc_iterate(at, (utf8proc_ssize_t)(text.length - read), &point);
    read += size < 1 ? 1 : (size_t)size;
    if (size < 1) {
      out = write_code(REPLACEMENT_CHARACTER, out);
    } else if (point == '"' || point == '\\' || point == '\n') {
      *out++ = '\\';
      *out++ = (char)(point == '\n' ? 'n' : point);
    } else if (needs_code(point)) {
      out = write_code(point, out);
    } else {
      while (size--) *out++ = (char)*at++;
    }
  }
  *out++ = '"';
  return out;
}

bool export_json(Job *job, const void *document, const Output *output) {
  const Listing *listing = document;
  if (listing->records == 0) return output_write(job, output, text_of("[]\n"));
  Text *before = job_alloc(job, (size_t)listing->column_count, sizeof *before);
  for (int c = 0; before && c < listing->column_count; c++) {
    char *key = job_alloc(job, lines_bound(listing->columns[c].name) + 2, 1);
    if (!key) return false;
    *key = c ? ',' : '{';
    char *end = spell_string(listing->columns[c].name, key + 1);
    *end++ = ':';
    before[c] = (Text){key, (size_t)(end - key)};
  }
  LinesNotation notation = {spell_string, before, text_of("null"), text_of("null"), text_of("},\n"), text_of("}\n]\n")};
  return before && output_write(job, output, text_of("[\n")) && lines_write(job, listing, &notation, output);
}
