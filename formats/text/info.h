// What `dprof info` says of a recording.
#pragma once

#include "formats/text/style.h"

// CSV is one row of the recording's facts; modules and notes are in the table and in JSON.
MUST_CHECK Error *info_write(const TextOutput *out, TextFormat format, const Slice *slice,
                             const Notes *notes);
