#include "column/arithmetic.h"

#include "column/arithmetic_kernels.h"

#include <math.h>

/* Bounds are rounded, so they must keep clear of the limits that they stand for. */
#define SAFE_MANTISSA (NUMBER_MANTISSA_LIMIT * 0.999)
#define SAFE_DOUBLE 1e308

/* A double is within this share of the decimal that it stands for, and up to here that is well under half a step. */
#define DOUBT 1e-15
#define MOST_STEPS 1e14

static const Numbers FAILURE = {0};

static Numbers numbers_from_cells(Job *job, const Number *cells, size_t count, bool exact) {
  return exact ? (Numbers){.count = count, .cells = cells} : numbers_of(vector_from_numbers(job, cells, count));
}

static Numbers constant_of(Job *job, Number number, size_t count) {
  return (Numbers){.count = count, .vector = vector_from_numbers(job, &number, 1), .constant = true};
}

static bool has_doubles(Numbers a, Numbers b) { return a.vector->type == VECTOR_F64 || b.vector->type == VECTOR_F64; }

/* The integers that a kernel can hold them in. False if there are none. */
static bool fit_integers(VectorShape *shape) {
  shape->type = shape->magnitude <= VECTOR_I64_LIMIT ? VECTOR_I64 : VECTOR_I128;
  return shape->magnitude <= SAFE_MANTISSA && shape->scale <= NUMBER_MAX_SCALE;
}

/* What can hold both in a kernel. False if they must go a cell at a time. */
static bool common_shape(Numbers a, Numbers b, VectorShape *shape) {
  if (!a.vector || !b.vector) return false;
  *shape = vector_shape_with(vector_shape_with((VectorShape){0}, a.vector), b.vector);
  return shape->type == VECTOR_F64 ? has_doubles(a, b) : fit_integers(shape);
}

/* Copies the cells only if they are not of this type and scale already. */
static const void *cells_as(Job *job, const Vector *vector, VectorType type, int scale) {
  if (vector->type == type && vector->scale == scale && !vector_is_slim(vector)) return vector->data;
  void *cells = job_alloc(job, vector->count, vector_width(type));
  if (cells) vector_read(vector, vector_span(job, 0, vector->count), type, scale, cells);
  return cells;
}

static bool pair_up(Job *job, VectorType type, Numbers a, int a_scale, Numbers b, int b_scale, Pairs *pairs) {
  *pairs = (Pairs){type,       a.count,    cells_as(job, a.vector, type, a_scale),      NULL,
                   a.constant, b.constant, !a.vector->has_empty && !b.vector->has_empty};
  pairs->b = a.vector == b.vector && a_scale == b_scale ? pairs->a : cells_as(job, b.vector, type, b_scale);
  return pairs->a && pairs->b;
}

static Vector *result_for(Job *job, VectorShape shape, Numbers a, Numbers b) {
  Vector *result = vector_new(job, shape.type, shape.scale, a.count);
  if (!result) return NULL;
  result->magnitude = shape.magnitude;
  result->has_empty = a.vector->has_empty || b.vector->has_empty;
  return result;
}

/* Runs the integer kernel on operands at the given scales. The shape is the caller's promise, and holds them too. */
static Numbers in_integers(Job *job, ArithmeticOp op, Numbers a, int a_scale, Numbers b, int b_scale,
                           VectorShape shape) {
  Pairs pairs;
  Vector *result = result_for(job, shape, a, b);
  if (!result || !pair_up(job, shape.type, a, a_scale, b, b_scale, &pairs)) return FAILURE;
  arithmetic_on_pairs(job->engine.simd, op, &pairs, result->data);
  result->has_empty |= op == ARITHMETIC_FLOOR_DIVIDE || op == ARITHMETIC_MODULO;
  return numbers_of(result);
}

/* For a row whose result was not finite. */
static bool note_overflow(Job *job, ArithmeticOp op, Numbers a, Numbers b, size_t row, bool **overflows) {
  if (!arithmetic_overflowed(op, number_to_double(numbers_cell(a, row)), number_to_double(numbers_cell(b, row))))
    return true;
  if (!*overflows) *overflows = job_zeroed(job, a.count, sizeof **overflows);
  if (*overflows) (*overflows)[row] = true;
  return *overflows != NULL;
}

