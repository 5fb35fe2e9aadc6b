// Takes the gzip or zstd off an input, within the limits.
#pragma once

#include "formats/import/import.h"

// Replaces the contents, if they are compressed.
MUST_CHECK Error *unpack(const Import *import, Buffer *contents);
