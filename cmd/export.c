#include "formats/export/export.h"

#include "cmd/command.h"
#include "cmd/input.h"
#include "cmd/output.h"
#include "formats/folded.h"
#include "formats/pprof/writer.h"
#include "profile/events.h"

typedef enum {
    EXPORT_UNSET = -1,
    EXPORT_FOLDED,
    EXPORT_SPEEDSCOPE,
    EXPORT_CHROME,
    EXPORT_CALLGRIND,
    EXPORT_PERF_SCRIPT,
    EXPORT_DOT,
    EXPORT_PPROF,
} ExportFormat;

static const char *const format_names[] = {"folded",      "speedscope", "chrome", "callgrind",
                                           "perf-script", "dot",        "pprof",  NULL};

static Error *write_folded(FILE *stream, const Export *export)
{
    return folded_write(stream, export->slice);
}

static Error *write_pprof(FILE *stream, const Export *export)
{
    return pprof_write(stream, export->slice);
}

typedef struct {
    ExportWriter *write;
    InputDetail detail;
    bool lists_samples; // by time, with one value each, so it has no place for a base
    bool lists_calls;
    bool takes_negatives;
} FormatTraits;

static const FormatTraits formats[] = {
    [EXPORT_FOLDED] = {write_folded, NAMES_ONLY, .takes_negatives = true},
    [EXPORT_SPEEDSCOPE] = {speedscope_write, NAMES_AND_LINES, .lists_samples = true,
                           .lists_calls = true},
    [EXPORT_CHROME] = {chrome_write, NAMES_ONLY, .lists_samples = true, .lists_calls = true},
    [EXPORT_CALLGRIND] = {callgrind_write, NAMES_AND_LINES},
    [EXPORT_PERF_SCRIPT] = {perf_script_write, NAMES_ONLY, .lists_samples = true},
    [EXPORT_DOT] = {dot_write, NAMES_ONLY, .takes_negatives = true},
    [EXPORT_PPROF] = {write_pprof, NAMES_AND_LINES, .takes_negatives = true},
};

static const Pruning USUAL_PRUNING = {.most_functions = 60, .least_percent = 0.5};

typedef struct {
    InputOptions input;
    ExportFormat format;
    const char *path;
    Pruning pruning; // what was not given is UINT64_MAX, or negative
} ExportOptions;

static Error *check_options(ExportOptions *options)
{
    if (options->format == EXPORT_UNSET)
        return error_with_code(ERROR_USAGE,
                               "no format was chosen; add --format with folded, "
                               "speedscope, chrome, callgrind, perf-script, dot or pprof");
    if (options->format == EXPORT_PPROF)
        TRY(output_check_pprof_path(options->path));
    const char *name = format_names[options->format];
    if (formats[options->format].lists_samples &&
        (input_has_base(&options->input) || options->input.replay.moments.since))
        return error_with_code(ERROR_USAGE,
                               "%s cannot hold a comparison; leave out --%s, or use --format "
                               "folded, callgrind or dot",
                               name,
                               options->input.base_path        ? "base"
                               : options->input.base_time.text ? "base-time"
                                                               : "since");
    Pruning *pruning = &options->pruning;
    bool has_limit = pruning->most_functions != UINT64_MAX;
    if (options->format != EXPORT_DOT &&
        (has_limit || pruning->least_percent >= 0 || pruning->least_edge_percent >= 0))
        return error_with_code(ERROR_USAGE,
                               "only dot is pruned, and %s is whole; leave out --limit, "
                               "--min-percent and --min-edge-percent",
                               name);
    if (!has_limit)
        pruning->most_functions = USUAL_PRUNING.most_functions;
    if (pruning->least_percent < 0)
        pruning->least_percent = USUAL_PRUNING.least_percent;
    if (pruning->least_edge_percent < 0)
        pruning->least_edge_percent = pruning->least_percent;
    return NULL;
}

// An imported profile may be a difference.
static Error *check_signs(const Slice *slice, ExportFormat format)
{
    VECTOR_EACH (sample, &slice->samples)
        if (!formats[format].takes_negatives && slice_value(slice, slice->metric, *sample) < 0)
            return error_new("%s has negative values, which %s cannot hold; use --format folded "
                             "or dot",
                             profile_text(slice->profile, slice->metric->name),
                             format_names[format]);
    return NULL;
}

// A timeline shows the calls in any case, so by default the samples go beside them.
static Error *prefer_samples(Input *input, const InputOptions *options)
{
    const Metric *chosen = input->slice.metric, *first = input->profile.metrics.items;
    if (options->metric || !(chosen->calls || chosen->is_of_syscalls) || !first->sample_count ||
        first->calls || first->is_of_syscalls || first->heap)
        return NULL;
    return slice_build(&input->slice, &input->profile, &options->filter, 0);
}

