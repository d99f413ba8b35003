#include "store/builder.h"

#include "store/cluster.h"
#include "store/dealer.h"

enum { MOST_PARTITIONS = 500, TIDY_ROWS = 1 << 19 };

struct Builder {
  Shared shared;
  const char *const *names;
  int dimension_count;
  int time_column;
  int time_depth; /* how many levels of time the partitions tell apart */
  Dealer *dealer;
};

static void builder_destroy(void *object) { shared_release(((Builder *)object)->dealer); }

/* The finest level above the leaves that does not have too many periods: months, in most calendars. */
static int partition_level(const Outline *time) {
  int32_t periods[OUTLINE_MAX_LEVELS] = {0};
  for (int32_t m = 0; m < time->count; m++) periods[outline_level(time, m)]++;
  int level = time->shape.leaf_level - 1;
  while (level >= 0 && periods[level] > MOST_PARTITIONS) level--;
  return level;
}

Builder *builder_new(Job *job, const char *const *names, int column_count, int dimension_count, int time_column,
                     const Outline *time, bool slims) {
  Builder *builder = job_new(job, sizeof *builder, builder_destroy);
  if (!builder) return NULL;
  builder->names = names;
  builder->dimension_count = dimension_count;
  builder->time_column = time_column;
  builder->time_depth = time_column < 0 || time->count == 0 ? 0 : partition_level(time) + 1;
  const Grouping *partitions = builder->time_depth > 0 ? grouping_by_level(job, time, builder->time_depth - 1) : NULL;
  /* Other ids keep their width, as unfolding them slows a filtered scan by a tenth. */
  int first_slim = slims ? dimension_count : DEALER_NONE_SLIM;
  builder->dealer = shared_retain(dealer_new(job, names, column_count, time_column, partitions, first_slim));
  return job_failed(job) ? NULL : builder;
}

bool builder_append(Job *job, Builder *builder, Frames batches, size_t rows_to_come) {
  return dealer_add(job, builder->dealer, batches, rows_to_come);
}

typedef struct Finishing {
  const Outline *const *outlines;
  const int32_t *const *final_ids;
  Clustering clustering;
  Frames *segments;
  /* By worker, for the largest segment. Taken anew for each, it would touch all the room that their columns give up. */
  void *scratch[WORKERS_MAX];
} Finishing;

/* In place, unless the ids need a wider type. */
static bool give_final_ids(Job *job, Vector *vector, const int32_t *final_ids, const Outline *outline) {
  VectorType needed = vector_type_for(outline->count - 1), type = needed > vector->type ? needed : vector->type;
  if (!vector_reshape(job, vector, type, 0, vector->count)) return false;
  for (size_t start = 0; start < vector->count; start += JOB_BLOCK_ROWS) {
    int32_t ids[JOB_BLOCK_ROWS];
    Span span = vector_block(job, start, vector->count);
    vector_read_ids(vector, span, ids);
    for (size_t i = 0; i < span.count; i++) ids[i] = final_ids[ids[i]];
    vector_read(&(Vector){.type = VECTOR_I32, .data = ids}, vector_span(job, 0, span.count), type, 0,
                vector_view(vector, start, span.count).data);
  }
  return vector_seal(job, vector) != NULL;
}

static bool finish_segment(Job *job, void *context, size_t index, int worker) {
  Finishing *finishing = context;
  Frame *facts = finishing->segments->items[index];
  for (int d = 0; finishing->final_ids && d < finishing->clustering.dimension_count; d++) {
    const int32_t *final_ids = finishing->final_ids[d];
    if (final_ids && !give_final_ids(job, facts->columns[d].vector, final_ids, finishing->outlines[d])) return false;
  }
  return cluster_segment(job, &finishing->clustering, facts, finishing->scratch[worker]) != NULL;
}

bool builder_finish(Job *job, Builder *builder, const Outline *const *outlines, const int32_t *const *final_ids,
                    Frames *segments) {
  if (!dealer_close(job, builder->dealer, segments)) return false;
  size_t rows = frame_total_rows(*segments), largest = 0;
  for (size_t s = 0; s < segments->count; s++) {
    if (segments->items[s]->rows > largest) largest = segments->items[s]->rows;
  }
  if (rows >= TIDY_ROWS) memory_give_back();
  int settled[BUILDER_MAX_DIMENSIONS] = {0};
  if (builder->time_column >= 0) settled[builder->time_column] = builder->time_depth;
  Finishing finishing = {outlines, final_ids, {.dimension_count = builder->dimension_count}, segments, {0}};
  bool worth_sorting = largest > job->engine.block_rows;
  Job branch = job_branch(job);
  if (worth_sorting)
    (void)cluster_plan(&branch, &finishing.clustering, outlines, settled, builder->dimension_count, rows);
  for (int w = 0; w < job_workers(job, segments->count, rows); w++)
    finishing.scratch[w] = job_alloc(&branch, largest, CLUSTER_SCRATCH_BYTES);
  bool finished = !job_failed(job) && job_parallel(job, segments->count, rows, finish_segment, &finishing);
  job_end(&branch);
  if (rows >= TIDY_ROWS) memory_give_back();
  return finished;
}
