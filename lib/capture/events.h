// perf's names for events, and what the kernel is to be asked for each.
#pragma once

#include "base/units.h"
#include "base/vector.h"

typedef struct {
    char name[96]; // of the metric
    Unit unit;
    uint32_t type;
    uint64_t config;
    bool user, kernel; // where to count; neither means wherever the kernel allows
    uint8_t precision;
    uint64_t period, frequency; // neither means the recording's frequency
} EventSpec;

// NAME[/period=N/ or /freq=N/][:MODIFIERS], where NAME is a software, hardware or cache event,
// rHEX, or SUBSYSTEM:TRACEPOINT.
MUST_CHECK Error *event_parse(const char *text, EventSpec *event);

// The names of the software and hardware events, in turn; NULL after the last.
const char *event_common_name(size_t index);

bool event_is_clock(const EventSpec *event);
bool event_is_hardware(const EventSpec *event);

// Whether it happens only inside the kernel.
bool event_needs_kernel(const EventSpec *event);

// Reads a list such as "0-3,8".
MUST_CHECK Error *cpu_list_read(const char *path, IdVector *cpus);

// On a hybrid CPU each type of core has its own PMU, which a hardware event must name. Sets
// (*types)[cpu] to it; elsewhere leaves the list empty. `devices` is sysfs's folder of PMUs.
MUST_CHECK Error *event_core_types(const char *devices, IdVector *types);

// Aims a hardware event at one of those PMUs.
EventSpec event_for_core_type(const EventSpec *event, uint32_t core_type);
