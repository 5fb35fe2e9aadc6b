#include "tui/columns.h"

#include "profile/comparison.h"
#include "tui/search.h"

enum {
    SHARE_WIDTH = 7,
    VALUE_WIDTH = 10,
    CHANGE_WIDTH = 12,
    CALLS_WIDTH = 12,
    BAR_WIDTH = 10,
    MODULE_WIDTH = 22,
    // The screen widths from which there is room for more.
    WIDTH_FOR_VALUES = 60,
    WIDTH_FOR_MODULE = 100,
    WIDTH_FOR_EVERYTHING = 130,
};

Pen columns_heat(double percent)
{
    return percent >= 10 ? PEN_HOT : percent >= 2 ? PEN_WARM : PEN_PLAIN;
}

static bool shows_value(const App *app, bool of_self)
{
    return app->screen.width >= (of_self ? WIDTH_FOR_EVERYTHING : WIDTH_FOR_VALUES);
}

// Counts have no self cost to show: that is the column of calls.
static bool is_of_counts(const App *app)
{
    return app->slice->calls.count && app->slice->metric->calls == CALL_COUNT;
}

// Beside samples, calls have no stacks that would match those of a tree.
static bool shows_calls(const App *app)
{
    return app->slice->calls.count && (app->slice->metric->calls || app->current == VIEW_FUNCTIONS);
}

static bool shows_time(const App *app)
{
    return is_of_counts(app) && slice_has_call_times(app->slice) && shows_value(app, false);
}

static int value_width(const App *app)
{
    return is_of_counts(app) ? CALLS_WIDTH : VALUE_WIDTH;
}

static int cost_width(const App *app, bool of_self)
{
    return (app->profile->base.is_present ? CHANGE_WIDTH : SHARE_WIDTH) +
           (shows_value(app, of_self) ? value_width(app) : 0);
}

static void draw_title(Line *line, const char *title, int width, bool is_sorted)
{
    line_fill_to(line, PEN_PLAIN, line->x + width - (int)strlen(title) - is_sorted);
    if (is_sorted)
        line_glyph(line, PEN_BOLD, "↓", ">");
    line_print(line, PEN_BOLD, "%s", title);
}

static void draw_cost_titles(const App *app, Line *line, bool of_self, bool is_sorted)
{
    const char *name = of_self                                        ? "Self"
                       : is_of_counts(app) && shows_value(app, false) ? "With callees"
                                                                      : "Total";
    if (!app->profile->base.is_present) {
        draw_title(line, name, cost_width(app, of_self), is_sorted);
        return;
    }
    if (shows_value(app, of_self))
        draw_title(line, name, VALUE_WIDTH, false);
    draw_title(line,
               shows_value(app, of_self) ? "Change "
               : of_self                 ? "Self +/- "
                                         : "Total +/- ",
               CHANGE_WIDTH, is_sorted);
}

void columns_draw_titles(const App *app, Line *line, bool has_self, SortedBy sorted_by,
                         const char *name)
{
    if (has_self || !is_of_counts(app))
        draw_cost_titles(app, line, false, sorted_by == SORTED_BY_TOTAL);
    if (has_self && !is_of_counts(app))
        draw_cost_titles(app, line, true, sorted_by == SORTED_BY_SELF);
    if (shows_calls(app))
        draw_title(line, "Calls", CALLS_WIDTH,
                   is_of_counts(app) && sorted_by == (has_self ? SORTED_BY_SELF : SORTED_BY_TOTAL));
    if (shows_time(app))
        draw_title(line, "Time", VALUE_WIDTH, false);
    int bar = app->screen.width >= WIDTH_FOR_EVERYTHING ? BAR_WIDTH + 1 : 0;
    draw_title(line, name, bar + 2 + (int)strlen(name), sorted_by == SORTED_BY_NAME);
}

static void draw_cost(const App *app, Line *line, int64_t value, int64_t before, bool of_self)
{
    const Slice *slice = app->slice;
    Unit unit = slice->metric->unit;
    int end = line->x + cost_width(app, of_self);
    double percent = units_percent(value, slice_total(slice));
    if (!app->profile->base.is_present && value)
        line_print(line, columns_heat(percent), "%*.1f%%", SHARE_WIDTH - 1, percent);
    if (shows_value(app, of_self) && (value || before))
        line_print(line, PEN_PLAIN, "%*s", value_width(app),
                   units_format_within(unit, value, (size_t)value_width(app) - 1).text);
    if (app->profile->base.is_present && value != before) {
        bool is_clear = change_is_significant(slice, before, value);
        line_print(line,
                   !is_clear        ? PEN_FAINT
                   : value > before ? PEN_HOT
                                    : PEN_GOOD,
                   "%*s%c", CHANGE_WIDTH - 1, change_text(unit, before, value).text,
                   is_clear ? '*' : ' ');
    }
    line_fill_to(line, PEN_PLAIN, end);
}

static void draw_bar(Line *line, double percent)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int end = line->x + 1 + BAR_WIDTH;
    line_print(line, PEN_PLAIN, " ");
    // Reversed, a bar would show as its complement.
    for (int left = line->is_chosen ? 0 : (int)(SMALLER(percent, 100) * BAR_WIDTH * 8 / 100 + 0.5);
         left > 0; left -= 8)
        line_glyph(line, columns_heat(percent), eighths[SMALLER(left, 8)], left >= 4 ? "#" : "");
    line_fill_to(line, PEN_PLAIN, end);
}

void columns_draw_costs(const App *app, Line *line, RowCosts costs)
{
    if (costs.has_self || !is_of_counts(app))
        draw_cost(app, line, costs.total, costs.base.total, false);
    if (costs.has_self && !is_of_counts(app))
        draw_cost(app, line, costs.self, costs.base.self, true);
    if (shows_calls(app))
        line_print(line, PEN_PLAIN, " %*s", CALLS_WIDTH - 1,
                   costs.calls ? units_count(costs.calls).text : "");
    if (shows_time(app))
        line_print(line, PEN_PLAIN, "%*s", VALUE_WIDTH,
                   costs.time ? units_format(UNIT_NANOSECONDS, costs.time).text : "");
    bool by_self = costs.has_self && app->current == VIEW_FUNCTIONS &&
                   app->preferences.list_order == SORT_SELF;
    // Without a base, a change is the cost itself.
    uint64_t size = by_self ? change_size(costs.base.self, costs.self)
                            : change_size(costs.base.total, costs.total);
    if (app->screen.width >= WIDTH_FOR_EVERYTHING)
        draw_bar(line, units_percent((int64_t)size, LARGER(slice_total(app->slice),
                                                           slice_base_total(app->slice))));
    line_print(line, PEN_PLAIN, "  ");
}

void columns_draw_function(const App *app, Line *line, uint32_t function, bool inlined)
{
    const Profile *profile = app->profile;
    const Module *module = profile_module_of(profile, function);
    const char *mark = !inlined ? "" : line->end >= WIDTH_FOR_MODULE ? " (inlined)" : " (i)";
    int name_end = line->end - (line->end >= WIDTH_FOR_MODULE ? MODULE_WIDTH : 0);
    Pen pen = search_matches_function(app, function) ? PEN_MATCH
              : module->kind == MODULE_KERNEL        ? PEN_KERNEL
                                                     : PEN_PLAIN;
    line_name(line, pen, profile_label(profile, function), name_end - line->x - (int)strlen(mark));
    line_print(line, PEN_FAINT, "%s", mark);
    line_fill_to(line, PEN_PLAIN, name_end + 1);
    line_name(line, PEN_FAINT, profile_text(profile, module->name), line_room(line));
}
