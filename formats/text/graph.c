#include "formats/text/graph.h"

#include "formats/text/call_counts.h"

// Only a fork indents: an only child stands straight under its parent, which keeps deep stacks
// readable.
//
//   main
//   run
//   ├─ parse
//   │  scan
//   └─ check

enum {
    SELF_WIDTH = 8,
    CALLS_WIDTH = 12,
    TIME_WIDTH = 9,
    VALUE_WIDTH = 9,
    INDENT_WIDTH = 3,
    DEEPEST_INDENT = 40
};

// A node whose children are being printed.
typedef struct {
    uint32_t node;
    uint32_t shown, next; // children
    CallNode rest;        // the sum of those not shown, if it earns a line
} Level;

typedef struct {
    const TextOutput *out;
    const GraphOptions *options;
    CallTree tree;
    VECTOR(Level) path;
    IdVector forks; // the levels of the path that have several lines beneath them
} Printer;

static void printer_free(Printer *printer)
{
    call_tree_free(&printer->tree);
    vector_free(&printer->path);
    vector_free(&printer->forks);
}

static uint32_t line_count(const Level *level)
{
    return level->shown + (call_node_size(&level->rest) != 0);
}

static bool has_self_column(const Printer *printer)
{
    const Slice *slice = printer->tree.slice;
    return printer->tree.direction == TREE_CALLEES &&
           (slice->metric->calls != CALL_COUNT || !slice->calls.count);
}

static bool compares(const Printer *printer)
{
    return printer->tree.slice->profile->base.is_present;
}

static size_t print_changes(const Printer *printer, const CallNode *node)
{
    const TextOutput *out = printer->out;
    const Slice *slice = printer->tree.slice;
    style_print(out, INK_PLAIN, "%*s ", VALUE_WIDTH,
                units_format_within(slice->metric->unit, node->total, VALUE_WIDTH).text);
    style_change(out, slice, node->base.total, node->total);
    size_t used = VALUE_WIDTH + 1 + CHANGE_WIDTH;
    size_t width = used + (has_self_column(printer) ? CHANGE_WIDTH : 0) + 1;
    if (has_self_column(printer) && node->self != node->base.self) {
        style_change(out, slice, node->base.self, node->self);
        used += CHANGE_WIDTH;
    }
    style_pad(out, used, width);
    return width;
}

static bool has_calls(const Printer *printer)
{
    return printer->tree.slice->metric->calls && printer->tree.slice->calls.count;
}

static bool is_of_counts(const Printer *printer)
{
    return printer->tree.slice->metric->calls == CALL_COUNT;
}

// For counts, the self cost is the calls themselves; and going up, so is the total.
static size_t print_calls(const Printer *printer, const CallNode *node)
{
    const TextOutput *out = printer->out;
    size_t used = 0;
    if (!is_of_counts(printer) || printer->tree.direction == TREE_CALLEES)
        used += (size_t)fprintf(out->stream, " %*s", CALLS_WIDTH - 1,
                                node->calls ? units_count(node->calls).text : "");
    if (is_of_counts(printer) && slice_has_call_times(printer->tree.slice))
        used += (size_t)fprintf(out->stream, "%*s", TIME_WIDTH,
                                node->time ? units_format(UNIT_NANOSECONDS, node->time).text : "");
    return used;
}

static void print_call_titles(const Printer *printer)
{
    bool has_callees = printer->tree.direction == TREE_CALLEES;
    if (!is_of_counts(printer) || has_callees)
        style_print(printer->out, INK_BOLD, "%*s", CALLS_WIDTH, "Calls");
    if (is_of_counts(printer) && slice_has_call_times(printer->tree.slice))
        style_print(printer->out, INK_BOLD, "%*s", TIME_WIDTH, has_callees ? "Time" : "Self");
}

static size_t print_costs(const Printer *printer, const CallNode *node)
{
    if (compares(printer))
        return print_changes(printer, node);
    const TextOutput *out = printer->out;
    style_cost(out, printer->tree.slice, node->total);
    size_t width = COST_WIDTH + (has_self_column(printer) ? SELF_WIDTH : 0);
    bool shows_self = has_self_column(printer) && node->self;
    double percent = units_percent(node->self, slice_total(printer->tree.slice));
    if (shows_self)
        style_print(out, style_heat(percent), "%*.1f%%", SELF_WIDTH - 1, percent);
    style_pad(out, COST_WIDTH + (shows_self ? SELF_WIDTH : 0), width);
    if (has_calls(printer))
        width += print_calls(printer, node);
    fputs("  ", out->stream);
    return width + 2;
}

static void print_titles(const Printer *printer, const char *title)
{
    bool has_self = has_self_column(printer);
    const char *total = !is_of_counts(printer)                    ? "Total"
                        : printer->tree.direction == TREE_CALLEES ? "With callees"
                                                                  : "Calls";
    if (compares(printer))
        style_print(printer->out, INK_BOLD, "%*s %*s%*s ", VALUE_WIDTH, "After", CHANGE_WIDTH - 2,
                    "Total +/-", has_self ? CHANGE_WIDTH : 0, has_self ? "Self +/-" : "");
    else
        style_print(printer->out, INK_BOLD, "%*s%*s", COST_WIDTH, total, has_self ? SELF_WIDTH : 0,
                    has_self ? "Self" : "");
    if (has_calls(printer))
        print_call_titles(printer);
    style_print(printer->out, INK_BOLD, "  %s", title);
    fputc('\n', printer->out->stream);
}