static double size_of(const Vector *vector) { return vector->magnitude / (double)NUMBER_POWERS[vector->scale]; }

/* Infinite where only the results can tell. */
static double bound_on_doubles(ArithmeticOp op, Numbers a, Numbers b) {
  switch (op) {
  case ARITHMETIC_ADD:
  case ARITHMETIC_SUBTRACT: return size_of(a.vector) + size_of(b.vector);
  case ARITHMETIC_MULTIPLY: return size_of(a.vector) * size_of(b.vector);
  case ARITHMETIC_MIN:
  case ARITHMETIC_MAX:
  case ARITHMETIC_ABS: return fmax(size_of(a.vector), size_of(b.vector));
  default: return HUGE_VAL;
  }
}

static Numbers in_doubles(Job *job, ArithmeticOp op, Numbers a, Numbers b) {
  Pairs pairs;
  Vector *result = result_for(job, (VectorShape){VECTOR_F64, 0, bound_on_doubles(op, a, b)}, a, b);
  if (!result || !pair_up(job, VECTOR_F64, a, 0, b, 0, &pairs)) return FAILURE;
  arithmetic_on_pairs(job->engine.simd, op, &pairs, result->data);
  if (result->magnitude < SAFE_DOUBLE) return numbers_of(result);
  double *cells = result->data;
  bool *overflows = NULL, any_infinite = arithmetic_any_infinite(job->engine.simd, cells, a.count);
  for (size_t i = 0; any_infinite && i < a.count; i++) {
    if (!isinf(cells[i])) continue;
    cells[i] = NAN;
    if (!note_overflow(job, op, a, b, i, &overflows)) return FAILURE;
  }
  result->magnitude = HUGE_VAL;
  result->has_empty = true;
  return (Numbers){.count = a.count, .vector = result, .overflows = overflows};
}

/* Divides the integers at one scale, so that each quotient is rounded only once. */
static Numbers divide_in_doubles(Job *job, Numbers a, Numbers b, VectorShape common) {
  Pairs pairs;
  if (!pair_up(job, common.type, a, common.scale, b, common.scale, &pairs)) return FAILURE;
  Vector left = {.type = common.type, .has_empty = true, .magnitude = common.magnitude}, right = left;
  left.count = a.vector->count;
  left.data = (void *)pairs.a;
  right.count = b.vector->count;
  right.data = (void *)pairs.b;
  a.vector = &left;
  b.vector = &right;
  return in_doubles(job, ARITHMETIC_DIVIDE, a, b);
}

/* The same numbers in a vector, where each may be only the nearest double. */
static Numbers approximated(Job *job, Numbers numbers) {
  if (numbers.vector) return numbers;
  Vector *reals = vector_new(job, VECTOR_F64, 0, numbers.count);
  if (!reals) return FAILURE;
  for (size_t i = 0; i < numbers.count; i++) ((double *)reals->data)[i] = number_to_double(numbers.cells[i]);
  reals->magnitude = HUGE_VAL;
  reals->has_empty = true;
  return numbers_of(reals);
}

static bool mostly_doubles(Numbers numbers) {
  if (numbers.vector) return numbers.vector->type == VECTOR_F64;
  size_t doubles = 0;
  for (size_t i = 0; i < numbers.count; i++) doubles += numbers.cells[i].kind == NUMBER_DOUBLE;
  return doubles > numbers.count / 4;
}

static inline bool is_no_decimal(const Numbers *numbers, size_t row) {
  if (numbers->cells) return numbers->cells[row].kind == NUMBER_DOUBLE;
  if (numbers->vector->type != VECTOR_F64) return false;
  double real = ((const double *)numbers->vector->data)[numbers->constant ? 0 : row];
  return !isnan(real) && !number_stands_for_decimal(real);
}

