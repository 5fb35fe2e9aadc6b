// What `dprof graph FUNCTION --metric calls` shows: the count for each caller and each callee.
#pragma once

#include "formats/text/style.h"
#include "profile/call_edges.h"

MUST_CHECK Error *call_counts_write(const TextOutput *out, const Slice *slice, uint32_t function,
                                    TreeDirection direction);
