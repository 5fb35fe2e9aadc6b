// A slice of the heap in the text format that pprof took before profile.proto. It has addresses and
// mappings but no names, so its reader needs the binaries.
#pragma once

#include <stdio.h>

#include "profile/slice.h"

// A failed write is left in the stream's error indicator.
MUST_CHECK Error *pprof_write_heap_text(FILE *stream, const Slice *slice);
