#include "formats/text/replay.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/min_time.h"
#include "cmd/output.h"
#include "cmd/pager.h"
#include "cmd/progress.h"
#include "profile/lookup.h"

typedef struct {
    InputOptions input;
    ReplayLayout layout;
    uint64_t slowest;
    bool no_pager;
} ReplayCommandOptions;

static Error *check_for_calls(const Profile *profile)
{
    const char *path = profile_text(profile, profile->recording.path);
    if (profile->events)
        return NULL;
    if (profile->recording.file_count)
        return error_new(
            "%s is a folder, and calls are replayed from one trace; name one of its files with -i",
            path);
    if (profile->calls.counts_only)
        return error_new("the calls in %s were only counted, as with --count-only and for OCaml; "
                         "'dprof report' lists the counts",
                         path);
    if (profile->calls.is_traced)
        return error_new("no call was traced in %s; 'dprof info' says what was patched, and what "
                         "was left out",
                         path);
    return error_new(NO_EVENTS_MESSAGE, path);
}

// Only a function that is looked up needs the sums, which take far longer than the rest.
static Error *read_trace(Input *input, ReplayCommandOptions *options)
{
    options->input.replay.with_events = true;
    options->input.replay.skips_call_sums = !options->slowest;
    options->input.filter.no_inline |= !options->slowest;
    TRY(input_read(&input->profile, &options->input, NAMES_ONLY));
    TRY(check_for_calls(&input->profile));
    return input_check(&input->profile, &options->input, &(uint32_t){0});
}

static Error *find_slowest(Input *input, const ReplayCommandOptions *options, const char *name,
                           const CallRules *rules, Slowest *slowest)
{
    SCOPED(progress_end) Progress progress = {0};
    *slowest = (Slowest){NO_ID, options->slowest, progress_show, &progress};
    TRY(lookup_function(&input->slice, name, &slowest->function));
    TRY(slowest_find(slowest, &input->profile, rules));
    if (slowest->calls.count)
        return NULL;
    return error_new("no call of '%s' begins within the selection; try with less of it",
                     profile_label(&input->profile, slowest->function));
}

static Error *explain_emptiness(const Profile *profile, const CallRules *rules, Notes *notes)
{
    uint32_t marks = 0;
    bool has_thread = false;
    for (size_t i = 0; i < profile->functions.count; i++)
        marks |= rules->by_function[i];
    for (size_t i = 0; i < profile->threads.count; i++)
        has_thread |= rules->keeps_thread[i];
    const char *reason =
        !has_thread ? ": no thread has that whole name or id; 'dprof report --by thread' lists them"
        : rules->whole_focus & ~marks ? ": no function fits --focus; 'dprof report' lists them"
                                      : "; try with less of it";
    return notes_add(notes, "no call matches the selection%s", reason);
}

static Error *note_unnamed(const Profile *profile, Notes *notes)
{
    AUTO_FREE bool *is_noted = NULL;
    TRY(ALLOCATE(&is_noted, profile->modules.count));
    VECTOR_EACH (frame, &profile->calls.frames) {
        const Function *function =
            profile_function(profile, profile->frames.items[*frame].function);
        const Module *module = &profile->modules.items[function->key.module];
        if (!function->unnamed || !module->advice || is_noted[function->key.module])
            continue;
        is_noted[function->key.module] = true;
        TRY(notes_add(notes, "some functions of %s have no names: %s",
                      profile_text(profile, module->name), profile_text(profile, module->advice)));
    }
    return NULL;
}

// The pass that makes the sums has told of damage itself.
static Error *write_notes(const Profile *profile, const CallRules *rules, bool is_empty,
                          bool has_sums)
{
    SCOPED(notes_free) Notes notes = {0};
    if (is_empty)
        TRY(explain_emptiness(profile, rules, &notes));
    VECTOR_EACH (note, &profile->notes)
        if (note_bears_on(note, &(Metric){.calls = CALL_TIME}))
            TRY(notes_add(&notes, "%s", profile_text(profile, note->text)));
    if (profile->events->is_damaged && !has_sums)
        TRY(notes_add(&notes, "some records of calls are damaged, so calls are missing; record "
                              "again, or get a whole copy"));
    TRY(note_unnamed(profile, &notes));
    return output_note_list(&notes);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    ReplayCommandOptions *options = parsed;
    if (options->slowest && !arguments[0])
        return error_with_code(ERROR_USAGE, "--slowest needs a function; use --slowest N FUNCTION");
    if (!options->slowest && arguments[0])
        return error_with_code(ERROR_USAGE,
                               "unexpected argument '%s'; a function goes with --focus RE or "
                               "--slowest N, and a trace with -i FILE",
                               arguments[0]);
    SCOPED(input_free) Input input = {0};
    Profile *profile = &input.profile;
    TRY(read_trace(&input, options));
    if (options->slowest) {
        uint32_t metric;
        bool has_times = profile_call_metric(profile, CALL_TIME);
        TRY(profile_find_metric(profile, has_times ? TIME_METRIC : SYSCALL_METRICS[SYSCALL_COUNT],
                                &metric));
        TRY(slice_build(&input.slice, profile, &options->input.filter, metric));
    }
    SCOPED(call_rules_free) CallRules rules = {0};
    TRY(call_rules_init(&rules, profile, &options->input.filter));
    SCOPED(slowest_free) Slowest slowest = {0};
    if (options->slowest)
        TRY(find_slowest(&input, options, arguments[0], &rules, &slowest));

    Pager pager;
    TRY(pager_start(&pager, !options->no_pager));
    bool is_empty = false;
    Error *error =
        options->slowest
            ? replay_write_slowest(&pager.out, profile, &rules, &options->layout, &slowest)
            : replay_write(&pager.out, profile, &rules, &options->layout, &is_empty);
    Error *of_pager = pager_finish(&pager);
    if (error) {
        error_free(of_pager);
        return error;
    }
    TRY(of_pager);
    return write_notes(profile, &rules, is_empty, options->slowest);
}

#define FIELD(member) offsetof(ReplayCommandOptions, member)

static const Option own_options[] = {
    {"depth", 0, "N", "show at most N levels, counted from the focus if there is one", option_whole,
     FIELD(layout.depth), .lowest = 1, .highest = INT32_MAX},
    {"min-time", 0, "TIME", "leave out calls shorter than TIME, such as 10us", min_time_parse,
     FIELD(layout.min_time)},
    {"slowest", 0, "N", "show only the N slowest calls of FUNCTION, each whole", option_whole,
     FIELD(slowest), .lowest = 1, .highest = 100000},
    {"timestamps", 0, NULL, "begin each line with the seconds since the start", option_flag,
     FIELD(layout.timestamps)},
    {"no-pager", 0, NULL, "write straight to the terminal, not through $PAGER", option_flag,
     FIELD(no_pager)},
    {0},
};

const Command replay_command = {
    .name = "replay",
    .summary = "list the traced calls in order of time",
    .arguments = "[FUNCTION]",
    .most_arguments = 1,
    .description = "Lists the calls of 'dprof record --calls' or '--syscalls' in order of time,\n"
                   "indented, with their durations, threads, arguments and results. FUNCTION is\n"
                   "for --slowest.",
    .examples = "  dprof replay\n"
                "  dprof replay --focus parse --depth 3\n"
                "  dprof replay --slowest 5 handle_request --min-time 100us",
    .groups = {{"Options", own_options}, ONE_TRACE_OPTION_GROUPS},
    .defaults = &(const ReplayCommandOptions){.slowest = 0},
    .options_size = sizeof(ReplayCommandOptions),
    .run = run,
    .release = input_options_release,
};
