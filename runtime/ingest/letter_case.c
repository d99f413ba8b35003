#include "ingest/letter_case.h"

#include "base/sort.h"
#include "ingest/tabulate.h"
#include "outline/naming.h"
#include "outline/selection.h"
#include "source/cell.h"
#include "source/word.h"

enum {
  BITS_PER_KEY = 16,
  KEYS_AHEAD = 32,
  LEAST_SKETCH_BITS = 10,
  MOST_SKETCH_BITS = 30,
  NO_SKETCH = -1,
  NAMES_PER_TASK = 1 << 14
};

enum { UPPER_CASE = 1, LOWER_CASE = 2, BOTH_CASES = 3, BYTES_AT_ONCE = 4096 };

/* The keys that a table brings to one level. Each has a sketch: a short hash that is blind to case. Only those that
 * share theirs need be folded and compared. */
typedef struct Spellings {
  const Outline *outline;
  int level;
  int sketch_bits;
  int32_t *sketches; /* by the table's code; NO_SKETCH where the key is not new, or has no case */
  Selection *seen;   /* sketches */
  Selection *shared; /* likewise */
  Dictionary *folded;
  Text *first; /* by code in `folded`: the spelling that came first */
  size_t room;
} Spellings;

/* Of a key that is ASCII, or folded. `bits` receives those that any of its words has. */
static inline int32_t sketch_of(const Spellings *spellings, Text key, uint64_t *bits) {
  uint64_t hash = key.length;
  *bits = 0;
  for (size_t at = 0; at < key.length; at += WORD_BYTES) {
    uint64_t word = word_load(key.bytes + at);
    if (key.length - at < WORD_BYTES) word &= (UINT64_C(1) << 8 * (key.length - at)) - 1;
    *bits |= word;
    hash = (hash ^ hash >> 32 ^ (word | WORD_OF(0x20))) * UINT64_C(0x9E3779B97F4A7C15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9E3779B97F4A7C15);
  }
  return (int32_t)(hash >> (64 - spellings->sketch_bits));
}

/* Of any key. NO_SKETCH if it has no case, and on failure. */
static inline int32_t find_sketch(Job *job, const Spellings *spellings, Text key) {
  uint64_t bits;
  int32_t sketch = sketch_of(spellings, key, &bits);
  if (!(bits & WORD_OF(0x80))) return bits & WORD_OF(0x40) ? sketch : NO_SKETCH;
  Job branch = job_branch(job);
  bool valid;
  sketch = cell_normalise(&branch, &key, CELL_FOLDED, &valid) ? sketch_of(spellings, key, &bits) : NO_SKETCH;
  job_end(&branch);
  return sketch;
}

/* Replaces the key by the spelling of it that came first, which may be its own. */
static bool respell(Job *job, Spellings *spellings, Text *key) {
  Job branch = job_branch(job);
  Text folded = *key;
  bool valid;
  int32_t count = spellings->folded->count;
  int32_t code =
      cell_normalise(&branch, &folded, CELL_FOLDED, &valid) ? dictionary_add(job, spellings->folded, folded) : -1;
  job_end(&branch);
  if (code < 0) return false;
  if (!spellings->first || (size_t)code == spellings->room) {
    if (!job_resize(job, &spellings->first, 2 * spellings->room + 1, sizeof(Text))) return false;
    spellings->room = 2 * spellings->room + 1;
  }
  if (code == count) spellings->first[code] = *key;
  *key = spellings->first[code];
  return true;
}

enum { HAS_LOWER = 1, HAS_UPPER = 2, HAS_OTHER = 4 /* than ASCII */ };

/* The kinds of byte in some texts. It has no branch, so that it is vectorised. */
static int kinds_in(const Dictionary *texts, int32_t first, int32_t end) {
  const uint8_t *bytes = (const uint8_t *)texts->bytes;
  uint8_t lower = 0, upper = 0, all = 0;
  for (size_t i = texts->starts[first], limit = texts->starts[end]; i < limit; i++) {
    lower |= (uint8_t)(bytes[i] - 'a') <= 'z' - 'a';
    upper |= (uint8_t)(bytes[i] - 'A') <= 'Z' - 'A';
    all |= bytes[i];
  }
  return (lower ? HAS_LOWER : 0) | (upper ? HAS_UPPER : 0) | (all & 0x80 ? HAS_OTHER : 0);
}

