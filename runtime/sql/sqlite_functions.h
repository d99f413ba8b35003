/* What generated queries need and SQLite lacks.
 *
 * cuboid_sum(x) adds as a load does, so that a REAL 0.1 is one tenth, and gives the sum as text.
 * cuboid_min(x) and cuboid_max(x) compare numbers, also those that are stored as text.
 * cuboid_number(x) is x as a load reads it, and so NULL for blank text. Like all these, it refuses any other text.
 * cuboid_add(a, b), cuboid_subtract(a, b) and cuboid_multiply(a, b) are the arithmetic of formulas.
 * cuboid_compare(a, b) is negative, zero or positive, or NULL where either is empty.
 * cuboid_is_date(x) says whether x is text that begins like 2024-01-31.
 * cuboid_day(x, least, greatest, is_integer) is such a date as 20240131. It refuses any other, or one out of bounds.
 * cuboid_hash(...) is a whole number of 31 bits that depends on each value.
 * Those of keys are in sql/sqlite_keys.h. */
#ifndef SQL_SQLITE_FUNCTIONS_H
#define SQL_SQLITE_FUNCTIONS_H

#include <sqlite3.h>

/* Returns SQLite's status. */
int sql_sqlite_add_functions(sqlite3 *database);

#endif
