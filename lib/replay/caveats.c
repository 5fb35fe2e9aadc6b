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
    char kept[64] = "no sample was saved";
    if (profile->recording.samples || raw->history.heap_changes || raw->calls.has_times ||
        raw->calls.has_counts)
        snprintf(kept, sizeof kept, "the first %s is shown",
                 duration(profile->recording.duration_ns).text);
    if (raw->ending.condition != TRACE_WHOLE)
        return profile_add_note(
            profile,
            "%s is %s in the chunk that starts at byte %s, and is read up to "
            "there: %s; %s, or get a whole copy",
            path, trace_fault_text(raw->ending.condition), count(raw->ending.whole_size).text, kept,
            raw->ending.condition == TRACE_NEWER ? "upgrade dprof" : "record again");
    if (raw->has_end)
        return NULL;
    return profile_add_note(
        profile, "%s is incomplete: its recorder is still running or was stopped short; %s", path,
        kept);
}

static Error *note_losses(const RawProfile *raw, Profile *profile)
{
    const Recording *recording = &profile->recording;
    if (recording->lost)
        TRY(profile_add_note_on(
            profile, TOPIC_SAMPLES,
            "%s samples (%.1f%%) were lost when the buffers filled; " TRACE_LOSS_REMEDY,
            count(recording->lost).text,
            units_percent((int64_t)recording->lost,
                          (int64_t)(recording->lost + recording->samples))));
    if (raw->lost_changes)
        TRY(profile_add_note(profile, TRACE_LOST_CHANGES_NOTE, count(raw->lost_changes).text));
    if (profile->heap.lost)
        TRY(profile_add_note_on(profile, TOPIC_HEAP,
                                "%s allocations and frees were lost, so the heap's results are "
                                "inexact: the recorder was stopped or too slow for over a second; "
                                "record again, with a larger --heap=BYTES if it recurs",
                                count(profile->heap.lost).text));
    if (raw->other_losses)
        TRY(profile_add_note(profile,
                             "%s events of a kind that this dprof does not know were lost, so "
                             "results may be inexact; upgrade dprof",
                             count(raw->other_losses).text));
    if (recording->throttled)
        TRY(profile_add_note_on(profile, TOPIC_SAMPLES,
                                "the kernel paused sampling %s time%s to limit its cost, so totals "
                                "are too low; sample less often (-F)",
                                count(recording->throttled).text,
                                units_plural(recording->throttled)));
    return NULL;
}

static Error *note_cuts(const RawProfile *raw, Profile *profile)
{
    char too_deep[240];
    snprintf(too_deep, sizeof too_deep,
             "they are deeper than the %s that a sample copies, and their outer frames changed too "
             "soon to be read; %s",
             units_format(UNIT_BYTES, (int64_t)raw->stack_bytes).text,
             raw->stack_bytes < USUAL_STACK_BYTES ? "raise 'ulimit -l' to 8192 for a larger copy"
                                                  : "self costs and 'graph --inverted' still hold");
    const char *const reasons[] = {
        [TRACE_CUT_TOO_DEEP] = too_deep,
        [TRACE_CUT_NO_RULE] =
            "nothing tells how to unwind their outermost function; see it with "
            "\"dprof graph '[truncated]'\", and if it is yours, build it with unwind tables",
        [TRACE_CUT_NO_STACK] = "the kernel could not copy the user stack, as during exec, exit or "
                               "the stack's growth",
        [TRACE_CUT_AT_HOLE] = "the kernel's copy stopped at a page that was never touched, as in a "
                              "large local buffer; \"dprof graph '[truncated]'\" shows whose it is",
        [TRACE_CUT_OTHER_STACK] = "their callers are on another stack, as for a signal handler "
                                  "with a stack of its own or C called from Go; building with "
                                  "-fno-omit-frame-pointer lets the kernel follow them there",
    };
    for (size_t cut = TRACE_CUT_TOO_DEEP; cut <= TRACE_LAST_CUT; cut++) {
        double percent =
            units_percent((int64_t)raw->cuts[cut], (int64_t)profile->recording.samples);
        if (percent >= LEAST_CUT_PERCENT)
            TRY(profile_add_note_on(
                profile, TOPIC_SAMPLES, "%.1f%% of stacks (%s) are truncated: %s", percent,
                count(raw->cuts[cut]).text,
                cut < COUNT_OF(reasons) ? reasons[cut] : "a newer dprof can tell why"));
    }
    return NULL;
}

static Error *note_heap_cuts(const RawProfile *raw, Profile *profile)
{
    static const char *const reasons[] = {
        [TRACE_CUT_TOO_DEEP] = "they are deeper than a stack that is recorded; self costs and "
                               "'graph --inverted' still hold",
        [TRACE_CUT_NO_RULE] = "nothing tells how to unwind their outermost function; see it with "
                              "\"dprof graph --metric alloc-bytes '[truncated]'\", and if it is "
                              "yours, build it with unwind tables",
    };
    for (size_t cut = TRACE_CUT_TOO_DEEP; cut <= TRACE_LAST_CUT; cut++) {
        double percent = units_percent(raw->heap_cuts[cut], profile->heap.totals[HEAP_ALLOC_BYTES]);
        if (percent >= LEAST_CUT_PERCENT)
            TRY(profile_add_note_on(
                profile, TOPIC_HEAP, "%.1f%% of the allocated bytes have truncated stacks: %s",
                percent,
                cut < COUNT_OF(reasons) ? reasons[cut]
                                        : "their callers could not be read; self costs and 'graph "
                                          "--inverted' still hold"));
    }
    return NULL;
}

