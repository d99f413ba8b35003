/* Gives each distinct text a code, from 0 in order of arrival. Any number of threads may read one that none changes. */
#ifndef BASE_DICTIONARY_H
#define BASE_DICTIONARY_H

#include "base/job.h"
#include "base/text.h"

enum { DICTIONARY_MAX = 2000000000, DICTIONARY_STREAM = 512 };

typedef struct DictionarySlot {
  uint32_t hash;
  int32_t code; /* negative where the slot is free */
} DictionarySlot;

/* Copies share their arrays, each seeing only its own `count`, until two of them add or one outgrows the arrays. */
typedef struct Dictionary {
  Shared shared;
  int32_t count;
  char *bytes;
  size_t bytes_capacity;
  size_t *starts; /* count + 1 */
  DictionarySlot *slots;
  size_t slot_count; /* a power of two, at least twice `count` */
  struct DictionaryArrays *owner;
} Dictionary;

Dictionary *dictionary_new(Job *job);

/* Adding to either counts as changing both, for other threads. */
Dictionary *dictionary_copy(Job *job, const Dictionary *dictionary);

/* The code, or -1 if the text is absent. */
int32_t dictionary_find(const Dictionary *dictionary, Text text);

/* The same for every text of another dictionary, by its code there. Much faster where this one is large. */
bool dictionary_find_all(Job *job, const Dictionary *dictionary, const Dictionary *texts, int32_t *codes);

/* The code, old or new, or -1 on failure. `text` must not point into the dictionary. */
int32_t dictionary_add(Job *job, Dictionary *dictionary, Text text);

/* Finds up to DICTIONARY_STREAM texts, and waits for memory once for them all. `values` is NULL, or by code: what to
 * give in its place. */
void dictionary_find_stream(const Dictionary *dictionary, const Text *texts, size_t count, const int32_t *values,
                            int32_t *codes);

/* Adds up to that many. It makes room for them all, new or not. */
bool dictionary_add_stream(Job *job, Dictionary *dictionary, const Text *texts, size_t count, int32_t *codes);

/* Adds the texts of another dictionary from the code `first` on, and writes their codes here by their codes there. */
bool dictionary_add_from(Job *job, Dictionary *dictionary, const Dictionary *texts, size_t first, int32_t *codes);

/* Makes room for that many more texts, of that many bytes in all. */
bool dictionary_reserve(Job *job, Dictionary *dictionary, size_t count, size_t bytes);

/* Likewise where they are about to come: see `job_provide`. */
bool dictionary_expect(Job *job, Dictionary *dictionary, size_t count, size_t bytes);

/* Adds texts that lie one after another. False with no error in the job means that one of them was not new. */
bool dictionary_add_new(Job *job, Dictionary *dictionary, Text texts, const uint32_t *lengths, size_t count);

/* Whether every text of `older` has the same code in it. */
bool dictionary_extends(const Dictionary *dictionary, const Dictionary *older);

/* Valid until the next addition. */
static inline Text dictionary_text(const Dictionary *dictionary, int32_t code) {
  return (Text){dictionary->bytes + dictionary->starts[code], dictionary->starts[code + 1] - dictionary->starts[code]};
}

/* Has a text fetched from memory, to be read soon. `code` may be `count`. */
static inline void dictionary_fetch(const Dictionary *dictionary, int32_t code) {
  __builtin_prefetch(dictionary->bytes + dictionary->starts[code]);
  __builtin_prefetch(dictionary->bytes + dictionary->starts[code + (code < dictionary->count)]);
}

#endif
