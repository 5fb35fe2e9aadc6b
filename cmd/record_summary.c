#include "cmd/record_summary.h"

#include "base/text.h"
#include "capture/ring_plan.h"
#include "cmd/output.h"
#include "cmd/record_moment.h"
#include "cmd/record_syscalls.h"
#include "cmd/status_line.h"
#include "formats/trace/format.h"
#include "profile/call_notes.h"

static ShortText count(uint64_t value)
{
    return units_count((int64_t)value);
}

static ShortText duration(uint64_t ns)
{
    return units_format(UNIT_NANOSECONDS, (int64_t)ns);
}

static ShortText size(uint64_t bytes)
{
    return units_format(UNIT_BYTES, (int64_t)bytes);
}

void record_summary_show_status(void *line, const RecordProgress *progress)
{
    if (!line)
        return;
    char text[512], warning[256] = "";
    StringId latest = (StringId)strings_count(progress->warnings) - 1;
    if (progress->unmatched)
        snprintf(warning, sizeof warning, "; nothing matches '%s' so far", progress->unmatched);
    else if (strings_count(progress->warnings) > 1)
        snprintf(warning, sizeof warning, "; %s", strings_get(progress->warnings, latest));
    uint64_t events = progress->held.calls ? progress->held.calls : progress->held.samples;
    snprintf(text, sizeof text, " dprof: %s%.0f s, %s %s%s, %s lost, %s%s ",
             progress->is_paused ? "paused, " : "", (double)progress->elapsed / NS_PER_SECOND,
             count(events).text, progress->held.calls ? "call" : "sample", units_plural(events),
             count(progress->held.lost + progress->lost_call_events).text,
             size(progress->file_size).text, warning);
    status_line_show(line, text);
}

static void print_caveats(const RecordOptions *options, const RecordProgress *result)
{
    double system_percent =
        units_percent((int64_t)result->held.system_time,
                      (int64_t)(result->held.system_time + result->held.user_time));
    bool by_perf = options->frequency && options->sampler == SAMPLER_PERF;
    if (by_perf && !result->kernel_sampled && result->held.system_time >= NS_PER_MS * 10)
        output_message(TRACE_HIDDEN_KERNEL_NOTE, duration(result->held.system_time).text,
                       system_percent);
    if (result->held.lost)
        output_message("samples were lost when the buffers filled; " TRACE_LOSS_REMEDY);
    if (result->held.lost_changes)
        output_message(TRACE_LOST_CHANGES_NOTE, count(result->held.lost_changes).text);
    if (result->held.lost_switches)
        output_message(TRACE_LOST_SWITCHES_NOTE, count(result->held.lost_switches).text);
    if (result->held.throttled)
        output_message("the kernel paused sampling to limit its cost; sample less often (-F)");
    if (by_perf && result->stack_bytes < FULL_STACK_BYTES)
        output_message("locked memory is short, so only %s of each stack was copied; raise "
                       "'ulimit -l' to 8192",
                       size(result->stack_bytes).text);
    if (result->has_survivors)
        output_message(RECORD_SURVIVORS_NOTE);
    if (result->lost_heap_events)
        output_message("%s allocations and frees were lost, so the heap's figures are inexact; do "
                       "not stop the recorder while the program runs",
                       count(result->lost_heap_events).text);
    if (result->lost_call_events)
        output_message(
            "%s entries and returns were lost, so the calls are inexact; do not stop the "
            "recorder while the program runs",
            count(result->lost_call_events).text);
    for (StringId id = 1; id < strings_count(result->warnings); id++)
        output_message("%s", strings_get(result->warnings, id));
}

static void print_next_step(const RecordOptions *options, const RecordProgress *result)
{
    SCOPED(buffer_free) Buffer quoted = {0};
    if (strcmp(options->path, TRACE_DEFAULT_PATH) != 0) {
        buffer_put_text(&quoted, " -i ");
        text_quote_for_shell(&quoted, options->path);
    }
    const char *input = buffer_text(&quoted);
    if (options->heap_interval)
        output_message("next: dprof report%s --metric alloc-bytes", input);
    else if (result->held.syscalls || (options->calls.is_on && result->has_timed_calls))
        output_message("next: dprof report%s, or dprof replay%s", input, input);
    else
        output_message("next: dprof report%s", input);
}

void record_summary_print(const RecordOptions *options, const RecordProgress *result)
{
    bool to_stdout = strcmp(options->path, "-") == 0;
    const char *place = to_stdout ? "standard output" : options->path;
    if (options->frequency)
        output_message("%s sample%s in %s, %s lost, %s truncated; wrote %s to %s",
                       count(result->held.samples).text, units_plural(result->held.samples),
                       duration(result->held.elapsed).text, count(result->held.lost).text,
                       count(result->held.truncated).text, size(result->file_size).text, place);
    else
        output_message("%s call%s in %s; wrote %s to %s", count(result->held.calls).text,
                       units_plural(result->held.calls), duration(result->held.elapsed).text,
                       size(result->file_size).text, place);
    if (options->frequency && (options->calls.is_on || result->held.calls))
        output_message("%s %s%s", count(result->held.calls).text,
                       options->calls.is_on ? "call" : "region", units_plural(result->held.calls));
    record_syscalls_summarize(options, result);
    bool has_warnings = strings_count(result->warnings) > 1; // which give their own remedies
    const char *about = options->heap_interval > 1 ? "about " : "";
    if (options->heap_interval > 1 && !result->allocated_bytes)
        output_message("heap: no allocation was sampled%s",
                       has_warnings ? "" : "; --heap=1 records every one");
    else if (options->heap_interval)
        output_message("heap: %s%s allocated, %s%s at the peak%s", about,
                       size(result->allocated_bytes).text, about, size(result->peak_bytes).text,
                       result->has_dropped ? ", in the whole run" : "");
    record_moment_summarize(options, result);
    print_caveats(options, result);
    if (result->fatal_signal)
        output_message("the command died of %s", signal_name(result->fatal_signal).text);
    if (!to_stdout)
        print_next_step(options, result);
    if (options->command && !result->command_ended)
        output_message("the recording is over, and %s runs on; Ctrl-C ends it",
                       options->command[0]);
}
