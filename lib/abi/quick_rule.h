// An unwind rule cut down to what a walk from a call needs: the stack pointer, the frame pointer
// and the return address. The recorder works them out, and the runtime caches them.
#pragma once

#include <stdint.h>

typedef enum {
    QUICK_UNKNOWN,
    QUICK_FROM_SP, // the canonical frame address (CFA) is so many words above this register
    QUICK_FROM_FP,
    QUICK_OUTERMOST,
    QUICK_SIGNAL, // a ucontext_t lies on the stack
    QUICK_NEVER,  // only the recorder can take this step, on a copy of the stack
} QuickKind;

typedef uint32_t QuickRule;

enum { QUICK_MOST_FP_WORDS = 0xff, QUICK_MOST_CFA_WORDS = (1 << 21) - 1 };

// The caller's frame pointer is saved `fp_words` below the CFA, or for 0 is unchanged.
static inline QuickRule quick_rule(QuickKind kind, uint32_t cfa_words, uint32_t fp_words)
{
    return kind | fp_words << 3 | cfa_words << 11;
}

static inline QuickKind quick_kind(QuickRule rule)
{
    return (QuickKind)(rule & 7);
}

static inline uint64_t quick_fp_distance(QuickRule rule)
{
    return (rule >> 3 & QUICK_MOST_FP_WORDS) * sizeof(uint64_t);
}

static inline uint64_t quick_cfa_distance(QuickRule rule)
{
    return (rule >> 11) * sizeof(uint64_t);
}
