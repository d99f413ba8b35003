/* Measures every column of a source in one pass, in memory that does not grow with its rows. */
#ifndef PROFILE_PROFILE_H
#define PROFILE_PROFILE_H

#include "profile/dependants.h"
#include "profile/values.h"
#include "source/source.h"

/* Only this many columns, from the left, are compared with each other. */
enum { PROFILE_COMPARED_COLUMNS = 256 };

typedef struct Profile {
  Shared shared;
  int width;
  int compared;
  uint64_t rows; /* without the bad ones */
  uint64_t bad_rows;
  uint64_t first_bad_line;
  char *first_fault;
  Values *values;
  Census **censuses;
  Dependants **dependants; /* for the compared columns */
  int32_t *kept;           /* the codes of those, a row after another; NULL if the rows are too many */
  size_t kept_room;
} Profile;

/* Is told how far the reading is. It may raise. */
typedef void ProfileFollower(void *context, uint64_t rows, uint64_t bytes);

Profile *profile_read(Job *job, Source *source, ProfileFollower *follow, void *context);

/* Counts the different combinations that the rows have in some columns; 0 if there were too many rows to tell. */
bool profile_combinations(Job *job, const Profile *profile, const int *columns, int count, uint64_t *combinations);

#endif
