#include "base/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Waking a thread costs about as much as scanning this many blocks. */
enum { BLOCKS_PER_WORKER = 32 };

enum { HUGE_PAGE = 2 << 20 };

typedef struct Holding {
  struct Holding *next;
  const void *shared; /* NULL where scratch memory follows instead */
} Holding;

Job job_branch(const Job *job) { return (Job){.engine = job->engine, .error = job->error}; }

void job_end(Job *job) {
  Holding *holding = atomic_exchange(&job->holdings, NULL);
  while (holding) {
    Holding *next = holding->next;
    shared_release(holding->shared);
    memory_free(holding);
    holding = next;
  }
}

void job_record_error(Job *job, const char *format, ...) {
  if (atomic_exchange(&job->error->failed, true)) return;
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(job->error->message, sizeof job->error->message, format, arguments);
  va_end(arguments);
}

bool job_may_go_on(Job *job) {
  WatchVerdict verdict = watch_check(job->engine.watch);
  return verdict == WATCH_GO_ON || job_fail(job, "%s; nothing was changed", watch_message(verdict));
}

static void *job_checked(Job *job, void *block) {
  if (block) return block;
  job->engine.memory->refused = true;
  job_record_error(job, "not enough memory%s; nothing was changed",
                   job->engine.memory->limit ? " within the limit" : "");
  return NULL;
}

static Holding *job_hold(Job *job, void *(*allocate)(Memory *, size_t, size_t), size_t count, size_t size) {
  if (!job_may_go_on(job)) return NULL;
  bool fits = size == 0 || count <= PTRDIFF_MAX / size;
  Holding *holding = job_checked(job, fits ? allocate(job->engine.memory, 1, sizeof(Holding) + count * size) : NULL);
  if (!holding) return NULL;
  holding->shared = NULL;
  holding->next = atomic_exchange(&job->holdings, holding);
  return holding;
}

void *job_alloc(Job *job, size_t count, size_t size) {
  Holding *holding = job_hold(job, memory_alloc, count, size);
  return holding ? holding + 1 : NULL;
}

void *job_zeroed(Job *job, size_t count, size_t size) {
  Holding *holding = job_hold(job, memory_zeroed, count, size);
  return holding ? holding + 1 : NULL;
}

void *job_new(Job *job, size_t size, void (*destroy)(void *object)) {
  Holding *holding = job_hold(job, memory_alloc, 0, 0);
  Shared *shared = holding ? job_checked(job, memory_zeroed(job->engine.memory, 1, size)) : NULL;
  if (!shared) return NULL;
  shared->references = 1;
  shared->destroy = destroy;
  holding->shared = shared;
  return shared;
}

void *job_keep(Job *job, const void *object) {
  Holding *holding = object ? job_hold(job, memory_alloc, 0, 0) : NULL;
  if (!holding) return NULL;
  holding->shared = shared_retain(object);
  return (void *)object;
}

bool job_resize(Job *job, void *slot, size_t count, size_t size) {
  if (!job_may_go_on(job)) return false;
  void *block;
  memcpy(&block, slot, sizeof block);
  block = job_checked(job, memory_resize(job->engine.memory, block, count, size));
  if (block) memcpy(slot, &block, sizeof block);
  return block != NULL;
}

bool job_own_zeroed(Job *job, void *slot, size_t count, size_t size) {
  void *block = job_may_go_on(job) ? job_checked(job, memory_zeroed(job->engine.memory, count, size)) : NULL;
  memcpy(slot, &block, sizeof block);
  return block != NULL;
}

bool job_copy_string(Job *job, char **slot, const char *string) {
  size_t size = strlen(string) + 1;
  if (!job_resize(job, slot, size, 1)) return false;
  memcpy(*slot, string, size);
  return true;
}

typedef struct Queue {
  Job *job;
  JobTask *task;
  void *context;
  size_t tasks;
  atomic_size_t next;
} Queue;

static void job_serve(void *context, int worker) {
  Queue *queue = context;
  for (size_t task = queue->next++; task < queue->tasks && !job_failed(queue->job); task = queue->next++) {
    if (!job_may_go_on(queue->job)) return;
    Job branch = job_branch(queue->job);
    (void)queue->task(&branch, queue->context, task, worker);
    job_end(&branch);
  }
}

int job_workers(const Job *job, size_t tasks, size_t rows) {
  size_t worthwhile = 1 + rows / ((size_t)BLOCKS_PER_WORKER * job->engine.block_rows);
  size_t count = tasks < worthwhile ? tasks : worthwhile;
  return count < 1 ? 1 : count < (size_t)job->engine.threads ? (int)count : job->engine.threads;
}

bool job_parallel(Job *job, size_t tasks, size_t rows, JobTask *task, void *context) {
  Queue queue = {.job = job, .task = task, .context = context, .tasks = tasks};
  workers_run(job->engine.workers, job_workers(job, tasks, rows), job_serve, &queue);
  return !job_failed(job);
}

typedef struct Provision {
  char *bytes;
  size_t length;
  size_t lead; /* from the start of the huge page that it begins in */
} Provision;

static bool provide_part(Job *job, void *context, size_t part, int worker) {
  (void)job;
  (void)worker;
  const Provision *provision = context;
  size_t start = part ? part * HUGE_PAGE - provision->lead : 0, end = (part + 1) * HUGE_PAGE - provision->lead;
  memory_provide(provision->bytes + start, (end < provision->length ? end : provision->length) - start);
  return true;
}

void *job_provide(Job *job, void *bytes, size_t length) {
  Provision provision = {bytes, length, (uintptr_t)bytes % HUGE_PAGE};
  if (bytes && length >= HUGE_PAGE / 2)
    (void)job_parallel(job, (provision.lead + length - 1) / HUGE_PAGE + 1, length, provide_part, &provision);
  return bytes;
}
