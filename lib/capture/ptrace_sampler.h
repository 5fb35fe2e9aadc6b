// Samples CPU time without perf events. In each round it asks /proc which threads are running,
// stops those for as long as unwinding takes, and weighs each sample by the CPU time that the
// thread has used since its last.
#pragma once

#include "capture/polled_wall.h"
#include "capture/tracer.h"

typedef struct {
    uint32_t tid;
    int schedstat;       // kept open; -1 if descriptors have run out
    TaskTimes seen;      // at the last look
    bool is_asleep;      // likewise
    uint64_t sampled;    // the CPU time that samples stand for
    bool has_sample;     // since it started
    bool is_due;         // its next stop at a call is to be a sample
    uint64_t left_call;  // when it last did, if it stops at calls
    uint32_t calls_left; // to watch, because a stop could cut one of its calls short
    uint64_t cost, rest; // of its last sample; the CPU time that it must get before the next
    PolledThread wall;
} SampledThread;

// Zeroed is unused.
typedef struct {
    Tracer *tracer;
    Sink *sink;
    uint64_t period;   // 0 for no samples
    uint64_t interval; // between rounds: longer, where there are too many threads
    uint64_t next_round, next_retry, random;
    bool was_paused;
    OwnTurns own;
    TABLE(SampledThread) threads;
    PolledWall wall;
} PtraceSampler;

// Adds itself to the tracer's clients, and its metric to the sink. Even with a frequency of 0 it
// keeps the tracer on, for the space's sake.
MUST_CHECK Error *ptrace_sampler_open(PtraceSampler *sampler, Tracer *tracer, Sink *sink,
                                      uint64_t frequency);
void ptrace_sampler_free(PtraceSampler *sampler);

// How long the recorder may sleep before the next poll.
uint64_t ptrace_sampler_patience(const PtraceSampler *sampler, uint64_t now);

MUST_CHECK Error *ptrace_sampler_poll(PtraceSampler *sampler);

// Puts the waits that still go on in the log, as far as they have been seen.
MUST_CHECK Error *ptrace_sampler_flush(PtraceSampler *sampler);

// Puts all wall time up to `now` in the log.
MUST_CHECK Error *ptrace_sampler_settle(PtraceSampler *sampler, uint64_t now);
