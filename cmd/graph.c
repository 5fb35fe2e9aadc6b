#include "formats/text/graph.h"
#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "profile/lookup.h"

typedef struct {
    InputOptions input;
    GraphOptions graph;
} GraphCommandOptions;

static Error *run(void *parsed, char **arguments, int *status)
{
    GraphCommandOptions *options = parsed;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_ONLY));
    if (arguments[0])
        TRY(lookup_function(&input.slice, arguments[0], &options->graph.function));
    TextOutput out = output_for(stdout);
    TRY(graph_write(&out, &input.slice, &options->graph));
    return output_notes(&input.slice);
}

static const Option own_options[] = {
    {"inverted", 0, NULL, "start from where the cost is and show the callers", option_flag,
     offsetof(GraphOptions, inverted)},
    {"depth", 0, "N", "show at most N levels, of which FUNCTION is the first", option_whole,
     offsetof(GraphOptions, depth), .lowest = 1, .highest = INT32_MAX},
    {"min-percent", 0, "PERCENT",
     "leave out calls below PERCENT of all, or of FUNCTION (default: 1)", option_percent,
     offsetof(GraphOptions, min_percent), .highest = 100},
    {0},
};

const Command graph_command = {
    .name = "graph",
    .summary = "show the call tree, or one function's callers and callees",
    .arguments = "[FUNCTION]",
    .most_arguments = 1,
    .description = "Shows the call tree from the top down, or FUNCTION's callers and callees.\n"
                   "Only a fork indents: a line with no branch mark is the one child of the line\n"
                   "above it.",
    .examples = "  dprof graph\n"
                "  dprof graph --inverted --depth 4\n"
                "  dprof graph malloc --min-percent 0.1",
    .groups = {{"Options", own_options, offsetof(GraphCommandOptions, graph)},
               {NULL, stack_options},
               INPUT_OPTION_GROUPS},
    .defaults = &(const GraphCommandOptions){.graph = {.function = NO_ID, .min_percent = 1}},
    .options_size = sizeof(GraphCommandOptions),
    .run = run,
    .release = input_options_release,
};
