#include "scan/tally_keys.h"

#include "frame/packing.h"

IdRange tally_codes(const TallySource *source, int column, IdRange range) {
  const Grouping *grouping = tally_key(source->request, column)->grouping;
  const Selection *selection = source->selected[column];
  if (grouping) {
    grouping_bounds(grouping, selection, range.least, range.greatest, &range.least, &range.greatest);
  } else if (selection) {
    if (range.least < selection->first) range.least = selection->first;
    if (range.greatest > selection->last) range.greatest = selection->last;
  }
  return range;
}

static Place place_for(const TallySource *source, Slice slice, int column) {
  IdRange ids = {INT32_MAX, -1};
  for (size_t b = 0; b < slice.count; b++) {
    IdRange block = source->scan->inputs[slice.blocks[b].input].ids[column].ranges->blocks[slice.blocks[b].block];
    if (block.least < ids.least) ids.least = block.least;
    if (block.greatest > ids.greatest) ids.greatest = block.greatest;
  }
  IdRange codes = slice.count ? tally_codes(source, column, ids) : ids;
  if (column == 0 && slice.codes) {
    if (codes.least < slice.codes->least) codes.least = slice.codes->least;
    if (codes.greatest > slice.codes->greatest) codes.greatest = slice.codes->greatest;
  }
  if (codes.least > codes.greatest) return (Place){.range = 1, .multiplier = 1};
  return (Place){.least = codes.least, .range = (uint32_t)(codes.greatest - codes.least) + 1, .multiplier = 1};
}

void tally_lay_out(const TallySource *source, Slice slice, KeyLayout *layout) {
  int key_count = source->request->key_count;
  uint64_t filled = 1;
  layout->words = 1;
  layout->cells = 1;
  layout->places[key_count] = tally_needs_codes(source->request) ? place_for(source, slice, key_count) : (Place){0};
  for (int k = key_count; k-- > 0;) {
    Place place = place_for(source, slice, k);
    if (filled * place.range > UINT32_MAX) {
      layout->words++;
      filled = 1;
    }
    place.word = layout->words - 1;
    place.multiplier = (uint32_t)filled;
    layout->places[k] = place;
    filled *= place.range;
    layout->cells *= place.range;
  }
}

bool tally_pack(const TallySource *source, const KeyLayout *layout, const LiveBlock *live, Span span, int first,
                int end, uint32_t *words) {
  const ScanColumn *columns = source->scan->inputs[live->input].ids;
  int varying[GROUP_MAX_KEYS + 1], varying_count = 0;
  uint32_t base = 0;
  for (int c = first; c < end; c++) {
    const Place *place = &layout->places[c];
    int32_t code = place->range == 1 ? place->least
                                     : packing_constant(tally_key(source->request, c)->grouping,
                                                        columns[c].ranges->blocks[live->block]);
    if (code < 0) varying[varying_count++] = c;
    base += ((uint32_t)(code < 0 ? 0 : code) - (uint32_t)place->least) * place->multiplier;
  }
  words[0] = base;
  for (int i = 0; i < varying_count; i++) {
    int c = varying[i];
    Coding coding = {tally_key(source->request, c)->grouping, columns[c].ranges->blocks[live->block],
                     layout->places[c].multiplier};
    packing_add(coding, columns[c].vector, span, i == 0 ? &base : NULL, words);
  }
  return varying_count > 0;
}

void tally_pack_each(const TallySource *source, const KeyLayout *layout, const LiveBlock *live, Span span, int first,
                     int end, uint32_t *words) {
  if (tally_pack(source, layout, live, span, first, end, words)) return;
  for (size_t i = 1; i < span.count; i++) words[i] = words[0];
}

static Span rows_in_slice(const TallySource *source, IdRange wanted, const LiveBlock *live, Span span, uint16_t *rows) {
  const ScanColumn *ids = &source->scan->inputs[live->input].ids[0];
  Coding coding = {source->request->keys[0].grouping, ids->ranges->blocks[live->block], 1};
  IdRange held = tally_codes(source, 0, coding.range);
  if (span.count == 0 || (held.least >= wanted.least && held.greatest <= wanted.greatest)) return span;
  int32_t constant = packing_constant(coding.grouping, coding.range);
  if (constant >= 0) return constant >= wanted.least && constant <= wanted.greatest ? span : (Span){0};
  uint32_t codes[JOB_BLOCK_ROWS], base = -(uint32_t)wanted.least;
  packing_add(coding, ids->vector, span, &base, codes);
  return sieve_at_most(span, codes, (uint32_t)(wanted.greatest - wanted.least), rows);
}

static const Vector *const *values_of(const TallySource *source, const LiveBlock *live) {
  return source->vectors + live->input * (size_t)source->request->value_count;
}

/* Whether some rows may have no value, and need not be read. */
static bool may_skip_empty(const TallySource *source, const LiveBlock *live) {
  for (int v = 0; v < source->request->value_count; v++) {
    const Vector *vector = values_of(source, live)[v];
    if (!source->request->values[v].column || (vector && !vector->has_empty)) return false;
  }
  return true;
}

Span tally_rows(const TallySource *source, Slice slice, const LiveBlock *live, uint16_t *rows) {
  Span span = scan_block(source->scan, live, rows);
  if (!span.rows && may_skip_empty(source, live))
    span = sieve_filled(span, values_of(source, live), source->request->value_count, rows);
  return slice.codes ? rows_in_slice(source, *slice.codes, live, span, rows) : span;
}

void tally_fetch_tested(const TallySource *source, const LiveBlock *live) {
  const ScanInput *input = &source->scan->inputs[live->input];
  Span whole = {.start = live->start, .count = live->rows};
  scan_fetch_tested(source->scan, live);
  if (input->picks || live->undecided || !may_skip_empty(source, live)) return;
  for (int v = 0; v < source->request->value_count; v++) vector_fetch(values_of(source, live)[v], whole);
}

void tally_fetch_rows(const TallySource *source, const LiveBlock *live, Span span) {
  const ScanInput *input = &source->scan->inputs[live->input];
  for (int c = 0; span.count > 0 && c < source->scan->request.id_count; c++) {
    const ScanColumn *ids = &input->ids[c];
    bool is_read = false;
    for (uint64_t left = live->undecided; left; left &= left - 1)
      is_read |= input->filtered[__builtin_ctzll(left)].vector == ids->vector;
    if (!is_read && packing_constant(tally_key(source->request, c)->grouping, ids->ranges->blocks[live->block]) < 0)
      vector_fetch(ids->vector, span);
  }
  if (!live->undecided && !input->picks && may_skip_empty(source, live)) return;
  for (int v = 0; v < source->request->value_count; v++) vector_fetch(values_of(source, live)[v], span);
}
