#include "scan/scan.h"

#include "base/simd.h"
#include "frame/blocks.h"
#include "scan/marks.h"

enum { ROWS_PER_SURE_ROW = 64 };

static bool open_column(Job *job, const Frame *frame, const Blocks *blocks, const char *name, ScanColumn *opened) {
  const Column *column = frame_find(frame, name);
  if (!column) return frame_vector(job, frame, name) != NULL;
  opened->vector = column->vector;
  opened->ranges = frame->blocks ? column->ranges : NULL;
  if (!opened->ranges && paging_hold(job, column->vector))
    opened->ranges = blocks_measure(job, blocks, column->vector, name);
  return opened->ranges != NULL;
}

typedef enum Overlap { OVERLAP_NONE, OVERLAP_SOME, OVERLAP_ALL } Overlap;

SIMD_INLINE Overlap overlap_of(const Selection *selection, IdRange range) {
  if (range.greatest < selection->first || range.least > selection->last) return OVERLAP_NONE;
  int32_t selected = selection_count_between(selection, range.least, range.greatest);
  return selected == 0 ? OVERLAP_NONE : selected > range.greatest - range.least ? OVERLAP_ALL : OVERLAP_SOME;
}

SIMD_INLINE void consider_block(Scan *scan, uint32_t index, uint32_t block, uint64_t undecided) {
  const ScanInput *input = &scan->inputs[index];
  for (uint64_t left = undecided; left; left &= left - 1) {
    int f = __builtin_ctzll(left);
    Overlap overlap = overlap_of(scan->request.filters[f].selection, input->filtered[f].ranges->blocks[block]);
    if (overlap == OVERLAP_NONE) return;
    if (overlap == OVERLAP_ALL) undecided &= ~((uint64_t)1 << f);
  }
  uint32_t start = input->blocks->starts[block], rows = input->blocks->starts[block + 1] - start;
  scan->live[scan->counts.blocks_read++] = (LiveBlock){index, block, start, rows, undecided};
  scan->counts.rows_read += rows;
}

/* Most blocks lie wholly outside some selection's bounds, which is tested for many at once. */
SIMD_KERNEL(find_live_blocks, (Scan * scan, uint32_t index, uint64_t undecided), (scan, index, undecided)) {
  const ScanInput *input = &scan->inputs[index];
  for (size_t first = 0; first < input->blocks->count; first += JOB_BLOCK_ROWS) {
    size_t count = input->blocks->count - first < JOB_BLOCK_ROWS ? input->blocks->count - first : JOB_BLOCK_ROWS;
    Marks marks;
    uint16_t near[JOB_BLOCK_ROWS];
    memset(marks.bytes, 1, count);
    for (uint64_t left = undecided; left; left &= left - 1) {
      int f = __builtin_ctzll(left);
      const IdRange *ranges = input->filtered[f].ranges->blocks + first;
      int32_t least = scan->request.filters[f].selection->first, greatest = scan->request.filters[f].selection->last;
      for (size_t b = 0; b < count; b++)
        marks.bytes[b] &= (ranges[b].greatest >= least) & (ranges[b].least <= greatest);
    }
    count = marks_list(scan->simd, &marks, count, count, near);
    for (size_t b = 0; b < count; b++) consider_block(scan, index, (uint32_t)first + near[b], undecided);
  }
}

/* How many of the ascending numbers are below `bound`. */
static size_t count_below(const uint32_t *numbers, size_t count, uint32_t bound) {
  const uint32_t *first = numbers;
  for (; count > 1; count -= count / 2) first += first[count / 2 - 1] < bound ? count / 2 : 0;
  return (size_t)(first - numbers) + (count > 0 && *first < bound);
}

/* Settles each filter whose index is quicker than reading `rows`. */
static bool apply_indexes(Job *job, const Scan *scan, ScanInput *input, uint64_t *undecided, size_t rows) {
  for (uint64_t left = *undecided; left; left &= left - 1) {
    int f = __builtin_ctzll(left);
    const ScanColumn *column = &input->filtered[f];
    const Selection *selection = scan->request.filters[f].selection;
    if (!column->ranges->postings || !postings_pay(job, column->ranges->whole, selection, rows)) continue;
    if (!(input->picks = postings_pick(job, column->vector, column->ranges, selection, input->picks))) return false;
    *undecided &= ~((uint64_t)1 << f);
  }
  return true;
}

SIMD_KERNEL(find_picked_blocks, (Scan * scan, uint32_t index, uint64_t undecided), (scan, index, undecided)) {
  const Blocks *blocks = scan->inputs[index].blocks;
  const Picks *picks = scan->inputs[index].picks;
  for (size_t next = 0, block = 0; next < picks->count;) {
    block += count_below(blocks->starts + block + 1, blocks->count - block, picks->rows[next] + 1);
    size_t first = next, before = scan->counts.blocks_read, rows_before = scan->counts.rows_read;
    while (next < picks->count && picks->rows[next] < blocks->starts[block + 1]) next++;
    consider_block(scan, index, (uint32_t)block, undecided);
    if (scan->counts.blocks_read > before) scan->counts.rows_read = rows_before + next - first;
  }
}

/* An index that would pay even if the ranges left only a few blocks is asked before they are. */
static bool find_blocks(Job *job, Scan *scan, uint32_t index, uint64_t undecided) {
  ScanInput *input = &scan->inputs[index];
  ScanCounts before = scan->counts;
  if (!apply_indexes(job, scan, input, &undecided, scan->request.inputs.items[index]->rows / ROWS_PER_SURE_ROW))
    return false;
  if (!input->picks) {
    SIMD_CHOOSE(scan->simd, find_live_blocks)(scan, index, undecided);
    if (!apply_indexes(job, scan, input, &undecided, scan->counts.rows_read - before.rows_read)) return false;
  }
  if (!input->picks) return true;
  scan->counts = before;
  scan->counts.indexed++;
  SIMD_CHOOSE(scan->simd, find_picked_blocks)(scan, index, undecided);
  return true;
}

