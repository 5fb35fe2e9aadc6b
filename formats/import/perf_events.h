// Sums perf's samples, and makes a metric of each event once all are known.
#pragma once

#include "formats/import/import.h"
#include "formats/import/perf_lines.h"
#include "profile/timed_values.h"

// Set `import`; the rest is zeroed.
typedef struct {
    Import *import;
    VECTOR(struct PerfEvent) events;
    TABLE(TimedSum) sums; // all at time 0
    TimedValues timed;
    uint64_t first_time;
    uint64_t early_count; // of samples before that
    bool lacks_times;
} PerfEvents;

void perf_events_free(PerfEvents *events);

// Leaves out a sample that is outside the chosen time.
MUST_CHECK Error *perf_events_add(PerfEvents *events, const PerfHeading *heading, Sample sample);

MUST_CHECK Error *perf_events_finish(PerfEvents *events);
