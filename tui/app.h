// The browser's state: what is selected, how to get back, and the views.
#pragma once

#include "profile/totals.h"
#include "tui/tui.h"
#include "tui/view.h"

// What the user has chosen on top of the command line's filter.
typedef struct {
    size_t rule_count; // of App.rules
    uint32_t metric;
    TimeRange time;
    MomentNames moments; // in App.texts
    bool fold_recursion, no_inline;
    bool has_task, task_is_process;
    uint32_t task_id;
    const char *task_name; // in App.texts
} Selection;

// A point to go back to.
typedef struct {
    Selection selection;
    ViewId view;
    FunctionName function;
} Milestone;

// Choices that outlive the views.
typedef struct {
    TreeOrder tree_order;
    TotalsOrder list_order;
    Grouping grouping;
} Preferences;

struct App {
    TuiSession *session;
    Screen screen;
    Profile *profile;
    Slice *slice;

    Selection selection;
    VECTOR(FrameRule) rules; // the command line's, which are borrowed, and then the user's
    VECTOR(Milestone) history;
    Strings texts;
    Preferences preferences;

    View *views[VIEW_COUNT]; // NULL until shown
    ViewId current, covered;
    uint32_t function; // the one that stays selected between views, or NO_ID

    Buffer query;
    bool *matching; // by function; NULL without a query
    Buffer message; // shown until the next key
    bool is_done;
    bool is_frozen; // news is ignored
    bool is_held;   // the news lacks the function that the view is about
};

MUST_CHECK Error *app_init(App *app, TuiSession *session);
void app_free(App *app);

static inline View *app_view(const App *app)
{
    return app->views[app->current];
}

// NO_ID if there is none.
static inline uint32_t app_function_at_cursor(const App *app)
{
    const View *view = app_view(app);
    return view->type->function ? view->type->function(view) : NO_ID;
}

static inline bool app_has_tab(const App *app, ViewId id)
{
    return id == VIEW_HEAP ? app->profile->heap.is_recorded
                           : id != VIEW_REPLAY || app->profile->events;
}

// The command line's filter with the user's selection. All of it is borrowed.
Filter app_filter(App *app);

// Goes to a view, with App.function selected in it.
MUST_CHECK Error *app_show(App *app, ViewId view);

// Builds a view that is not there yet, without going to it.
MUST_CHECK Error *app_open_view(App *app, ViewId view);

MUST_CHECK Error *app_rebuild_slice(App *app);

// Builds the current view again, after a change of preference.
MUST_CHECK Error *app_reopen(App *app);

// Each of these remembers first.
MUST_CHECK Error *app_visit(App *app, ViewId view, uint32_t function);
MUST_CHECK Error *app_select(App *app, Selection selection);
MUST_CHECK Error *app_add_rule(App *app, RuleAction action, uint32_t function);

// Goes back one step, or all of them.
MUST_CHECK Error *app_go_back(App *app, bool to_start);

PRINTF_LIKE(2) void app_say(App *app, const char *format, ...);
