/* Turns rows of facts into segments: frames that are partitioned by time, clustered, and cut into blocks. */
#ifndef STORE_BUILDER_H
#define STORE_BUILDER_H

#include "frame/frame.h"
#include "outline/outline.h"

enum { BUILDER_MAX_DIMENSIONS = 64 };

typedef struct Builder Builder;

/* `names` lists the columns: `dimension_count` of member ids, then the values. It must outlive the builder.
 * `time_column` is the dimension to partition by, with the outline `time`, or -1. Its ids must be final.
 * `slims` suits segments that stay in memory: see column/slim.h. */
Builder *builder_new(Job *job, const char *const *names, int column_count, int dimension_count, int time_column,
                     const Outline *time, bool slims);

/* As `dealer_add`. */
bool builder_append(Job *job, Builder *builder, Frames batches, size_t rows_to_come);

/* `outlines` has one for each dimension, or NULL where its ids are an attribute's codes. Where `final_ids[d]` is not
 * NULL, the ids that were appended for dimension `d` are indexes into it. The builder is left empty. */
bool builder_finish(Job *job, Builder *builder, const Outline *const *outlines, const int32_t *const *final_ids,
                    Frames *segments);

#endif
