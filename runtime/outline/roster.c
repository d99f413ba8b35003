#include "outline/roster.h"

#include <string.h>

/* A copy that had to be made for more room gets this share extra, so that a series of small loads copies seldom. */
enum { SPARE_SHARE = 16 };

typedef struct Roster {
  Shared shared;
  size_t count; /* of the outline that has added most */
  size_t capacity;
  int32_t values[];
} Roster;

static Roster *roster_of(const int32_t *values) { return (Roster *)((const char *)values - offsetof(Roster, values)); }

void roster_free(int32_t *values) {
  if (values) shared_release(roster_of(values));
}

/* `roster` is NULL, or one that nobody shares. */
static bool allocate(Job *job, int32_t **slot, Roster *roster, size_t count, size_t capacity) {
  if (!job_resize(job, &roster, 1, sizeof *roster + capacity * sizeof(int32_t))) return false;
  *roster = (Roster){{1, NULL}, count, capacity};
  *slot = job_provide(job, roster->values, count * sizeof(int32_t));
  return true;
}

static bool copy_apart(Job *job, int32_t **slot, size_t count, size_t capacity) {
  Roster *shared = roster_of(*slot);
  if (!allocate(job, slot, NULL, count, capacity)) return false;
  memcpy(*slot, shared->values, (count < shared->count ? count : shared->count) * sizeof(int32_t));
  shared_release(shared);
  return true;
}

bool roster_resize(Job *job, int32_t **slot, size_t count) {
  Roster *roster = *slot ? roster_of(*slot) : NULL;
  if (!roster) return allocate(job, slot, NULL, count, count);
  bool is_shared = roster->shared.references > 1;
  if (count <= roster->capacity && (is_shared || roster->capacity - count <= 2 * count / SPARE_SHARE)) {
    roster->count = count;
    return true;
  }
  return is_shared ? copy_apart(job, slot, count, count + count / SPARE_SHARE)
                   : allocate(job, slot, roster, count, count);
}

bool roster_succeed(Job *job, int32_t **slot, size_t count) {
  size_t step = 1;
  while (2 * step * SPARE_SHARE <= count) step *= 2;
  return allocate(job, slot, NULL, count, (count + step - 1) / step * step);
}

bool roster_extend(Job *job, int32_t **slot, const int32_t *older, size_t kept, size_t room) {
  Roster *roster = roster_of(older);
  size_t count = kept + room;
  if (roster->shared.references == 1) roster->count = kept;
  if (roster->count == kept && count <= roster->capacity) {
    roster->count = count;
    *slot = ((Roster *)shared_retain(roster))->values;
  } else {
    if (!allocate(job, slot, NULL, count, count + kept / SPARE_SHARE)) return false;
    memcpy(*slot, older, kept * sizeof *older);
  }
  memset(*slot + kept, -1, room * sizeof *older);
  return true;
}

bool roster_own(Job *job, int32_t **slot) {
  const Roster *roster = roster_of(*slot);
  return roster->shared.references == 1 || copy_apart(job, slot, roster->count, roster->capacity);
}
