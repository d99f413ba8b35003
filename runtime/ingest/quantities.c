#include "ingest/quantities.h"

#include "ingest/tabulate.h"
#include "source/clues.h"
#include "source/figure.h"

enum { POINT = 1 << READING_POINT, COMMA = 1 << READING_COMMA };

static bool holds(Text cell, char byte) { return memchr(cell.bytes, byte, cell.length) != NULL; }

static bool may_be_numbers(const TableColumn *column) {
  return strncmp(column->role, "attribute", strlen("attribute")) == 0 ||
         strncmp(column->role, "order", strlen("order")) == 0 || strcmp(column->role, "sign") == 0;
}

/* A band such as $30 or 12% is a name, which would be lost. */
static bool read_bare(Text cell, char mark, Number *number) {
  Text currency = {0};
  return !holds(cell, '%') && figure_read_priced(cell, mark, number, &currency) && currency.length == 0;
}

/* What the cells of a column show. */
typedef struct Evidence {
  unsigned fits;  /* the readings that take every cell */
  unsigned marks; /* those whose decimal mark some cell has */
  int32_t doubt;  /* the first text whose value depends on the reading, or TABLE_BLANK */
} Evidence;

static Evidence weigh(const Dictionary *texts, unsigned readings) {
  Evidence evidence = {readings, 0, TABLE_BLANK};
  for (int32_t code = 0; code < texts->count && evidence.fits; code++) {
    Text cell = dictionary_text(texts, code);
    int64_t mantissa;
    int scale;
    /* Neither a whole number nor a sign such as + says anything of the mark. */
    if (cell.length <= 1 || figure_read_short(cell, '0', &mantissa, &scale)) continue;
    Number pointed, commaed;
    unsigned fits = (evidence.fits & POINT && read_bare(cell, '.', &pointed) ? POINT : 0) |
                    (evidence.fits & COMMA && read_bare(cell, ',', &commaed) ? COMMA : 0);
    if (!fits && figure_is_absent(cell)) continue;
    evidence.fits = fits;
    evidence.marks |= (holds(cell, '.') ? POINT : 0) | (holds(cell, ',') ? COMMA : 0);
    if (evidence.doubt == TABLE_BLANK && clues_several(fits) && number_compare(pointed, commaed) != 0)
      evidence.doubt = code;
  }
  return evidence;
}

/* A cell that is plain already keeps its spelling, such as 007 or 1.50. */
static bool make_plain(Job *job, const Table *table, TableColumn *column, char mark) {
  Text *texts = job_alloc(job, (size_t)column->texts->count, sizeof *texts);
  if (!texts) return false;
  char(*spellings)[NUMBER_TEXT_SIZE] = NULL;
  for (int32_t code = 0; code < column->texts->count; code++) {
    Text cell = texts[code] = dictionary_text(column->texts, code);
    Number number;
    bool is_plain = (mark == '.' || !holds(cell, '.')) && number_parse(cell, &number);
    if (is_plain || !read_bare(cell, mark, &number)) continue;
    if (!spellings && !(spellings = job_alloc(job, (size_t)column->texts->count, sizeof *spellings))) return false;
    texts[code] = (Text){spellings[code], number_format(number, spellings[code])};
  }
  return !spellings || tabulate_replace(job, table, column, texts);
}

static bool refuse_doubt(Job *job, const Table *table, const TableColumn *column, int32_t code) {
  size_t row = 0;
  while (row + 1 < table->rows && column->codes[row] != code) row++;
  return table_fail(job, table, row,
                    "column %s: %s may have thousands or decimals, and the other cells do not tell which; pass the "
                    "file option decimal = \",\", or \".\" to keep it as it is",
                    TEXT_QUOTED(text_of(column->name)), TEXT_QUOTED(table_cell(column, row)));
}

static bool normalise(Job *job, const Source *source, const Table *table, TableColumn *column) {
  unsigned given = source->notation.given[TOPIC_NUMBERS];
  Evidence evidence = weigh(column->texts, given ? given : POINT | COMMA);
  if (!evidence.fits || !evidence.marks) return true;
  /* 1,200 may stay in doubt, since it is refused wherever it is used as a number. */
  if (clues_several(evidence.fits)) {
    bool would_mislead = evidence.doubt != TABLE_BLANK && evidence.marks == POINT;
    return !would_mislead || source->notation.points != POINTS_DOUBTED ||
           refuse_doubt(job, table, column, evidence.doubt);
  }
  /* Without a fraction or the option to vouch for them, cells such as 1.100.200 may be codes. */
  if (!given && !(evidence.fits & evidence.marks)) return true;
  return make_plain(job, table, column, evidence.fits == POINT ? '.' : ',');
}

bool quantities_normalise(Job *job, const Source *source, Table *table) {
  for (int c = 0; source->is_file && c < table->column_count; c++) {
    if (may_be_numbers(&table->columns[c]) && !normalise(job, source, table, &table->columns[c])) return false;
  }
  return true;
}
