#include "runtime/stack_bounds.h"

#include <pthread.h>
#include <sys/auxv.h>

enum { LARGEST_STACK = 1 << 30, LARGEST_FRAME = 16 << 20 };

// The thread's own stack is readable from `low` to `top`, and does not reach down to `floor`.
static PER_THREAD struct {
    uint64_t floor, low, top;
} own;

static uint64_t page_after(uint64_t address)
{
    return (address | (SMALLEST_PAGE - 1)) + 1;
}

// Above all frames lie libc's data for the thread, or for the first one what the kernel passed it.
static uint64_t likely_top(uint64_t sp)
{
    uint64_t thread = (uint64_t)pthread_self(), first = getauxval(AT_RANDOM);
    // The first thread's data is among the mappings, where only a coroutine's stack can be.
    bool is_first = first - sp < thread - sp || system_call(SYS_gettid) == system_call(SYS_getpid);
    return (is_first ? first : thread) & ~UINT64_C(7);
}

NOT_INLINED static bool reaches_own_stack(uint64_t sp)
{
    uint64_t top = own.top ? own.top : likely_top(sp), known = own.top ? own.low : top;
    if (sp <= own.floor || sp >= known || top - sp > LARGEST_STACK)
        return false;
    for (uint64_t page = page_after(sp); page < known; page += SMALLEST_PAGE) {
        if (!system_can_read(page)) {
            own.floor = page;
            return false;
        }
    }
    own.low = page_after(sp) - SMALLEST_PAGE;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    own.top = top;
    return true;
}

StackBounds stack_bounds_from(uint64_t sp)
{
    if (LIKELY(sp >= own.low && sp < own.top))
        return (StackBounds){own.top, true};
    if (!system_can_read(sp))
        return (StackBounds){sp, false};
    return reaches_own_stack(sp) ? (StackBounds){own.top, true}
                                 : (StackBounds){page_after(sp), false};
}

bool stack_bounds_extend(StackBounds *bounds, uint64_t wanted)
{
    if (bounds->is_top || wanted - bounds->end > LARGEST_FRAME)
        return false;
    while (bounds->end < wanted && system_can_read(bounds->end))
        bounds->end = page_after(bounds->end);
    return bounds->end >= wanted;
}

uint64_t stack_readable_size(uint64_t sp, uint64_t most)
{
    uint64_t end = sp;
    while (end - sp < most && system_can_read(end))
        end = page_after(end);
    return end - sp < most ? end - sp : most;
}
