// What the recorder and the runtime share for tracing calls.
//
// A patched function jumps to its stub, which calls a hook and then runs the displaced
// instructions. The hook reports the entry, and swaps the return address for that of a thunk: a few
// bytes of code made for that one return address, which report the return and go on there. So the
// runtime keeps no stack of its own, and nothing can put it out of step. The recorder pairs entries
// with returns by the place of the return address.
#pragma once

#include "abi/events.h"

// The first bytes of a module's stubs hold the addresses of these.
typedef enum {
    HOOK_ENTER,
    HOOK_ENTER_FULL,    // for a stub with flags
    HOOK_ENTER_SHALLOW, // the same, after a quick test of the depth
    HOOK_ENTER_SCOPED,  // and of being beneath a chosen function
    HOOK_COUNT,
    // These stand in for an allocator's function, and call its own code.
    HOOK_MALLOC,
    HOOK_MEMALIGN,
    HOOK_CALLOC,
    HOOK_POSIX_MEMALIGN,
    HOOK_REALLOC,
    HOOK_REALLOCARRAY,
    HOOK_FREE,
    HOOK_XALLOCX,
    HOOK_KINDS,
} HookKind;

// A stub's tag holds these flags below its function's number. Function 0 only measures the cost.
enum {
    TAG_BEGINS_SCOPE = 1,
    TAG_KEEPS_RETURN = 2, // the function goes by its return address, so it must see the real one
    TAG_IS_SILENT = 4,
    TAG_HAS_RECIPE = 8, // which tells what values to take
    TAG_FUNCTION_SHIFT = 8,
};

// These have no Event header, and their kinds are above all that do.
typedef enum {
    CALL_ENTER = 0x80,
    CALL_RETURN,
    CALL_ENTER_TAIL,    // by a jump from a traced function, with which it will return
    CALL_ENTER_UNTIMED, // no return will be reported
} CallEventKind;

typedef struct {
    uint32_t tag;   // a CallEventKind in place of the flags
    uint32_t place; // of the return address, in words; it wraps
    uint64_t ticks;
} CallEvent;

enum { CALL_PLACE_SHIFT = 3 };
_Static_assert(sizeof(CallEvent) == sizeof(Event), "either can be read as the other");

// Its bytes belong to the next CallEvent.
typedef struct {
    Event event;
    uint64_t size;
    uint8_t bytes[];
} ValuesEvent;

typedef struct {
    Event event;
    uint64_t thunks; // where the first lies
    uint64_t index, origin;
} ThunkEvent;

enum { THUNK_SIZE = 32, MOST_THUNKS = 1 << 18 };

// The first call along an edge. Later ones are counted in the ring's head, unless it is full.
typedef struct {
    Event event;
    uint64_t return_address;
    uint32_t function;
    uint32_t counter; // RING_COUNTERS for none
} EdgeEvent;

enum { REGION_NAME_SIZE = 128 };

// The record ends after the name, which is padded with zeros.
typedef struct {
    Event event;
    char name[REGION_NAME_SIZE];
} RegionEvent;

typedef struct {
    Event event;
    uint64_t ticks, calls;
} CostEvent;

// EVENT_ASK_PLAN is answered in the ring's mailbox, with the plan's bytes from `offset` on.
// EVENT_PATCHED tells where the stubs are, or why there are none.
typedef struct {
    Event event;
    uint64_t code; // an address in the module's code
    uint64_t base; // what the loader added to its addresses
    uint64_t offset;
    uint64_t stubs;
    uint64_t failure; // an errno value
} ModuleEvent;

// A plan is this, the stubs, the offsets of the distances in them that lead into the module, and
// the writes. All distances hold as if the stubs were at the module's address 0.
typedef struct {
    uint32_t stub_size;      // a multiple of 8
    uint32_t distance_count; // even
    uint32_t write_count;
    uint32_t has_allocator;
    uint64_t jemalloc_control; // the address of mallctl, to install hooks with; or 0
} PlanHead;

// Changes the module's code. The last four bytes hold a distance.
typedef struct {
    uint64_t address;
    uint8_t size;
    uint8_t leads_to_stubs;
    uint8_t bytes[6];
} PlanWrite;

static inline uint64_t plan_size(const PlanHead *head)
{
    return sizeof *head + head->stub_size + head->distance_count * sizeof(uint32_t) +
           head->write_count * sizeof(PlanWrite);
}
