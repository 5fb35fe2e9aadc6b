// The callers that lie beyond a sample's copy of the stack.
//
// They are read from the live thread, but only behind a tripwire: a hardware watchpoint on the
// return address of one frame, set before the reading. Nothing can return from that frame, or make
// it anew, without touching it. So while the wire holds, every sample that passes through the frame
// has exactly the callers that were read. The thread is never stopped.
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "capture/placed_frame.h"
#include "unwind/walk.h"

typedef struct {
    uint32_t tid;
    int tripwire;   // valid if `frame` is set
    uint64_t frame; // the canonical frame address of the one that is watched
    uint64_t armed_at, held_at;
    uint64_t memory_start;       // just below its return address
    Buffer memory;               // dropped once it has been unwound
    VECTOR(PlacedFrame) callers; // leaf first
    bool has_callers;
    TraceMarker cut;                    // if even they do not reach the root
    uint32_t written_stack, written_in; // of the callers, for the user
    bool was_cut;                       // the thread's last sample
    uint64_t joined;                    // samples, since the wire was set
    uint64_t joined_at, next_attempt, patience;
} DeepStack;

// Zeroed is ready.
typedef struct {
    TABLE(DeepStack) threads;
    size_t armed_count;
    bool is_tested, is_impossible; // the machine may have no watchpoints
} DeepStacks;

void deep_stacks_free(DeepStacks *stacks);

// The thread's, if its wire held when the sample was taken; otherwise NULL.
DeepStack *deep_stacks_find(DeepStacks *stacks, TaskMoment task);

// The memory that was read, for the one walk that finds the callers.
StackCopy deep_stack_memory(const DeepStack *stack);

// After each sample that was not joined. `frame` is where a wire would help, or zeroed.
MUST_CHECK Error *deep_stacks_learn(DeepStacks *stacks, TaskMoment task, FramePlace frame);

// The kernel's copy stops at a page that is not mapped in, as in a large buffer that is mostly
// unused. Reading such pages maps the shared page of zeros there, so later copies go on past them.
void deep_stacks_bridge_holes(uint32_t pid, StackCopy copy);

// Drops the wires that have not served for a while.
void deep_stacks_tidy(DeepStacks *stacks, uint64_t now);

// Tries one on this thread.
bool deep_stacks_tripwires_work(void);
