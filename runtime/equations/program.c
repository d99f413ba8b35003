#include "equations/program.h"

enum { BLOCKS_PER_BATCH = 4 };

typedef struct Program {
  Job *owner;
  const Frame *frame;
  Equations equations;
  const bool *kept;
  Operand **operands; /* by equation, then input */
  int *last_readers;  /* by equation */
  int *readers;       /* by column: how many */
  size_t batch_rows;
  Frame **parts; /* by batch */
} Program;

/* A batch's value of an equation, which is freed after its last reader so that the rest stay in the cache. */
typedef struct Result {
  Job job;
  const Vector *vector;
} Result;

typedef struct Batch {
  Job *job;
  Span span;
  Vector *columns; /* views, made when they are first read */
  Result *results;
} Batch;

static bool find_readers(Job *job, Program *program) {
  program->last_readers = job_zeroed(job, (size_t)program->equations.count, sizeof(int));
  program->readers = job_zeroed(job, (size_t)program->frame->column_count, sizeof(int));
  for (int e = 0; e < program->equations.count && !job_failed(job); e++) {
    for (int i = 0; i < expression_input_count(program->equations.expressions[e]); i++) {
      Operand operand = program->operands[e][i];
      if (operand.column)
        program->readers[operand.place]++;
      else
        program->last_readers[operand.place] = e;
    }
  }
  return !job_failed(job);
}

/* Arithmetic is on 64 bits, so a column that several equations read is widened once. */
static const Vector *column_for(const Program *program, const Batch *batch, Operand operand) {
  Vector *view = &batch->columns[operand.place];
  if (view->data || vector_is_slim(view)) return view;
  *view = vector_view(operand.column, batch->span.start, batch->span.count);
  bool widens = view->type < VECTOR_I64 && program->readers[operand.place] > 1;
  int64_t *cells = widens ? job_alloc(batch->job, view->count, sizeof *cells) : NULL;
  if (!cells) return view;
  vector_read(operand.column, batch->span, VECTOR_I64, view->scale, cells);
  view->type = VECTOR_I64;
  view->data = cells;
  view->slim = (Slim){0};
  return view;
}

static void evaluate(const Program *program, const Batch *batch, int e) {
  Result *results = batch->results;
  const Expression *expression = program->equations.expressions[e];
  const Operand *operands = program->operands[e];
  size_t count = (size_t)expression_input_count(expression);
  Job *job = &results[e].job;
  ExpressionCells *inputs = job_zeroed(job, count, sizeof *inputs);
  if (!inputs) return;
  for (size_t i = 0; i < count; i++)
    inputs[i].numbers =
        operands[i].column ? column_for(program, batch, operands[i]) : results[operands[i].place].vector;
  ExpressionBatch rows = {.inputs = inputs, .count = batch->span.count, .is_passing = !program->kept[e]};
  results[e].vector = expression_numbers(job, expression, rows);
  for (size_t i = 0; i < count; i++) {
    if (!operands[i].column && program->last_readers[operands[i].place] == e) job_end(&results[operands[i].place].job);
  }
}

static bool run_batch(Job *job, void *context, size_t index, int worker) {
  (void)worker;
  const Program *program = context;
  size_t start = index * program->batch_rows, left = program->frame->rows - start;
  Span span = vector_span(job, start, left < program->batch_rows ? left : program->batch_rows);
  Result *results = job_alloc(job, (size_t)program->equations.count, sizeof *results);
  Frame *part = program->parts[index] = job_keep(program->owner, frame_new(job, span.count));
  Batch batch = {job, span, job_zeroed(job, (size_t)program->frame->column_count, sizeof(Vector)), results};
  int e = 0;
  for (; e < program->equations.count && !job_failed(job); e++) {
    results[e] = (Result){job_branch(job), NULL};
    evaluate(program, &batch, e);
    if (program->kept[e]) (void)frame_put(job, part, program->equations.names[e], results[e].vector);
  }
  while (e-- > 0) job_end(&results[e].job);
  return !job_failed(job);
}

Frame *program_run(Job *job, const Frame *frame, Equations equations, const bool *kept) {
  Program program = {job, frame, equations, kept, .batch_rows = (size_t)BLOCKS_PER_BATCH * job->engine.block_rows};
  /* Equal batches, in pairs, so that a few of them still share out well. */
  size_t pairs = (frame->rows + 2 * program.batch_rows - 1) / (2 * program.batch_rows);
  if (frame->rows > program.batch_rows) program.batch_rows = (frame->rows + 2 * pairs - 1) / (2 * pairs);
  size_t batches = frame->rows ? (frame->rows - 1) / program.batch_rows + 1 : 1;
  program.parts = job_alloc(job, batches, sizeof(Frame *));
  program.operands = equations_operands(job, frame, equations, false);
  if (!program.parts || !program.operands || !find_readers(job, &program)) return NULL;
  if (!job_parallel(job, batches, frame->rows * (size_t)equations.count, run_batch, &program)) return NULL;
  const Frame *columns = frame_concat(job, (Frames){program.parts, batches});
  Frame *result = columns ? frame_copy(job, frame) : NULL;
  for (int c = 0; result && c < columns->column_count; c++) {
    if (!frame_put(job, result, columns->columns[c].name, columns->columns[c].vector)) return NULL;
  }
  return result;
}
