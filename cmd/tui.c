#include "cmd/tui.h"

#include <signal.h>
#include <unistd.h>

#include "cmd/command.h"
#include "cmd/output.h"
#include "formats/import/download.h"
#include "formats/text/info.h"

typedef struct {
    InputOptions input;
    Syntax syntax;
    bool list_keys;
} TuiOptions;

static bool reads_stdin(const InputOptions *options)
{
    return (options->path && strcmp(options->path, "-") == 0) ||
           (options->base_path && strcmp(options->base_path, "-") == 0);
}

static Error *load(void *context, TimeRange time, MomentNames moments, Profile *profile)
{
    InputOptions options = *(const InputOptions *)context;
    if (reads_stdin(&options))
        return error_new(
            "standard input cannot be read again; use --time or --at, or save it to a file");
    if ((options.path && download_is_meant(options.path)) ||
        (options.base_path && download_is_meant(options.base_path)))
        return error_new("a URL is fetched only once; use --time or --at, or save it to a file");
    options.replay.time = time;
    options.replay.moments = moments;
    TRY(input_read(profile, &options, NAMES_LINES_AND_CODE));
    InputOptions *kept = context;
    kept->replay.folder_span = options.replay.folder_span;
    kept->base_span = options.base_span;
    return NULL;
}

static Error *describe(void *context, const Slice *slice, FILE *stream)
{
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect(slice, &notes));
    TRY(notes_collect_others(slice, &notes));
    return info_write(&(TextOutput){stream}, FORMAT_TABLE, slice, &notes);
}

TuiSession tui_session_for(Input *input, InputOptions *options, Syntax syntax)
{
    TextOutput out = output_for(stdout);
    return (TuiSession){
        .profile = &input->profile,
        .slice = &input->slice,
        .filter = &options->filter,
        .time = options->replay.time,
        .moments = options->replay.moments,
        .annotate = {ANNOTATE_BOTH, syntax, &options->replay.search},
        .color = out.color,
        .unicode = out.unicode,
        .keyboard = stdin,
        .display = stdout,
        .context = options,
        .load = load,
        .describe = describe,
    };
}

static void terminal_release(FILE **terminal)
{
    if (*terminal)
        fclose(*terminal);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    TuiOptions *options = parsed;
    if (options->list_keys) {
        tui_list_keys(stdout);
        return NULL;
    }
    SCOPED(terminal_release)
    FILE *terminal = reads_stdin(&options->input) ? fopen("/dev/tty", "re") : NULL;
    FILE *keyboard = terminal ? terminal : stdin;
    if (!isatty(fileno(keyboard)) || !isatty(STDOUT_FILENO))
        return error_new(
            "tui needs a terminal; in a pipe or a script, use 'dprof report' or 'dprof "
            "graph'");
    options->input.shows_progress_at_once = options->input.replay.with_events = true;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_LINES_AND_CODE));
    TuiSession session = tui_session_for(&input, &options->input, options->syntax);
    session.keyboard = keyboard;
    int signal_number = 0;
    TRY(tui_run(&session, &signal_number));
    if (signal_number)
        raise(signal_number);
    return NULL;
}

static const Option own_options[] = {
    {"list-keys", 0, NULL, "print the keys and exit", option_flag, offsetof(TuiOptions, list_keys)},
    {0},
};

const Command tui_command = {
    .name = "tui",
    .summary = "browse the profile in the terminal",
    .description = "Browses the call tree, the functions, their callers, a flame graph and the\n"
                   "annotated code. Press ? for the keys and q to quit.",
    .examples = "  dprof tui\n"
                "  dprof tui --base dprof.data.old",
    .groups = {{"Options", own_options},
               {NULL, syntax_options, offsetof(TuiOptions, syntax)},
               {NULL, stack_options},
               INPUT_OPTION_GROUPS},
    .defaults = &(const TuiOptions){.syntax = SYNTAX_ATT},
    .options_size = sizeof(TuiOptions),
    .run = run,
    .release = input_options_release,
};
