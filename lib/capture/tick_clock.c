#include "capture/tick_clock.h"

#include "abi/session.h"
#include "base/units.h"

// The tightest of a few, since the thread may be interrupted between the clocks.
static TickPair read_pair(bool uses_counter)
{
    TickPair best = {0};
    uint64_t least = UINT64_MAX;
    for (int tries = 3; tries > 0; tries--) {
        uint64_t before = session_ticks(uses_counter), time = clock_ns(CLOCK_MONOTONIC);
        uint64_t gap = session_ticks(uses_counter) - before;
        if (gap < least)
            best = (TickPair){uses_counter ? before + gap / 2 : time, time};
        least = SMALLER(least, gap);
    }
    return best;
}

void tick_clock_start(TickClock *clock, bool uses_counter)
{
    TickPair now = read_pair(uses_counter);
    *clock = (TickClock){uses_counter, now, now, now, INT64_C(1) << 32};
}

void tick_clock_update(TickClock *clock)
{
    static const uint64_t LEAST_SPAN = 500 * NS_PER_MS;
    if (clock->latest.time - clock->old.time >= LEAST_SPAN) {
        clock->older = clock->old;
        clock->old = clock->latest;
    }
    clock->latest = read_pair(clock->uses_counter);
    if (clock->latest.ticks > clock->older.ticks)
        clock->rate =
            (int64_t)(((unsigned __int128)(clock->latest.time - clock->older.time) << 32) /
                      (clock->latest.ticks - clock->older.ticks));
}
