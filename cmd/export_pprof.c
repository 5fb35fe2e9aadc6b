#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"

typedef struct {
    InputOptions input;
    const char *path;
} PprofOptions;

static Error *run(void *parsed, char **arguments, int *status)
{
    PprofOptions *options = parsed;
    TRY(output_check_pprof_path(options->path));
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_AND_LINES));
    TRY(output_pprof(options->path, &input.slice));
    TRY(output_caveats(&input.slice));
    if (strcmp(options->path, "-") != 0)
        output_message("wrote %s; open it with 'go tool pprof'", options->path);
    return NULL;
}

static const Option own_options[] = {
    {"output", 'o', "FILE", "where to write (default: profile.pb.gz; - is stdout)", option_text,
     offsetof(PprofOptions, path)},
    {0},
};

const Command export_pprof_command = {
    .name = "export-pprof",
    .summary = "write a profile for pprof and the tools that read its format",
    .description =
        "Writes the selected stacks as a gzipped profile.proto, with every metric. Names,\n"
        "lines and inlined calls are in the file, so pprof needs no binaries. With a\n"
        "heap metric, it writes a heap profile like Go's.",
    .examples = "  dprof export-pprof && go tool pprof -top profile.pb.gz\n"
                "  dprof export-pprof --metric live-bytes -o heap.pb.gz\n"
                "  dprof export-pprof --comm worker --time 10s-20s -o workers.pb.gz",
    .groups = {{"Options", own_options}, {NULL, stack_options}, INPUT_OPTION_GROUPS},
    .defaults = &(const PprofOptions){.path = "profile.pb.gz"},
    .options_size = sizeof(PprofOptions),
    .run = run,
    .release = input_options_release,
};
