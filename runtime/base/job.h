/* A job is one call into the runtime: its settings, its error, and everything it allocated.
 *
 * J1: a function that takes a job fails by recording an error there and returning false or NULL.
 * J2: whatever it returns belongs to the job, and lives until `job_end` unless someone retains it. So no path that
 *     fails has anything to free. Loops that make much garbage run each turn in a `job_branch`.
 * J3: several threads may use one job at once. The first error wins. */
#ifndef BASE_JOB_H
#define BASE_JOB_H

#include "base/watch.h"
#include "base/workers.h"

enum { JOB_BLOCK_ROWS = 1024, JOB_MESSAGE_SIZE = 2048 };

typedef struct Engine {
  Memory *memory;
  Watch *watch; /* may be NULL */
  Workers *workers;
  int threads;
  bool simd;
  uint32_t block_rows; /* JOB_BLOCK_ROWS, or fewer in tests; other sizes and thresholds scale with it */
} Engine;

typedef struct Error {
  atomic_bool failed;
  char message[JOB_MESSAGE_SIZE];
} Error;

typedef struct Job {
  Engine engine;
  Error *error;
  _Atomic(struct Holding *) holdings;
} Job;

/* A job with the same settings and error, and holdings of its own. */
Job job_branch(const Job *job);
void job_end(Job *job);

__attribute__((format(printf, 2, 3))) void job_record_error(Job *job, const char *format, ...);
#define job_fail(...) (job_record_error(__VA_ARGS__), false)
static inline bool job_failed(const Job *job) { return job->error->failed; }

/* Fails if the work was interrupted or its time is spent. Every allocation and every parallel task asks this, so only
 * a long loop or a wait that has neither needs to. */
bool job_may_go_on(Job *job);

/* Scratch memory, aligned to 16 bytes and followed by MEMORY_PADDING. */
void *job_alloc(Job *job, size_t count, size_t size);
void *job_zeroed(Job *job, size_t count, size_t size);

/* A zeroed object of `size` bytes that begins with a Shared. */
void *job_new(Job *job, size_t size, void (*destroy)(void *object));

/* Gives the job a reference of its own to a shared object, and returns it. NULL passes through. */
void *job_keep(Job *job, const void *object);

/* Allocates or resizes a block that the job does not hold: `slot` is the address of its pointer, in an object whose
 * `destroy` calls `memory_free`. On failure the block is as it was. */
bool job_resize(Job *job, void *slot, size_t count, size_t size);

/* Likewise, for a slot that is empty. */
bool job_own_zeroed(Job *job, void *slot, size_t count, size_t size);
bool job_copy_string(Job *job, char **slot, const char *string);

/* `worker` is below `engine.threads`, and no two tasks run with the same one at once. */
typedef bool JobTask(Job *job, void *context, size_t task, int worker);

/* Runs tasks 0 to `tasks - 1`, started in order, each in a branch that ends with it. `rows` is about how many rows they
 * handle in all: small jobs stay on one thread. */
bool job_parallel(Job *job, size_t tasks, size_t rows, JobTask *task, void *context);

/* For memory that one thread is about to fill. Fresh pages can cost more than the filling, so all share in getting
 * them. NULL passes through. */
void *job_provide(Job *job, void *bytes, size_t length);

/* How many workers `job_parallel` would use. */
int job_workers(const Job *job, size_t tasks, size_t rows);

#endif
