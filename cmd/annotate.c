#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/text/annotation.h"
#include "profile/lookup.h"

typedef struct {
    InputOptions input;
    Syntax syntax;
    bool source, assembly;
} AnnotateCommandOptions;

static Error *run(void *parsed, char **arguments, int *status)
{
    const AnnotateCommandOptions *options = parsed;
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, NAMES_AND_LINES));
    uint32_t function;
    TRY(arguments[0] ? lookup_function(&input.slice, arguments[0], &function)
                     : annotate_choose_hottest(&input.slice, &function));
    AnnotateMode mode = options->source == options->assembly ? ANNOTATE_BOTH
                        : options->source                    ? ANNOTATE_SOURCE
                                                             : ANNOTATE_ASSEMBLY;
    SCOPED(annotation_free) Annotation annotation = {0};
    TRY(annotate(&input.slice, function,
                 &(AnnotateOptions){mode, options->syntax, &options->input.replay.search},
                 &annotation));
    TextOutput out = output_for(stdout);
    TRY(annotation_write(&out, &input.slice, function, &annotation));
    return output_notes(&input.slice);
}

static const Option own_options[] = {
    {"source", 0, NULL, "show only the source", option_flag,
     offsetof(AnnotateCommandOptions, source)},
    {"asm", 0, NULL, "show only the machine code", option_flag,
     offsetof(AnnotateCommandOptions, assembly)},
    {0},
};

const Command annotate_command = {
    .name = "annotate",
    .summary = "show a function's cost by source line and instruction",
    .arguments = "[FUNCTION]",
    .most_arguments = 1,
    .description = "Shows FUNCTION's machine code under its source lines, with the cost of each\n"
                   "instruction. Without FUNCTION, it takes the one with the highest self cost.",
    .examples = "  dprof annotate\n"
                "  dprof annotate --source parse_line\n"
                "  dprof annotate --asm --syntax intel 'Mixer<7>::run'",
    .groups = {{"Options", own_options},
               {NULL, syntax_options, offsetof(AnnotateCommandOptions, syntax)},
               ONE_TRACE_OPTION_GROUPS},
    .defaults = &(const AnnotateCommandOptions){.syntax = SYNTAX_ATT},
    .options_size = sizeof(AnnotateCommandOptions),
    .run = run,
    .release = input_options_release,
};