static size_t print_branches(const Printer *printer, size_t used)
{
    static const char *const pieces[2][2][2] = {
        {{"|  ", "   "}, {"+- ", "`- "}},
        {{"│  ", "   "}, {"├─ ", "└─ "}},
    };
    const TextOutput *out = printer->out;
    size_t count = printer->forks.count, first = 0;
    size_t most = out->width ? style_room(out, used) / 2 / INDENT_WIDTH : DEEPEST_INDENT;
    if (count > most) {
        // Beyond the room, the outer forks give way to their number.
        first = count - most + 2;
        style_print(out, INK_FAINT, "+%-*zu", 2 * INDENT_WIDTH - 1, first);
    }
    for (size_t i = first; i < count; i++) {
        const Level *level = &printer->path.items[printer->forks.items[i]];
        bool is_parent = level == vector_last(&printer->path);
        bool is_last = level->next == line_count(level);
        style_print(out, INK_FAINT, "%s", pieces[out->unicode][is_parent][is_last]);
    }
    return used + SMALLER(count, most) * INDENT_WIDTH;
}

static void print_node(const Printer *printer, uint32_t id)
{
    const CallNode *node = &printer->tree.nodes.items[id];
    size_t used = print_branches(printer, print_costs(printer, node));
    style_function(printer->out, printer->tree.slice->profile, node->function, node->inlined,
                   style_room(printer->out, used));
    fputc('\n', printer->out->stream);
}

static void print_rest(const Printer *printer, const Level *level)
{
    print_branches(printer, print_costs(printer, &level->rest));
    style_print(printer->out, INK_FAINT, "%s %u smaller", style_ellipsis(printer->out),
                printer->tree.nodes.items[level->node].child_count - level->shown);
    fputc('\n', printer->out->stream);
}

static bool is_shown(const Printer *printer, const CallNode *node)
{
    const Slice *slice = printer->tree.slice;
    int64_t whole = printer->options->function == NO_ID
                        ? LARGER(slice_total(slice), slice_base_total(slice))
                        : call_node_size(&printer->tree.nodes.items[CALL_TREE_ROOT]);
    return units_percent(call_node_size(node), whole) >= printer->options->min_percent;
}

static Error *descend(Printer *printer, uint32_t id)
{
    size_t levels = printer->path.count + (printer->options->function != NO_ID);
    if (printer->options->depth && levels >= printer->options->depth)
        return NULL;
    TRY(call_tree_expand(&printer->tree, id));
    const CallNode *node = &printer->tree.nodes.items[id];
    Level level = {.node = id};
    for (uint32_t i = 0; i < node->child_count; i++) {
        const CallNode *child = &printer->tree.nodes.items[node->first_child + i];
        if (i == level.shown && is_shown(printer, child)) {
            level.shown++;
        } else {
            level.rest.total = value_add(level.rest.total, child->total);
            level.rest.base.total = value_add(level.rest.base.total, child->base.total);
        }
    }
    if (!is_shown(printer, &level.rest))
        level.rest = (CallNode){0};
    if (line_count(&level) > 1)
        TRY(vector_push(&printer->forks, (uint32_t)printer->path.count));
    return vector_push(&printer->path, level);
}

static Error *print_tree(const TextOutput *out, const Slice *slice, const GraphOptions *options,
                         TreeDirection direction, const char *title)
{
    SCOPED(printer_free) Printer printer = {.out = out, .options = options};
    TRY(call_tree_init(&printer.tree, slice, direction, options->function));
    print_titles(&printer, title);
    if (options->function != NO_ID)
        print_node(&printer, CALL_TREE_ROOT);
    TRY(descend(&printer, CALL_TREE_ROOT));
    while (printer.path.count) {
        Level *level = vector_last(&printer.path);
        if (level->next == line_count(level)) {
            printer.forks.count -= line_count(level) > 1;
            printer.path.count--;
        } else if (level->next++ == level->shown) {
            print_rest(&printer, level);
        } else {
            uint32_t child = printer.tree.nodes.items[level->node].first_child + level->next - 1;
            print_node(&printer, child);
            TRY(descend(&printer, child));
        }
    }
    return NULL;
}

Error *graph_write(const TextOutput *out, const Slice *slice, const GraphOptions *options)
{
    style_heading(out, slice);
    if (options->function == NO_ID && options->inverted)
        return print_tree(out, slice, options, TREE_CALLERS, "Each function, then its callers");
    if (options->function == NO_ID)
        return print_tree(out, slice, options, TREE_CALLEES, "Each function, then its callees");
    bool counts = slice->metric->calls == CALL_COUNT;
    TRY(counts ? call_counts_write(out, slice, options->function, TREE_CALLERS)
               : print_tree(out, slice, options, TREE_CALLERS, "Callers"));
    if (options->inverted)
        return NULL;
    fputc('\n', out->stream);
    return counts ? call_counts_write(out, slice, options->function, TREE_CALLEES)
                  : print_tree(out, slice, options, TREE_CALLEES, "Callees");
}
