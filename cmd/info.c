#include "formats/text/info.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"

typedef struct {
    InputOptions input;
    TextFormat format;
} InfoOptions;

static Error *run(void *parsed, char **arguments, int *status)
{
    InfoOptions *options = parsed;
    options->input.replay.search.names_packages = true;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_AND_LINES));
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect_caveats(&input.slice, &notes));
    TRY(notes_collect_others(&input.slice, &notes));
    TextOutput out = output_for(stdout);
    TRY(info_write(&out, options->format, &input.slice, &notes));
    return options->format == FORMAT_CSV ? output_note_list(&notes) : NULL;
}

const Command info_command = {
    .name = "info",
    .summary = "describe a trace: what ran, what was lost, where names come from",
    .description = "Describes a trace: the command, the samples and losses, the metrics, and for\n"
                   "each module where its names came from and what would give more.",
    .examples = "  dprof info\n"
                "  dprof info -i before.data --format json",
    .groups = {{"Options", format_options, offsetof(InfoOptions, format)}, ONE_TRACE_OPTION_GROUPS},
    .defaults = &(const InfoOptions){.format = FORMAT_TABLE},
    .options_size = sizeof(InfoOptions),
    .run = run,
    .release = input_options_release,
};
