#include "cmd/record_moment.h"

#include <signal.h>
#include <strings.h>

#include "cmd/output.h"
#include "formats/trace/format.h"

// The others end, stop or tell something to the recorder, and must go on doing so.
static Error *parse_signal(const Option *option, const char *text, void *field)
{
    int *number = field;
    const char *name = text + (strncasecmp(text, "SIG", 3) == 0 ? 3 : 0);
    *number = strcasecmp(name, "USR1") == 0    ? SIGUSR1
              : strcasecmp(name, "USR2") == 0  ? SIGUSR2
              : strcasecmp(name, "RTMIN") == 0 ? SIGRTMIN
                                               : 0;
    if (*number)
        return NULL;
    if (strncasecmp(name, "RTMIN+", 6) != 0)
        return error_new("'%s' cannot be used; give USR1, USR2, RTMIN or RTMIN+N", text);
    uint64_t offset;
    TRY(units_parse_whole(name + 6, 0, (uint64_t)(SIGRTMAX - SIGRTMIN), &offset));
    *number = SIGRTMIN + (int)offset;
    return NULL;
}

static Error *parse_size(const Option *option, const char *text, void *field)
{
    TRY(units_parse_size(text, field));
    if (*(uint64_t *)field < LEAST_TRACE_SIZE)
        return error_new("'%s' is too small for a trace; give at least 64K", text);
    return NULL;
}

Error *option_stretch(const Option *option, const char *text, void *field)
{
    TRY(option_duration(option, text, field));
    if (*(uint64_t *)field < NS_PER_SECOND)
        return error_new("'%s' is too short; give at least 1s", text);
    return NULL;
}

#define FIELD(member) offsetof(RecordOptions, moment.member)

const Option record_moment_options[] = {
    {"delay", 0, "TIME", "record nothing for TIME; --duration counts from then", option_duration,
     FIELD(delay)},
    {"pause-signal", 0, "SIGNAL",
     "pause or resume whenever dprof gets this signal: USR1, USR2 or RTMIN+N", parse_signal,
     FIELD(pause_signal)},
    {"max-size", 0, "SIZE", "end the trace before it outgrows SIZE; the command runs on",
     parse_size, FIELD(most_bytes)},
    {"last", 0, "TIME",
     "keep only the latest TIME, within --max-size (default: 64M), and write it on 'dprof "
     "snapshot' and at the end",
     option_stretch, FIELD(last)},
    {0},
};

Error *record_moment_settle(const RecordOptions *options)
{
    if (options->starts_paused && options->moment.delay)
        return error_new("--paused and --delay both say when to start; leave one out");
    return NULL;
}

void record_moment_summarize(const RecordOptions *options, const RecordProgress *result)
{
    if (result->is_delayed)
        output_message("the recording ended before its delay of %s did; give a shorter --delay",
                       units_format(UNIT_NANOSECONDS, (int64_t)options->moment.delay).text);
    if (result->is_full)
        output_message(TRACE_SIZE_NOTE);
    if (result->has_dropped)
        output_message("the trace holds only the last %s of %s",
                       units_format(UNIT_NANOSECONDS, (int64_t)result->held.elapsed).text,
                       units_format(UNIT_NANOSECONDS, (int64_t)result->elapsed).text);
}