static Error *select_live_bytes(Profile *profile, const Filter *filter, Slice *slice)
{
    for (uint32_t i = 0; i < profile->metrics.count; i++) {
        const Metric *metric = &profile->metrics.items[i];
        if (metric->heap == HEAP_LIVE_BYTES && metric->timing == TIMING_CHANGES)
            return slice_build(slice, profile, filter, i);
    }
    return NULL;
}

// Calls in order of time cannot be folded, or put under other roots.
static bool writes_events(const ExportOptions *options)
{
    const InputOptions *input = &options->input;
    return formats[options->format].lists_calls &&
           (options->format == EXPORT_CHROME ||
            (!input->filter.fold_recursion && input->roots == ROOTS_NONE));
}

typedef struct {
    ExportWriter *write;
    Export export;
} Job;

static Error *write_job(FILE *stream, const void *context)
{
    const Job *job = context;
    return job->write(stream, &job->export);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    ExportOptions *options = parsed;
    TRY(check_options(options));
    const FormatTraits *format = &formats[options->format];
    const Filter *filter = &options->input.filter;
    options->input.replay.times = format->lists_samples ? TIMES_EXACT : TIMES_UNWANTED;
    options->input.replay.with_events = writes_events(options);
    SCOPED(input_free) Input input = {0};
    TRY(input_load(&input, &options->input, format->detail));
    SCOPED(slice_free) Slice live_bytes = {0};
    if (options->format == EXPORT_CHROME) {
        TRY(prefer_samples(&input, &options->input));
        TRY(select_live_bytes(&input.profile, filter, &live_bytes));
    }
    TRY(check_signs(&input.slice, options->format));
    SCOPED(call_rules_free) CallRules rules = {0};
    if (input.profile.events)
        TRY(call_rules_init(&rules, &input.profile, filter));

    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect_caveats(&input.slice, &notes));
    if (options->format == EXPORT_CHROME)
        TRY(notes_collect_others(&input.slice, &notes));
    Job job = {format->write,
               {&input.slice, live_bytes.profile ? &live_bytes : NULL,
                input.profile.events ? &rules : NULL, options->pruning, &notes}};
    TRY(output_to_file(options->path, write_job, &job));
    return output_note_list(&notes);
}

#define FIELD(member) offsetof(ExportOptions, member)

static const Option own_options[] = {
    {"format", 0, "FORMAT",
     "folded (a line for each stack), speedscope, chrome (for Perfetto), callgrind (for "
     "KCachegrind), perf-script, dot (a call graph for Graphviz) or pprof",
     option_choice, FIELD(format), .choices = format_names},
    {"output", 'o', "FILE", "where to write (default: stdout)", option_text, FIELD(path)},
    {"limit", 'n', "N", "dot: draw at most N functions (default: 60; 0 is all)", option_whole,
     FIELD(pruning.most_functions), .highest = INT32_MAX},
    {"min-percent", 0, "PERCENT", "dot: leave out functions below PERCENT in total (default: 0.5)",
     option_percent, FIELD(pruning.least_percent), .highest = 100},
    {"min-edge-percent", 0, "PERCENT",
     "dot: leave out arrows below PERCENT (default: as --min-percent)", option_percent,
     FIELD(pruning.least_edge_percent), .highest = 100},
    {0},
};

const Command export_command = {
    .name = "export",
    .summary = "write the stacks in another tool's format",
    .arguments = "--format FORMAT",
    .description = "Writes the selected stacks for other tools to read. All formats but dot are\n"
                   "exact and unpruned. pprof is what 'dprof export-pprof' writes.",
    .examples = "  dprof export --format folded --metric samples --by thread -o threads.txt\n"
                "  dprof export --format speedscope -o profile.speedscope.json\n"
                "  dprof export --format chrome --time 2s-3s -o trace.json\n"
                "  dprof export --format callgrind -o callgrind.out && kcachegrind callgrind.out\n"
                "  dprof export --format dot --limit 30 | dot -Tsvg -o graph.svg",
    .groups = {{"Options", own_options}, {NULL, stack_options}, INPUT_OPTION_GROUPS},
    .defaults = &(
        const ExportOptions){.format = EXPORT_UNSET, .path = "-", .pruning = {UINT64_MAX, -1, -1}},
    .options_size = sizeof(ExportOptions),
    .run = run,
    .release = input_options_release,
};
