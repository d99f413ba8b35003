/* A listing as an Arrow stream of one record batch. */
#ifndef EXPORT_LISTING_ARROW_H
#define EXPORT_LISTING_ARROW_H

#include "base/arrow.h"
#include "export/listing.h"

/* Fields are large strings. Measures are doubles or, with `decimals`, 128-bit decimals wherever they are exact. So
 * are exact ones that reach 2^53. The stream is a copy that needs neither the listing nor the engine. On failure it is
 * untouched. */
bool listing_export_arrow(Job *job, const Listing *listing, bool decimals, ArrowArrayStream *stream);

#endif