static bool open_input(Job *job, Scan *scan, uint32_t index, ScanColumn *columns) {
  const ScanRequest *request = &scan->request;
  const Frame *frame = request->inputs.items[index];
  ScanInput *input = &scan->inputs[index];
  input->filtered = columns;
  uint64_t undecided = 0;
  for (int f = 0; f < request->filter_count; f++) {
    const Filter *filter = &request->filters[f];
    if (!open_column(job, frame, input->blocks, filter->column, &input->filtered[f])) return false;
    IdRange whole = input->filtered[f].ranges->whole;
    if (whole.greatest >= filter->selection->size) {
      return frame_fail_not_members(job, filter->column);
    }
    Overlap overlap = overlap_of(filter->selection, whole);
    if (overlap == OVERLAP_NONE) return true;
    if (overlap == OVERLAP_SOME) undecided |= (uint64_t)1 << f;
  }
  size_t before = scan->counts.blocks_read;
  if (!find_blocks(job, scan, index, undecided)) return false;
  if (scan->counts.blocks_read == before) return true;
  scan->counts.segments_read++;
  scan->is_paged |= paging_applies(frame);
  input->dropped = paging_dropped(frame);
  input->ids = columns + request->filter_count;
  for (int c = 0; c < request->id_count; c++) {
    if (!open_column(job, frame, input->blocks, request->id_columns[c], &input->ids[c])) return false;
  }
  return true;
}

bool scan_begin(Job *job, Scan *scan, ScanRequest request) {
  if (request.filter_count > SCAN_MAX_FILTERS)
    return job_fail(job, "a scan takes at most %d filters", SCAN_MAX_FILTERS);
  size_t count = request.inputs.count, width = (size_t)request.filter_count + (size_t)request.id_count;
  *scan = (Scan){.request = request, .simd = job->engine.simd, .counts.segments = count};
  scan->inputs = job_zeroed(job, count, sizeof *scan->inputs);
  ScanColumn *columns = job_alloc(job, count * width, sizeof *columns);
  scan->sieves = job_alloc(job, (size_t)request.filter_count, sizeof *scan->sieves);
  if (job_failed(job)) return false;
  for (int f = 0; f < request.filter_count; f++) sieve_prepare(&scan->sieves[f], request.filters[f].selection);
  for (size_t i = 0; i < count; i++) {
    const Frame *frame = request.inputs.items[i];
    const Column *first = !frame->blocks && request.id_count > 0 ? frame_find(frame, request.id_columns[0]) : NULL;
    if (first && !paging_hold(job, first->vector)) return false;
    scan->inputs[i].blocks =
        frame->blocks ? frame->blocks : blocks_regular(job, frame->rows, first ? first->vector : NULL);
    if (!scan->inputs[i].blocks) return false;
    scan->counts.blocks += scan->inputs[i].blocks->count;
  }
  scan->live = job_alloc(job, scan->counts.blocks, sizeof *scan->live);
  if (!scan->live) return false;
  for (size_t i = 0; i < count; i++) {
    if (request.inputs.items[i]->rows > 0 && !open_input(job, scan, (uint32_t)i, columns + i * width)) return false;
  }
  return true;
}

void scan_demand(Demand *demand, const LiveBlock *live, const Vector *vector) {
  demand_add(demand, vector, live->start, live->rows);
}

void scan_demand_filters(Demand *demand, const Scan *scan, const LiveBlock *live) {
  for (uint64_t left = live->undecided; left; left &= left - 1)
    scan_demand(demand, live, scan->inputs[live->input].filtered[__builtin_ctzll(left)].vector);
}

void scan_fetch_tested(const Scan *scan, const LiveBlock *live) {
  const ScanInput *input = &scan->inputs[live->input];
  for (uint64_t left = input->picks ? 0 : live->undecided; left; left &= left - 1)
    vector_fetch(input->filtered[__builtin_ctzll(left)].vector, (Span){.start = live->start, .count = live->rows});
}

static Span without_dropped(Span span, const Mask *dropped, uint16_t *rows) {
  size_t kept = 0;
  for (size_t i = 0; i < span.count; i++) {
    rows[kept] = span.rows ? span.rows[i] : (uint16_t)i;
    kept += !mask_has(dropped, span.start + rows[kept]);
  }
  return kept == span.count ? span : (Span){span.start, kept, rows, span.simd};
}

Span scan_block(const Scan *scan, const LiveBlock *live, uint16_t rows[JOB_BLOCK_ROWS]) {
  const ScanInput *input = &scan->inputs[live->input];
  Span span = {live->start, live->rows, NULL, scan->simd};
  if (input->picks) {
    const Picks *picks = input->picks;
    span = (Span){span.start, 0, rows, scan->simd};
    for (size_t i = count_below(picks->rows, picks->count, live->start);
         i < picks->count && picks->rows[i] < live->start + live->rows; i++)
      rows[span.count++] = (uint16_t)(picks->rows[i] - live->start);
  }
  SieveTest tests[SCAN_MAX_FILTERS];
  int count = 0;
  for (uint64_t left = live->undecided; left; left &= left - 1) {
    int f = __builtin_ctzll(left);
    const ScanColumn *column = &input->filtered[f];
    tests[count++] = (SieveTest){&scan->sieves[f], column->vector, column->ranges->blocks[live->block]};
  }
  if (count) span = sieve_selected(span, tests, count, rows);
  return input->dropped ? without_dropped(span, input->dropped, rows) : span;
}
