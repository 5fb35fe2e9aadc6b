#include "tui/tui.h"

#include "profile/events.h"
#include "tui/editor.h"
#include "tui/frame.h"
#include "tui/live.h"
#include "tui/prompt.h"
#include "tui/search.h"

enum { WHEEL_ROWS = 3 };

// Whether the function at the cursor is there to act on.
static bool has_function(App *app)
{
    uint32_t function = app_function_at_cursor(app);
    if (function == NO_ID)
        app_say(app, "that needs a function; move to one first");
    else
        app->function = function;
    return function != NO_ID;
}

static Error *search_as_typed(App *app)
{
    TRY(search_update(app));
    return search_step(app, 0);
}

static Error *start_search(App *app)
{
    View *view = app_view(app);
    uint64_t position = view->type->position ? view->type->position(view) : view->list.cursor;
    buffer_clear(&app->query);
    TRY(search_update(app));
    bool is_accepted;
    TRY(prompt_read(app, "/", &app->query, search_as_typed, &is_accepted));
    if (is_accepted)
        return NULL;
    buffer_clear(&app->query);
    buffer_clear(&app->message);
    TRY(search_update(app));
    if (view->type->restore)
        return view->type->restore(view, position);
    list_jump(&view->list, position);
    return NULL;
}

static Error *choose_time(App *app)
{
    const Recording *recording = &app->profile->recording;
    if (recording->lacks_times) {
        app_say(app, NO_TIMES_MESSAGE, profile_text(app->profile, recording->path));
        return NULL;
    }
    char prompt[96];
    snprintf(prompt, sizeof prompt, "Time range within %s (%s; empty for all): ",
             units_format(UNIT_NANOSECONDS, (int64_t)recording->duration_ns).text,
             app->profile->stretch.clock.to ? "03:10-03:20" : "1s-2.5s");
    SCOPED(buffer_free) Buffer text = {0};
    bool is_accepted;
    TRY(prompt_read(app, prompt, &text, NULL, &is_accepted));
    if (!is_accepted)
        return NULL;
    Selection selection = app->selection;
    selection.time = (TimeRange){0};
    selection.moments = (MomentNames){0};
    Error *error = buffer_size(&text) ? moments_parse_range(buffer_text(&text), &selection.time,
                                                            &selection.moments.range)
                                      : NULL;
    if (!error)
        return app_select(app, selection);
    app_say(app, "%s", error_message(error));
    return error_tolerate(error);
}

static Error *change_selection(App *app, Action action)
{
    const Profile *profile = app->profile;
    Selection selection = app->selection;
    selection.fold_recursion ^= action == ACTION_FOLD;
    selection.no_inline ^= action == ACTION_INLINE;
    if (action == ACTION_METRIC) {
        do
            selection.metric = (selection.metric + 1) % (uint32_t)profile->metrics.count;
        while (profile->base.is_present && !profile->metrics.items[selection.metric].in_base);
    }
    return app_select(app, selection);
}

static Error *act_on_function(App *app, Action action)
{
    if (!has_function(app))
        return NULL;
    switch (action) {
    case ACTION_CALLERS:
        return app_visit(app, VIEW_CALLERS, app->function);
    case ACTION_ANNOTATE:
        return app_visit(app, VIEW_CODE, app->function);
    case ACTION_DETAILS:
        return app_show(app, VIEW_DETAILS);
    case ACTION_EDIT:
        return editor_open(app);
    default:
        return app_add_rule(app,
                            action == ACTION_FOCUS  ? RULE_FOCUS
                            : action == ACTION_HIDE ? RULE_HIDE
                                                    : RULE_IGNORE,
                            app->function);
    }
}

static Error *show_tab(App *app, ViewId id)
{
    if (app_has_tab(app, id))
        return app_show(app, id);
    bool has_only_sums = id == VIEW_HEAP && app->profile->recording.format;
    app_say(app,
            has_only_sums     ? "%s does not tell the heap's size over time"
            : id == VIEW_HEAP ? NO_HEAP_MESSAGE
                              : NO_EVENTS_MESSAGE,
            profile_text(app->profile, app->profile->recording.path));
    return NULL;
}

static ViewId tab_beside(const App *app, unsigned step)
{
    ViewId id = app->current;
    do
        id = (id + step) % TAB_COUNT;
    while (!app_has_tab(app, id));
    return id;
}

