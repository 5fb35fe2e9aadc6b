// A frame in terms that hold in every segment.
#pragma once

#include "formats/trace/format.h"

typedef struct {
    uint64_t offset;
    uint32_t image; // its id, or NO_ID for a module with no file
    uint32_t kind;  // the TraceModuleKind of such a one
} PlacedFrame;

static inline PlacedFrame placed_marker(TraceMarker marker)
{
    return (PlacedFrame){marker, NO_ID, TRACE_MODULE_MARKER};
}
