#include <errno.h>

#include "abi/session.h"
#include "capture/recorder.h"
#include "cmd/command.h"
#include "cmd/min_time.h"
#include "cmd/output.h"
#include "cmd/record_moment.h"
#include "cmd/record_sampler.h"
#include "cmd/record_slips.h"
#include "cmd/record_summary.h"
#include "cmd/record_syscalls.h"
#include "cmd/record_target.h"
#include "cmd/status_line.h"
#include "formats/trace/format.h"

typedef struct {
    RecordOptions record;
    bool quiet;
} RecordCommandOptions;

static void recorder_release(Recorder **recorder)
{
    recorder_destroy(*recorder);
}

// Fills in what one option implies for another.
static Error *settle(RecordOptions *options)
{
    CallOptions *calls = &options->calls;
    bool needs_timing =
        calls->most_depth || calls->least_time || call_options_have(calls, CHOICE_BENEATH);
    if (calls->only_counts && call_options_take_values(calls))
        return error_new("--count-only keeps no single call, so it has no place for arguments or "
                         "results; leave it out, and choose functions with -P and -U");
    calls->is_on |= call_options_take_values(calls);
    calls->is_on |=
        needs_timing || calls->only_counts || calls->no_library_calls || calls->choices.count;
    if (calls->only_counts && needs_timing)
        return error_new("--count-only sees no returns, which --depth, --min-time and --beneath "
                         "need; choose functions with -P and -U");
    options->has_default_frequency =
        !options->frequency &&
        (!calls->is_on || calls->only_counts || options->events.count || options->with_wall);
    if (options->has_default_frequency)
        options->frequency = DEFAULT_FREQUENCY;
    return NULL;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    RecordCommandOptions *options = parsed;
    TRY(record_slips_refuse(arguments));
    if (!options->quiet)
        record_slips_warn(arguments);
    TRY(settle(&options->record));
    TRY(record_target_settle(&options->record, arguments));
    TRY(record_moment_settle(&options->record));
    TRY(record_syscalls_settle(&options->record));
    SCOPED(recorder_release) Recorder *recorder = NULL;
    TRY(record_sampler_create(&options->record, options->quiet, &recorder));
    Error *error = recorder_launch(recorder);
    if (error && !*arguments)
        return error;
    if (error) {
        *status = error_code(error) == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
        return *status == STATUS_NOT_FOUND ? record_slips_explain(arguments, error) : error;
    }

    StatusLine line = {0};
    error = recorder_run(recorder, record_summary_show_status, options->quiet ? NULL : &line);
    status_line_hide(&line);
    RecordProgress result = recorder_progress(recorder);
    const char *stopped = options->record.moment.last
                              ? "the recording has stopped"
                              : "the recording has stopped, and what was written can be read";
    if (error && !*arguments)
        return error_wrap(error, "%s", stopped);
    if (error) {
        output_error(error);
        error_free(error);
        output_message("%s", stopped);
        return error_new("%s ended with status %d", arguments[0], recorder_wait(recorder));
    }
    if (!options->quiet)
        record_summary_print(&options->record, &result);
    *status = *arguments ? recorder_wait(recorder) : 0;
    return NULL;
}

static void release(void *options)
{
    vector_free(&((RecordCommandOptions *)options)->record.events);
    vector_free(&((RecordCommandOptions *)options)->record.scope.pids);
    call_options_free(&((RecordCommandOptions *)options)->record.calls);
}

static Error *parse_event(const Option *option, const char *text, void *field)
{
    RecordOptions *options = field;
    EventSpec event;
    TRY(event_parse(text, &event));
    TRY(record_sampler_admit_event(&event, options->events.items, options->events.count));
    return vector_push(&options->events, event);
}

static Error *parse_events(const Option *option, const char *text, void *field)
{
    return options_split(option, text, field, parse_event);
}

static Error *parse_patch(const Option *option, const char *text, void *calls)
{
    return call_options_add(calls, CHOICE_TRACE, text);
}

static Error *parse_unpatch(const Option *option, const char *text, void *calls)
{
    return call_options_add(calls, CHOICE_LEAVE, text);
}

static Error *parse_beneath(const Option *option, const char *text, void *calls)
{
    return call_options_add(calls, CHOICE_BENEATH, text);
}

static Error *parse_arguments(const Option *option, const char *text, void *calls)
{
    return call_options_add_values(calls, false, text);
}

static Error *parse_result(const Option *option, const char *text, void *calls)
{
    return call_options_add_values(calls, true, text);
}

#define FIELD(member) offsetof(RecordCommandOptions, member)

