#include "ingest/mapping.h"

#include "source/cell.h"

#include <stdio.h>

bool mapper_start(Job *job, Mapper *mapper, const Source *source, Batch *batch) {
  *mapper = (Mapper){source, batch, .numbers = job_zeroed(job, (size_t)source->width, sizeof(Vector *))};
  return mapper->numbers != NULL;
}

void mapping_declare(const Mapping *mapping, Source *source, ColumnUse use) {
  if (mapping->formula) {
    for (int i = 0; i < expression_input_count(mapping->formula); i++)
      source_use(source, mapping->inputs[i], COLUMN_READ);
  } else if (mapping->text) {
    source_use(source, mapping->column, use);
  }
}

MappingTitle mapping_title(const Mapping *mapping) {
  MappingTitle title;
  (void)snprintf(title.string, sizeof title.string, "%s %s", mapping->formula ? "formula" : "column",
                 TEXT_QUOTED(text_of(mapping->text ? mapping->text : "")));
  return title;
}

static Vector *column_numbers(Job *job, Mapper *mapper, NumeralColumn column) {
  Vector **kept = column.booleans || column.lenient ? NULL : &mapper->numbers[column.column];
  if (kept && *kept) return *kept;
  Batch *batch = mapper->batch;
  Vector *numbers = batch->columnar ? batch->columnar->numbers(job, batch, column.column) : NULL;
  if (!numbers && !job_failed(job) && batch_spell(batch, column.column))
    numbers = numerals_read(job, mapper->source, batch, column);
  if (kept) *kept = numbers;
  return numbers;
}

/* A formula takes any text as true, so a boolean false has none. */
static const Text *column_texts(Job *job, Batch *batch, int column) {
  Text *texts = batch_spell(batch, column) ? job_alloc(job, batch->rows, sizeof *texts) : NULL;
  for (size_t row = 0; texts && row < batch->rows; row++) {
    texts[row] = batch_is_false(batch, row, column) ? text_of("") : batch_cell(batch, row, column);
  }
  return texts;
}

static bool formula_inputs(Job *job, Mapper *mapper, const Mapping *mapping, ExpressionResult result, bool booleans,
                           ExpressionBatch *batch) {
  int count = expression_input_count(mapping->formula);
  ExpressionCells *inputs = job_zeroed(job, (size_t)count, sizeof *inputs);
  for (int i = 0; inputs && i < count; i++) {
    unsigned use = expression_input_use(mapping->formula, i, result);
    NumeralColumn column = {mapping->inputs[i], booleans, .lenient = !(use & EXPRESSION_AS_NUMBER)};
    if (use & (EXPRESSION_AS_NUMBER | EXPRESSION_AS_EITHER)) {
      if (!(inputs[i].numbers = column_numbers(job, mapper, column))) return false;
    }
    if (use & (EXPRESSION_AS_TEXT | EXPRESSION_AS_EITHER)) {
      if (!(inputs[i].texts = column_texts(job, mapper->batch, column.column))) return false;
    }
  }
  *batch = (ExpressionBatch){.inputs = inputs, .count = mapper->batch->rows};
  return inputs != NULL;
}

static bool formula_cells(Job *job, Mapper *mapper, const Mapping *mapping, Cells *cells) {
  ExpressionBatch batch;
  if (!formula_inputs(job, mapper, mapping, EXPRESSION_TEXTS, false, &batch)) return false;
  const Text *texts = expression_texts(job, mapping->formula, batch);
  CellList *list = texts ? cell_list_new(job) : NULL;
  if (!list) return false;
  for (size_t row = 0; row < batch.count; row++) {
    Text cell = texts[row];
    bool valid;
    if (!cell_normalise(job, &cell, CELL_TIDY, &valid) || !cell_list_add(job, list, cell)) return false;
    if (!valid && !batch_fault(mapper->batch, row, "%s: %s is not UTF-8 text; correct it",
                               mapping_title(mapping).string, TEXT_QUOTED(cell))) {
      return false;
    }
  }
  *cells = cell_list_cells(list, 1);
  return true;
}

bool mapping_cells(Job *job, Mapper *mapper, const Mapping *mapping, Cells *cells) {
  if (mapping->formula) return formula_cells(job, mapper, mapping, cells);
  if (mapping->text && !batch_spell(mapper->batch, mapping->column)) return false;
  *cells = mapping->text ? batch_column(mapper->batch, mapping->column) : CELLS_BLANK;
  return true;
}

Vector *mapping_numbers(Job *job, Mapper *mapper, const Mapping *mapping, bool booleans) {
  if (!mapping->formula) return column_numbers(job, mapper, (NumeralColumn){mapping->column, booleans, false});
  ExpressionBatch batch;
  if (!formula_inputs(job, mapper, mapping, EXPRESSION_NUMBERS, booleans, &batch)) return NULL;
  return expression_numbers(job, mapping->formula, batch);
}

Vector *mapping_counts(Job *job, Mapper *mapper, const Mapping *mapping) {
  size_t rows = mapper->batch->rows;
  if (!mapping->text) return vector_constant(job, number_decimal(1, 0), rows);
  Cells cells;
  Vector *counts = mapping_cells(job, mapper, mapping, &cells) ? vector_new(job, VECTOR_I8, 0, rows) : NULL;
  if (!counts) return NULL;
  for (size_t row = 0; row < rows; row++) ((int8_t *)counts->data)[row] = cells_at(cells, row).length ? 1 : INT8_MIN;
  return vector_seal(job, counts);
}
