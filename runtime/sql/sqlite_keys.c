#include "sql/sqlite_keys.h"

#include "base/number.h"
#include "source/cell.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SEPARATOR = 31 };

typedef struct Pair {
  Text key; /* no bytes in a free slot */
  Text stand_in;
  int64_t whole; /* the stand-in, where it is an integer's text, as SQLite sorts those fastest */
  bool is_whole;
} Pair;

/* A pair whose key is an integer's text. */
typedef struct Numbered {
  int64_t key;
  const Pair *pair; /* NULL in a free slot */
} Numbered;

/* As many numbered slots follow the others, and then the texts. */
typedef struct Pairs {
  size_t mask;
  Numbered *numbered;
  Pair slots[];
} Pairs;

static Numbered *numbered_slot_of(const Pairs *pairs, int64_t key) {
  size_t at = (size_t)((uint64_t)key * 0x9E3779B97F4A7C15U >> 32) & pairs->mask;
  while (pairs->numbered[at].pair && pairs->numbered[at].key != key) at = (at + 1) & pairs->mask;
  return &pairs->numbered[at];
}

static Pair *slot_of(Pairs *pairs, Text key) {
  size_t at = XXH3_64bits(key.bytes, key.length) & pairs->mask;
  while (pairs->slots[at].key.bytes && !text_equal(pairs->slots[at].key, key)) at = (at + 1) & pairs->mask;
  return &pairs->slots[at];
}

/* Whether the text, which the separator follows, is just how an integer is spelt. */
static bool read_whole(Text text, int64_t *whole) {
  char spelt[NUMBER_TEXT_SIZE];
  *whole = strtoll(text.bytes, NULL, 10);
  return text_equal((Text){spelt, number_format(number_decimal(*whole, 0), spelt)}, text);
}

static Text take_text(Text *rest) {
  const char *end = memchr(rest->bytes, SEPARATOR, rest->length);
  Text text = {rest->bytes, (size_t)(end - rest->bytes)};
  *rest = (Text){end + 1, rest->length - text.length - 1};
  return text;
}

static Pairs *read_pairs(sqlite3_value *value) {
  Text rest = {(const char *)sqlite3_value_text(value), 0};
  rest.length = rest.bytes ? (size_t)sqlite3_value_bytes(value) : 0;
  size_t texts = 0, slots = 1;
  for (size_t i = 0; i < rest.length; i++) texts += rest.bytes[i] == SEPARATOR;
  while (slots <= texts) slots *= 2;
  size_t size = sizeof(Pairs) + slots * (sizeof(Pair) + sizeof(Numbered));
  Pairs *pairs = sqlite3_malloc64(size + rest.length);
  if (!pairs) return NULL;
  memset(pairs, 0, size);
  pairs->mask = slots - 1;
  pairs->numbered = (Numbered *)(pairs->slots + slots);
  if (texts > 0) rest.bytes = memcpy((char *)pairs + size, rest.bytes, rest.length);
  for (size_t i = 0; i < texts / 2; i++) {
    Pair pair = {.key = take_text(&rest)};
    pair.stand_in = take_text(&rest);
    pair.is_whole = read_whole(pair.stand_in, &pair.whole);
    Pair *slot = slot_of(pairs, pair.key);
    *slot = pair;
    int64_t key;
    if (read_whole(pair.key, &key)) *numbered_slot_of(pairs, key) = (Numbered){key, slot};
  }
  return pairs;
}

static const Pair *find(Pairs *pairs, sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) return numbered_slot_of(pairs, sqlite3_value_int64(value))->pair;
  Text key = {type == SQLITE_TEXT ? (const char *)sqlite3_value_text(value) : NULL, 0};
  if (key.bytes) key.length = (size_t)sqlite3_value_bytes(value);
  const Pair *pair = key.bytes ? slot_of(pairs, key) : NULL;
  return pair && pair->key.bytes ? pair : NULL;
}

typedef void Answer(sqlite3_context *context, sqlite3_value **values, const Pair *pair);

static inline void look_up(sqlite3_context *context, sqlite3_value **values, Answer *answer) {
  Pairs *kept = sqlite3_get_auxdata(context, 1), *pairs = kept ? kept : read_pairs(values[1]);
  if (!pairs) {
    sqlite3_result_error_nomem(context);
    return;
  }
  answer(context, values, find(pairs, values[0]));
  /* Last, as SQLite may free them at once. */
  if (!kept) sqlite3_set_auxdata(context, 1, pairs, sqlite3_free);
}

static void give_stand_in(sqlite3_context *context, sqlite3_value **values, const Pair *pair) {
  if (!pair)
    sqlite3_result_value(context, values[0]);
  else if (pair->is_whole)
    sqlite3_result_int64(context, pair->whole);
  else
    sqlite3_result_text(context, pair->stand_in.bytes, (int)pair->stand_in.length, SQLITE_TRANSIENT);
}

static void stand_in(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  look_up(context, values, give_stand_in);
}

static bool value_is_untidy(sqlite3_value *value) {
  int type = sqlite3_value_type(value);
  if (type != SQLITE_TEXT) return type == SQLITE_FLOAT || type == SQLITE_BLOB;
  Text text = {(const char *)sqlite3_value_text(value), 0};
  if (text.bytes) text.length = (size_t)sqlite3_value_bytes(value);
  bool untidy = text.length == 0 || cell_trim(text).length != text.length;
  for (size_t i = 0; i < text.length; i++) untidy |= (unsigned char)text.bytes[i] >= 0x80;
  return untidy;
}

static void is_untidy(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  sqlite3_result_int(context, value_is_untidy(values[0]));
}

static void give_whether_listed(sqlite3_context *context, sqlite3_value **values, const Pair *pair) {
  if (!pair && value_is_untidy(values[0]))
    sqlite3_result_error(context, "a value is not a tidy key that was expected", -1);
  else
    sqlite3_result_int(context, pair != NULL);
}

static void is_among(sqlite3_context *context, int count, sqlite3_value **values) {
  (void)count;
  look_up(context, values, give_whether_listed);
}

int sql_sqlite_add_key_functions(sqlite3 *database, int flags) {
  int status = sqlite3_create_function(database, "cuboid_stand_in", 2, flags, NULL, stand_in, NULL, NULL);
  if (status == SQLITE_OK)
    status = sqlite3_create_function(database, "cuboid_is_among", 2, flags, NULL, is_among, NULL, NULL);
  if (status == SQLITE_OK)
    status = sqlite3_create_function(database, "cuboid_is_untidy", 1, flags, NULL, is_untidy, NULL, NULL);
  return status;
}
