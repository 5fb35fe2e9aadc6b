// Rows of source lines, in the order of the file. Private to lib/annotate.
#pragma once

#include "annotate/listing.h"
#include "annotate/sources.h"

// The whole function, then the costly lines of each function inlined into it. `listing` tells how
// far the function reaches, and may be empty.
MUST_CHECK Error *add_source_rows(Annotation *annotation, const Profile *profile, uint32_t function,
                                  const Listing *listing, const Costs *costs, Sources *sources);
