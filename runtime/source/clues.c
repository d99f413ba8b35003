#include "source/clues.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const ORDERS[MOST_READINGS] = {"dmy", "mdy", "ymd"};

unsigned clues_date_order(const char *name) {
  for (int reading = 0; name && reading < MOST_READINGS; reading++) {
    if (strcmp(name, ORDERS[reading]) == 0) return 1U << reading;
  }
  return 0;
}

Question clues_question(const Source *source, Batch *batch, int column, Topic topic) {
  unsigned given = source->notation.given[topic];
  unsigned open = given ? given : clues_all_readings(topic) & ~source->excluded[column][topic];
  return (Question){batch, column, topic, open, given != 0, NULL};
}

static Clues *clues_of(Question *question) {
  Batch *batch = question->batch;
  for (Clues *clues = batch->clues; clues && !question->clues; clues = clues->next) {
    if (clues->column == question->column && clues->topic == question->topic) question->clues = clues;
  }
  if (!question->clues && (question->clues = job_alloc(&batch->job, 1, sizeof(Clues)))) {
    *question->clues = (Clues){.next = batch->clues, .column = question->column, .topic = question->topic};
    batch->clues = question->clues;
  }
  return question->clues;
}

bool clues_note_fit(Question *question, uint32_t line, Text cell, unsigned fits) {
  if ((question->open & ~fits) == 0) return true;
  Clues *clues = clues_of(question);
  if (!clues) return false;
  unsigned fresh = question->open & ~fits & ~clues->excluded;
  for (int reading = 0; reading < MOST_READINGS; reading++) {
    if (fresh >> reading & 1) clues->against[reading] = (Witness){line, text_quoted(cell)};
  }
  clues->excluded |= fresh;
  return true;
}

bool clues_note_doubt(Question *question, uint32_t line, Text cell, unsigned readings, bool needs_proof) {
  Clues *clues = clues_of(question);
  if (!clues) return false;
  if (!clues->doubted || needs_proof > clues->needs_proof) clues->doubt = (Witness){line, text_quoted(cell)};
  clues->doubted |= readings;
  clues->needs_proof |= needs_proof;
  return true;
}

static bool fail_at(Job *job, const Source *source, const Clues *clues, Witness witness, const char *problem) {
  static const char *const FILE_ADVICE[] = {
      [TOPIC_NUMBERS] = "say which mark is the decimal one, with the file option decimal = \".\" or \",\"",
      [TOPIC_DATES] = "give the order, with the file option dates = \"dmy\", \"mdy\" or \"ymd\"",
  };
  static const char *const ROWS_ADVICE[] = {
      [TOPIC_NUMBERS] = "write numbers with a decimal point and no other mark",
      [TOPIC_DATES] = "write dates as 2024-01-31",
  };
  bool is_column = clues->column < source->width;
  const char *file = clues->table ? table_source(clues->table, witness.line) : source->name;
  uint64_t line = clues->table ? table_line(clues->table, witness.line) : witness.line;
  return job_fail(job, "%s:%" PRIu64 ": %s%s: %s %s; %s", file, line, is_column ? "column " : "a formula",
                  is_column ? TEXT_QUOTED(cell_list_at(source->names, (size_t)clues->column)) : "", witness.cell.string,
                  problem, (source->is_file ? FILE_ADVICE : ROWS_ADVICE)[clues->topic]);
}

static bool fail_conflict(Job *job, const Source *source, const Clues *clues) {
  Witness earlier = clues->against[0], later = clues->against[1];
  if (earlier.line > later.line) {
    earlier = clues->against[1];
    later = clues->against[0];
  }
  if (earlier.line == later.line) later = clues->against[clues->topic == TOPIC_DATES ? READING_YMD : READING_COMMA];
  TablePlace place;
  (void)snprintf(place.string, sizeof place.string, "line %" PRIu64, earlier.line);
  if (clues->table) place = table_place(clues->table, earlier.line, later.line);
  char problem[2 * sizeof(Quoted) + sizeof place];
  (void)snprintf(problem, sizeof problem, "is not written like %s on %s", earlier.cell.string, place.string);
  return fail_at(job, source, clues, later, problem);
}

bool clues_merge(Job *job, const Source *source, Clues *all, const Clues *more, uint64_t first_line) {
  for (int reading = 0; reading < MOST_READINGS; reading++) {
    if (!((more->excluded & ~all->excluded) >> reading & 1)) continue;
    all->against[reading] = (Witness){first_line + more->against[reading].line, more->against[reading].cell};
  }
  if (more->doubted && (!clues_in_doubt(all) || more->needs_proof > all->needs_proof)) {
    all->doubt = (Witness){first_line + more->doubt.line, more->doubt.cell};
  }
  all->excluded |= more->excluded;
  all->doubted |= more->doubted;
  all->needs_proof |= more->needs_proof;
  return all->excluded != clues_all_readings(all->topic) || fail_conflict(job, source, all);
}

bool clues_conclude(Job *job, const Source *source, Clues *clues) {
  if (!clues_in_doubt(clues)) return true;
  if (clues->needs_proof) {
    return fail_at(job, source, clues, clues->doubt,
                   clues->topic == TOPIC_NUMBERS
                       ? "may have thousands or decimals, and the other cells do not tell which"
                       : "fits more than one order of day, month and year, as do the other cells");
  }
  clues->excluded |= 1U << READING_COMMA;
  clues->against[READING_COMMA] = clues->doubt;
  return true;
}
