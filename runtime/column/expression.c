/* Runs an expression's steps over a batch. Each step makes the form that is natural to it, then any others wanted. */
#include "column/expression_program.h"
#include "column/expression_text.h"

/* Its numbers and truths are freed once the next step has used them, so a long formula stays in the cache. Texts
 * point into one another, and belong to the caller's job. */
typedef struct Value {
  Job job;
  Numbers numbers;
  const Text *texts;
  const Truth *truths;
  const bool *overflows; /* by row, in this step or one that it relies on; NULL where there are none */
} Value;

typedef struct Evaluation {
  Job *job;
  ExpressionBatch batch;
  bool has_texts;
} Evaluation;

static bool read_input(const Evaluation *evaluation, const Step *step, Value *value) {
  ExpressionBatch batch = evaluation->batch;
  ExpressionCells cells = batch.inputs[step->input];
  if (cells.texts) value->texts = cells.texts + batch.start;
  if (!cells.numbers) return true;
  value->numbers = numbers_of(cells.numbers);
  if (cells.numbers->count == batch.count && batch.start == 0) return true;
  Vector *view = job_alloc(&value->job, 1, sizeof *view);
  if (!view) return false;
  *view = vector_view(cells.numbers, batch.start, batch.count);
  value->numbers = numbers_of(view);
  return true;
}

static Numbers numbers_from_truths(Job *job, const Truth *truths, size_t count) {
  Vector *vector = vector_new(job, VECTOR_I8, 0, count);
  if (!vector) return numbers_of(NULL);
  int8_t *cells = vector->data;
  for (size_t i = 0; i < count; i++) cells[i] = (int8_t)(truths[i] == TRUTH_EMPTY ? INT8_MIN : truths[i] == TRUTH_TRUE);
  vector->magnitude = 1;
  vector->has_empty = true;
  return numbers_of(vector);
}

static Truth *constant_truths(Job *job, Truth truth, size_t count) {
  Truth *truths = job_alloc(job, count, sizeof *truths);
  return truths ? memset(truths, truth, count) : NULL;
}

static Truth *negate(Job *job, const Truth *operand, size_t count) {
  Truth *truths = job_alloc(job, count, sizeof *truths);
  for (size_t i = 0; truths && i < count; i++) truths[i] = operand[i] == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
  return truths;
}

static Truth *compare(const Evaluation *evaluation, Job *job, const Step *step, const Value *a, const Value *b) {
  size_t count = evaluation->batch.count;
  unsigned accepted = (unsigned)step->variant;
  bool as_text = step->compared_as == WANT_TEXTS;
  Truth *truths =
      as_text ? job_alloc(job, count, sizeof *truths) : arithmetic_compare(job, accepted, a->numbers, b->numbers);
  if (!truths || step->compared_as == WANT_NUMBERS || (!as_text && !evaluation->has_texts)) return truths;
  const Truth *both_numbers =
      as_text ? NULL : arithmetic_compare(job, ORDER_LESS | ORDER_EQUAL | ORDER_GREATER, a->numbers, b->numbers);
  if (!as_text && !both_numbers) return NULL;
  for (size_t i = 0; i < count; i++) {
    if (as_text || both_numbers[i] != TRUTH_TRUE) truths[i] = texts_compare(accepted, a->texts[i], b->texts[i]);
  }
  return truths;
}

static const Text *join(const Evaluation *evaluation, Job *job, const Value *operands, int count) {
  const Text **parts = job_alloc(job, (size_t)count, sizeof *parts);
  for (int part = 0; parts && part < count; part++) parts[part] = operands[part].texts;
  return parts ? texts_join(evaluation->job, parts, count, evaluation->batch.count) : NULL;
}

static void choose(const Evaluation *evaluation, unsigned wants, const Truth *conditions, const Value *a,
                   const Value *b, Value *value) {
  size_t count = evaluation->batch.count;
  if (wants & WANT_NUMBERS)
    value->numbers = arithmetic_choose(&value->job, conditions, a->numbers, b->numbers, wants & WANT_EXACT);
  if (wants & WANT_TEXTS) value->texts = texts_choose(evaluation->job, conditions, a->texts, b->texts, count);
  if (!(wants & WANT_TRUTHS)) return;
  Truth *truths = job_alloc(&value->job, count, sizeof *truths);
  for (size_t i = 0; truths && i < count; i++) truths[i] = conditions[i] == TRUTH_TRUE ? a->truths[i] : b->truths[i];
  value->truths = truths;
}

