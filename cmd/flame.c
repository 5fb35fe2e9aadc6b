#include "formats/flame/flame.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"

typedef struct {
    InputOptions input;
    FlameOptions flame;
    const char *path;
} FlameCommandOptions;

typedef struct {
    Input *input;
    const FlameOptions *options;
} FlameJob;

static Error *write_flame(FILE *stream, const void *context)
{
    const FlameJob *job = context;
    return flame_write(stream, &job->input->profile, &job->input->slice, job->options);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    FlameCommandOptions *options = parsed;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_ONLY));
    TRY(output_to_file(options->path, write_flame, &(FlameJob){&input, &options->flame}));
    if (strcmp(options->path, "-") != 0)
        output_message("wrote SVG to %s; open it in a browser to zoom and search", options->path);
    return output_caveats(&input.slice);
}

static const Option own_options[] = {
    {"output", 'o', "FILE", "where to write (default: flame.svg; - is stdout)", option_text,
     offsetof(FlameCommandOptions, path)},
    {"inverted", 0, NULL, "start from where the cost is and show the callers", option_flag,
     offsetof(FlameCommandOptions, flame.inverted)},
    {"icicle", 0, NULL, "draw from the top down", option_flag,
     offsetof(FlameCommandOptions, flame.icicle)},
    {"title", 0, "TEXT", "the heading (default: the recorded command)", option_text,
     offsetof(FlameCommandOptions, flame.title)},
    {"width", 0, "PIXELS", "the picture's width (default: 1200)", option_whole,
     offsetof(FlameCommandOptions, flame.width), .lowest = FLAME_LEAST_WIDTH,
     .highest = FLAME_MOST_WIDTH},
    {"min-percent", 0, "P", "leave out frames below P percent (default: automatic)", option_percent,
     offsetof(FlameCommandOptions, flame.min_percent), .highest = 100},
    {0},
};

const Command flame_command = {
    .name = "flame",
    .summary = "draw a flame graph",
    .description = "Draws the selected stacks as one self-contained SVG file. A frame is as wide\n"
                   "as its cost and stands on its caller. In a browser, click a frame to zoom,\n"
                   "press / to search and Escape to go back.",
    .examples = "  dprof flame\n"
                "  dprof flame --inverted --icicle -o callers.svg\n"
                "  dprof flame --focus parse --by thread --title 'The parser'",
    .groups = {{"Options", own_options}, {NULL, stack_options}, INPUT_OPTION_GROUPS},
    .defaults = &(const FlameCommandOptions){.flame = FLAME_DEFAULTS, .path = "flame.svg"},
    .options_size = sizeof(FlameCommandOptions),
    .run = run,
    .release = input_options_release,
};
