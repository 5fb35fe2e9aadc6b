// What the kernel is asked for with each kind of event, and so how its records are laid out.
#pragma once

#include "capture/perf_open.h"

// Each is given up when the kernel turns out not to know it, the newest first.
typedef enum { LACKS_NOTHING, LACKS_LOST_COUNT, LACKS_INHERIT_THREAD, LACKS_BUILD_ID } KernelAge;

typedef struct {
    const PerfSession *session; // for its events and its plan
    const PerfRequest *request;
    IdVector core_types; // by CPU; it may be empty
    KernelAge age;
} PerfTerms;

static inline bool perf_request_is_wide(const PerfRequest *request)
{
    return request->scope && scope_is_wide(request->scope);
}

size_t perf_ring_size(const RingPlan *plan, RingKind kind);

struct perf_event_attr perf_change_attributes(const PerfTerms *terms);
struct perf_event_attr perf_sample_attributes(const PerfTerms *terms, uint32_t index, uint32_t cpu);
struct perf_event_attr perf_switch_attributes(const PerfTerms *terms, RingKind kind);

// Of an event that reports nothing, and only owns a ring.
struct perf_event_attr perf_bare_attributes(const PerfTerms *terms, RingKind kind);