typedef struct Sifting {
  const Spellings *spellings;
  const Dictionary *texts;
  Selection *alike;
  int telling; /* any other spelling of a key has a byte of one of these kinds */
} Sifting;

static int32_t end_of_task(const Dictionary *texts, size_t task) {
  return (task + 1) * NAMES_PER_TASK < (size_t)texts->count ? (int32_t)(task + 1) * NAMES_PER_TASK : texts->count;
}

static bool sift(Job *job, JobTask *task, Sifting *sifting) {
  size_t count = (size_t)sifting->texts->count;
  return job_parallel(job, count / NAMES_PER_TASK + 1, count, task, sifting);
}

/* `sketches` holds the keys' codes among the outline's names until then. */
static bool sketch_keys(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Sifting *sifting = context;
  const Spellings *spellings = sifting->spellings;
  for (int32_t code = (int32_t)task * NAMES_PER_TASK, end = end_of_task(sifting->texts, task); code < end; code++) {
    bool is_new = !naming_is_key_at(spellings->outline, spellings->level, spellings->sketches[code]);
    spellings->sketches[code] = is_new ? find_sketch(job, spellings, dictionary_text(sifting->texts, code)) : NO_SKETCH;
  }
  return true;
}

static bool find_alike(Job *job, void *context, size_t task, int worker) {
  (void)worker;
  const Sifting *sifting = context;
  int32_t name = (int32_t)task * NAMES_PER_TASK, end = end_of_task(sifting->texts, task);
  if (!(kinds_in(sifting->texts, name, end) & sifting->telling)) return true;
  for (; name < end; name++) {
    int32_t sketch = find_sketch(job, sifting->spellings, dictionary_text(sifting->texts, name));
    if (sketch != NO_SKETCH && selection_has(sifting->spellings->seen, sketch)) selection_add(sifting->alike, name);
  }
  return true;
}

/* The members' spellings come first. Keys are mostly written in one case, and then few members need a closer look. */
static bool meet_members(Job *job, Spellings *spellings, const Dictionary *keys) {
  int kinds = kinds_in(keys, 0, keys->count);
  int telling = HAS_OTHER | (kinds & ~HAS_UPPER ? HAS_UPPER : 0) | (kinds & ~HAS_LOWER ? HAS_LOWER : 0);
  const Dictionary *names = spellings->outline->names;
  Sifting sifting = {spellings, names, selection_new(job, names->count), telling};
  if (!sifting.alike || !sift(job, find_alike, &sifting)) return false;
  for (int32_t name = 0; (name = selection_next(sifting.alike, name)) < names->count; name++) {
    if (!naming_is_key_at(spellings->outline, spellings->level, name)) continue;
    Text key = dictionary_text(names, name);
    int32_t sketch = find_sketch(job, spellings, key);
    if (sketch == NO_SKETCH || !respell(job, spellings, &key)) return false;
    selection_add(spellings->shared, sketch);
  }
  return true;
}

/* Whether the set has the sketch of that key. It is asked of each in turn. */
static inline bool has_sketch(const Selection *set, const int32_t *sketches, size_t code, size_t count) {
  if (code + KEYS_AHEAD < count && sketches[code + KEYS_AHEAD] != NO_SKETCH)
    __builtin_prefetch(&set->words[sketches[code + KEYS_AHEAD] >> 5]);
  return sketches[code] != NO_SKETCH && selection_has(set, sketches[code]);
}

