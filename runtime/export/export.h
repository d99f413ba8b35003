/* The formats in which a grid is written. */
#ifndef EXPORT_EXPORT_H
#define EXPORT_EXPORT_H

#include "export/exhibit.h"

/* The document is a Listing: a header, then a line for each record. */
OutputAuthor export_csv;

/* Likewise: an array with an object for each record. */
OutputAuthor export_json;

/* The document is an Exhibit that is yet to be arranged. */
OutputAuthor export_markdown;
OutputAuthor export_xlsx;

#endif
