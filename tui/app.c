#include "tui/app.h"

#include <stdarg.h>

#include "tui/frame.h"
#include "tui/search.h"

static void close_view(App *app, ViewId id)
{
    if (app->views[id])
        app->views[id]->type->close(app->views[id]);
    free(TAKE(app->views[id]));
}

static void close_views(App *app)
{
    for (ViewId id = 0; id < VIEW_COUNT; id++)
        close_view(app, id);
}

// Equal names then have equal pointers.
static Error *keep_moments(App *app, MomentNames *moments)
{
    const char **names[] = {&moments->range, &moments->at, &moments->since};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (*names[i])
            TRY(strings_keep(&app->texts, *names[i], names[i]));
    return NULL;
}

static void choose_tree_order(App *app)
{
    app->preferences.tree_order = app->profile->base.is_present ? ORDER_CHANGE : ORDER_SIZE;
}

Error *app_init(App *app, TuiSession *session)
{
    *app = (App){.session = session,
                 .profile = session->profile,
                 .slice = session->slice,
                 .screen = {.color = session->color, .unicode = session->unicode},
                 .function = NO_ID};
    VECTOR_EACH (rule, &session->filter->rules)
        TRY(vector_push(&app->rules, *rule));
    app->selection = (Selection){app->rules.count,
                                 (uint32_t)(app->slice->metric - app->profile->metrics.items),
                                 session->time,
                                 session->moments,
                                 session->filter->fold_recursion,
                                 session->filter->no_inline};
    choose_tree_order(app);
    return keep_moments(app, &app->selection.moments);
}

void app_free(App *app)
{
    screen_close(&app->screen);
    close_views(app);
    vector_free(&app->rules);
    vector_free(&app->history);
    strings_free(&app->texts);
    buffer_free(&app->query);
    buffer_free(&app->message);
    free(app->matching);
}

void app_say(App *app, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    buffer_clear(&app->message);
    buffer_put_text(&app->message, text);
}

Error *app_open_view(App *app, ViewId id)
{
    const ViewType *type = frame_view_type(id);
    TRY(memory_allocate(&app->views[id], 1, type->size));
    *app->views[id] = (View){type, app, {.height = frame_body_height(app)}};
    return type->open(app->views[id]);
}

Error *app_show(App *app, ViewId id)
{
    if (app->current >= TAB_COUNT)
        close_view(app, app->current);
    else
        app->covered = app->current;
    app->current = id;
    if (!app->views[id])
        TRY(app_open_view(app, id));
    View *view = app->views[id];
    const ViewType *type = view->type;
    if (type->follow && app->function != NO_ID && type->function(view) != app->function)
        TRY(type->follow(view, app->function));
    return NULL;
}

Error *app_reopen(App *app)
{
    close_view(app, app->current);
    return app_show(app, app->current);
}

// Ids do not survive reading the trace again; names do.
static Error *name_function(App *app, uint32_t function, FunctionName *name)
{
    *name = (FunctionName){0};
    if (function == NO_ID)
        return NULL;
    *name = profile_function_name(app->profile, function);
    TRY(strings_keep(&app->texts, name->signature, &name->signature));
    TRY(strings_keep(&app->texts, name->module, &name->module));
    return strings_keep(&app->texts, name->file, &name->file);
}

static uint32_t find_function(const App *app, const FunctionName *name)
{
    for (uint32_t id = 0; name->signature && id < app->profile->functions.count; id++)
        if (profile_function_is(app->profile, id, name))
            return id;
    return NO_ID;
}

// Marks the present state as one to go back to.
static Error *remember(App *app)
{
    Milestone milestone = {app->selection, app->current};
    const View *view = app_view(app);
    uint32_t function = view->type->subject ? view->type->subject(view) : app->function;
    TRY(name_function(app, function, &milestone.function));
    return vector_push(&app->history, milestone);
}

Error *app_visit(App *app, ViewId view, uint32_t function)
{
    TRY(remember(app));
    app->function = function;
    if (view == VIEW_CALLERS)
        close_view(app, view); // its cursor may be on the function, while its subject is another
    return app_show(app, view);
}

Filter app_filter(App *app)
{
    Selection *selection = &app->selection;
    Filter filter = *app->session->filter;
    filter.rules.items = app->rules.items;
    filter.rules.count = selection->rule_count;
    filter.fold_recursion = selection->fold_recursion;
    filter.no_inline = selection->no_inline;
    IdVector task = {&selection->task_id, 1, 1};
    filter.comms_are_of_threads = selection->has_task && app->profile->base.is_present;
    // In a comparison, the two runs share only the names of their tasks.
    if (selection->has_task && app->profile->base.is_present)
        filter.comms = (typeof(filter.comms)){(char **)&selection->task_name, 1, 1};
    else if (selection->has_task)
        *(selection->task_is_process ? &filter.pids : &filter.tids) = task;
    return filter;
}

