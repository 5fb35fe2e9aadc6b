// The indented call tree of `dprof graph`.
#pragma once

#include "formats/text/style.h"

typedef struct {
    uint32_t function; // NO_ID for the whole tree; otherwise its callers, then its callees
    bool inverted;
    uint64_t depth; // 0 is no limit
    double min_percent;
} GraphOptions;

MUST_CHECK Error *graph_write(const TextOutput *out, const Slice *slice,
                              const GraphOptions *options);