/* The kernel's results, which hold for each row where an operand is no decimal. NULL if they would be of little use. */
static const double *results_for_doubles(Job *job, ArithmeticOp op, Numbers a, Numbers b) {
  if (op > ARITHMETIC_DIVIDE || (!mostly_doubles(a) && !mostly_doubles(b))) return NULL;
  a = approximated(job, a);
  b = approximated(job, b);
  const Vector *results = a.vector && b.vector ? in_doubles(job, op, a, b).vector : NULL;
  return results ? results->data : NULL;
}

static Numbers by_cell(Job *job, ArithmeticOp op, Numbers a, Numbers b, bool exact) {
  Number *cells = job_alloc(job, a.count, sizeof *cells);
  if (!cells) return FAILURE;
  VectorShape common;
  bool may_give_up = !exact && op == ARITHMETIC_DIVIDE && common_shape(a, b, &common) && common.type == VECTOR_I64;
  bool *overflows = NULL;
  const double *reals = results_for_doubles(job, op, a, b);
  for (size_t i = 0; i < a.count; i++) {
    if (reals && !isnan(reals[i]) && (is_no_decimal(&a, i) || is_no_decimal(&b, i))) {
      cells[i] = (Number){.kind = NUMBER_DOUBLE, .real = reals[i]};
      continue;
    }
    cells[i] = arithmetic_on_numbers(op, numbers_cell(a, i), numbers_cell(b, i));
    if (may_give_up && cells[i].kind == NUMBER_DOUBLE) return divide_in_doubles(job, a, b, common);
    if (cells[i].kind == NUMBER_EMPTY && !note_overflow(job, op, a, b, i, &overflows)) return FAILURE;
  }
  Numbers result = numbers_from_cells(job, cells, a.count, exact);
  result.overflows = overflows;
  return result;
}

/* Products with too many places. Once one of them is no decimal, each is the double nearest to it. */
static Numbers multiply_finely(Job *job, Numbers a, Numbers b, int scale) {
  Numbers wide =
      in_integers(job, ARITHMETIC_MULTIPLY, a, a.vector->scale, b, b.vector->scale, (VectorShape){.type = VECTOR_I128});
  if (!wide.vector) return FAILURE;
  const Wide *products = wide.vector->data;
  size_t decimals = 0;
  while (decimals < a.count &&
         (products[decimals] == VECTOR_EMPTY_I128 || products[decimals] % NUMBER_POWERS[scale - NUMBER_MAX_SCALE] == 0))
    decimals++;
  if (decimals == a.count) return by_cell(job, ARITHMETIC_MULTIPLY, a, b, false);
  Vector *result = result_for(job, (VectorShape){VECTOR_F64, 0, bound_on_doubles(ARITHMETIC_MULTIPLY, a, b)}, a, b);
  for (size_t i = 0; result && i < a.count; i++)
    ((double *)result->data)[i] = products[i] == VECTOR_EMPTY_I128 ? NAN : number_decimal_to_double(products[i], scale);
  return numbers_of(result);
}

static Numbers multiply(Job *job, Numbers a, Numbers b, bool exact) {
  const Vector *left = a.vector, *right = b.vector;
  /* A factor that is all zeros must not narrow the other. */
  VectorShape product = {VECTOR_I64, left->scale + right->scale, fmax(left->magnitude, 1) * fmax(right->magnitude, 1)};
  if (fit_integers(&product)) return in_integers(job, ARITHMETIC_MULTIPLY, a, left->scale, b, right->scale, product);
  if (!exact && product.magnitude <= SAFE_MANTISSA) return multiply_finely(job, a, b, product.scale);
  return by_cell(job, ARITHMETIC_MULTIPLY, a, b, exact);
}

static bool are_signs(Numbers numbers) {
  const Vector *vector = numbers.vector;
  if (numbers.constant || vector->type != VECTOR_I8 || vector->scale != 0 || vector->magnitude > 1) return false;
  return !vector_is_slim(vector) && !memchr(vector->data, 0, vector->count);
}

