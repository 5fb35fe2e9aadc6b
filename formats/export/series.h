// A slice's values one by one, for the formats that list samples.
#pragma once

#include "profile/slice.h"

typedef struct {
    uint64_t time;
    int64_t value; // never 0
    uint32_t node, thread;
} Point;

typedef VECTOR(Point) Series;

// Whether the metric's values add up, and each has a time of its own.
bool series_is_timed(const Slice *slice);

// The selected part of the metric's timeline, in order of time.
MUST_CHECK Error *series_of_timeline(const Slice *slice, Series *series);

// The sum for each stack and thread, at time 0, with stacks that begin alike side by side.
MUST_CHECK Error *series_of_sums(const Slice *slice, Series *series);

// The timeline where series_is_timed, and otherwise the sums.
MUST_CHECK Error *series_of_slice(const Slice *slice, Series *series);

// Brings the points of each thread together, and keeps their order. Threads with the same
// export_ids_of count as one, whatever their names.
MUST_CHECK Error *series_group_by_thread(const Profile *profile, Series *series);

// Where the thread of point `first` ends, after the grouping.
size_t series_end_of_thread(const Profile *profile, const Series *series, size_t first);
