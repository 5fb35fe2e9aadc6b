#include "tui/live.h"

#include "profile/counterparts.h"
#include "tui/prompt.h"

#define USUAL_PATH "dprof.data"

int live_descriptor(const App *app)
{
    const TuiFeed *feed = app->session->feed;
    return feed && !feed->has_ended ? feed->descriptor : -1;
}

Error *live_match_nodes(CallTree *tree, const CallTree *old, const uint32_t *functions,
                        IdVector *nodes)
{
    TRY(vector_resize(nodes, old->nodes.count));
    nodes->items[CALL_TREE_ROOT] = CALL_TREE_ROOT;
    // A parent comes before its children.
    for (size_t i = 1; i < old->nodes.count; i++) {
        uint32_t parent = nodes->items[old->nodes.items[i].parent];
        nodes->items[i] = NO_ID;
        if (parent == NO_ID)
            continue;
        TRY(call_tree_expand(tree, parent));
        uint32_t first = tree->nodes.items[parent].first_child;
        for (uint32_t j = first; j < first + tree->nodes.items[parent].child_count; j++)
            if (tree->nodes.items[j].function == functions[old->nodes.items[i].function])
                nodes->items[i] = j;
    }
    return NULL;
}

uint32_t live_nearest_node(const CallTree *old, const IdVector *nodes, uint32_t node)
{
    while (nodes->items[node] == NO_ID)
        node = old->nodes.items[node].parent;
    return nodes->items[node];
}

// The function without which the view would be empty.
static uint32_t subject_of(const View *view)
{
    return view->type->subject        ? view->type->subject(view)
           : view->type == &code_view ? view->type->function(view)
                                      : NO_ID;
}

static uint32_t counterpart(const uint32_t *functions, uint32_t function)
{
    return function == NO_ID ? NO_ID : functions[function];
}

static Error *carry_view(App *app, ViewId id, const View *old, const uint32_t *functions)
{
    app->function = counterpart(functions, subject_of(old));
    TRY(app_open_view(app, id));
    View *view = app->views[id];
    view->list.cursor = old->list.cursor;
    view->list.top = old->list.top;
    if (!view->type->carry) {
        list_settle(&view->list);
        return NULL;
    }
    TRY(view->type->carry(view, old, functions));
    // The cursor keeps its line of the screen, unless the top of the list was in sight.
    size_t line = old->list.cursor - SMALLER(old->list.top, old->list.cursor);
    view->list.top = old->list.top ? view->list.cursor - SMALLER(line, view->list.cursor) : 0;
    return NULL;
}

// The old views keep their rows, but nothing that those refer to.
static Error *replace_profile(App *app, Profile *fresh, const uint32_t *functions)
{
    Profile old = *app->profile;
    slice_free(app->slice);
    *app->profile = *fresh;
    *fresh = old;
    const char *metric = profile_text(&old, old.metrics.items[app->selection.metric].name);
    app->selection.metric = 0;
    TRY(error_tolerate(profile_find_metric(app->profile, metric, &app->selection.metric)));
    VECTOR_EACH (milestone, &app->history)
        if (milestone->selection.metric >= app->profile->metrics.count)
            milestone->selection.metric = app->selection.metric;
    TRY(app_rebuild_slice(app));
    uint32_t chosen = counterpart(functions, app->function);
    for (ViewId id = 0; id < TAB_COUNT; id++) {
        View *view = TAKE(app->views[id]);
        if (!view)
            continue;
        bool is_wanted =
            id == app->current || (view->type->carry && id != VIEW_CALLERS && id != VIEW_CODE);
        Error *error = is_wanted ? carry_view(app, id, view, functions) : NULL;
        view->type->close(view);
        free(view);
        TRY(error);
    }
    app->function = chosen;
    return NULL;
}

static void buffer_swap(Buffer *a, Buffer *b)
{
    Buffer first = *a;
    *a = *b;
    *b = first;
}

static Error *show_news(App *app, bool *is_shown)
{
    const TuiSession *session = app->session;
    SCOPED(profile_free) Profile fresh = {0};
    const Selection *selection = &app->selection;
    Error *error =
        session->feed->load(session->context, selection->time, selection->moments, &fresh);
    if (error && selection->moments.range) {
        app->is_frozen = true;
        app_say(app, "the range has left the latest stretch; choose another with t, and press z");
        return error_tolerate(error);
    }
    TRY(error);
    AUTO_FREE uint32_t *functions = NULL;
    TRY(counterparts_find_exact(&fresh, app->profile, &functions));
    uint32_t subject = subject_of(app_view(app));
    app->is_held = subject != NO_ID && functions[subject] == NO_ID;
    if (app->is_held)
        return NULL;
    // What a view says as it opens has been said.
    SCOPED(buffer_free) Buffer message = {0};
    buffer_swap(&message, &app->message);
    TRY(replace_profile(app, &fresh, functions));
    buffer_swap(&message, &app->message);
    *is_shown = true;
    return NULL;
}

Error *live_take_news(App *app)
{
    TuiFeed *feed = app->session->feed;
    bool has_ended = false, is_shown = false;
    Error *failure = feed->receive(app->session->context, &has_ended);
    if (failure) {
        feed->has_ended = true;
        app_say(app, "%s", error_message(failure));
        return error_tolerate(failure);
    }
    if (!app->is_frozen && app->current < TAB_COUNT)
        TRY(show_news(app, &is_shown));
    // The last stretch is offered again until it has been shown.
    feed->has_ended = has_ended && is_shown;
    if (feed->has_ended)
        app_say(app, "the process has ended, and this was its last stretch; S saves it, q quits");
    feed->settle(app->session->context, is_shown);
    return NULL;
}

static Error *save(App *app)
{
    SCOPED(buffer_free) Buffer name = {0};
    bool is_accepted;
    TRY(prompt_read(app, "Save the trace as (" USUAL_PATH "): ", &name, NULL, &is_accepted));
    if (!is_accepted)
        return NULL;
    const char *path = buffer_size(&name) ? buffer_text(&name) : USUAL_PATH;
    Error *failure = app->session->feed->save(app->session->context, path);
    if (failure)
        app_say(app, "%s", error_message(failure));
    else
        app_say(app, "saved %s", path);
    return error_tolerate(failure);
}

Error *live_act(App *app, Action action)
{
    if (!app->session->feed)
        app_say(app, "that is for a live recording; see 'dprof top'");
    else if (action == ACTION_SAVE)
        return save(app);
    else
        app->is_frozen ^= true;
    return NULL;
}
