/* A grid's records, copied out of the workspace. Each column is one block: its arrays, and then its texts. */
#include "host/api_result.h"

#include <math.h>
#include <stdlib.h>

#include "bind/grid.h"
#include "export/listing_texts.h"

/* Rows share a member's texts where its field has at most this many ids to a row. */
enum { IDS_PER_ROW = 8 };

typedef struct Result {
  cuboid_result records;
  cuboid_column columns[];
} Result;

static void *new_block(size_t bytes, Text name, cuboid_column *column) {
  char *block = memory_expect_filled(malloc(bytes + name.length + 1), bytes);
  if (!block) return NULL;
  column->name = block + bytes;
  *(char *)mempcpy(block + bytes, name.bytes, name.length) = '\0';
  return block;
}

/* The members whose texts a field needs, and each row's place among them. */
typedef struct Coding {
  const int32_t *ids;
  int32_t *codes;
  int32_t *members;
  size_t count;
} Coding;

static bool code_members(Job *job, const Listing *listing, int field, Coding *coding) {
  size_t rows = listing->records, count = 0;
  double magnitude = listing->columns[field].vector->magnitude;
  const int32_t *ids = listing_ids(job, listing, field);
  int32_t *codes = job_alloc(job, rows, sizeof *codes), *members = job_alloc(job, rows, sizeof *members);
  /* By id: its code, plus one. */
  int32_t *known =
      magnitude < (double)rows * IDS_PER_ROW ? job_zeroed(job, (size_t)magnitude + 1, sizeof *known) : NULL;
  if (job_failed(job)) return false;
  for (size_t row = 0; row < rows; row++) {
    int32_t id = ids[row];
    if (id < 0 || (known && known[id])) {
      codes[row] = id < 0 ? -1 : known[id] - 1;
      continue;
    }
    codes[row] = (int32_t)count;
    members[count++] = id;
    if (known) known[id] = (int32_t)count;
  }
  *coding = (Coding){ids, codes, members, count};
  return true;
}

static bool copy_texts(Job *job, const Coding *coding, const ListingTexts *found, size_t rows, const char **by_row,
                       char *bytes) {
  int64_t *offsets = job_alloc(job, found->count + 1, sizeof *offsets);
  if (!offsets || !listing_pack_texts(job, found, true, bytes, offsets)) return false;
  for (size_t row = 0; row < rows; row++)
    by_row[row] = coding->codes[row] < 0 ? NULL : bytes + offsets[coding->codes[row]];
  return true;
}

static bool copy_field(Job *job, const Listing *keyed, int field, cuboid_column *column) {
  const ListingColumn *source = &keyed->columns[field];
  Listing labelled = *keyed;
  labelled.labels = true;
  bool has_labels = source->attribute < 0 && (source->labelled || source->outline->fields[MEMBER_LABEL]);
  Coding coding;
  ListingTexts keys, labels = {0};
  if (!code_members(job, keyed, field, &coding) ||
      !listing_find_texts(job, keyed, field, coding.members, coding.count, &keys) ||
      (has_labels && !listing_find_texts(job, &labelled, field, coding.members, coding.count, &labels))) {
    return false;
  }

  size_t rows = keyed->records, pointers = has_labels ? 2 * rows : rows;
  size_t key_bytes = keys.bytes + keys.count, label_bytes = labels.bytes + labels.count;
  const char **by_row =
      new_block(pointers * sizeof *by_row + 2 * rows * sizeof(int32_t) + key_bytes + label_bytes, source->name, column);
  if (!by_row) return false;
  int32_t *codes = memcpy(by_row + pointers, coding.codes, rows * sizeof *codes);
  char *texts = mempcpy(codes + rows, coding.ids, rows * sizeof *codes);
  column->codes = codes;
  column->keys = column->labels = by_row;
  column->packed_keys = column->packed_labels = (cuboid_texts){texts, key_bytes};
  if (has_labels) {
    column->labels = by_row + rows;
    column->packed_labels = (cuboid_texts){texts + key_bytes, label_bytes};
  }
  return copy_texts(job, &coding, &keys, rows, by_row, texts) &&
         (!has_labels || copy_texts(job, &coding, &labels, rows, by_row + rows, texts + key_bytes));
}

static bool copy_measure(Job *job, const ListingColumn *source, size_t rows, cuboid_column *column) {
  double *numbers = new_block(rows * (sizeof *numbers + sizeof(int64_t)), source->name, column);
  if (!numbers) return false;
  int64_t *integers = (int64_t *)(numbers + rows);
  column->numbers = numbers;
  column->integers = integers;
  vector_read(source->vector, vector_span(job, 0, rows), VECTOR_F64, 0, numbers);
  /* Below this, a decimal is whole just where its double is. */
  bool is_small = source->vector->magnitude <= 0x1p52;
  for (size_t row = 0; row < rows; row++) {
    if (is_small) {
      int64_t whole = isnan(numbers[row]) ? 0 : (int64_t)numbers[row];
      integers[row] = (double)whole == numbers[row] ? whole : INT64_MIN;
    } else if (!bind_whole_number(vector_number(source->vector, row), &integers[row])) {
      integers[row] = INT64_MIN;
    }
  }
  return true;
}

static int copy_shape(lua_State *L) {
  cuboid_result **out = lua_touserdata(L, 2);
  Listing listing;
  Job *job = bind_grid_listing(L, false, &listing);
  size_t count = (size_t)listing.column_count;
  Result *result = calloc(1, sizeof *result + count * sizeof *result->columns);
  bool copied = result != NULL;
  if (result) {
    result->records = (cuboid_result){listing.records, count, result->columns};
    *out = &result->records;
  }
  for (int c = 0; copied && c < listing.column_count; c++) {
    Job turn = job_branch(job);
    copied = c < listing.fields ? copy_field(&turn, &listing, c, &result->columns[c])
                                : copy_measure(job, &listing.columns[c], listing.records, &result->columns[c]);
    job_end(&turn);
  }
  if (job_failed(job)) bind_raise(L, job);
  return copied ? 0 : luaL_error(L, "not enough memory for the result; ask for fewer rows");
}

void result_from_shape(lua_State *L, cuboid_result **result) {
  lua_pushcfunction(L, copy_shape);
  lua_insert(L, -2);
  lua_pushlightuserdata(L, result);
  lua_call(L, 2, 0);
}

const int32_t *result_ids(const cuboid_result *result, size_t field) {
  return result->columns[field].codes + result->rows;
}

void cuboid_result_free(cuboid_result *result) {
  for (size_t c = 0; result && c < result->column_count; c++) {
    free((void *)result->columns[c].keys);
    free((void *)result->columns[c].numbers);
  }
  free(result);
}
