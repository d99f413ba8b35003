#include "source/notes.h"

#include "source/cell.h"

enum { LONGEST_LABEL = 24, SENTENCE_WORDS = 5, LONG_SENTENCE_WORDS = 12 };

typedef enum Verdict { VERDICT_DATA, VERDICT_DOUBT, VERDICT_NOTE } Verdict;

static bool has_label(Text cell) {
  static const char *const LABELS[] = {"source",      "sources",     "data source",  "note",         "notes",
                                       "footnote",    "footnotes",   "generated",    "generated on", "exported",
                                       "exported on", "last update", "last updated", "copyright",    "quelle",
                                       "quellen",     "stand",       "hinweis",      "anmerkung",    "fuente",
                                       "fonte",       "nota",        "notas",        "bron",         NULL};
  const char *colon = memchr(cell.bytes, ':', cell.length < LONGEST_LABEL ? cell.length : LONGEST_LABEL);
  /* An id such as note:17 has no space. */
  if (!colon || (colon + 1 < cell.bytes + cell.length && !cell_is_space(colon[1]))) return false;
  return cell_is_one_of(cell_trim((Text){cell.bytes, (size_t)(colon - cell.bytes)}), LABELS);
}

static bool begins_with_any(Text cell, const char *const *starts) {
  for (; *starts; starts++) {
    size_t length = strlen(*starts);
    if (cell.length >= length && memcmp(cell.bytes, *starts, length) == 0) return true;
  }
  return false;
}

static bool reads_like_prose(Text cell) {
  static const char *const STARTS[] = {
      "(1) ", "1) ", "[1] ", "Generated ", "Exported ", "Downloaded ", "Printed ", "Data extracted ", "End of ", NULL};
  size_t words = 1;
  for (size_t i = 1; i < cell.length; i++) {
    if (cell.bytes[i] != ' ' || cell.bytes[i - 1] == ' ') continue;
    if (cell.bytes[i - 1] == ':') return true;
    words++;
  }
  return words >= (cell.bytes[cell.length - 1] == '.' ? SENTENCE_WORDS : LONG_SENTENCE_WORDS) ||
         begins_with_any(cell, STARTS);
}

static Verdict judge(Notes notes, Text first, bool alone) {
  static const char *const MARKS[] = {"* ",           "** ",   "# ",    "\u00A9", "Copyright ",
                                      "(C)opyright ", "_____", "-----", "=====",  NULL};
  if (notes == NOTES_NONE || first.length == 0) return VERDICT_DATA;
  if (has_label(first)) return alone || notes == NOTES_ALL ? VERDICT_NOTE : VERDICT_DOUBT;
  if (!alone) return VERDICT_DATA;
  if (notes == NOTES_ALL || begins_with_any(first, MARKS)) return VERDICT_NOTE;
  return reads_like_prose(first) ? VERDICT_DOUBT : VERDICT_DATA;
}

bool notes_suspect(Notes notes, Text first, bool alone) { return judge(notes, first, alone) != VERDICT_DATA; }

bool notes_judge_last(Notes notes, int width, size_t first_cell, Batch *batch) {
  CellList *cells = batch->copies;
  size_t extent = cells->count - first_cell;
  while (extent && cell_list_at(cells, first_cell + extent - 1).length == 0) extent--;
  if (extent >= (size_t)width) return true;
  Text first = cell_list_at(cells, first_cell);
  Verdict verdict = judge(notes, first, extent == 1);
  if (verdict == VERDICT_NOTE) {
    cell_list_cut(cells, first_cell);
    batch->rows--;
  }
  return verdict != VERDICT_DOUBT ||
         batch_fault(batch, batch->rows - 1,
                     "%s looks like a note; remove it, use the file option notes = true to pass over such rows or "
                     "notes = false if it is data",
                     TEXT_QUOTED(first));
}
