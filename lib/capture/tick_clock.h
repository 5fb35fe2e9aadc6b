// Turns the runtime's time stamps into CLOCK_MONOTONIC, whose rate the kernel keeps adjusting.
#pragma once

#include "base/common.h"

typedef struct {
    uint64_t ticks, time;
} TickPair;

typedef struct {
    bool uses_counter; // otherwise ticks are the time
    TickPair older, old, latest;
    int64_t rate; // ns per tick, shifted left by 32
} TickClock;

void tick_clock_start(TickClock *clock, bool uses_counter);

// Call it after the stamps that are to be converted were taken.
void tick_clock_update(TickClock *clock);

static inline uint64_t tick_clock_time(const TickClock *clock, uint64_t ticks)
{
    int64_t distance = (int64_t)(ticks - clock->latest.ticks);
    return clock->latest.time + (uint64_t)((__int128)distance * clock->rate >> 32);
}
