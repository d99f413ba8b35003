#include "scan/collect.h"

#include "frame/blocks.h"

#include <math.h>

enum { BLOCKS_PER_TASK = 16, COPIED_PER_TASK = 64 };

typedef struct Collection {
  Scan scan;
  const char *const *columns;
  size_t width;
  size_t value_count;     /* if not 0, only the rows that have a value in one of so many last columns are wanted */
  const Vector **vectors; /* by input, then column; NULL where it has none */
  const Vector *empties;  /* a block of them */
  Span *spans;            /* by live block */
  size_t *offsets;        /* likewise: where its rows go in the targets */
  Job *wave;              /* the live blocks from `first` to `end` are in memory until it ends */
  size_t first;
  size_t end;
  const Vector **targets; /* by column: where their rows go */
} Collection;

static const Vector **vectors_of(const Collection *collection, size_t block) {
  return collection->vectors + collection->scan.live[block].input * collection->width;
}

static size_t task_end(const Collection *collection, size_t first) {
  return first + BLOCKS_PER_TASK < collection->end ? first + BLOCKS_PER_TASK : collection->end;
}

static Span with_value(Span span, const Vector *const *vectors, size_t count, uint16_t *rows) {
  for (size_t v = 0; v < count; v++) {
    if (vectors[v] && !vectors[v]->has_empty) return span;
  }
  uint8_t filled[JOB_BLOCK_ROWS] = {0};
  for (size_t v = 0; v < count; v++) {
    double values[JOB_BLOCK_ROWS];
    if (!vectors[v]) continue;
    vector_read(vectors[v], span, VECTOR_F64, 0, values);
    for (size_t i = 0; i < span.count; i++) filled[i] |= !isnan(values[i]);
  }
  size_t kept = 0;
  for (size_t i = 0; i < span.count; i++) {
    rows[kept] = span.rows ? span.rows[i] : (uint16_t)i;
    kept += filled[i];
  }
  return (Span){span.start, kept, rows, span.simd};
}

static bool select_rows(Job *job, void *context, size_t task, int worker) {
  (void)job;
  (void)worker;
  const Collection *collection = context;
  size_t first = collection->first + task * BLOCKS_PER_TASK, end = task_end(collection, first), listed = 0;
  uint16_t rows[BLOCKS_PER_TASK * JOB_BLOCK_ROWS];
  for (size_t b = first; b < end; b++) {
    if (b + 1 < end) scan_fetch_tested(&collection->scan, &collection->scan.live[b + 1]);
    Span span = scan_block(&collection->scan, &collection->scan.live[b], rows + listed);
    if (collection->value_count)
      span = with_value(span, vectors_of(collection, b) + collection->width - collection->value_count,
                        collection->value_count, rows + listed);
    if (span.count == collection->scan.live[b].rows) span.rows = NULL;
    if (span.rows) listed += span.count;
    collection->spans[b] = span;
  }
  uint16_t *kept = job_alloc(collection->wave, listed, sizeof *kept);
  if (!kept) return false;
  memcpy(kept, rows, listed * sizeof *kept);
  for (Span *span = collection->spans + first; span < collection->spans + end; span++) {
    if (span->rows) span->rows = kept + (span->rows - rows);
  }
  return true;
}

/* Copies `span` or, given `listed`, that many rows of the block's input, to where the block's rows go. */
static void copy_cells(const Collection *collection, size_t block, Span span, const uint32_t *listed) {
  for (size_t c = 0; c < collection->width; c++) {
    const Vector *from = vectors_of(collection, block)[c];
    Vector to = vector_view(collection->targets[c], collection->offsets[block], span.count), gathered;
    Wide cells[JOB_BLOCK_ROWS];
    bool is_alike = from && from->type == to.type && from->scale == to.scale;
    if (from && listed) {
      gathered = vector_view(from, 0, span.count);
      gathered.data = is_alike ? to.data : cells;
      gathered.slim = (Slim){0};
      vector_gather(from, listed, false, &gathered);
      if (is_alike) continue;
    }
    Span first = {.count = span.count, .simd = span.simd};
    vector_read(!from    ? collection->empties
                : listed ? &gathered
                         : from,
                from && !listed ? span : first, to.type, to.scale, to.data);
  }
}

