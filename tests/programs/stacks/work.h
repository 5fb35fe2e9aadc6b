// Work for a given CPU time, so that shares hold on any machine.
#pragma once

#include <time.h>

#ifdef __clang__
#define OUT_OF_LINE __attribute__((noinline))
#else
#define OUT_OF_LINE __attribute__((noipa))
#endif

#define INLINE static inline __attribute__((always_inline))

// After a call, keeps it from becoming a jump.
#define STAY_ON_STACK() __asm__ volatile("")

INLINE long cpu_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

#define FOR_MS(ms) for (long end = cpu_ms() + (ms); cpu_ms() < end;)

INLINE void work(long ms)
{
    FOR_MS(ms)
    {
        for (volatile int turn = 0; turn < 300000; turn++)
            ;
    }
}
