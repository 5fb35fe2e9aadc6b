// What the agent records: ddprof's presets and events, and the long options of `record`.
#pragma once

#include "capture/events.h"
#include "cmd/options.h"

// Zeroed is nothing.
typedef struct {
    bool with_cpu, with_allocations, with_live_heap;
    uint64_t frequency, heap_interval; // 0 for the default
    VECTOR(EventSpec) others;
    bool has_fixed_gaps;
    char ignored_key[16]; // the last that is not honoured
} EventChoice;

// For an EventChoice. The first takes a list such as "sCPU freq=49;sALLOC mode=sl;page-faults".
OptionParser event_choice_parse, event_choice_parse_preset;

extern const char *const EVENT_PRESETS[]; // ends in NULL

void event_choice_free(EventChoice *choice);
