// Takes in what `dprof pack` added to a trace. Private to lib/replay.
#pragma once

#include "replay/raw.h"

// Files and sources are kept only `with_code`.
MUST_CHECK Error *attachments_add_part(RawProfile *raw, uint32_t module,
                                       const TraceAttachment *part, bool with_code,
                                       Strings *strings);

// Hands each attachment to its module, or to the profile, which then owns its bytes.
MUST_CHECK Error *attachments_finish(RawProfile *raw, Profile *profile);

// For a file of a folder: adds its names to those of the files before, and drops all its parts.
MUST_CHECK Error *attachments_merge_names(RawProfile *raw);
void attachments_free(RawProfile *raw);
