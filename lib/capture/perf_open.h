// Opens the kernel's events and rings for processes and all their future descendants, or for all
// that runs in a cgroup or on the machine.
#pragma once

#include <sys/types.h>

#include "base/table.h"
#include "capture/events.h"
#include "capture/ring.h"
#include "capture/ring_plan.h"
#include "capture/scope.h"

// For a session of two tracepoints, which give their fields: the request's one event with a stack,
// and in place of the changes this other one, with only the user's pc.
typedef struct {
    uint64_t other;
    const char *filter; // for both; or NULL
    RingPlan plan;
} PerfTracepoints;

typedef struct {
    pid_t pid;
    const EventSpec *events;
    size_t event_count; // with none, only changes are reported
    uint64_t frequency;
    bool follow_children;
    // With one, perf_session_start starts the events; without, the exec of `pid` does.
    const Scope *scope;
    bool spares_memory; // and wakes the recorder more often
    bool with_switches;
    bool with_switch_stacks; // if the kernel allows
    size_t held_count; // the first so many events wait for perf_session_switch, and not for exec
    const PerfTracepoints *tracepoints; // or NULL; they must outlive the session
} PerfRequest;

// Each CPU has a ring for each kind of record, so that a flood of one cannot push out another.
typedef enum { RING_CHANGES, RING_SAMPLES, RING_SWITCHES, RING_SWITCH_STACKS } RingKind;

// An event as it was granted.
typedef struct {
    EventSpec spec; // with exactly one of period and frequency
    bool with_kernel;
} PerfEvent;

// One event on one CPU, for a thread and those that inherit from it.
typedef struct {
    uint64_t id;    // the kernel's, in each sample
    uint32_t event; // NO_ID but for samples
    int fd;
    uint32_t cpu;
    RingKind kind;
} PerfCounter;

// The counter whose samples are taken for a thread.
typedef struct {
    struct {
        uint32_t tid, event, cpu, kind;
    } key;
    uint64_t id;
} PerfChoice;

typedef struct {
    Ring ring;
    int fd; // of the counter that owns it
    RingKind kind;
    uint32_t cpu;
    uint64_t last_time;     // of the last record that was read
    bool is_full, was_full; // as the drain began; and since the last report of a loss
} PerfStream;

typedef struct {
    VECTOR(PerfEvent) events; // as in the request
    TABLE(PerfCounter) counters;
    VECTOR(PerfStream) streams;
    RingPlan plan;
    bool counts_lost; // the kernel can tell the total that a counter lost
    bool may_overlap; // threads were started while the events were being opened
    TABLE(PerfChoice) choices;
    uint32_t kinds_off;    // a bit for each that perf_session_enable has turned off
    struct Opener *opener; // until perf_session_catch_up
    size_t held_count;     // the first so many events are switched off, and stay so at a start
} PerfSession;

// A refusal's error names the cause and the remedy.
MUST_CHECK Error *perf_session_open(PerfSession *session, const PerfRequest *request);
void perf_session_close(PerfSession *session);

// Starts the samples and switches, or else the reports of changes.
void perf_session_start(PerfSession *session, bool of_samples);

// A thread whose clone was under way during the attaching inherited nothing, and was in no list.
// Call this a while after the start to take it in; later calls do nothing. After a failure the
// other threads are still sampled.
MUST_CHECK Error *perf_session_catch_up(PerfSession *session);

// A thread that was started during the attaching may have inherited counters besides its own, and
// nothing tells whether it has. So of those for one event and CPU, only the first to speak counts.
MUST_CHECK Error *perf_session_is_echo(PerfSession *session, const PerfCounter *counter,
                                       uint32_t tid, bool *is_echo);
void perf_session_see_exit(PerfSession *session, uint32_t tid);

// Starts or stops the first `count` events.
void perf_session_switch(PerfSession *session, size_t count, bool is_on);

// No sample is taken after this.
void perf_session_stop(PerfSession *session);

void perf_session_enable(PerfSession *session, RingKind kind, bool is_on);

// All the records of a kind that found their ring full; 0 if the kernel cannot say.
uint64_t perf_session_lost(const PerfSession *session, RingKind kind);