/* The listed rows of neighbouring blocks are gathered in one loop, so that many wait for memory at once. */
static bool copy_rows(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Collection *collection = context;
  const Span *spans = collection->spans;
  size_t b = collection->first + task * COPIED_PER_TASK;
  for (size_t end = b + COPIED_PER_TASK < collection->end ? b + COPIED_PER_TASK : collection->end; b < end;) {
    size_t first = b, count = 0;
    if (!spans[b].rows) {
      if (spans[b].count > 0) copy_cells(collection, b, spans[b], NULL);
      b++;
      continue;
    }
    uint32_t listed[JOB_BLOCK_ROWS];
    for (; b < end && (spans[b].rows || spans[b].count == 0) && count + spans[b].count <= JOB_BLOCK_ROWS &&
           collection->scan.live[b].input == collection->scan.live[first].input;
         b++) {
      for (size_t i = 0; spans[b].rows && i < spans[b].count; i++)
        listed[count++] = (uint32_t)spans[b].start + spans[b].rows[i];
    }
    if (count > 0) copy_cells(collection, first, vector_span(job, 0, count), listed);
  }
  return true;
}

static Vector *room_for_column(Job *job, const Collection *collection, size_t c, size_t rows) {
  VectorShape shape = {0};
  bool has_empty = false;
  const Vector *last = NULL;
  for (size_t b = collection->first; b < collection->end; b++) {
    const Vector *vector = vectors_of(collection, b)[c];
    if (collection->spans[b].count == 0) continue;
    has_empty |= !vector || vector->has_empty;
    if (vector && vector != last) shape = vector_shape_with(shape, last = vector);
  }
  Vector *room = vector_new(job, shape.type, shape.scale, rows);
  if (!room) return NULL;
  room->magnitude = shape.magnitude;
  room->has_empty = has_empty && !(collection->value_count == 1 && c + 1 == collection->width);
  return room;
}

/* Whether the wave's rows are all those of one input, whose columns then need no copy. */
static bool is_one_input(const Collection *collection, size_t rows) {
  if (rows == 0 || collection->value_count) return false;
  uint32_t input = collection->scan.live[collection->first].input;
  return input == collection->scan.live[collection->end - 1].input &&
         rows == collection->scan.request.inputs.items[input]->rows;
}

static Frame *collect_wave(Job *job, Collection *collection) {
  size_t tasks = (collection->end - collection->first + BLOCKS_PER_TASK - 1) / BLOCKS_PER_TASK, rows = 0, undecided = 0;
  for (size_t b = collection->first; b < collection->end; b++) {
    const LiveBlock *live = &collection->scan.live[b];
    if (live->undecided || collection->value_count) undecided += live->rows;
  }
  if (!job_parallel(job, tasks, undecided, select_rows, collection)) return NULL;
  for (size_t b = collection->first; b < collection->end; rows += collection->spans[b++].count)
    collection->offsets[b] = rows;
  bool is_shared = is_one_input(collection, rows);
  Frame *part = frame_new(job, rows);
  for (size_t c = 0; part && c < collection->width; c++) {
    const Vector *vector =
        is_shared ? vectors_of(collection, collection->first)[c] : room_for_column(job, collection, c, rows);
    if (!frame_put(job, part, collection->columns[c], vector ? vector : vector_constant(job, number_empty(), rows)))
      return NULL;
  }
  if (!part || job_failed(job)) return NULL;
  if (is_shared) return paging_resident(job, part);
  for (size_t c = 0; c < collection->width; c++)
    collection->targets[c] = frame_find(part, collection->columns[c])->vector;
  tasks = (collection->end - collection->first + COPIED_PER_TASK - 1) / COPIED_PER_TASK;
  return job_parallel(job, tasks, rows * collection->width, copy_rows, collection) ? part : NULL;
}

/* Asks for whole inputs from `first` on, as far as they fit, and returns the live block after them. */
static size_t demand_wave(Demand *demand, const Collection *collection) {
  const Scan *scan = &collection->scan;
  for (size_t b = collection->first; scan->is_paged && b < scan->counts.blocks_read; b++) {
    if (demand_is_full(demand) && scan->live[b].input != scan->live[b - 1].input) return b;
    scan_demand_filters(demand, scan, &scan->live[b]);
    for (size_t c = 0; c < collection->width; c++) scan_demand(demand, &scan->live[b], vectors_of(collection, b)[c]);
  }
  return scan->counts.blocks_read;
}

