#include "cmd/report.h"

#include <malloc.h>

#include "cmd/command.h"
#include "cmd/habits.h"
#include "cmd/output.h"
#include "formats/text/groups.h"
#include "formats/text/heap_stacks.h"
#include "profile/durations.h"
#include "profile/syscall_totals.h"

static const char *const order_names[] = {"self",   "total", "calls", "min", "mean",
                                          "median", "p99",   "max",   NULL};

// Whichever metric of calls is chosen, the table's Self and Total are times.
static Error *choose_order(const ReportOptions *options, const Totals *totals, TotalsOrder *order)
{
    const Slice *slice = totals->slice;
    bool counts = slice->metric->calls == CALL_COUNT;
    *order = options->order;
    if (*order == SORT_CALLS && counts)
        *order = SORT_SELF;
    else if (*order <= SORT_TOTAL && counts && options->has_order && slice->calls.count)
        *order = !slice_has_call_times(slice) ? SORT_SELF
                 : *order == SORT_SELF        ? SORT_SELF_TIME
                                              : SORT_TOTAL_TIME;
    else if (*order > SORT_TOTAL && slice->profile->base.is_present)
        return error_with_code(ERROR_USAGE, "a comparison sorts by self or total; for counts, use "
                                            "--metric calls");
    else if (*order == SORT_CALLS && !slice->calls.count)
        return error_new(
            "--sort calls needs traced calls; record with --calls, and use --metric calls");
    else if (*order > SORT_CALLS && !totals->has_durations)
        return error_new("--sort %s needs the durations of functions; record with --calls, and "
                         "use --metric time and --by function",
                         order_names[*order]);
    return NULL;
}

// A function that only made calls, such as an untraced caller, has no place in a list of counts.
// In a table of growth, its row would be zeros.
static bool lists_callers(const ReportOptions *options, const Slice *slice)
{
    if (slice->metric->calls == CALL_COUNT && !slice_has_call_times(slice))
        return false;
    return !slice->profile->base.since.is_set || options->format != FORMAT_TABLE ||
           options->order != SORT_SELF;
}

static void drop_callers(Totals *totals)
{
    size_t kept = 0;
    VECTOR_EACH (group, &totals->groups)
        if (group->self || group->base.self)
            totals->groups.items[kept++] = *group;
    totals->groups.count = kept;
}

static Error *note_limits(const ReportOptions *options, const Totals *totals, Notes *notes)
{
    const Slice *slice = totals->slice;
    if (totals->has_loose_quantiles)
        TRY(notes_add(notes, "with this many call paths, some medians and 99th percentiles take in "
                             "calls of the function that are outside the selection"));
    if (!slice->profile->calls.counts_only || !slice->calls.count)
        return NULL;
    VECTOR_EACH (rule, &options->input.filter.rules)
        if (rule->action != RULE_HIDE)
            return notes_add(notes, "a counted call has no stack beyond its caller, so for counts "
                                    "--focus and --ignore see only those two functions");
    return NULL;
}

Error *report_run(ReportOptions *options, Input *input)
{
    bool needs_lines = options->grouping == BY_LINE || options->grouping == BY_FILE;
    // Left to itself, glibc raises this limit, and the freed buffers of reading stay resident.
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    TRY(input_load(input, &options->input, needs_lines ? NAMES_AND_LINES : NAMES_ONLY));
    outline_free(&input->slice.outline); // it only speeds up another build
    SCOPED(totals_free) Totals totals = {0};
    TRY(totals_compute(&totals, &input->slice, options->grouping));
    if (!lists_callers(options, &input->slice))
        drop_callers(&totals);
    TRY(totals_add_durations(&totals));
    TRY(totals_add_syscalls(&totals, &input->profile, &options->input.filter));
    TotalsOrder order;
    TRY(choose_order(options, &totals, &order));
    totals_sort(&totals, order);
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect(&input->slice, &notes));
    TRY(note_limits(options, &totals, &notes));
    TextOutput out = output_for(stdout);
    TRY(report_write(&out, options->format, &totals, options->limit, &notes));
    return options->format == FORMAT_CSV ? output_note_list(&notes) : NULL;
}

