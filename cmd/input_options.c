// The tables of the options that every reading command shares.
#include "cmd/input.h"
#include "object/fetch.h"

static Error *parse_focus(const Option *option, const char *text, void *filter)
{
    return filter_add_pattern(filter, RULE_FOCUS, text);
}

static Error *parse_ignore(const Option *option, const char *text, void *filter)
{
    return filter_add_pattern(filter, RULE_IGNORE, text);
}

static Error *parse_hide(const Option *option, const char *text, void *filter)
{
    return filter_add_pattern(filter, RULE_HIDE, text);
}

static Error *parse_id(const Option *option, const char *text, void *ids)
{
    uint64_t id;
    TRY(units_parse_whole(text, 0, INT32_MAX, &id));
    return vector_push((IdVector *)ids, (uint32_t)id);
}

static Error *parse_ids(const Option *option, const char *text, void *ids)
{
    return options_split(option, text, ids, parse_id);
}

static Error *parse_comm(const Option *option, const char *text, void *filter)
{
    return filter_add_comm(filter, text);
}

static Error *parse_comms(const Option *option, const char *text, void *filter)
{
    // A name may itself hold a comma.
    TRY(filter_add_comm(filter, text));
    return options_split(option, text, filter, parse_comm);
}

static Error *parse_time_range(const Option *option, const char *text, void *field)
{
    ReplayOptions *replay = field;
    return moments_parse_range(text, &replay->time, &replay->moments.range);
}

static Error *parse_roots(const Option *option, const char *text, void *field)
{
    int index;
    TRY(option_choice(option, text, &index));
    *(TaskRoots *)field = index ? ROOTS_PROCESS : ROOTS_THREAD;
    return NULL;
}

// pprof would merge them, so taking the last would mislead.
static Error *parse_input(const Option *option, const char *text, void *field)
{
    const char *earlier = *(const char **)field;
    if (earlier && strcmp(earlier, text) != 0)
        return error_new("only one profile is read at a time; to compare two, use --base");
    return option_text(option, text, field);
}

#define FIELD(member) offsetof(InputOptions, member)

const Option trace_options[] = {
    {"input", 'i', "FILE",
     "a trace, folder, other profile or URL (default: dprof.data; - is stdin)", parse_input,
     FIELD(path)},
    {0},
};

const Option selection_options[] = {
    {"metric", 0, "METRIC",
     "what to measure by: cpu (the default), samples, an event recorded with -e; with --wall: wall "
     "(then the default), off-cpu; with --calls: "
     "time, calls; with --syscalls: syscalls (then the default), syscall-time, syscall-errors; "
     "with --heap: "
     "alloc-bytes, alloc-count, live-bytes, live-count, peak-bytes, short-lived-count, "
     "short-lived-bytes",
     option_text, FIELD(metric)},
    {"focus", 0, "RE", "keep only stacks with a function that matches", parse_focus, FIELD(filter)},
    {"ignore", 0, "RE", "drop stacks with a function that matches", parse_ignore, FIELD(filter)},
    {"hide", 0, "RE", "drop matching frames; their cost goes to the caller", parse_hide,
     FIELD(filter)},
    {"pid", 0, "PID,...", "keep only these processes", parse_ids, FIELD(filter.pids)},
    {"tid", 0, "TID,...", "keep only these threads", parse_ids, FIELD(filter.tids)},
    {"comm", 0, "NAME,...", "keep only threads or processes with these names", parse_comms,
     FIELD(filter)},
    {"no-idle", 0, NULL, "with --wall: drop threads that only waited, all at one place",
     option_flag, FIELD(filter.no_idle)},
    {"time", 0, "FROM-TO",
     "keep only this stretch, by time from the start, by snapshot or by the clock: 1s-2.5s, "
     "500ms-, -2s, "
     "loaded-done, 03:10, 03:10-03:20, 2026-12-25T03:10, last-1h",
     parse_time_range, FIELD(replay)},
    {"at", 0, "MOMENT", "show the heap as it was at a time, a snapshot's label, or 'peak'",
     option_text, FIELD(replay.moments.at)},
    {"no-inline", 0, NULL, "count inlined functions as part of their callers", option_flag,
     FIELD(filter.no_inline)},
    {0},
};

static Error *parse_tolerance(const Option *option, const char *text, void *field)
{
    InputOptions *options = field;
    options->has_tolerance = true;
    return option_percent(option, text, &options->tolerance_percent);
}

const Option base_options[] = {
    {"base", 0, "FILE", "show the change since this earlier trace", option_text, FIELD(base_path)},
    {"since", 0, "MOMENT", "show the growth from this moment to --at, or to the end", option_text,
     FIELD(replay.moments.since)},
    {0},
};

const Option comparison_options[] = {
    {"base-time", 0, "FROM-TO",
     "the base's own stretch: as for --time, 'previous', or one like 1d-earlier; with no other "
     "trace named, it is of the same input",
     base_time_parse, FIELD(base_time)},
    {"normalize", 0, NULL, "scale the earlier trace to the same total, to compare shares",
     option_flag, FIELD(normalize)},
    {"tolerance", 0, "PERCENT",
     "how far two runs of one program may drift apart (default: 10, and 0 for counts of calls)",
     parse_tolerance, .highest = 100},
    {0},
};

const Option symbol_options[] = {
    {"debug-dir", 0, "DIR", "look for debug files and moved binaries here too; may be repeated",
     option_folders, FIELD(replay.search.debug_dirs)},
    {"source-dir", 0, "DIR", "look for moved source files here; may be repeated", option_folders,
     FIELD(replay.search.source_dirs)},
    {"sysroot", 0, "DIR", "look for programs and libraries under DIR first", option_folder,
     FIELD(replay.search.sysroot)},
    {"kallsyms", 0, "FILE", "name the kernel from this copy of /proc/kallsyms", option_text,
     FIELD(replay.kallsyms)},
    {0},
};

const Option server_options[] = {
    {"no-debuginfod", 0, NULL, "do not ask the servers in $DEBUGINFOD_URLS", option_flag,
     FIELD(no_debuginfod)},
    {0},
};

static const char *const root_names[] = {"thread", "process", NULL};

const Option stack_options[] = {
    {"by", 0, "TASK", "give each thread or process a root of its own", parse_roots, FIELD(roots),
     .choices = root_names},
    {"fold-recursion", 0, NULL, "merge recursive calls into the outermost one", option_flag,
     FIELD(filter.fold_recursion)},
    {0},
};

void input_options_release(void *options)
{
    InputOptions *input = options;
    filter_free(&input->filter);
    fetcher_release(&input->replay.search.fetcher);
    vector_free(&input->replay.search.debug_dirs);
    vector_free(&input->replay.search.source_dirs);
}
