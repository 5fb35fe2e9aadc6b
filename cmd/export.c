#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/folded.h"

typedef enum { EXPORT_UNSET = -1, EXPORT_FOLDED } ExportFormat;

static const char *const format_names[] = {"folded", NULL};

typedef struct {
    InputOptions input;
    ExportFormat format;
    const char *path;
} ExportOptions;

static Error *write_folded(FILE *stream, const void *slice)
{
    return folded_write(stream, slice);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    ExportOptions *options = parsed;
    if (options->format == EXPORT_UNSET)
        return error_with_code(ERROR_USAGE, "no format was chosen; add --format folded");
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_ONLY));
    TRY(output_to_file(options->path, write_folded, &input.slice));
    return output_caveats(&input.slice);
}

static const Option own_options[] = {
    {"format", 0, "FORMAT", "folded: one 'root;...;leaf VALUE' line for each stack", option_choice,
     offsetof(ExportOptions, format), .choices = format_names},
    {"output", 'o', "FILE", "where to write (default: stdout)", option_text,
     offsetof(ExportOptions, path)},
    {0},
};

const Command export_command = {
    .name = "export",
    .summary = "write the stacks in another tool's format",
    .arguments = "--format FORMAT",
    .description = "Writes the selected stacks, exact and unpruned, for other tools to read.",
    .examples = "  dprof export --format folded >stacks.txt\n"
                "  dprof export --format folded --metric samples --by thread -o threads.txt",
    .groups = {{"Options", own_options}, {NULL, stack_options}, INPUT_OPTION_GROUPS},
    .defaults = &(const ExportOptions){.format = EXPORT_UNSET, .path = "-"},
    .options_size = sizeof(ExportOptions),
    .run = run,
    .release = input_options_release,
};