static Error *act_anywhere(App *app, Action action, Keystroke input)
{
    switch (action) {
    case ACTION_SEARCH:
        return start_search(app);
    case ACTION_NEXT_MATCH:
    case ACTION_PREVIOUS_MATCH:
        return search_step(app, action == ACTION_NEXT_MATCH ? 1 : -1);
    case ACTION_CANCEL:
        buffer_clear(&app->query);
        return search_update(app);
    case ACTION_VIEW:
        return show_tab(app, input.code == '0' ? VIEW_REPLAY : (ViewId)(input.code - '1'));
    case ACTION_NEXT_VIEW:
    case ACTION_PREVIOUS_VIEW:
        return app_show(app, tab_beside(app, action == ACTION_NEXT_VIEW ? 1 : TAB_COUNT - 1));
    case ACTION_HELP:
        return app_show(app, VIEW_HELP);
    case ACTION_CALLERS:
    case ACTION_ANNOTATE:
    case ACTION_DETAILS:
    case ACTION_EDIT:
    case ACTION_FOCUS:
    case ACTION_HIDE:
    case ACTION_IGNORE:
        return act_on_function(app, action);
    case ACTION_FOLD:
    case ACTION_INLINE:
    case ACTION_METRIC:
        return change_selection(app, action);
    case ACTION_TIME:
        return choose_time(app);
    case ACTION_BACK:
    case ACTION_RESET:
        return app_go_back(app, action == ACTION_RESET);
    case ACTION_FREEZE:
    case ACTION_SAVE:
        return live_act(app, action);
    case ACTION_REPAINT:
        screen_repaint();
        return NULL;
    default:
        app->is_done = action == ACTION_QUIT;
        return NULL;
    }
}

static Error *act(App *app, Action action, Keystroke input)
{
    View *view = app_view(app);
    bool is_done = false;
    if (view->type->act)
        TRY(view->type->act(view, action, &is_done));
    if (is_done || list_act(&view->list, action))
        return NULL;
    // Any key that does not move, search or repaint closes a view that covers another.
    bool searches = action >= ACTION_SEARCH && action <= ACTION_PREVIOUS_MATCH;
    if (app->current >= TAB_COUNT && !searches && action != ACTION_REPAINT) {
        TRY(app_show(app, app->covered));
        if (action != ACTION_VIEW)
            return NULL;
    }
    return act_anywhere(app, action, input);
}

static Error *click(App *app, Keystroke input)
{
    View *view = app_view(app);
    if (input.y == FRAME_TABS_Y && frame_tab_at(app, input.x) != VIEW_COUNT)
        return app_show(app, frame_tab_at(app, input.x));
    size_t offset = (size_t)(input.y - FRAME_BODY_Y), row = view->list.top + offset;
    if (input.y < FRAME_BODY_Y || offset >= view->list.height || row >= view->list.count)
        return NULL;
    bool has_moved = row != view->list.cursor;
    view->list.cursor = row;
    if (view->type->click)
        has_moved = view->type->click(view, input.x);
    return has_moved ? NULL : act(app, ACTION_ENTER, input);
}

static Error *handle(App *app, Keystroke input)
{
    if (input.kind == INPUT_RESIZE)
        return NULL;
    buffer_clear(&app->message);
    View *view = app_view(app);
    uint32_t before = app_function_at_cursor(app);
    ViewId view_before = app->current;
    size_t steps_before = app->history.count;
    if (app->function == NO_ID)
        app->function = before;
    if (input.kind == INPUT_CLICK)
        TRY(click(app, input));
    else if (input.kind == INPUT_WHEEL_UP || input.kind == INPUT_WHEEL_DOWN)
        list_scroll(&view->list, input.kind == INPUT_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
    else
        TRY(act(app, action_of(input), input));

    view = app_view(app);
    if (view->type->prepare)
        TRY(view->type->prepare(view));
    list_settle(&view->list);
    // Only moving the cursor chooses a function, so one outlasts a view that does not have it.
    uint32_t after = app_function_at_cursor(app);
    if (app->current == view_before && app->history.count == steps_before && after != before &&
        after != NO_ID)
        app->function = after;
    return NULL;
}

Error *tui_run(TuiSession *session, int *signal_number)
{
    SCOPED(app_free) App app;
    TRY(app_init(&app, session));
    TRY(screen_open(&app.screen, session->keyboard, session->display));
    TRY(app_show(&app, VIEW_TREE));
    while (!app.is_done) {
        TRY(frame_draw(&app, NULL, NULL));
        Keystroke input = screen_read_or_news(&app.screen, live_descriptor(&app));
        if (input.kind == INPUT_END) {
            *signal_number = input.code;
            break;
        }
        TRY(input.kind == INPUT_NEWS ? live_take_news(&app) : handle(&app, input));
    }
    return NULL;
}
