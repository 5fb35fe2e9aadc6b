// The stretch of a trace that is read, once labels have been looked up.
#pragma once

#include "replay/replay.h"

// Times are kept only to the microsecond, so snapshots and the peak go by their place in the trace.
typedef struct {
    bool is_set, is_placed;
    uint64_t time;         // from the start; what happened earlier lies before the edge
    uint64_t heap_changes; // if it is placed: how many lie before it
    StringId name;         // in the profile that is being read
} Edge;

typedef struct {
    Edge from, to;
    Edge since; // where the base ends
} Window;

Window window_of_times(TimeRange times);

// `survey` is a reading of the whole trace. The edges' names go into `strings`.
MUST_CHECK Error *window_find(const Profile *survey, const MomentNames *names, Strings *strings,
                              Window *window);