Error *app_rebuild_slice(App *app)
{
    Filter filter = app_filter(app);
    TRY(slice_build(app->slice, app->profile, &filter, app->selection.metric));
    return search_update(app);
}

// What is read of a folder starts with the first file in the range.
static Error *check_same_input(const Profile *old, const Profile *new)
{
    bool has_same_metrics = old->metrics.count == new->metrics.count;
    if (new->recording.file_count && !has_same_metrics)
        return error_new("that time was recorded with other metrics; quit and open it with --time");
    if (has_same_metrics && !old->events == !new->events &&
        (new->recording.file_count ||
         old->recording.start_unix_ns == new->recording.start_unix_ns) &&
        (new->base.clock.to || old->base.start_unix_ns == new->base.start_unix_ns))
        return NULL;
    return error_new("the trace has been replaced; quit and open it again");
}

// *is_loaded stays false, and the user is told why, if the trace cannot be read again.
static Error *reload(App *app, const Selection *selection, bool *is_loaded)
{
    frame_lend_last_line(app);
    SCOPED(profile_free) Profile other = {0};
    Error *error =
        app->session->load(app->session->context, selection->time, selection->moments, &other);
    screen_repaint();
    if (!error)
        error = check_same_input(app->profile, &other);
    *is_loaded = !error;
    if (error) {
        app_say(app, "%s", error_message(error));
        return error_tolerate(error);
    }
    close_views(app);
    slice_free(app->slice);
    Profile loaded = other;
    other = *app->profile;
    *app->profile = loaded;
    if (loaded.base.is_present != other.base.is_present)
        choose_tree_order(app);
    return NULL;
}

static bool has_same_time(const Selection *a, const Selection *b)
{
    return a->time.from == b->time.from && a->time.to == b->time.to &&
           a->moments.range == b->moments.range && a->moments.at == b->moments.at &&
           a->moments.since == b->moments.since;
}

static bool is_same(const Selection *a, const Selection *b)
{
    return has_same_time(a, b) && a->rule_count == b->rule_count && a->metric == b->metric &&
           a->fold_recursion == b->fold_recursion && a->no_inline == b->no_inline &&
           a->has_task == b->has_task && a->task_is_process == b->task_is_process &&
           a->task_id == b->task_id;
}

static Error *go_to(App *app, const Milestone *goal, bool *has_moved)
{
    *has_moved = true;
    if (!has_same_time(&goal->selection, &app->selection))
        TRY(reload(app, &goal->selection, has_moved));
    if (!*has_moved)
        return NULL;
    close_view(app, VIEW_CALLERS);
    if (!is_same(&goal->selection, &app->selection)) {
        close_views(app);
        app->selection = goal->selection;
        TRY(app_rebuild_slice(app));
    }
    app->function = find_function(app, &goal->function);
    return app_show(app, goal->view);
}

// `dropped` is a function that the new selection leaves out, or NO_ID.
static Error *change_selection(App *app, Selection selection, uint32_t dropped)
{
    TRY(keep_moments(app, &selection.moments));
    if (is_same(&selection, &app->selection))
        return NULL;
    if (selection.has_task)
        TRY(strings_keep(&app->texts, selection.task_name, &selection.task_name));
    TRY(remember(app));
    Milestone goal = *vector_last(&app->history);
    goal.selection = selection;
    if (dropped != NO_ID && goal.function.signature &&
        profile_function_is(app->profile, dropped, &goal.function))
        goal.function = (FunctionName){0};
    bool has_moved;
    TRY(go_to(app, &goal, &has_moved));
    app->history.count -= !has_moved;
    return NULL;
}

Error *app_select(App *app, Selection selection)
{
    return change_selection(app, selection, NO_ID);
}

Error *app_add_rule(App *app, RuleAction action, uint32_t function)
{
    Selection selection = app->selection;
    app->rules.count = selection.rule_count++;
    size_t focus_count = 0;
    VECTOR_EACH (rule, &app->rules) {
        focus_count += rule->action == RULE_FOCUS;
        if (rule->action == action && !rule->pattern && rule_matches(rule, app->profile, function))
            return NULL;
    }
    if (action == RULE_FOCUS && focus_count == MOST_FOCUS_RULES) {
        app_say(app, "no more than %d functions can be in focus; u goes back", MOST_FOCUS_RULES);
        return NULL;
    }
    FrameRule rule = {action};
    TRY(name_function(app, function, &rule.function));
    TRY(vector_push(&app->rules, rule));
    return change_selection(app, selection, action == RULE_FOCUS ? NO_ID : function);
}

Error *app_go_back(App *app, bool to_start)
{
    if (!app->history.count) {
        app_say(app, "there is nothing to go back to");
        return NULL;
    }
    size_t kept = to_start ? 0 : app->history.count - 1;
    bool has_moved;
    TRY(go_to(app, &app->history.items[kept], &has_moved));
    if (has_moved)
        app->history.count = kept;
    return NULL;
}
