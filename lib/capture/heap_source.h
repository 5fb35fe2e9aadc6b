// Allocations, from the runtime's events to the trace.
#pragma once

#include "capture/heap_blind_spots.h"
#include "capture/heap_blocks.h"
#include "capture/scope.h"

typedef struct {
    uint32_t pid;
    HeapProcess *process;
} HeapProcessEntry;

// What is kept for each ring. Zeroed is new.
typedef struct {
    HeapProcess *process;
    uint32_t thread;
    uint64_t generation; // of the source, when the two above were looked up
    HeapUndo undo;
} HeapGuest;

typedef struct {
    uint64_t interval; // 0 until heap_source_start
    HeapLog log;
    TABLE(HeapProcessEntry) processes;
    uint64_t generation;
    uint32_t segment;        // the last in which live blocks were stated
    size_t restated_threads; // how many had live blocks then
    uint64_t next_resident;
    HeapBlindSpots blind_spots;
    // If set, only these leave leaks as they exit. Any other's blocks are freed with it, so that a
    // service's heap does not seem to grow with each child.
    const Scope *service;
} HeapSource;

// Call it between drains. Before it, all the rest does nothing.
MUST_CHECK Error *heap_source_start(HeapSource *source, Sink *sink, LastingStacks *stacks,
                                    uint64_t interval);
void heap_source_free(HeapSource *source);
void heap_guest_free(HeapGuest *guest);

// Any event about blocks. `stack` is the one in the event's slot.
MUST_CHECK Error *heap_source_event(HeapSource *source, HeapGuest *guest, TaskMoment task,
                                    const BlockEvent *event, uint32_t stack);

// After the space has taken the new name.
void heap_source_renamed(HeapSource *source, HeapGuest *guest, const SpaceProcess *process);

// Before the space forgets the process, as it exits or runs exec.
MUST_CHECK Error *heap_source_process_ends(HeapSource *source, const SpaceProcess *process,
                                           uint64_t time, bool has_exited);

// Writes the resident size, if it is time to.
MUST_CHECK Error *heap_source_poll(HeapSource *source, uint64_t now);

// Around sink_flush, which may start a segment.
MUST_CHECK Error *heap_source_flush(HeapSource *source, uint64_t now);
MUST_CHECK Error *heap_source_resume(HeapSource *source);
