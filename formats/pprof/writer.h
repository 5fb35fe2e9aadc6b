// A slice as pprof's gzipped profile.proto, complete without the binaries.
#pragma once

#include <stdio.h>

#include "profile/slice.h"

// Every metric becomes a sample type, and the slice's own is the default; but if that is of the
// heap, the file is a heap profile like Go's. A failed write is left in the stream's error
// indicator.
MUST_CHECK Error *pprof_write(FILE *stream, const Slice *slice);
