// The records in a thread's ring.
//
// The recorder merges the rings by time. An event is stamped and published after what it reports
// has begun to be true for its thread, and before another thread can act on it: an allocation
// before its caller gets the block, a free before the allocator does. So cause precedes effect.
#pragma once

#include "abi/meeting.h"
#include "abi/session.h"

typedef enum {
    EVENT_HELLO = 1,
    EVENT_STACK,
    EVENT_ALLOCATE,
    EVENT_ALLOCATE_WEIGHED,
    EVENT_FREE,
    EVENT_KEEP,  // takes back this ring's last free or unmapping, since the call failed
    EVENT_UNMAP, // of BLOCK_REMAPPED, it only names the source of a move that leaves it mapped
    EVENT_SNAPSHOT,
    EVENT_PAUSE,
    EVENT_RESUME,
    // See calls.h.
    EVENT_VALUES,
    EVENT_THUNK,
    EVENT_EDGE,
    EVENT_REGION_BEGIN,
    EVENT_REGION_END,
    EVENT_COST,
    EVENT_ASK_PLAN,
    EVENT_PATCHED,
} EventKind;

// Each has addresses of its own: a pool's first block starts where the pool does.
typedef enum {
    BLOCK_HEAP,
    BLOCK_MAPPED,
    BLOCK_CUSTOM,
    BLOCK_REMAPPED, // a mapping that counts only if what this ring last unmapped did
    BLOCK_KINDS,
} BlockKind;

typedef struct {
    uint8_t kind;
    uint8_t block; // a BlockKind
    uint16_t slot; // among the known stacks, or STACK_SLOT_ONCE
    uint32_t size; // of the whole record, a multiple of 8
    uint64_t ticks;
} Event;

// The first in every ring. The ids are those that the thread itself sees.
typedef struct {
    Event event;
    uint32_t pid, tid;
    uint64_t pid_namespace;
} HelloEvent;

// Not the recorder's, but there is no /proc to tell which.
enum { SOME_OTHER_NAMESPACE = 1 };

enum {
    STACK_SLOT_ONCE = RING_KNOWN_STACKS,
    STACK_MOST_FRAMES = 8192,
    STACK_LARGEST_COPY = 32 << 10,
};

typedef enum {
    STACK_WHOLE,
    STACK_TOO_DEEP,
    STACK_BROKEN,   // a rule led to memory that cannot be a frame
    STACK_GOES_ON,  // from the registers, in the copy
    STACK_QUESTION, // the same, but sent only for the replies
} StackEnd;

// Fills a slot. The frames, leaf first, are followed by a copy of the stack from `sp` up.
typedef struct {
    Event event;
    uint32_t frame_count;
    uint32_t generation; // of the process's libraries
    uint32_t end;        // a StackEnd
    uint32_t pc_is_exact;
    uint64_t pc, sp, fp;
    uint64_t link[LINK_REGISTERS]; // only with an exact pc
    uint64_t frames[];             // return addresses less one
} StackEvent;

// For a free, the record ends after the address; `weight` is only in EVENT_ALLOCATE_WEIGHED.
typedef struct {
    Event event;
    uint64_t address, size;
    uint64_t weight; // the bytes that the block stands for
} BlockEvent;

typedef struct {
    Event event;
    char label[MEETING_LABEL_SIZE];
} SnapshotEvent;

_Static_assert(sizeof(StackEvent) + STACK_MOST_FRAMES * sizeof(uint64_t) + STACK_LARGEST_COPY +
                       sizeof(BlockEvent) <=
                   RING_OVERFLOW_SIZE,
               "what is published at once fits the overflow");
