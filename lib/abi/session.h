// The memory that a recorder shares with the runtime in all its processes: one sparse memfd.
//
//   | Session | RingHead, records, overflow | RingHead, records, overflow | ...
//
// A thread claims a ring when it first has something to say, and is its only writer. The recorder
// frees the ring when the kernel reports the thread's end. Neither side trusts what it reads here.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <time.h>

#include "abi/machine.h"
#include "abi/quick_rule.h"

// It changes with the layout of anything in lib/abi.
#define SESSION_MAGIC UINT64_C(0x02666f727064)

enum {
    SESSION_MOST_RINGS = 16384,
    SESSION_SIZE = 64 << 10,     // these sizes are multiples of any page size
    RING_HEAD_SIZE = 1408 << 10, // most of it is seldom touched
    // A record never wraps: one that starts near the end runs on into the overflow.
    RING_OVERFLOW_SIZE = 128 << 10,
    RING_KNOWN_STACKS = 4096,
    RING_RECENT_RULES = 512,
    RING_REPLIES = 1024,
    RING_OPEN_CALLS = 1024,
    RING_MAILBOX_SIZE = 256 << 10,
    RING_COUNTER_BITS = 16,
    RING_COUNTER_PROBES = 64,
    RING_COUNTERS = (1 << RING_COUNTER_BITS) + RING_COUNTER_PROBES, // the last stays free
};

typedef enum { RING_FREE, RING_TAKEN } RingState;

// What the runtime asks plans for: nothing; the program, for its allocator or its calls;
// everything.
typedef enum { PATCHES_NONE, PATCHES_ALLOCATOR, PATCHES_CALLS, PATCHES_LIBRARIES } Patches;

typedef struct {
    uint64_t magic;
    uint64_t pid_namespace; // the inode of the recorder's
    uint32_t only_pid;      // if set, other processes stay out
    uint32_t ring_count;
    uint32_t ring_size; // of the records: a power of two, and at least twice the overflow
    bool uses_counter;  // for times, in place of CLOCK_MONOTONIC
    // A robust futex: the kernel clears the thread id in it however the recorder ends.
    _Atomic uint32_t recorder_thread;
    _Atomic uint32_t is_paused;
    _Atomic uint64_t heap_interval; // 0 for no allocations, 1 for all
    uint32_t patches;               // a Patches
    uint32_t most_call_depth;       // 0 for any
    bool only_counts_calls, calls_are_scoped;
    _Atomic bool wants_call_cost, misses_later_libraries, misses_modules;

    _Alignas(64) _Atomic uint32_t doorbell; // a futex; any change wakes the recorder
    _Atomic uint32_t progress;              // changes as long as the recorder works
    _Atomic uint32_t claims;                // changes after a ring is taken
    _Atomic uint64_t lost_heap_events, lost_call_events;
    // One more than the progress when waiting was last given up, so that only one process waits.
    _Atomic uint64_t stalled_at;
    _Atomic uint8_t ring_states[SESSION_MOST_RINGS];
} Session;

// The recorder's answer to a stack that the runtime could not walk by itself.
typedef struct {
    uint64_t address;
    uint32_t generation; // as in the StackEvent
    QuickRule rule;
} RuleReply;

typedef RuleReply RecentRule;

// Of the calls along one edge.
typedef struct {
    uint64_t key;
    _Atomic uint64_t count;
} CallCounter;

// All positions run freely, and wrap.
typedef struct {
    _Atomic uint32_t written; // bytes
    _Atomic uint32_t replies_read;
    uint8_t rest_of_line[56]; // the two sides write to different cache lines
    _Atomic uint32_t read;    // bytes; a futex
    _Atomic uint32_t replies_written;
    _Atomic uint32_t has_waiter;
    RuleReply replies[RING_REPLIES];
    // The writer's own: the hash of the stack that it last sent for each slot.
    uint64_t known_stacks[RING_KNOWN_STACKS];
    RecentRule recent_rules[RING_RECENT_RULES]; // likewise its own, by stack pointer
    uint64_t open_calls[RING_OPEN_CALLS];       // and their places, while the depth is limited
    _Alignas(16) uint8_t mailbox[RING_MAILBOX_SIZE];
    CallCounter counters[RING_COUNTERS];
} RingHead;

_Static_assert(sizeof(Session) <= SESSION_SIZE, "the session fits its room");
_Static_assert(offsetof(RingHead, read) == 64, "the recorder's counters start a cache line");
_Static_assert(sizeof(RingHead) <= RING_HEAD_SIZE, "the head fits its room");

static inline uint64_t ring_span(uint32_t ring_size)
{
    return (uint64_t)RING_HEAD_SIZE + ring_size + RING_OVERFLOW_SIZE;
}

static inline uint64_t ring_file_offset(uint32_t ring_size, uint32_t index)
{
    return SESSION_SIZE + index * ring_span(ring_size);
}

static inline uint8_t *ring_records(RingHead *head)
{
    return (uint8_t *)head + RING_HEAD_SIZE;
}

static inline uint64_t session_ticks(bool uses_counter)
{
    if (uses_counter) {
        counter_wait();
        return counter_read();
    }
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}
