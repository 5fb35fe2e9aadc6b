// Unwinds one sample, choosing the way frame by frame.
#pragma once

#include "unwind/rules.h"

typedef struct {
    Registers registers; // none are known if the thread had no user side
    StackCopy copy;
    Bytes chain;      // 64-bit words: the pc, then the return addresses that frame pointers led to
    bool is_fresh;    // it was taken a moment ago, so the live process may still look the same
    bool is_in_call;  // the pc is a return address
    uint64_t stop_at; // the canonical frame address of a frame whose callers are not wanted; or 0
    bool lacks_registers; // but for sp and pc, so a frame pointer may have to be found
    uint32_t stopped_tid; // if set, there is no copy: memory is read from that thread as needed
} SampledStack;

typedef struct {
    Mapping *mapping; // NULL for a leaf that lies in none, and for a caller that is not known
    uint64_t address; // in a caller, the return address less one
} UnwoundFrame;

typedef struct {
    uint64_t address;     // the canonical frame address
    uint64_t return_slot; // where its return address is kept
} FramePlace;

typedef enum { WALK_WHOLE, WALK_BEYOND_COPY, WALK_OTHER_STACK, WALK_NO_RULE, WALK_STOPPED } WalkEnd;

// Zeroed is ready.
typedef struct {
    Rules rules;
    VECTOR(uint8_t) live_stack, stopped_stack;
    // Of the last walk:
    VECTOR(UnwoundFrame) frames; // leaf first
    WalkEnd end;
    bool wanted_live_stack; // so samples like it are best unwound at once
    // A frame about half a copy out, or else of the last: a good place to stop at.
    FramePlace midway;
    SampledStack rest; // after WALK_STOPPED, the registers in the last frame
} Unwinder;

void unwinder_free(Unwinder *unwinder);

MUST_CHECK Error *unwinder_walk(Unwinder *unwinder, const SpaceProcess *process,
                                const SampledStack *sample);