static bool find_shared(Job *job, Spellings *spellings, const Dictionary *texts) {
  const Dictionary *names = spellings->outline->names;
  size_t count = (size_t)texts->count;
  /* Where a few keys meet many members, those must seldom share a sketch by chance either. */
  int bits = sort_bits_for(count * BITS_PER_KEY + (size_t)names->count);
  spellings->sketch_bits = bits < LEAST_SKETCH_BITS  ? LEAST_SKETCH_BITS
                           : bits > MOST_SKETCH_BITS ? MOST_SKETCH_BITS
                                                     : bits;
  spellings->sketches = job_alloc(job, count, sizeof(int32_t));
  spellings->seen = selection_new(job, 1 << spellings->sketch_bits);
  spellings->shared = selection_new(job, 1 << spellings->sketch_bits);
  spellings->folded = dictionary_new(job);
  if (job_failed(job) || !dictionary_find_all(job, names, texts, spellings->sketches) ||
      !sift(job, sketch_keys, &(Sifting){.spellings = spellings, .texts = texts})) {
    return false;
  }
  bool any = false;
  for (size_t code = 0; code < count; code++) {
    int32_t sketch = spellings->sketches[code];
    if (sketch == NO_SKETCH) continue;
    selection_add(has_sketch(spellings->seen, spellings->sketches, code, count) ? spellings->shared : spellings->seen,
                  sketch);
    any = true;
  }
  return !any || names->count == 0 || meet_members(job, spellings, texts);
}

static bool fail_variant(Job *job, const Table *table, const TableColumn *column, int32_t code, Text first) {
  size_t row = table_first_row(column, code);
  return table_fail(job, table, row, "column %s: %s differs from %s only in letter case; " LETTER_CASE_ADVICE,
                    TEXT_QUOTED(text_of(column->name)), TEXT_QUOTED(table_cell(column, row)), TEXT_QUOTED(first));
}

static bool settle_shared(Job *job, LetterCase policy, Spellings *spellings, Table *table, TableColumn *column) {
  Text *replacements = NULL;
  for (int32_t code = 0; code < column->texts->count; code++) {
    if (!has_sketch(spellings->shared, spellings->sketches, (size_t)code, (size_t)column->texts->count)) continue;
    Text key = dictionary_text(column->texts, code), first = key;
    if (!respell(job, spellings, &first)) return false;
    if (text_equal(key, first)) continue;
    if (policy == LETTER_CASE_REFUSE) return fail_variant(job, table, column, code, first);
    if (!replacements && !(replacements = tabulate_list_texts(job, column))) return false;
    replacements[code] = first;
  }
  return !replacements || tabulate_replace(job, table, column, replacements);
}

/* Adds the cases that the letters of the texts are in. A byte past ASCII may be in either. */
static unsigned with_cases(unsigned cases, const Dictionary *texts) {
  const uint8_t *bytes = (const uint8_t *)texts->bytes;
  for (size_t at = 0, length = texts->starts[texts->count]; at < length && cases != BOTH_CASES;) {
    uint8_t upper = 0, lower = 0;
    for (size_t end = length - at < BYTES_AT_ONCE ? length : at + BYTES_AT_ONCE; at < end; at++) {
      upper |= ((uint8_t)(bytes[at] - 'A') <= 'Z' - 'A') | (bytes[at] >= 0x80);
      lower |= ((uint8_t)(bytes[at] - 'a') <= 'z' - 'a') | (bytes[at] >= 0x80);
    }
    cases |= (upper ? UPPER_CASE : 0) | (lower ? LOWER_CASE : 0);
  }
  return cases;
}

bool letter_case_settle(Job *job, LetterCase policy, const Outline *outline, int level, Table *table, int index) {
  if (policy == LETTER_CASE_KEEP) return true;
  /* Codes and hashes, which are most of the largest dimensions, have letters of one case or none. */
  unsigned cases = with_cases(0, table->columns[index].texts);
  if (cases == 0 || with_cases(cases, outline->names) != BOTH_CASES) return true;
  Spellings spellings = {.outline = outline, .level = level};
  bool settled = find_shared(job, &spellings, table->columns[index].texts) &&
                 settle_shared(job, policy, &spellings, table, &table->columns[index]);
  memory_free(spellings.first);
  return settled;
}
