#include "cmd/command.h"
#include "cmd/output.h"
#include "cmd/report.h"

enum { LARGEST_LIMIT_PERCENT = 1000000 };

typedef struct {
    ReportOptions report;
    double fail_above; // negative if there is no limit
} DiffOptions;

static Error *check_limit(const Slice *slice, double limit, int *status)
{
    int64_t before = slice_base_total(slice), after = slice_total(slice);
    if (limit >= 0 && !before && !after)
        return error_new("nothing is selected in either trace, so the limit was not checked; "
                         "correct the selection");
    if (limit < 0 || 100 * (double)change_of(before, after) <= limit * (double)before)
        return NULL;
    TRY(output_flush(stdout, "standard output"));
    *status = STATUS_REGRESSION;
    Unit unit = slice->metric->unit;
    return error_new("%s grew from %s to %s (%s), above the limit of %g%%",
                     profile_text(slice->profile, slice->metric->name),
                     units_format(unit, before).text, units_format(unit, after).text,
                     change_percent_text(before, after).text, limit);
}

static Error *run(void *parsed, char **arguments, int *status)
{
    DiffOptions *options = parsed;
    InputOptions *selection = &options->report.input;
    if (options->fail_above >= 0 && selection->normalize &&
        !filter_is_selective(&selection->filter))
        return error_with_code(
            ERROR_USAGE, "--normalize makes the totals equal, so --fail-above could never fail; "
                         "leave one out, or select a part with --focus");
    if (!arguments[1] && !selection->base_time.text)
        return error_with_code(ERROR_USAGE, "there is nothing to compare with; name BEFORE AFTER, "
                                            "or two times with --base-time and --time");
    selection->base_path = arguments[0];
    selection->path = arguments[1] ? arguments[1] : arguments[0];
    SCOPED(input_free) Input input = {0};
    TRY(report_run(&options->report, &input));
    return check_limit(&input.slice, options->fail_above, status);
}

static const char *const order_names[] = {"self", "total", NULL};

static const Option order_options[] = {
    {"sort", 0, "COST", "self (the default) or total", option_choice,
     offsetof(ReportOptions, order), .choices = order_names},
    {0},
};

static const Option own_options[] = {
    {"fail-above", 0, "PERCENT", "exit with 3 if the selected total grew by more than PERCENT",
     option_percent, offsetof(DiffOptions, fail_above), .highest = LARGEST_LIMIT_PERCENT},
    {0},
};

const Command diff_command = {
    .name = "diff",
    .summary = "compare two traces",
    .arguments = "BEFORE AFTER",
    .least_arguments = 1,
    .most_arguments = 2,
    .description = "Lists what changed between two traces, matching functions by name, so across\n"
                   "rebuilds. A * marks each change that is beyond noise.",
    .examples = "  dprof diff dprof.data.old dprof.data\n"
                "  dprof diff --normalize --sort total short.data long.data\n"
                "  dprof diff --focus '^parse' --fail-above 5 main.data branch.data\n"
                "  dprof diff --time last-1h --base-time previous /var/lib/dprof",
    .groups = {{"Options", order_options},
               {NULL, report_options},
               {NULL, format_options, offsetof(ReportOptions, format)},
               {NULL, own_options},
               {NULL, comparison_options},
               {"Selection", selection_options},
               NAME_OPTION_GROUPS},
    .defaults = &(const DiffOptions){.report.limit = REPORT_FIT, .fail_above = -1},
    .options_size = sizeof(DiffOptions),
    .run = run,
    .release = input_options_release,
};
