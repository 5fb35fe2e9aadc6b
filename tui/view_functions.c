// The flat list: of functions, or of lines, files or modules.

#include "base/file.h"
#include "tui/columns.h"
#include "tui/search.h"

typedef struct {
    View view;
    Totals totals;
} FunctionsView;

static const Group *group_at(const View *view, size_t row)
{
    return &((const FunctionsView *)view)->totals.groups.items[row];
}

static const Totals *totals_of(const View *view)
{
    return &((const FunctionsView *)view)->totals;
}

static bool lists_functions(const View *view)
{
    return totals_of(view)->grouping <= BY_LINE;
}

static Error *open_list(View *view)
{
    Totals *totals = &((FunctionsView *)view)->totals;
    TRY(totals_compute(totals, view->app->slice, view->app->preferences.grouping));
    totals_sort(totals, view->app->preferences.list_order);
    view->list.count = totals->groups.count;
    return NULL;
}

static void close_list(View *view)
{
    totals_free(&((FunctionsView *)view)->totals);
}

static uint32_t function_at_cursor(const View *view)
{
    return view->list.count && lists_functions(view) ? group_at(view, view->list.cursor)->key.id
                                                     : NO_ID;
}

static Error *follow(View *view, uint32_t function)
{
    for (size_t row = 0; lists_functions(view) && row < view->list.count; row++) {
        if (group_at(view, row)->key.id == function) {
            list_jump(&view->list, row);
            break;
        }
    }
    return NULL;
}

// On the first row, the cursor stays with whatever is costliest.
static Error *carry(View *view, const View *old, const uint32_t *functions)
{
    uint32_t function = function_at_cursor(old);
    for (size_t row = 0; old->list.cursor && function != NO_ID && row < view->list.count; row++)
        if (group_at(view, row)->key.id == functions[function] &&
            group_at(view, row)->key.line == group_at(old, old->list.cursor)->key.line)
            view->list.cursor = row;
    list_settle(&view->list);
    return NULL;
}

static Error *act(View *view, Action action, bool *is_done)
{
    App *app = view->app;
    Preferences *preferences = &app->preferences;
    uint32_t function = function_at_cursor(view);
    *is_done = true;
    if (action == ACTION_SORT) {
        preferences->list_order = preferences->list_order == SORT_SELF ? SORT_TOTAL : SORT_SELF;
        totals_sort(&((FunctionsView *)view)->totals, preferences->list_order);
        view->list.cursor = 0;
        return NULL;
    }
    if (action == ACTION_MODE) {
        preferences->grouping = (preferences->grouping + 1) % (BY_MODULE + 1);
        return app_reopen(app);
    }
    bool opens = (action == ACTION_ENTER || action == ACTION_RIGHT) && function != NO_ID;
    if (preferences->grouping == BY_LINE &&
        (opens || (action == ACTION_ANNOTATE && function != NO_ID))) {
        uint32_t line = group_at(view, view->list.cursor)->key.line;
        TRY(app_visit(app, VIEW_CODE, function));
        code_view_go_to_line(app_view(app), line);
        return NULL;
    }
    if (opens)
        return app_visit(app, VIEW_CALLERS, function);
    *is_done = false;
    return NULL;
}

static bool source_line(const View *view, const char **file, uint32_t *line)
{
    GroupKey key = group_at(view, view->list.cursor)->key;
    *file = profile_text(view->app->profile, key.file);
    *line = key.line;
    return key.line != 0;
}

static bool row_matches(const View *view, size_t row)
{
    return search_matches_text(view->app, totals_name(totals_of(view), group_at(view, row)));
}

static void draw_titles(View *view, Line *line)
{
    static const char *const names[] = {"Function", "Line", "File", "Module"};
    const Totals *totals = totals_of(view);
    columns_draw_titles(view->app, line, true,
                        totals->order == SORT_SELF ? SORTED_BY_SELF : SORTED_BY_TOTAL,
                        names[totals->grouping]);
}

static void draw_row(View *view, size_t row, Line *line)
{
    const Group *group = group_at(view, row);
    columns_draw_costs(view->app, line,
                       (RowCosts){group->self, group->total, group->base, true, group->calls.count,
                                  group->calls.total});
    if (group->key.line) {
        line_name(line, PEN_FAINT,
                  path_base_name(profile_text(view->app->profile, group->key.file)),
                  line_room(line) / 3);
        line_print(line, PEN_FAINT, ":%u  ", group->key.line);
    }
    if (lists_functions(view))
        columns_draw_function(view->app, line, group->key.id, group->inlined);
    else
        line_name(line, row_matches(view, row) ? PEN_MATCH : PEN_PLAIN,
                  totals_name(totals_of(view), group), line_room(line));
}

const ViewType functions_view = {
    .name = "Functions",
    .hints = "Enter callers  a code  s sort  v group  / search  u back  q quit",
    .size = sizeof(FunctionsView),
    .open = open_list,
    .close = close_list,
    .draw_titles = draw_titles,
    .draw_row = draw_row,
    .function = function_at_cursor,
    .follow = follow,
    .carry = carry,
    .act = act,
    .row_matches = row_matches,
    .source_line = source_line,
};
