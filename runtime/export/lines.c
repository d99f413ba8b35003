#include "export/lines.h"

#include "export/listing_texts.h"
#include "export/stretches.h"

enum { MOST_SPELLINGS = 2048, SPELLING_SIZE = 27 };

/* A member as it was last written. All zeros is none. */
typedef struct Spelling {
  char bytes[SPELLING_SIZE];
  uint8_t length;
  int32_t id_plus_one;
} Spelling;

typedef struct Writer {
  const Listing *listing;
  const LinesNotation *notation;
  size_t line_bound;   /* leaves out the members that must be spelt */
  size_t stretch;      /* in records */
  size_t slots;        /* a power of two */
  Spelling *spellings; /* by worker, field and the low bits of the id */
} Writer;

static char *put(char *out, Text text) {
  if (text.length != 1) return text.length ? mempcpy(out, text.bytes, text.length) : out;
  *out = *text.bytes;
  return out + 1;
}

/* Returns the end, in a buffer that may have moved and again has room for a line. NULL on failure. */
static char *spell_member(Job *job, const Writer *writer, Buffer *text, int field, int32_t id, Spelling *kept) {
  Text member = listing_text(writer->listing, field, id);
  char *start = buffer_room(job, text, lines_bound(member) + writer->line_bound);
  if (!start) return NULL;
  char *end = writer->notation->spell(member, start);
  if (end - start <= SPELLING_SIZE) {
    memcpy(kept->bytes, start, SPELLING_SIZE);
    kept->length = (uint8_t)(end - start);
    kept->id_plus_one = id + 1;
  }
  return end;
}

/* `ids` holds the record's members, a stretch apart. */
static bool write_line(Job *job, const Writer *writer, Buffer *text, size_t record, const int32_t *ids,
                       Spelling *spellings) {
  const Listing *listing = writer->listing;
  const LinesNotation *notation = writer->notation;
  char *out = buffer_room(job, text, writer->line_bound);
  for (int field = 0; out && field < listing->fields; field++, ids += writer->stretch, spellings += writer->slots) {
    out = put(out, notation->before[field]);
    Spelling *kept = &spellings[(size_t)*ids & (writer->slots - 1)];
    if (*ids < 0) {
      out = put(out, notation->total);
    } else if (kept->id_plus_one == *ids + 1) {
      memcpy(out, kept, sizeof *kept);
      out += kept->length;
    } else {
      text->length = (size_t)(out - text->bytes);
      out = spell_member(job, writer, text, field, *ids, kept);
    }
  }
  if (!out) return false;
  for (int c = listing->fields; c < listing->column_count; c++) {
    out = put(out, notation->before[c]);
    size_t length = number_format(vector_number(listing->columns[c].vector, record), out);
    out = length ? out + length : put(out, notation->empty);
  }
  out = put(out, record + 1 < listing->records ? notation->ending : notation->last_ending);
  text->length = (size_t)(out - text->bytes);
  return true;
}

static bool write_stretch(Job *job, const void *context, size_t first, size_t end, int worker, Buffer *text) {
  const Writer *writer = context;
  const Listing *listing = writer->listing;
  size_t fields = (size_t)listing->fields;
  int32_t *ids = job_alloc(job, fields * writer->stretch, sizeof *ids);
  if (!ids) return false;
  for (size_t field = 0; field < fields; field++) {
    vector_read_ids(listing->columns[field].vector, vector_span(job, first, end - first),
                    ids + field * writer->stretch);
  }
  Spelling *spellings = writer->spellings + (size_t)worker * fields * writer->slots;
  for (size_t record = first; record < end; record++) {
    listing_fetch_ahead(listing, record);
    if (!write_line(job, writer, text, record, ids + (record - first), spellings)) return false;
  }
  return true;
}

static size_t line_bound(const Listing *listing, const LinesNotation *notation) {
  size_t bound = notation->ending.length + notation->last_ending.length;
  for (int c = 0; c < listing->column_count; c++) {
    bound += notation->before[c].length + notation->total.length + notation->empty.length + NUMBER_TEXT_SIZE;
  }
  return bound;
}

bool lines_write(Job *job, const Listing *listing, const LinesNotation *notation, const Output *output) {
  if (listing->records == 0 || listing->column_count == 0) return true;
  Stretches stretches = stretches_of(job, listing->records, (size_t)listing->column_count);
  Writer writer = {listing, notation, line_bound(listing, notation), stretches.length, .slots = 1};
  while (writer.slots < MOST_SPELLINGS && writer.slots < stretches.length) writer.slots *= 2;
  writer.spellings = job_zeroed(job, stretches.workers * (size_t)listing->fields * writer.slots, sizeof(Spelling));
  return writer.spellings && stretches_run(job, stretches, write_stretch, &writer, output);
}
