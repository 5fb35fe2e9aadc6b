#include "cmd/report.h"

#include "cmd/command.h"
#include "cmd/output.h"
#include "formats/text/groups.h"

Error *report_run(ReportOptions *options, Input *input)
{
    bool needs_lines = options->grouping == BY_LINE || options->grouping == BY_FILE;
    TRY(input_load(input, &options->input, needs_lines ? NAMES_AND_LINES : NAMES_ONLY));
    SCOPED(totals_free) Totals totals = {0};
    TRY(totals_compute(&totals, &input->slice, options->grouping));
    totals_sort(&totals, options->order);
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect(&input->slice, &notes));
    TextOutput out = output_for(stdout);
    TRY(report_write(&out, options->format, &totals, options->limit, &notes));
    return options->format == FORMAT_CSV ? output_notes(&input->slice) : NULL;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    SCOPED(input_free) Input input = {0};
    return report_run(parsed, &input);
}

static const char *const order_names[] = {"self", "total", NULL};

const Option report_options[] = {
    {"sort", 0, "COST", "self (the default) or total", option_choice,
     offsetof(ReportOptions, order), .choices = order_names},
    {"by", 0, "GROUP",
     "one row for each function (the default), line, file, module, thread or "
     "process",
     option_choice, offsetof(ReportOptions, grouping), .choices = GROUPING_NAMES},
    {"limit", 'n', "N", "show N rows, or all for 0 (default: what fits the terminal)", option_whole,
     offsetof(ReportOptions, limit), .highest = INT32_MAX},
    {0},
};

const Command report_command = {
    .name = "report",
    .summary = "list the functions that cost most",
    .description = "Lists where the cost went. Self is the cost in a function's own code; total\n"
                   "adds what it called, with recursion counted once.",
    .examples = "  dprof report\n"
                "  dprof report --sort total --focus '^parse'\n"
                "  dprof report --by thread\n"
                "  dprof report --by line --format csv >lines.csv",
    .groups = {{"Options", report_options},
               {NULL, format_options, offsetof(ReportOptions, format)},
               INPUT_OPTION_GROUPS},
    .defaults = &(const ReportOptions){.limit = REPORT_FIT},
    .options_size = sizeof(ReportOptions),
    .run = run,
    .release = input_options_release,
};
