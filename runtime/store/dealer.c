#include "store/dealer.h"

#include <math.h>

enum {
  SEGMENT_BLOCKS = 1024,
  WAITING_BLOCKS = 128,    /* so that each partition gets many rows at a time, while a column still fits the cache */
  GUESS_TRUSTED_FROM = 16, /* that is, once this part of the rows has come */
  TIDY_ROWS = 1 << 21,
};

typedef struct FrameList {
  Frame **items;
  size_t count;
  size_t capacity;
} FrameList;

struct Dealer {
  Shared shared;
  const char *const *names;
  int column_count;
  int time_column;
  Grouping *partitions;
  FrameList waiting;
  FrameList open; /* by partition: the facts that are still being added to, or NULL */
  FrameList closed;
  size_t waiting_rows;
  size_t dealt_rows;
  size_t rows_to_come;
  int first_slim;
  bool is_closing;
};

static bool list_add(Job *job, FrameList *list, const Frame *frame) {
  if (list->count == list->capacity) {
    if (!job_resize(job, &list->items, 2 * list->capacity + 1, sizeof(Frame *))) return false;
    list->capacity = 2 * list->capacity + 1;
  }
  list->items[list->count++] = shared_retain(frame);
  return true;
}

static void list_clear(FrameList *list) {
  while (list->count > 0) shared_release(list->items[--list->count]);
}

static void dealer_destroy(void *object) {
  Dealer *dealer = object;
  FrameList *lists[] = {&dealer->waiting, &dealer->open, &dealer->closed};
  for (size_t l = 0; l < sizeof lists / sizeof(FrameList *); l++) {
    list_clear(lists[l]);
    memory_free(lists[l]->items);
  }
  shared_release(dealer->partitions);
}

Dealer *dealer_new(Job *job, const char *const *names, int column_count, int time_column, const Grouping *partitions,
                   int first_slim) {
  Dealer *dealer = job_new(job, sizeof *dealer, dealer_destroy);
  if (!dealer) return NULL;
  dealer->names = names;
  dealer->column_count = column_count;
  dealer->time_column = time_column;
  dealer->first_slim = first_slim;
  dealer->partitions = shared_retain(partitions);
  for (int32_t p = 0; p < (partitions ? partitions->count : 1); p++) {
    if (!list_add(job, &dealer->open, NULL)) return NULL;
  }
  return dealer;
}

/* The waiting rows, numbered through all their batches and gathered by partition. */
typedef struct Deal {
  Dealer *dealer;
  uint32_t *firsts;    /* by batch: the number of its first row */
  int32_t *partitions; /* by row */
  uint32_t *places;    /* by batch, then partition: how many rows, and later where the next one goes */
  uint32_t *starts;    /* by partition, and one past the last */
  uint32_t *rows;      /* NULL where they are all of one partition */
  size_t *capacities;  /* by partition; 0 to leave it as it is */
} Deal;

static bool count_batch(Job *job, void *context, size_t b, int worker) {
  (void)worker;
  const Deal *deal = context;
  const Dealer *dealer = deal->dealer;
  const Vector *times = dealer->waiting.items[b]->columns[dealer->time_column].vector;
  int32_t *restrict partitions = deal->partitions + deal->firsts[b];
  uint32_t *restrict counts = deal->places + b * dealer->open.count;
  vector_read_ids(times, vector_span(job, 0, times->count), partitions);
  for (size_t row = 0; row < times->count; row++)
    counts[partitions[row] = dealer->partitions->codes[partitions[row]]]++;
  return true;
}

static bool place_batch(Job *job, void *context, size_t b, int worker) {
  (void)job;
  (void)worker;
  const Deal *deal = context;
  uint32_t *restrict places = deal->places + b * deal->dealer->open.count, *restrict rows = deal->rows;
  for (uint32_t row = deal->firsts[b], end = deal->firsts[b + 1]; row < end; row++)
    rows[places[deal->partitions[row]]++] = row;
  return true;
}