static Frame *collect(Job *job, Collection *collection) {
  ScanRequest request = collection->scan.request;
  size_t blocks = collection->scan.counts.blocks_read;
  Frames parts = {job_alloc(job, request.inputs.count + 1, sizeof(Frame *)), 0};
  collection->vectors = job_alloc(job, request.inputs.count * collection->width, sizeof(Vector *));
  collection->targets = job_alloc(job, collection->width, sizeof(Vector *));
  collection->empties = vector_constant(job, number_empty(), JOB_BLOCK_ROWS);
  collection->spans = job_alloc(job, blocks, sizeof(Span));
  collection->offsets = job_alloc(job, blocks, sizeof(size_t));
  if (job_failed(job)) return NULL;
  for (size_t i = 0; i < request.inputs.count; i++) {
    for (size_t c = 0; collection->scan.inputs[i].ids && c < collection->width; c++) {
      const Column *column = frame_find(request.inputs.items[i], collection->columns[c]);
      collection->vectors[i * collection->width + c] = column ? column->vector : NULL;
    }
  }
  do {
    Job wave = job_branch(job);
    Demand demand = {.job = collection->wave = &wave};
    collection->end = demand_wave(&demand, collection);
    if (demand_meet(&demand)) parts.items[parts.count++] = job_keep(job, collect_wave(&wave, collection));
    job_end(&wave);
    collection->wave = NULL;
    collection->first = collection->end;
  } while (collection->first < blocks && !job_failed(job));
  return job_failed(job) ? NULL : frame_concat(job, parts);
}

Frame *collect_rows(Job *job, ScanRequest request, const char *const *columns, int column_count, ScanCounts *counts) {
  Collection collection = {.columns = columns, .width = (size_t)column_count};
  if (!scan_begin(job, &collection.scan, request)) return NULL;
  *counts = collection.scan.counts;
  return collect(job, &collection);
}

Frame *collect_filled(Job *job, const Scan *scan, const char *const *columns, int column_count, int value_count,
                      Blocks **blocks) {
  Collection collection = {
      .scan = *scan, .columns = columns, .width = (size_t)column_count, .value_count = (size_t)value_count};
  Frame *rows = collect(job, &collection);
  uint32_t *ends = rows ? job_alloc(job, collection.scan.counts.blocks_read, sizeof *ends) : NULL;
  if (!ends) return NULL;
  size_t count = 0;
  for (size_t b = 0, input = SIZE_MAX; b < scan->counts.blocks_read; b++) {
    blocks_extend(job, ends, &count, collection.spans[b].count, input == scan->live[b].input);
    if (collection.spans[b].count > 0) input = scan->live[b].input;
  }
  *blocks = blocks_new(job, ends, count);
  return *blocks ? rows : NULL;
}

static size_t list_rows(const Scan *scan, uint32_t *listed) {
  size_t count = 0;
  for (size_t b = 0; b < scan->counts.blocks_read; b++) {
    uint16_t rows[JOB_BLOCK_ROWS];
    Span span = scan_block(scan, &scan->live[b], rows);
    for (size_t i = 0; i < span.count; i++) listed[count++] = (uint32_t)(span.start + (span.rows ? span.rows[i] : i));
  }
  return count;
}

bool collect_split(Job *job, Frame *frame, const Filter *filters, int filter_count, Frame **selected, Frame **others) {
  Scan scan;
  uint32_t *in = job_alloc(job, frame->rows, sizeof *in), *out = job_alloc(job, frame->rows, sizeof *out);
  if (!in || !out || !scan_begin(job, &scan, (ScanRequest){{&frame, 1}, filters, filter_count, NULL, 0})) return false;
  size_t count = list_rows(&scan, in), left = 0;
  for (size_t row = 0, next = 0; row < frame->rows; row++) {
    if (next < count && in[next] == row)
      next++;
    else
      out[left++] = (uint32_t)row;
  }
  *selected = left == 0 ? frame : frame_take(job, frame, in, count, false);
  *others = count == 0 ? frame : frame_take(job, frame, out, left, false);
  return *selected && *others;
}