static const Option own_options[] = {
    {"output", 'o', "FILE",
     "where to write (default: dprof.data; - is stdout); an existing file "
     "becomes FILE.old",
     option_text, FIELD(record.path)},
    {"frequency", 'F', "HZ", "samples a second of CPU time (default: 999)", option_whole,
     FIELD(record.frequency), .lowest = 1, .highest = MOST_HZ},
    {"event", 'e', "EVENT,...",
     "also sample an event such as page-faults or cycles:u, as a metric "
     "of that name",
     parse_events, FIELD(record)},
    {"heap", 0, "[=BYTES]",
     "also record allocations, with one sample every BYTES (default: 512K; 1 is every one)",
     record_sampler_parse_heap, FIELD(record.heap_interval)},
    {"wall", 0, NULL, "also record where threads wait, and for what", option_flag,
     FIELD(record.with_wall)},
    {"paused", 0, NULL, "record nothing until the program calls dprof_start()", option_flag,
     FIELD(record.starts_paused)},
    {"duration", 0, "TIME", "stop recording after TIME (30s, 500ms, 2m); the command runs on",
     option_duration, FIELD(record.duration)},
    {"no-inherit", 0, NULL, "leave out child processes; threads are always followed", option_flag,
     FIELD(record.no_inherit)},
    {"quiet", 'q', NULL, "print nothing but errors", option_flag, FIELD(quiet)},
    {0},
};

static const Option call_options[] = {
    {"calls", 0, NULL,
     "trace every function and library call of the program; CPU time is then sampled only with -F",
     option_flag, FIELD(record.calls.is_on)},
    {"count-only", 0, NULL, "only count the calls, by caller, and go on sampling CPU time",
     option_flag, FIELD(record.calls.only_counts)},
    {"patch", 'P', "PATTERN", "trace only these; PATTERN@MODULE adds a library's functions",
     parse_patch, FIELD(record.calls)},
    {"unpatch", 'U', "PATTERN", "leave these alone; a later -P or -U wins", parse_unpatch,
     FIELD(record.calls)},
    {"beneath", 0, "PATTERN", "trace only these functions and what they call", parse_beneath,
     FIELD(record.calls)},
    {"depth", 0, "N", "trace no deeper than N calls", option_whole, FIELD(record.calls.most_depth),
     .lowest = 1, .highest = RING_OPEN_CALLS},
    {"min-time", 0, "TIME", "keep only calls that last this long, such as 10us", min_time_parse,
     FIELD(record.calls.least_time)},
    {"no-libcalls", 0, NULL, "leave out calls into libraries", option_flag,
     FIELD(record.calls.no_library_calls)},
    {"args", 0, NULL, "record arguments and results, which puts the program's data in the trace",
     option_flag, FIELD(record.calls.takes_all_values)},
    {"argument", 'A', "SPEC", "record some arguments: PATTERN, or PATTERN@arg1/i32,arg2/s",
     parse_arguments, FIELD(record.calls)},
    {"retval", 'R', "SPEC", "record some results: PATTERN, or PATTERN@retval/x", parse_result,
     FIELD(record.calls)},
    {0},
};

const Command record_command = {
    .name = "record",
    .summary = "run a command and record where its time goes",
    .arguments = "[--] COMMAND... | -p PID | --cgroup DIR | -a",
    .most_arguments = SIZE_MAX,
    .runs_command = true,
    .description = "Runs COMMAND and samples the stacks of all its threads and children. It needs\n"
                   "no root, rebuild or frame pointers, and exits with COMMAND's status.",
    .examples = "  dprof record -- ./server --port 8080\n"
                "  dprof record -p 4242 --duration 10s\n"
                "  dprof record --wall -- ./server\n"
                "  dprof record --heap -- ./server\n"
                "  dprof record --calls --beneath handle_request -- ./server\n"
                "  dprof record -o build.data -F 199 -- make -j8\n"
                "  dprof record -e page-faults --duration 30s -- ./importer",
    .groups = {{"Options", own_options},
               {"In place of a command", record_target_options, FIELD(record)},
               {"Choosing the moment", record_moment_options, FIELD(record)},
               {"System calls", syscall_options, FIELD(record.syscalls)},
               {"Without perf_event_open", record_sampler_options, FIELD(record)},
               {"Tracing calls (each implies --calls)", call_options}},
    .defaults = &(const RecordCommandOptions){.record = {.path = TRACE_DEFAULT_PATH,
                                                         .sampler = SAMPLER_AUTO}},
    .options_size = sizeof(RecordCommandOptions),
    .run = run,
    .release = release,
};