/* Dividing by 100 is multiplying by 0.01, which needs no search for an even quotient. */
static Numbers divide(Job *job, Numbers a, Numbers b, bool exact) {
  bool narrow = a.vector->type <= VECTOR_I64 && b.vector->type <= VECTOR_I64;
  if (narrow && are_signs(b)) return multiply(job, a, b, exact);
  Number inverse = narrow && b.constant ? number_divide(number_decimal(1, 0), numbers_cell(b, 0)) : number_empty();
  if (inverse.kind != NUMBER_DECIMAL) return by_cell(job, ARITHMETIC_DIVIDE, a, b, exact);
  Numbers inverses = constant_of(job, inverse, a.count);
  return inverses.vector ? multiply(job, a, inverses, exact) : FAILURE;
}

/* Rounds by the nearest doubles, and a cell at a time only where one is too near a half to tell. */
static Numbers round_doubles(Job *job, Numbers a, Numbers b, bool exact) {
  double digits = b.constant ? number_to_double(numbers_cell(b, 0)) : NAN;
  if (!(digits >= 0 && digits <= NUMBER_MAX_SCALE) || a.constant || !mostly_doubles(a))
    return by_cell(job, ARITHMETIC_ROUND, a, b, exact);
  const Vector *reals = approximated(job, a).vector;
  Vector *rounded = reals ? vector_new(job, VECTOR_I64, (int)digits, a.count) : NULL;
  if (!rounded) return FAILURE;
  int64_t *steps = rounded->data;
  double power = (double)NUMBER_POWERS[rounded->scale];
  for (size_t i = 0; i < a.count; i++) {
    double scaled = ((const double *)reals->data)[i] * power;
    if (fabs(scaled) > MOST_STEPS) return by_cell(job, ARITHMETIC_ROUND, a, b, exact);
    steps[i] = isnan(scaled) ? VECTOR_EMPTY_I64 : (int64_t)(scaled + copysign(0.5, scaled));
    if (isnan(scaled) || 0.5 - fabs(scaled - (double)steps[i]) > fabs(scaled) * DOUBT) continue;
    Number cell = arithmetic_on_numbers(ARITHMETIC_ROUND, numbers_cell(a, i), numbers_cell(b, i));
    steps[i] = (int64_t)cell.mantissa * NUMBER_POWERS[rounded->scale - cell.scale];
  }
  return numbers_of(vector_seal(job, rounded));
}

static Numbers round_to(Job *job, Numbers a, Numbers b, bool exact) {
  double digits = b.constant ? number_to_double(numbers_cell(b, 0)) : NAN;
  VectorShape rounded = {.magnitude = a.vector->magnitude};
  if (!(digits >= 0) || !fit_integers(&rounded)) return by_cell(job, ARITHMETIC_ROUND, a, b, exact);
  rounded.scale = digits < a.vector->scale ? (int)digits : a.vector->scale;
  int64_t step = NUMBER_POWERS[a.vector->scale - rounded.scale];
  rounded.magnitude = ceil(rounded.magnitude / (double)step);
  Numbers steps = constant_of(job, number_decimal(step, 0), a.count);
  return steps.vector ? in_integers(job, ARITHMETIC_ROUND, a, a.vector->scale, steps, 0, rounded) : FAILURE;
}

/* Both operands are vectors of integers. */
static Numbers apply_to_integers(Job *job, ArithmeticOp op, Numbers a, Numbers b, bool exact) {
  if (op == ARITHMETIC_MULTIPLY) return multiply(job, a, b, exact);
  if (op == ARITHMETIC_DIVIDE) return divide(job, a, b, exact);
  if (op == ARITHMETIC_ROUND) return round_to(job, a, b, exact);
  VectorShape common;
  if (op == ARITHMETIC_POWER || !common_shape(a, b, &common)) return by_cell(job, op, a, b, exact);
  VectorShape result = common;
  if (op == ARITHMETIC_FLOOR_DIVIDE) result.scale = 0;
  if (op == ARITHMETIC_ADD || op == ARITHMETIC_SUBTRACT) {
    result.magnitude = a.vector->magnitude * (double)NUMBER_POWERS[common.scale - a.vector->scale] +
                       b.vector->magnitude * (double)NUMBER_POWERS[common.scale - b.vector->scale];
  }
  if (!fit_integers(&result)) return by_cell(job, op, a, b, exact);
  return in_integers(job, op, a, common.scale, b, common.scale, result);
}

