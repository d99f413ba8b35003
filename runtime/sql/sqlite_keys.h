/* The SQL functions of keys. `pairs` is a constant: each key and its stand-in, each followed by the byte 31. It is
 * several times faster than a list, for which SQLite builds a tree.
 *
 *   cuboid_stand_in(x, pairs)  the key that stands for x, or else x
 *   cuboid_is_untidy(x)        whether a load may read x as another key than SQLite's equality does
 *   cuboid_is_among(x, pairs)  whether x is one of the keys; an error where it is not, and is untidy */
#ifndef SQL_SQLITE_KEYS_H
#define SQL_SQLITE_KEYS_H

#include <sqlite3.h>

/* Returns SQLite's status. */
int sql_sqlite_add_key_functions(sqlite3 *database, int flags);

#endif
