// Spends a given amount of the thread's CPU time, however fast or loaded the machine is.
#pragma once

#include <time.h>

// Keeps a function out of line, and its name free of the suffixes of specialized copies.
#define OUT_OF_LINE __attribute__((noipa))

// After a call, keeps it from becoming a jump.
#define STAY_ON_STACK() __asm__ volatile("")

OUT_OF_LINE static long thread_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// A macro, so that all the time falls on the line that uses it.
#define BUSY(ms)                                            \
    for (long end = thread_ms() + (ms); thread_ms() < end;) \
        for (int turn = 0; turn < 1000000; turn++)          \
    __asm__ volatile("")
