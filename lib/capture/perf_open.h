// Opens the kernel's events and rings for a process that is about to exec, and all its descendants.
#pragma once

#include <sys/types.h>

#include "base/table.h"
#include "capture/events.h"
#include "capture/ring.h"
#include "capture/ring_plan.h"

typedef struct {
    pid_t pid;
    const EventSpec *events;
    size_t event_count;
    uint64_t frequency;
    bool follow_children;
} PerfRequest;

// An event as it was granted.
typedef struct {
    EventSpec spec; // with exactly one of period and frequency
    bool with_kernel;
} PerfEvent;

// One event on one CPU.
typedef struct {
    uint64_t id;    // the kernel's, in each sample
    uint32_t event; // NO_ID for the one that only reports changes
    int fd;
} PerfCounter;

typedef struct {
    Ring ring;
    int fd;           // of the counter that owns it
    bool has_samples; // or else changes
} PerfStream;

typedef struct {
    VECTOR(PerfEvent) events; // as in the request
    TABLE(PerfCounter) counters;
    VECTOR(PerfStream) streams;
    RingPlan plan;
    bool counts_lost; // the kernel can tell the total that a counter lost
} PerfSession;

// A refusal's error names the cause and the remedy.
MUST_CHECK Error *perf_session_open(PerfSession *session, const PerfRequest *request);
void perf_session_close(PerfSession *session);

// No sample is taken after this.
void perf_session_stop(PerfSession *session);

// All the samples, or all the changes, that found their ring full; 0 if the kernel cannot say.
uint64_t perf_session_lost(const PerfSession *session, bool of_samples);
