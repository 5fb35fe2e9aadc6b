#include "replay/caveats.h"

#include <stdio.h>

// Below these shares, a caveat would only be noise.
static const double LEAST_CUT_PERCENT = 0.1, LEAST_SYSTEM_PERCENT = 5;
static const uint64_t LEAST_SYSTEM_TIME = 10 * NS_PER_MS;
enum { USUAL_STACK_BYTES = 60 << 10 };

static ShortText count(uint64_t value)
{
    return units_count((int64_t)value);
}

static ShortText duration(uint64_t ns)
{
    return units_format(UNIT_NANOSECONDS, (int64_t)ns);
}

static Error *note_ending(const RawProfile *raw, Profile *profile)
{
    const char *path = profile_text(profile, profile->recording.path);
    ShortText kept = duration(profile->recording.duration_ns);
    if (raw->ending.condition != TRACE_WHOLE)
        return profile_add_note(
            profile,
            "%s is %s after byte %s; only the %s before that is shown, so record again "
            "or get a whole copy",
            path, raw->ending.condition == TRACE_CUT ? "cut short" : "damaged",
            count(raw->ending.whole_size).text, kept.text);
    if (raw->has_end)
        return NULL;
    return profile_add_note(profile,
                            "%s is incomplete: its recorder is still running or was stopped short; "
                            "the first %s is shown",
                            path, kept.text);
}

static Error *note_losses(const RawProfile *raw, Profile *profile)
{
    const Recording *recording = &profile->recording;
    if (recording->lost)
        TRY(profile_add_note(
            profile,
            "%s samples (%.1f%%) were lost when the buffers filled; sample less often "
            "(-F), or raise 'ulimit -l' for larger buffers",
            count(recording->lost).text,
            units_percent((int64_t)recording->lost,
                          (int64_t)(recording->lost + recording->samples))));
    if (raw->lost_changes)
        TRY(profile_add_note(profile,
                             "%s reports of new processes and mappings were lost, so some stacks "
                             "may be cut or misnamed; raise 'ulimit -l' for larger buffers",
                             count(raw->lost_changes).text));
    if (recording->throttled)
        TRY(profile_add_note(profile,
                             "the kernel paused sampling %s time%s to limit its cost, so totals "
                             "are too low; sample less often (-F)",
                             count(recording->throttled).text, units_plural(recording->throttled)));
    return NULL;
}

static Error *note_cuts(const RawProfile *raw, Profile *profile)
{
    char too_deep[160];
    snprintf(too_deep, sizeof too_deep, "they are deeper than the %s that a sample copies; %s",
             units_format(UNIT_BYTES, (int64_t)raw->stack_bytes).text,
             raw->stack_bytes < USUAL_STACK_BYTES ? "raise 'ulimit -l' to 8192 for a larger copy"
                                                  : "self costs and 'graph --inverted' still hold");
    const char *const reasons[] = {
        [TRACE_CUT_TOO_DEEP] = too_deep,
        [TRACE_CUT_NO_RULE] = "nothing tells how to unwind their outermost function; see it with "
                              "'dprof graph [truncated]', and build it with unwind tables",
        [TRACE_CUT_NO_STACK] = "the kernel could not copy the user stack, as during exec, exit or "
                               "the stack's growth",
    };
    for (size_t cut = TRACE_CUT_TOO_DEEP; cut < COUNT_OF(reasons); cut++) {
        double percent =
            units_percent((int64_t)raw->cuts[cut], (int64_t)profile->recording.samples);
        if (percent >= LEAST_CUT_PERCENT)
            TRY(profile_add_note(profile, "%.1f%% of stacks (%s) are truncated: %s", percent,
                                 count(raw->cuts[cut]).text, reasons[cut]));
    }
    return NULL;
}

static Error *note_system_time(Profile *profile)
{
    const Recording *recording = &profile->recording;
    double percent = units_percent((int64_t)recording->system_ns,
                                   (int64_t)(recording->system_ns + recording->user_ns));
    if (recording->kernel_sampled || percent < LEAST_SYSTEM_PERCENT ||
        recording->system_ns < LEAST_SYSTEM_TIME)
        return NULL;
    return profile_add_note(profile, TRACE_HIDDEN_KERNEL_NOTE, duration(recording->system_ns).text,
                            percent);
}

Error *add_caveats(const RawProfile *raw, Profile *profile)
{
    TRY(note_ending(raw, profile));
    TRY(note_losses(raw, profile));
    TRY(note_cuts(raw, profile));
    return note_system_time(profile);
}