static Error *note_calls(const RawProfile *raw, Profile *profile)
{
    if (profile->calls.lost)
        TRY(profile_add_note(profile,
                             "%s entries and returns were lost, so the counts and times of calls "
                             "are inexact: the recorder was stopped or too slow for over a second; "
                             "record again, and trace fewer functions if it recurs",
                             count(profile->calls.lost).text));
    if (raw->calls.sums.is_damaged)
        TRY(profile_add_note(profile, "some records of calls are damaged, so their counts and "
                                      "times are inexact; record again"));
    bool is_folded = false, is_cut = false;
    VECTOR_EACH (path, &raw->calls.sums.paths.paths) {
        is_folded |= path->is_folded;
        is_cut |= path->is_cut;
    }
    if (is_folded)
        TRY(profile_add_note_on(profile, TOPIC_CALLS,
                                "recursion beyond a depth of %d is folded; counts, self times and "
                                "durations still hold",
                                FOLDING_DEPTH));
    if (!is_cut)
        return NULL;
    return profile_add_note_on(profile, TOPIC_CALLS,
                               "there are over %s call paths, or some are over %s deep; the rest "
                               "keep only their caller, under " TRUNCATED_NAME
                               ", so totals are too "
                               "low; counts, self times and durations still hold",
                               count(MOST_PATHS).text, count(DEEPEST_PATH).text);
}

static Error *note_limits(const RawProfile *raw, Profile *profile)
{
    const Recording *recording = &profile->recording;
    if (raw->reached_size)
        TRY(profile_add_note(profile, TRACE_SIZE_NOTE));
    if (!recording->dropped_ns || raw->is_live)
        return NULL;
    return profile_add_note(profile,
                            "the trace holds only the last %s of a recording of %s, and times "
                            "count from the start of that stretch",
                            duration(recording->duration_ns).text,
                            duration(recording->dropped_ns + recording->duration_ns).text);
}

static Error *note_gaps(const RawProfile *raw, Profile *profile)
{
    static const double LEAST_PERCENT = 1;
    uint64_t length = raw->window.clock.to - raw->window.clock.from;
    if (units_percent((int64_t)(length - raw->covered), (int64_t)length) < LEAST_PERCENT)
        return NULL;
    profile->recording.gap_share = 1 - (double)raw->covered / (double)length;
    return profile_add_note(profile, "only %.3g%% of that time was recorded (%s of %s)",
                            units_percent((int64_t)raw->covered, (int64_t)length),
                            duration(raw->covered).text, duration(length).text);
}

static Error *note_pauses(Profile *profile)
{
    const Recording *recording = &profile->recording;
    if (!recording->paused_ns)
        return NULL;
    return profile_add_note(
        profile, "the recording was paused for %s of %s, and has no samples%s from that time",
        duration(recording->paused_ns).text, duration(recording->duration_ns).text,
        profile->heap.is_recorded ? " or new allocations" : "");
}

static Error *note_system_time(Profile *profile)
{
    const Recording *recording = &profile->recording;
    double percent = units_percent((int64_t)recording->system_ns,
                                   (int64_t)(recording->system_ns + recording->user_ns));
    if (profile->calls.is_traced && !profile->metrics.count)
        return NULL;
    if (recording->kernel_sampled || recording->by_ptrace || percent < LEAST_SYSTEM_PERCENT ||
        recording->system_ns < LEAST_SYSTEM_TIME)
        return NULL;
    return profile_add_note_on(profile, TOPIC_SAMPLES, TRACE_HIDDEN_KERNEL_NOTE,
                               duration(recording->system_ns).text, percent);
}

// The kernel's own account of the CPU time shows what sampling missed.
static Error *note_unsampled_time(const RawProfile *raw, Profile *profile)
{
    static const double LEAST_PERCENT = 20;
    static const uint64_t LEAST_PERIODS = 50;
    const Recording *recording = &profile->recording;
    // A child's time is counted as it ends, though it may have been spent before the stretch.
    if (recording->paused_ns || recording->dropped_ns || !profile->metrics.count)
        return NULL;
    if ((raw->flags & TRACE_CHILDREN_LEFT_OUT) && !recording->samples)
        return profile_add_note_on(profile, TOPIC_SAMPLES,
                                   "child processes were left out, and the command itself was "
                                   "idle; record without --no-inherit");
    uint64_t spent = recording->user_ns +
                     (recording->kernel_sampled || recording->by_ptrace ? recording->system_ns : 0);
    uint64_t period = profile->metrics.items[0].period;
    uint64_t missed = spent - SMALLER(spent, raw->sampled_cpu + recording->lost * period);
    double percent = units_percent((int64_t)missed, (int64_t)spent);
    if (percent < LEAST_PERCENT || missed < LEAST_PERIODS * period || recording->throttled)
        return NULL;
    TRY(profile_add_note_on(profile, TOPIC_SAMPLES,
                            "%s of CPU time (%.0f%%) has no samples, as when threads or processes "
                            "end within their first period; raise --frequency, or use --cgroup",
                            duration(missed).text, percent));
    profile->recording.unsampled_note = vector_last(&profile->notes)->text;
    return NULL;
}

Error *add_caveats(const RawProfile *raw, Profile *profile)
{
    TRY(note_ending(raw, profile));
    TRY(note_limits(raw, profile));
    TRY(note_gaps(raw, profile));
    TRY(note_losses(raw, profile));
    TRY(note_calls(raw, profile));
    TRY(note_pauses(profile));
    TRY(note_cuts(raw, profile));
    TRY(note_heap_cuts(raw, profile));
    TRY(note_unsampled_time(raw, profile));
    return note_system_time(profile);
}
