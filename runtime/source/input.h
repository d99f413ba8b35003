/* The bytes of a file or of standard input, unpacked and in UTF-8. */
#ifndef SOURCE_INPUT_H
#define SOURCE_INPUT_H

#include "base/job.h"

/* Begins with a Shared. */
typedef struct Input Input;

/* The path "-" is standard input, and one that ends in .zst is unpacked. `encoding` is NULL for UTF-8. */
Input *input_open(Job *job, const char *path, const char *encoding);

/* What messages call the file. */
const char *input_name(const char *path);

/* Fills the buffer, unless the input ends first. */
bool input_read(Job *job, Input *input, char *bytes, size_t room, size_t *length);

/* How many bytes are left to read, or SIZE_MAX if that is not known. */
size_t input_left(const Input *input);

/* How many bytes of the file itself have been read. */
uint64_t input_position(const Input *input);

#endif
