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
    Edge since;      // where the base ends
    TimeRange clock; // the same stretch in ns since 1970, if it is to be shown so
} Window;

static inline bool window_holds(const Window *window, uint64_t time)
{
    return time >= window->from.time && (!window->to.is_set || time < window->to.time);
}

Window window_of_times(TimeRange times);

// The edges count from `start`, which is by the clock too.
Window window_of_clock(TimeRange clock, uint64_t start);
TimeRange window_on_clock(const Window *window, TimeRange recorded);

bool window_is_by_clock(const ReplayOptions *options);
MUST_CHECK Error *window_find_clock(const ReplayOptions *options, TimeRange recorded,
                                    TimeRange *clock);
MUST_CHECK Error *window_explain_miss(const char *path, TimeRange clock, TimeRange recorded);

// `survey` is a reading of the whole trace. The edges' names go into `strings`.
MUST_CHECK Error *window_find(const Profile *survey, const ReplayOptions *options, Strings *strings,
                              Window *window);