static Error *choose_stack_metric(ReportOptions *options)
{
    InputOptions *input = &options->input;
    const char *option = options->leaks ? "--leaks" : "--short-lived";
    if (options->leaks && options->short_lived)
        return error_with_code(ERROR_USAGE, "--leaks and --short-lived are two lists; ask for one");
    if (input_has_base(input))
        return error_with_code(
            ERROR_USAGE, "%s does not compare traces; use --metric %s in its place", option,
            HEAP_METRICS[options->leaks ? HEAP_LIVE_BYTES : HEAP_SHORT_LIVED_COUNT].name);
    if (options->grouping != BY_FUNCTION || options->order != SORT_SELF)
        return error_with_code(ERROR_USAGE, "%s lists whole stacks; leave out --by and --sort",
                               option);
    const HeapMetricType *usual =
        &HEAP_METRICS[options->leaks ? HEAP_LIVE_BYTES : HEAP_SHORT_LIVED_COUNT];
    input->metric = input->metric ? input->metric : usual->name;
    if (HEAP_METRICS[heap_metric_named(input->metric)].bytes == usual->bytes)
        return NULL;
    return error_with_code(ERROR_USAGE, "%s does not list by '%s'; use %s or %s", option,
                           input->metric, HEAP_METRICS[usual->bytes].name,
                           HEAP_METRICS[usual->count].name);
}

static Error *list_stacks(ReportOptions *options, Input *input)
{
    TRY(choose_stack_metric(options));
    TRY(input_load(input, &options->input, NAMES_AND_LINES));
    SCOPED(heap_stacks_free) HeapStacks stacks = {0};
    TRY(heap_stacks_compute(&stacks, &input->slice));
    SCOPED(notes_free) Notes notes = {0};
    TRY(notes_collect(&input->slice, &notes));
    if (options->leaks && input->profile.stretch.from.is_set)
        TRY(notes_add(&notes, "these are all that were live at the end of --time, also from before "
                              "its start; --since and --at list what grew in between"));
    if (input->profile.base.is_present && !stacks.stacks.count)
        TRY(notes_add(&notes, "no stack grew in that time"));
    TextOutput out = output_for(stdout);
    TRY(heap_stacks_write(&out, options->format, &stacks, options->limit, &notes));
    return options->format == FORMAT_CSV ? output_note_list(&notes) : NULL;
}

static Error *run(void *parsed, char **arguments, int *status)
{
    ReportOptions *options = parsed;
    SCOPED(input_free) Input input = {0};
    return (options->leaks || options->short_lived ? list_stacks : report_run)(options, &input);
}

static Error *parse_order(const Option *option, const char *text, void *field)
{
    ReportOptions *options = field;
    const char *advice = habits_advise_on_order(text);
    if (advice)
        return error_new("'%s' is no cost to sort by; %s", text, advice);
    options->has_order = true;
    return option_choice(option, text, &options->order);
}

static const Option order_options[] = {
    {"sort", 0, "COST",
     "self (the default) or total; for traced calls also calls, min, mean, median, p99 or max",
     parse_order, .choices = order_names},
    {0},
};

const Option report_options[] = {
    {"by", 0, "GROUP",
     "one row for each function (the default), line, file, module, thread or "
     "process",
     option_choice, offsetof(ReportOptions, grouping), .choices = GROUPING_NAMES},
    {"limit", 'n', "N", "show N rows, or all for 0 (default: what fits the terminal)", option_whole,
     offsetof(ReportOptions, limit), .highest = INT32_MAX},
    {0},
};

static const Option heap_options[] = {
    {"leaks", 0, NULL, "list the blocks that were never freed, by call stack", option_flag,
     offsetof(ReportOptions, leaks)},
    {"short-lived", 0, NULL, "list the blocks that were freed at once, by call stack", option_flag,
     offsetof(ReportOptions, short_lived)},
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
                "  dprof report --metric peak-bytes\n"
                "  dprof report --metric time --sort p99\n"
                "  dprof report --leaks\n"
                "  dprof report --by line --format csv >lines.csv",
    .groups = {{"Options", order_options},
               {NULL, report_options},
               {NULL, format_options, offsetof(ReportOptions, format)},
               {NULL, heap_options},
               INPUT_OPTION_GROUPS},
    .defaults = &(const ReportOptions){.limit = REPORT_FIT},
    .options_size = sizeof(ReportOptions),
    .run = run,
    .release = input_options_release,
};
