/* What single cells show of how their column is written: which mark is the decimal one, or in which order dates are. */
#ifndef SOURCE_CLUES_H
#define SOURCE_CLUES_H

#include "base/table.h"
#include "source/source.h"

/* Each topic has its readings, and a set of them has one bit for each. */
enum { READING_POINT, READING_COMMA };
enum { READING_DMY, READING_MDY, READING_YMD, MOST_READINGS };

typedef struct Witness {
  uint64_t line;
  Quoted cell;
} Witness;

/* About one topic in one column. A batch lists its own, whose lines count from its first. */
typedef struct Clues {
  struct Clues *next;
  int column;
  Topic topic;
  unsigned excluded;
  Witness against[MOST_READINGS]; /* the first cell that each excluded reading does not fit */
  unsigned doubted;               /* readings that give some cell different values */
  bool needs_proof;               /* whether the usual reading may not be presumed */
  Witness doubt;
  const Table *table; /* if not NULL, the witnesses have its rows for lines */
} Clues;

/* The reading of one column of one batch. */
typedef struct Question {
  Batch *batch;
  int column; /* the source's width stands for a formula */
  Topic topic;
  unsigned open; /* the readings that are still possible */
  bool given;    /* whether an option settled it */
  Clues *clues;
} Question;

static inline unsigned clues_all_readings(Topic topic) { return topic == TOPIC_NUMBERS ? 03 : 07; }
static inline bool clues_several(unsigned readings) { return (readings & (readings - 1)) != 0; }

/* The set that holds only "dmy", "mdy" or "ymd"; an empty one for NULL. */
unsigned clues_date_order(const char *name);

Question clues_question(const Source *source, Batch *batch, int column, Topic topic);

/* These note a cell that only the readings `fits` can take, and one whose value differs between `readings`. False only
 * if memory ran out. */
bool clues_note_fit(Question *question, uint32_t line, Text cell, unsigned fits);
bool clues_note_doubt(Question *question, uint32_t line, Text cell, unsigned readings, bool needs_proof);

/* Adds a batch's clues to those of the rows before it. It fails if no reading is left. */
bool clues_merge(Job *job, const Source *source, Clues *all, const Clues *more, uint64_t first_line);

static inline bool clues_in_doubt(const Clues *clues) { return clues_several(clues->doubted & ~clues->excluded); }

/* For when no more clues will come: it presumes the usual reading where it may, and otherwise fails. */
bool clues_conclude(Job *job, const Source *source, Clues *clues);

#endif
