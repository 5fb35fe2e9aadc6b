#include "capture/pausing.h"

static void hold_samples(Pausing *pausing, bool holds)
{
    pausing->holds_samples = holds;
    perf_session_switch(pausing->session, pausing->event_count, !holds);
}

static Error *set_paused(Pausing *pausing, bool is_paused, uint64_t time)
{
    Guests *guests = pausing->guests;
    if (guests->memory.session)
        guests->memory.session->is_paused = is_paused;
    return guests_set_paused(guests, (TaskMoment){(uint32_t)pausing->target->pid, 0, time},
                             is_paused);
}

Error *pausing_start(Pausing *pausing, const MomentOptions *options, bool starts_paused)
{
    uint64_t start = pausing->guests->sink->recording.start_time;
    pausing->delay_end = options->delay ? start + options->delay : 0;
    if (pausing_holds_at_start(options, starts_paused))
        hold_samples(pausing, true);
    return starts_paused || options->delay ? set_paused(pausing, true, start) : NULL;
}

Error *pausing_attend(Pausing *pausing, uint64_t now)
{
    const Sink *sink = pausing->guests->sink;
    bool flips = (pausing->target->kept_signal_count - pausing->signals_seen) % 2;
    pausing->signals_seen = pausing->target->kept_signal_count;
    if (flips)
        TRY(set_paused(pausing, !sink->is_paused, now));
    else if (pausing->delay_end && now >= pausing->delay_end)
        TRY(set_paused(pausing, false, now));
    // The program may have resumed, too.
    if (!sink->is_paused)
        pausing->delay_end = 0;
    if (sink->is_paused ? flips : pausing->holds_samples)
        hold_samples(pausing, sink->is_paused);
    return NULL;
}