/* Where the left of `and` is not true, it is the result: 0 or empty as a number, and no text. */
static void conjoin(const Evaluation *evaluation, unsigned wants, const Value *left, const Value *right, Value *value) {
  Value otherwise = {.truths = left->truths};
  if (wants & WANT_NUMBERS) otherwise.numbers = numbers_from_truths(&value->job, left->truths, evaluation->batch.count);
  if (wants & WANT_TEXTS) otherwise.texts = texts_constant(&value->job, text_of(""), evaluation->batch.count);
  if (!job_failed(evaluation->job)) choose(evaluation, wants, left->truths, right, &otherwise, value);
}

static bool compute(const Evaluation *evaluation, const Step *step, unsigned wants, const Value *operands,
                    Value *value) {
  Job *job = &value->job;
  size_t count = evaluation->batch.count;
  unsigned chosen = step->may_be == MAY_BE_BOOLEAN ? WANT_TRUTHS : wants;
  switch (step->kind) {
  case STEP_INPUT: return read_input(evaluation, step, value);
  case STEP_NUMBER: value->numbers = (Numbers){.count = count, .vector = step->number, .constant = true}; break;
  case STEP_TEXT: value->texts = texts_constant(evaluation->job, step->text, count); break;
  case STEP_TRUTH: value->truths = constant_truths(job, (Truth)step->variant, count); break;
  case STEP_NOT: value->truths = negate(job, operands[0].truths, count); break;
  case STEP_AND: conjoin(evaluation, chosen, &operands[0], &operands[1], value); break;
  case STEP_OR: choose(evaluation, chosen, operands[0].truths, &operands[0], &operands[1], value); break;
  case STEP_IF: choose(evaluation, chosen, operands[0].truths, &operands[1], &operands[2], value); break;
  case STEP_JOIN: value->texts = join(evaluation, job, operands, step->operands); break;
  case STEP_COMPARE: value->truths = compare(evaluation, job, step, &operands[0], &operands[1]); break;
  case STEP_ARITHMETIC:
    value->numbers = arithmetic_apply(job, step->variant, operands[0].numbers, operands[step->operands - 1].numbers,
                                      wants & WANT_EXACT);
    break;
  }
  return !job_failed(job);
}

/* Every branch is computed for every row, but a row relies only on those that it takes. */
static bool relies_on(const Step *step, const Value *operands, int operand, size_t row) {
  if (operand == 0 || (step->kind != STEP_IF && step->kind != STEP_AND && step->kind != STEP_OR)) return true;
  return (operands[0].truths[row] == TRUTH_TRUE) == (operand == 1 && step->kind != STEP_OR);
}

static bool inherit_overflows(const Step *step, const Value *operands, size_t count, Value *value) {
  bool *overflows = (bool *)value->numbers.overflows;
  for (int operand = 0; operand < step->operands; operand++) {
    const bool *inherited = operands[operand].overflows;
    if (!inherited) continue;
    if (!overflows) overflows = job_zeroed(&value->job, count, sizeof *overflows);
    if (!overflows) return false;
    for (size_t i = 0; i < count; i++) overflows[i] |= inherited[i] && relies_on(step, operands, operand, i);
  }
  value->overflows = overflows;
  return true;
}

static bool report_overflows(Job *job, const Expression *expression, ExpressionBatch batch, const bool *overflows) {
  for (size_t i = 0; overflows && i < batch.count; i++) {
    if (!overflows[i]) continue;
    if (!batch.overflows) {
      return job_fail(job, "%s reaches a value beyond 1e308, the largest number; check its inputs, or scale them down",
                      expression->what);
    }
    batch.overflows[i] = true;
  }
  return true;
}