static bool gather_rows(Job *job, Deal *deal) {
  const Dealer *dealer = deal->dealer;
  size_t batches = dealer->waiting.count, count = dealer->open.count, rows = dealer->waiting_rows;
  deal->firsts = job_zeroed(job, batches + 1, sizeof *deal->firsts);
  deal->partitions = job_alloc(job, rows, sizeof *deal->partitions);
  deal->places = job_zeroed(job, batches * count, sizeof *deal->places);
  if (job_failed(job)) return false;
  for (size_t b = 0; b < batches; b++) deal->firsts[b + 1] = deal->firsts[b] + (uint32_t)dealer->waiting.items[b]->rows;
  if (!job_parallel(job, batches, rows, count_batch, deal)) return false;
  bool is_one_partition = false;
  for (size_t p = 0, next = 0; p < count; p++) {
    for (size_t b = 0; b < batches; b++) {
      uint32_t size = deal->places[b * count + p];
      deal->places[b * count + p] = (uint32_t)next;
      next += size;
    }
    deal->starts[p + 1] = (uint32_t)next;
    is_one_partition |= next - deal->starts[p] == rows;
  }
  if (is_one_partition) return true;
  deal->rows = job_alloc(job, rows, sizeof *deal->rows);
  return deal->rows && job_parallel(job, batches, rows, place_batch, deal);
}

/* Growing a column copies it and leaves a hole, so each is given room for its share of the rows to come. One that
 * turns out not to need the room gives it up. */
static size_t capacity_for(const Job *job, const Dealer *dealer, const Frame *frame, size_t arriving) {
  size_t needed = frame->rows + arriving, capacity = frame->columns[0].vector->capacity;
  if (arriving == 0) return capacity > needed + needed / 2 ? needed + needed / 4 : 0;
  if (needed <= capacity || dealer->is_closing) return 0;
  double largest = (double)(SEGMENT_BLOCKS + 2 * WAITING_BLOCKS) * job->engine.block_rows;
  double coming = (double)dealer->rows_to_come * (double)arriving / (double)dealer->waiting_rows;
  /* Room that is never written takes no pages, but it does count against a limit. */
  double growth = job->engine.memory->limit ? 1.5 : 4;
  double wanted = dealer->rows_to_come == 0 ? growth * (double)needed
                  : dealer->rows_to_come / GUESS_TRUSTED_FROM > dealer->dealt_rows + dealer->waiting_rows
                      ? 2 * (double)needed
                      : 1.25 * ((double)needed + coming);
  return (size_t)fmax((double)needed, fmin(wanted, largest));
}

/* A small load's memory is not worth unfolding its columns for. With tiny blocks, nearly every load is large. */
static bool may_be_slim(const Job *job, const Dealer *dealer, int column) {
  size_t block_rows = job->engine.block_rows, least = block_rows * block_rows / (JOB_BLOCK_ROWS / WAITING_BLOCKS);
  return dealer->first_slim != DEALER_NONE_SLIM && dealer->dealt_rows + dealer->waiting_rows >= least &&
         (column >= dealer->first_slim || column == dealer->time_column);
}

static bool deal_column(Job *job, void *context, size_t column, int worker) {
  (void)worker;
  const Deal *deal = context;
  const Dealer *dealer = deal->dealer;
  Frames batches = {dealer->waiting.items, dealer->waiting.count};
  const Vector *cells = batches.count == 1 ? batches.items[0]->columns[column].vector
                                           : frame_concat_column(job, batches, dealer->names[column]);
  bool slims = may_be_slim(job, dealer, (int)column);
  if (cells && deal->rows) cells = vector_take(job, cells, deal->rows, cells->count, false);
  for (size_t p = 0; cells && p < dealer->open.count; p++) {
    if (!dealer->open.items[p]) continue;
    Vector *vector = dealer->open.items[p]->columns[column].vector;
    size_t count = deal->starts[p + 1] - deal->starts[p];
    if (deal->capacities[p] && !vector_reserve(job, vector, deal->capacities[p])) return false;
    if (count && !(slims ? vector_append_slim : vector_append)(job, vector, cells, deal->starts[p], count))
      return false;
  }
  return cells != NULL;
}

