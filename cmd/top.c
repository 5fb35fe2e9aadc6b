#include <signal.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/destination.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "cmd/record_moment.h"
#include "cmd/record_sampler.h"
#include "cmd/record_target.h"
#include "cmd/top_feed.h"
#include "cmd/tui.h"

// The recorder looks up four times a second, so this comes to one second.
static const uint64_t REFRESH = 900 * NS_PER_MS, FIRST_PICTURE = 400 * NS_PER_MS;
// Where naming is slow, refreshes come less often, so that it takes this share of the time at most.
enum { NAMING_SHARE = 4 };

typedef struct {
    InputOptions input;
    RecordOptions record;
    Syntax syntax;
} TopOptions;

typedef struct {
    InputOptions *input;
    Feed feed;
    uint64_t received_at;
} Top;

static ShortText path_of(const Top *top, bool is_shown)
{
    return file_path_of(top->feed.files[is_shown ? top->feed.shown : !top->feed.shown]);
}

static Error *name_trace(Profile *profile)
{
    return strings_add(&profile->strings, "the live recording", &profile->recording.path);
}

static Error *read_file(const Top *top, bool is_shown, TimeRange time, MomentNames moments,
                        Profile *profile)
{
    ShortText path = path_of(top, is_shown);
    InputOptions options = *top->input;
    options.path = path.text;
    options.replay.time = time;
    options.replay.moments = moments;
    TRY(input_read(profile, &options, NAMES_LINES_AND_CODE));
    return name_trace(profile);
}

static Error *load(void *top, TimeRange time, MomentNames moments, Profile *profile)
{
    return read_file(top, true, time, moments, profile);
}

static Error *receive(void *context, bool *has_ended)
{
    Top *top = context;
    TRY(feed_receive(&top->feed, has_ended));
    top->received_at = clock_ns(CLOCK_MONOTONIC);
    return NULL;
}

static Error *load_news(void *top, TimeRange time, MomentNames moments, Profile *profile)
{
    return read_file(top, false, time, moments, profile);
}

static void settle_news(void *context, bool is_shown)
{
    Top *top = context;
    top->feed.shown ^= is_shown;
    uint64_t spent = clock_ns(CLOCK_MONOTONIC) - top->received_at;
    feed_ask(&top->feed, top->received_at + LARGER(REFRESH, NAMING_SHARE * spent));
}

static Error *save(void *context, const char *path)
{
    if (strcmp(path, "-") == 0)
        return error_new("the terminal is in use; give the name of a file");
    SCOPED(buffer_free) Buffer trace = {0};
    TRY(file_read_all(path_of(context, true).text, &trace));
    SCOPED(destination_close) Destination destination;
    TRY(destination_open(&destination, path));
    TRY(destination_explain(path, file_write_all(destination.file.fd, buffer_bytes(&trace))));
    return destination_commit(&destination, true);
}

static Error *load_first(Top *top, Input *input, bool *has_ended)
{
    feed_ask(&top->feed, clock_ns(CLOCK_MONOTONIC) + FIRST_PICTURE);
    TRY(receive(top, has_ended));
    ShortText path = path_of(top, false);
    top->input->path = path.text;
    Error *error = input_load(input, top->input, NAMES_LINES_AND_CODE);
    top->input->path = NULL;
    TRY(error);
    settle_news(top, true);
    return name_trace(&input->profile);
}

static void top_free(Top *top)
{
    feed_close(&top->feed);
}

static Error *browse(TopOptions *options, int *signal_number)
{
    SCOPED(top_free) Top top = {&options->input, NO_FEED};
    TRY(feed_open(&top.feed, &options->record));
    SCOPED(input_free) Input input = {0};
    TuiFeed feed = {top.feed.channel, false, receive, load_news, settle_news, save};
    TRY(load_first(&top, &input, &feed.has_ended));
    TuiSession session = tui_session_for(&input, &options->input, options->syntax);
    session.context = &top;
    session.load = load;
    session.feed = &feed;
    return tui_run(&session, signal_number);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    TopOptions *options = parsed;
    const Scope *scope = &options->record.scope;
    if (*arguments || (!scope->pids.count && !scope_is_wide(scope)))
        return error_with_code(ERROR_USAGE, "top watches what is running; name it with -p PID");
    *status = STATUS_USAGE;
    TRY(record_target_settle(&options->record, arguments));
    *status = 0;
    if (options->input.filter.no_idle && !options->record.with_wall)
        return error_with_code(ERROR_USAGE,
                               "only wall time tells which threads are idle; add --wall");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return error_new("top needs a terminal; in a pipe or a script, use 'dprof record -p PID "
                         "--duration 5s' and 'dprof report'");
    options->record.has_default_frequency = !options->record.frequency;
    if (options->record.has_default_frequency)
        options->record.frequency = DEFAULT_FREQUENCY;
    // A download would hold up the screen, and one that fails would be tried every second.
    options->input.no_debuginfod = options->input.hides_progress = true;
    options->input.replay.is_live = true;
    signal(SIGPIPE, SIG_IGN); // the trace may be saved to a pipe
    int signal_number = 0;
    TRY(browse(options, &signal_number));
    if (signal_number)
        raise(signal_number);
    return NULL;
}

static void release(void *options)
{
    input_options_release(options);
    vector_free(&((TopOptions *)options)->record.scope.pids);
}

#define FIELD(member) offsetof(TopOptions, member)

static const Option own_options[] = {
    {"last", 0, "TIME", "show the latest TIME (default: 5s)", option_stretch,
     FIELD(record.moment.last)},
    {"frequency", 'F', "HZ", "samples a second of CPU time (default: 999)", option_whole,
     FIELD(record.frequency), .lowest = 1, .highest = MOST_HZ},
    {"wall", 0, NULL, "also show time off the CPU, and start with wall time", option_flag,
     FIELD(record.with_wall)},
    {"no-idle", 0, NULL, "with --wall: drop threads that only waited, all at one place",
     option_flag, FIELD(input.filter.no_idle)},
    {"no-inherit", 0, NULL, "leave out child processes; threads are always followed", option_flag,
     FIELD(record.no_inherit)},
    {0},
};

const Command top_command = {
    .name = "top",
    .summary = "browse what a running process is doing now",
    .arguments = "-p PID",
    .most_arguments = SIZE_MAX,
    .description = "Records a running process and browses its last few seconds, anew each second.\n"
                   "z freezes the picture, S saves its trace, ? lists the keys and q quits.",
    .examples = "  dprof top -p $(pidof server)\n"
                "  dprof top -p 4242 --last 30s -F 199",
    .groups = {{"What to watch", record_target_options, FIELD(record)},
               {"Options", own_options},
               {NULL, record_sampler_options, FIELD(record)},
               {NULL, syntax_options, FIELD(syntax)},
               {NULL, stack_options},
               {"Finding names", symbol_options}},
    .defaults =
        &(const TopOptions){.record = {.sampler = SAMPLER_AUTO, .moment.last = 5 * NS_PER_SECOND},
                            .syntax = SYNTAX_ATT},
    .options_size = sizeof(TopOptions),
    .run = run,
    .release = release,
};
