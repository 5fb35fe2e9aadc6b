#include <sys/stat.h>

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

// Reading libraries' lines takes most of the time, and the function that people name is usually the
// program's own. So that is tried first, where the selection cannot depend on the libraries' lines.
// *function stays NO_ID if it does not work out.
static Error *load_own_function(Input *input, InputOptions *options, const char *name,
                                uint32_t *function)
{
    struct stat status;
    if (options->filter.rules.count ||
        (options->path && (stat(options->path, &status) != 0 || !S_ISREG(status.st_mode))))
        return NULL;
    options->replay.lines_of_programs_only = true;
    TRY(input_load(input, options, NAMES_LINES_AND_CODE));
    options->replay.lines_of_programs_only = false;
    uint32_t found = NO_ID;
    TRY(error_tolerate(lookup_function(&input->slice, name, &found)));
    if (found != NO_ID && profile_module_of(&input->profile, found)->kind == MODULE_PROGRAM &&
        strcmp(profile_label(&input->profile, found), name) == 0) {
        *function = found;
    } else {
        input_free(input);
        *input = (Input){0};
    }
    return NULL;
}

static Error *load(Input *input, InputOptions *options, const char *name, uint32_t *function)
{
    *function = NO_ID;
    if (name)
        TRY(load_own_function(input, options, name, function));
    if (*function != NO_ID)
        return NULL;
    TRY(input_load(input, options, NAMES_LINES_AND_CODE));
    return name ? lookup_function(&input->slice, name, function)
                : annotate_choose_hottest(&input->slice, function);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    AnnotateCommandOptions *options = parsed;
    SCOPED(input_free) Input input = {0};
    uint32_t function;
    TRY(load(&input, &options->input, arguments[0], &function));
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
