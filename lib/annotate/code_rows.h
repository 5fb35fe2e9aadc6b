// Rows of instructions, from the costliest part on. Private to lib/annotate.
#pragma once

#include "annotate/listing.h"
#include "annotate/sources.h"

// With `with_source`, a source row comes wherever the line changes.
MUST_CHECK Error *add_code_rows(Annotation *annotation, const Listing *listing, const Costs *costs,
                                Sources *sources, bool with_source);

// For when there is neither code nor source: just the places that were hit.
MUST_CHECK Error *add_offset_rows(Annotation *annotation, const Profile *profile,
                                  const Costs *costs);
