#include "profile/call_notes.h"

#include <inttypes.h>
#include <stdio.h>

enum { PS_PER_NS = 1000 };

ShortText signal_name(int signal)
{
    const char *name = sigabbrev_np(signal);
    ShortText text;
    if (name)
        snprintf(text.text, sizeof text.text, "SIG%s", name);
    else
        snprintf(text.text, sizeof text.text, "signal %d", signal);
    return text;
}

ShortText call_cost_text(const Calls *calls)
{
    ShortText text;
    snprintf(text.text, sizeof text.text, "%.1f ns", (double)calls->cost / PS_PER_NS);
    return text;
}

void call_ending_describe(const Profile *profile, const CallEnding *ending, size_t most,
                          Buffer *line)
{
    size_t kept = SMALLER(ending->depth, MOST_ENDING_CALLS), shown = 0;
    const uint32_t *functions = ending->functions;
    for (size_t runs = 0; shown < kept && runs < most; shown++)
        runs += shown + 1 == kept || functions[shown + 1] != functions[shown];
    if (shown < ending->depth)
        buffer_put_format(line, "(%s more) > ", units_count((int64_t)(ending->depth - shown)).text);
    for (size_t repeats = 1; shown--; repeats++) {
        if (shown && functions[shown - 1] == functions[shown])
            continue;
        buffer_put_text(line, profile_label(profile, functions[shown]));
        if (repeats > 1)
            buffer_put_format(line, " (%zu deep)", repeats);
        buffer_put_text(line, shown ? " > " : "");
        repeats = 0;
    }
}

static Error *note_endings(const Profile *profile, Notes *notes)
{
    enum { MOST_THREADS = 3, MOST_FUNCTIONS = 8 };
    size_t count = profile->calls.endings.count;
    for (size_t i = 0; i < SMALLER(count, MOST_THREADS); i++) {
        const CallEnding *ending = &profile->calls.endings.items[i];
        const Thread *thread = &profile->threads.items[ending->thread];
        SCOPED(buffer_free) Buffer text = {0};
        if (!i)
            buffer_put_format(&text, "the command died of %s; ",
                              signal_name(recording_signal(&profile->recording)).text);
        buffer_put_format(&text, "thread %" PRIu64 " (%s) ended in ", thread->key.id,
                          profile_text(profile, thread->name));
        call_ending_describe(profile, ending, MOST_FUNCTIONS, &text);
        TRY(notes_add(notes, "%s", buffer_text(&text)));
    }
    if (count <= MOST_THREADS)
        return NULL;
    return notes_add(notes, "'dprof info' shows where %zu more thread%s ended",
                     count - MOST_THREADS, units_plural(count - MOST_THREADS));
}

static Error *note_cost(const Slice *slice, Notes *notes)
{
    const Profile *profile = slice->profile;
    const Calls *calls = &profile->calls;
    double count = 0;
    VECTOR_EACH (cost, &slice->calls)
        count += (double)cost->count;
    if (!calls->cost || count <= 0)
        return NULL;
    // Counts alone have no time of their own to compare with; that of regions is only a part.
    bool is_timed = slice_has_call_times(slice) && !calls->counts_only;
    double whole = is_timed ? (double)slice->calls.items[STACK_ROOT].total
                   : slice->metric->unit == UNIT_NANOSECONDS && !slice->metric->calls
                       ? (double)slice_total(slice)
                       : (double)profile->recording.user_ns + (double)profile->recording.system_ns;
    const char *verb = calls->counts_only ? "counting" : "tracing";
    if (whole <= 0)
        return notes_add(notes, "%s costs %s a call", verb, call_cost_text(calls).text);
    double percent = SMALLER(100 * count * (double)calls->cost / PS_PER_NS / whole, 100);
    enum { HEAVY_PERCENT = 25 };
    return notes_add(
        notes, "%s costs %s a call, which is about %.*f%% of %s%s", verb,
        call_cost_text(calls).text, percent < 10, percent, is_timed ? "this time" : "the CPU time",
        percent < HEAVY_PERCENT ? "" : "; leave out short, frequent functions with 'record -U'");
}

Error *notes_collect_on_calls(const Slice *slice, Notes *notes)
{
    const Profile *profile = slice->profile;
    if (profile->base.is_present)
        return NULL;
    TRY(note_endings(profile, notes));
    TRY(note_cost(slice, notes));
    size_t left_out = profile->calls.left_out.count;
    if (left_out && slice->calls.count)
        TRY(notes_add(notes, "%s function%s could not be traced; 'dprof info' says why",
                      units_count((int64_t)left_out).text, units_plural(left_out)));
    if (slice->metric->calls || !profile_call_metric(profile, CALL_TIME))
        return NULL;
    return notes_add(notes, "%s were timed too; see them with --metric time",
                     profile->calls.is_traced ? "calls" : "regions");
}
