#include "equations/equations.h"

#include "base/dictionary.h"

Operand **equations_operands(Job *job, const Frame *frame, Equations equations, bool simultaneous) {
  Dictionary *names = dictionary_new(job);
  Operand **operands = job_alloc(job, (size_t)equations.count, sizeof(Operand *));
  for (int e = 0; e < equations.count && !job_failed(job); e++)
    (void)dictionary_add(job, names, text_of(equations.names[e]));
  for (int e = 0; e < equations.count && !job_failed(job); e++) {
    const Expression *expression = equations.expressions[e];
    operands[e] = job_alloc(job, (size_t)expression_input_count(expression), sizeof(Operand));
    for (int i = 0; operands[e] && i < expression_input_count(expression); i++) {
      const char *name = expression_input_name(expression, i);
      int32_t equation = dictionary_find(names, text_of(name));
      bool is_column = equation < 0 || (!simultaneous && equation >= e);
      const Vector *column = is_column ? frame_vector(job, frame, name) : NULL;
      operands[e][i] = (Operand){column ? (int32_t)(frame_find(frame, name) - frame->columns) : equation, column};
    }
  }
  return job_failed(job) ? NULL : operands;
}