Numbers arithmetic_apply(Job *job, ArithmeticOp op, Numbers a, Numbers b, bool exact) {
  if (op == ARITHMETIC_ROUND && (!a.vector || !b.vector || has_doubles(a, b))) return round_doubles(job, a, b, exact);
  if (!a.vector || !b.vector || op == ARITHMETIC_SIGN) return by_cell(job, op, a, b, exact);
  if (op >= ARITHMETIC_SQRT) return in_doubles(job, op, a, b);
  if (!has_doubles(a, b)) return apply_to_integers(job, op, a, b, exact);
  bool rounds = op == ARITHMETIC_FLOOR_DIVIDE || op == ARITHMETIC_MODULO;
  return exact || rounds ? by_cell(job, op, a, b, exact) : in_doubles(job, op, a, b);
}

Numbers arithmetic_choose(Job *job, const Truth *conditions, Numbers a, Numbers b, bool exact) {
  VectorShape shape;
  if (!common_shape(a, b, &shape) || (shape.type == VECTOR_F64 && exact)) {
    Number *cells = job_alloc(job, a.count, sizeof *cells);
    for (size_t i = 0; cells && i < a.count; i++) cells[i] = numbers_cell(conditions[i] == TRUTH_TRUE ? a : b, i);
    return cells ? numbers_from_cells(job, cells, a.count, exact) : FAILURE;
  }
  Pairs pairs;
  Vector *chosen = result_for(job, shape, a, b);
  if (!chosen || !pair_up(job, shape.type, a, shape.scale, b, shape.scale, &pairs)) return FAILURE;
  arithmetic_choose_pairs(job->engine.simd, conditions, &pairs, chosen->data);
  return numbers_of(chosen);
}

Truth *arithmetic_compare(Job *job, unsigned accepted, Numbers a, Numbers b) {
  Truth *truths = job_alloc(job, a.count, sizeof *truths);
  if (!truths) return NULL;
  VectorShape shape;
  if (common_shape(a, b, &shape)) {
    Pairs pairs;
    if (!pair_up(job, shape.type, a, shape.scale, b, shape.scale, &pairs)) return NULL;
    arithmetic_compare_pairs(job->engine.simd, accepted, &pairs, truths);
    return truths;
  }
  /* Rounding keeps order, so only numbers with the same nearest double need a closer look. */
  const Truth *ties = NULL;
  if (mostly_doubles(a) || mostly_doubles(b)) {
    Pairs pairs;
    Numbers left = approximated(job, a), right = approximated(job, b);
    Truth *equal = job_alloc(job, a.count, sizeof *equal);
    if (!left.vector || !right.vector || !equal || !pair_up(job, VECTOR_F64, left, 0, right, 0, &pairs)) return NULL;
    arithmetic_compare_pairs(job->engine.simd, accepted, &pairs, truths);
    arithmetic_compare_pairs(job->engine.simd, ORDER_EQUAL, &pairs, equal);
    ties = equal;
  }
  for (size_t i = 0; i < a.count; i++) {
    if (ties && ties[i] != TRUTH_TRUE) continue;
    Number x = numbers_cell(a, i), y = numbers_cell(b, i);
    truths[i] =
        x.kind == NUMBER_EMPTY || y.kind == NUMBER_EMPTY ? TRUTH_FALSE : truth_of_order(number_compare(x, y), accepted);
  }
  return truths;
}

/* Only an empty cell differs from itself. */
Truth *arithmetic_presence(Job *job, Numbers numbers) {
  Truth *truths = arithmetic_compare(job, ORDER_EQUAL, numbers, numbers);
  for (size_t i = 0; truths && i < numbers.count; i++) truths[i] = truths[i] == TRUTH_TRUE ? TRUTH_TRUE : TRUTH_EMPTY;
  return truths;
}
