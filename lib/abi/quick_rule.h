// An unwind rule cut down to what a walk from a call needs: the stack pointer, the frame pointer
// and the return address. The recorder works them out, and the runtime caches them.
#pragma once

#include "abi/machine.h"

typedef enum {
    QUICK_UNKNOWN,
    QUICK_FROM_SP, // the canonical frame address (CFA) is some way above this register
    QUICK_FROM_FP,
    QUICK_OUTERMOST,
    QUICK_SIGNAL, // a ucontext_t lies on the stack
    QUICK_NEVER,  // only the recorder can take this step, on a copy of the stack
} QuickKind;

// A kind, below a shape that each CPU packs in its own way.
typedef uint32_t QuickRule;

enum { QUICK_KIND_BITS = 3 };

// The CFA is `cfa` bytes above the register. The return address and the caller's frame pointer are
// saved so many bytes below the CFA; for 0, the latter is unchanged.
static inline QuickRule quick_rule(QuickKind kind, int64_t cfa, int64_t return_address, int64_t fp)
{
    uint32_t shape;
    return shape_pack(cfa, return_address, fp, &shape) ? kind | shape << QUICK_KIND_BITS
                                                       : QUICK_NEVER;
}

static inline QuickKind quick_kind(QuickRule rule)
{
    return (QuickKind)(rule & ((1 << QUICK_KIND_BITS) - 1));
}

static inline uint32_t quick_shape(QuickRule rule)
{
    return rule >> QUICK_KIND_BITS;
}