static bool open_partition(Job *job, Dealer *dealer, size_t partition) {
  Frame *frame = dealer->open.items[partition] = shared_retain(frame_new(job, 0));
  for (int c = 0; frame && c < dealer->column_count; c++) {
    if (!frame_put(job, frame, dealer->names[c], vector_new(job, VECTOR_I8, 0, 0))) return false;
  }
  return frame != NULL;
}

static bool close_partitions(Job *job, Dealer *dealer, size_t fewest_rows) {
  for (Frame **open = dealer->open.items; open < dealer->open.items + dealer->open.count; open++) {
    if (!*open || (*open)->rows < fewest_rows) continue;
    if (!list_add(job, &dealer->closed, *open)) return false;
    shared_release(*open);
    *open = NULL;
  }
  return true;
}

static bool deal_in_scratch(Job *job, Dealer *dealer) {
  size_t count = dealer->open.count, rows = dealer->waiting_rows, columns = (size_t)dealer->column_count;
  Deal deal = {dealer, .starts = job_zeroed(job, count + 1, sizeof(uint32_t)),
               .capacities = job_zeroed(job, count, sizeof(size_t))};
  if (job_failed(job) || (dealer->partitions && !gather_rows(job, &deal))) return false;
  deal.starts[count] = (uint32_t)rows;
  for (size_t p = 0; p < count; p++) {
    size_t arriving = deal.starts[p + 1] - deal.starts[p];
    if (arriving && !dealer->open.items[p] && !open_partition(job, dealer, p)) return false;
    if (!dealer->open.items[p]) continue;
    deal.capacities[p] = capacity_for(job, dealer, dealer->open.items[p], arriving);
    dealer->open.items[p]->rows += arriving;
  }
  return job_parallel(job, columns, rows * columns, deal_column, &deal);
}

static bool deal_waiting(Job *job, Dealer *dealer) {
  if (dealer->waiting_rows == 0) return true;
  Job scratch = job_branch(job);
  bool dealt = deal_in_scratch(&scratch, dealer);
  job_end(&scratch);
  list_clear(&dealer->waiting);
  size_t before = dealer->dealt_rows;
  dealer->dealt_rows += dealer->waiting_rows;
  dealer->waiting_rows = 0;
  if (dealer->dealt_rows / TIDY_ROWS != before / TIDY_ROWS) memory_give_back();
  return dealt && close_partitions(job, dealer, (size_t)SEGMENT_BLOCKS * job->engine.block_rows);
}

bool dealer_add(Job *job, Dealer *dealer, Frames batches, size_t rows_to_come) {
  dealer->rows_to_come = rows_to_come;
  dealer->is_closing = false;
  for (size_t b = 0; b < batches.count; b++) {
    if (batches.items[b]->rows == 0) continue;
    if (!list_add(job, &dealer->waiting, batches.items[b])) return false;
    dealer->waiting_rows += batches.items[b]->rows;
    if (dealer->waiting_rows >= (size_t)WAITING_BLOCKS * job->engine.block_rows && !deal_waiting(job, dealer))
      return false;
  }
  return true;
}

bool dealer_close(Job *job, Dealer *dealer, Frames *frames) {
  dealer->is_closing = true;
  if (!deal_waiting(job, dealer) || !close_partitions(job, dealer, 1)) return false;
  *frames = (Frames){job_alloc(job, dealer->closed.count, sizeof(Frame *)), dealer->closed.count};
  for (size_t f = 0; frames->items && f < frames->count; f++) frames->items[f] = job_keep(job, dealer->closed.items[f]);
  list_clear(&dealer->closed);
  return !job_failed(job);
}
