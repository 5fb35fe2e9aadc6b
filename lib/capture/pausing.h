// The pauses that the recorder makes itself: for a delay, and on a signal. Unlike during one that
// the program makes, whose end the recorder hears of too late, the kernel then takes no samples.
#pragma once

#include "capture/guests.h"
#include "capture/moment_options.h"
#include "capture/perf_open.h"
#include "capture/target.h"

// Zeroed but for the first four.
typedef struct {
    Guests *guests;
    PerfSession *session;
    const Target *target;
    size_t event_count; // the first so many of the session's are switched off
    uint64_t delay_end; // 0 once it has passed
    uint64_t signals_seen;
    bool holds_samples;
} Pausing;

// Whether the events must be opened so that an exec does not start them.
static inline bool pausing_holds_at_start(const MomentOptions *options, bool starts_paused)
{
    return options->delay || (starts_paused && options->pause_signal);
}

MUST_CHECK Error *pausing_start(Pausing *pausing, const MomentOptions *options, bool starts_paused);

// After each drain.
MUST_CHECK Error *pausing_attend(Pausing *pausing, uint64_t now);
