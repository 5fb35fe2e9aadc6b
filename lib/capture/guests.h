// The runtimes in the recorded processes: reads their rings in time order, in step with the
// kernel's news of mappings and threads.
#pragma once

#include "capture/call_source.h"
#include "capture/heap_source.h"
#include "capture/merge.h"
#include "capture/shared_memory.h"
#include "capture/syscall_log.h"
#include "capture/tick_clock.h"
#include "capture/wall_source.h"

typedef enum {
    GUEST_ABSENT,
    GUEST_NEW, // its greeting has not had its turn yet
    GUEST_KNOWN,
    GUEST_STRANGER, // of no recorded thread, or its ring makes no sense; its events are lost
} GuestState;

// A ring, and the thread that writes it.
typedef struct {
    GuestState state;
    RingHead *ring;
    uint32_t read, written, marked; // positions; `marked` is what the writer knows of `read`
    Event next;
    uint32_t pid, tid;
    uint32_t *stacks; // lasting ones, by slot
    bool is_nested;   // the thread has another ring, which its handler interrupted
    HeapGuest heap;
    CallGuest calls;
} Guest;

typedef Error *HeapWatcher(void *context, TaskMoment task);

// Zeroed but for `sink`. Until the memory is opened, there are none.
typedef struct Guests {
    Sink *sink;
    SharedMemory memory;
    TickClock clock;
    VECTOR(Guest) all; // by ring
    uint32_t claims_seen;
    Merge merge;
    bool keeps_strict_order; // otherwise one thread's calls may run ahead of another's events
    uint64_t limit;
    LastingStacks stacks;
    HeapSource heap;
    HeapWatcher *heap_watcher; // if set, it is called after each event about blocks
    void *heap_watcher_context;
    CallSource calls;
    WallSource wall;
    SyscallLog syscalls; // which go among the calls
    uint64_t lost_heap_events, lost_call_events, strangers_events;
    uint64_t snapshot_count;
} Guests;

MUST_CHECK Error *guests_open(Guests *guests, const char *name, const SharedMemoryPlan *plan);
void guests_close(Guests *guests);

// Begins a drain of all from before `limit`, which is no later than now, or else UINT64_MAX.
MUST_CHECK Error *guests_begin_drain(Guests *guests, uint64_t limit);
MUST_CHECK Error *guests_drain_until(Guests *guests, uint64_t time);
MUST_CHECK Error *guests_end_drain(Guests *guests);

// The kernel's news. The first two come before the space has it, the last after.
MUST_CHECK Error *guests_see_exit(Guests *guests, TaskMoment task);
MUST_CHECK Error *guests_see_exec(Guests *guests, TaskMoment task);
void guests_see_rename(Guests *guests, TaskMoment task);

// Around sink_flush, which may start a segment; and at the end.
MUST_CHECK Error *guests_flush(Guests *guests, uint64_t now);
MUST_CHECK Error *guests_resume(Guests *guests);
MUST_CHECK Error *guests_finish(Guests *guests, uint64_t now);

// Starts to record allocations; 1 takes every one.
MUST_CHECK Error *guests_start_heap(Guests *guests, uint64_t interval);

// Writes a mark, so that the trace can be read up to it. An empty label is filled in.
MUST_CHECK Error *guests_snapshot(Guests *guests, TaskMoment task, char label[MEETING_LABEL_SIZE]);
MUST_CHECK Error *guests_set_paused(Guests *guests, TaskMoment task, bool is_paused);