static bool convert(const Evaluation *evaluation, unsigned wants, Value *value) {
  size_t count = evaluation->batch.count;
  bool numeric = numbers_exist(value->numbers);
  if ((wants & WANT_TRUTHS) && !value->truths) {
    value->truths = value->texts ? texts_presence(&value->job, value->texts, count)
                                 : arithmetic_presence(&value->job, value->numbers);
  }
  if ((wants & WANT_TEXTS) && !value->texts) {
    value->texts = numeric ? texts_from_numbers(evaluation->job, value->numbers)
                           : texts_from_truths(evaluation->job, value->truths, count);
  }
  if ((wants & WANT_NUMBERS) && !numeric && value->truths)
    value->numbers = numbers_from_truths(&value->job, value->truths, count);
  return !job_failed(evaluation->job);
}

/* Leaves the result in `value`, whose job the caller ends whether or not it fails. */
static bool evaluate(Job *job, const Expression *expression, ExpressionBatch batch, ExpressionResult result,
                     Value *value) {
  Evaluation evaluation = {job, batch, false};
  for (int input = 0; input < expression_input_count(expression); input++)
    evaluation.has_texts |= batch.inputs[input].texts != NULL;
  *value = (Value){.job = job_branch(job)};
  Value *stack = job_alloc(job, expression->depth, sizeof *stack);
  if (!stack) return false;
  size_t depth = 0;
  bool going = true;
  for (size_t s = 0; going && s < expression->step_count; s++) {
    const Step *step = &expression->steps[s];
    unsigned wants = step->wants[result];
    if (wants & WANT_EITHER) wants |= WANT_NUMBERS | (evaluation.has_texts ? WANT_TEXTS : 0);
    Value made = {.job = job_branch(job)};
    const Value *operands = stack + depth - step->operands;
    going = compute(&evaluation, step, wants, operands, &made) &&
            inherit_overflows(step, operands, batch.count, &made) && convert(&evaluation, wants, &made);
    for (int operand = 0; operand < step->operands; operand++) job_end(&stack[--depth].job);
    stack[depth++] = made;
  }
  while (depth > 1) job_end(&stack[--depth].job);
  *value = stack[0];
  return going && report_overflows(job, expression, batch, value->overflows);
}

/* A bare constant is a single cell, and a bare input only a view of the caller's. */
static Vector *own_vector(Job *job, Numbers numbers, bool bare) {
  const Vector *result = numbers.vector;
  if (!bare) return job_keep(job, result);
  if (numbers.constant) return vector_constant(job, vector_number(result, 0), numbers.count);
  return vector_copy(job, result, 0, numbers.count);
}

Vector *expression_numbers(Job *job, const Expression *expression, ExpressionBatch batch) {
  if (expression_gives_text(expression)) {
    job_record_error(job, "%s gives text where a number is needed; write names in [brackets], not quotes",
                     expression->what);
    return NULL;
  }
  if (batch.count == 0) return vector_new(job, VECTOR_I8, 0, 0);
  Value value;
  Vector *numbers = NULL;
  if (evaluate(job, expression, batch, EXPRESSION_NUMBERS, &value))
    numbers = own_vector(job, value.numbers, expression->step_count == 1);
  job_end(&value.job);
  if (!numbers || !batch.is_passing || expression->step_count == 1 || numbers->type == VECTOR_I128)
    return vector_seal(job, numbers);
  /* Bounds drift away from the cells with each step, and would soon call for wider arithmetic than those need. */
  if (numbers->magnitude > INT32_MAX) vector_measure(job, numbers);
  return numbers;
}

const Text *expression_texts(Job *job, const Expression *expression, ExpressionBatch batch) {
  if (batch.count == 0) return job_alloc(job, 0, sizeof(Text));
  Value value;
  bool evaluated = evaluate(job, expression, batch, EXPRESSION_TEXTS, &value);
  job_end(&value.job);
  return evaluated ? value.texts : NULL;
}

const bool *expression_truths(Job *job, const Expression *expression, ExpressionBatch batch) {
  bool *holds = job_alloc(job, batch.count, sizeof *holds);
  if (!holds || batch.count == 0) return holds;
  Value value;
  bool evaluated = evaluate(job, expression, batch, EXPRESSION_TRUTHS, &value);
  for (size_t i = 0; evaluated && i < batch.count; i++) holds[i] = value.truths[i] == TRUTH_TRUE;
  job_end(&value.job);
  return evaluated ? holds : NULL;
}
