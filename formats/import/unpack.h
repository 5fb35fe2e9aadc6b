// Takes the gzip or zstd off an input, within the limits.
#pragma once

#include "formats/import/import.h"

// Replaces the contents, if they are compressed. A trace is zstd too, and is left as it is.
MUST_CHECK Error *unpack(const Import *import, bool (*is_trace)(Bytes), Buffer *contents);
