#include "tui/frame.h"

#include "base/file.h"
#include "profile/summary.h"

enum { FOOTER_HEIGHT = 2, RULE_NAME_WIDTH = 24 };

const ViewType *frame_view_type(ViewId id)
{
    static const ViewType *const types[VIEW_COUNT] = {
        &tree_view,    &inverted_view, &functions_view, &callers_view, &flame_view, &code_view,
        &threads_view, &info_view,     &heap_view,      &replay_view,  &help_view,  &details_view};
    return types[id];
}

size_t frame_body_height(const App *app)
{
    return (size_t)LARGER(app->screen.height - FRAME_BODY_Y - FOOTER_HEIGHT, 1);
}

static const char *name_of(ViewId id, bool is_short)
{
    static const char *const short_names[VIEW_COUNT] = {
        [VIEW_INVERTED] = "Invert", [VIEW_FUNCTIONS] = "Funcs"};
    return is_short && short_names[id] ? short_names[id] : frame_view_type(id)->name;
}

// Whether all tabs fit, each with its name and with `gap` after it.
static bool tabs_fit(const App *app, bool is_short, int gap)
{
    int width = 0;
    for (ViewId id = 0; id < TAB_COUNT; id++)
        if (app_has_tab(app, id))
            width += (int)(strlen(" 1 ") + strlen(name_of(id, is_short))) + gap;
    return width <= app->screen.width;
}

// In a narrow window only the current tab has room for its name.
static const char *tab_name(const App *app, ViewId id)
{
    enum { WIDTH_FOR_NAMES = 80 };
    if (app->screen.width >= WIDTH_FOR_NAMES && tabs_fit(app, true, 0))
        return name_of(id, !tabs_fit(app, false, 0));
    return id == app->current ? name_of(id, false) : "";
}

static int tab_width(const App *app, ViewId id)
{
    if (!app_has_tab(app, id))
        return 0;
    bool has_gap = id == app->current || tabs_fit(app, false, 1);
    return (int)(strlen(" 1 ") + strlen(tab_name(app, id)) + (*tab_name(app, id) && has_gap));
}

ViewId frame_tab_at(const App *app, int x)
{
    for (ViewId id = 0; id < TAB_COUNT; id++)
        if ((x -= tab_width(app, id)) < 0)
            return id;
    return VIEW_COUNT;
}

static void draw_tabs(const App *app)
{
    Line line = screen_line(&app->screen, FRAME_TABS_Y, false);
    for (ViewId id = 0; id < TAB_COUNT; id++) {
        if (!app_has_tab(app, id))
            continue;
        int end = line.x + tab_width(app, id);
        Pen pen = id == app->current ? PEN_CHOSEN : PEN_PLAIN;
        line_print(&line, id == app->current ? pen : PEN_FAINT, " %d ", (id + 1) % 10);
        line_print(&line, pen, "%s", tab_name(app, id));
        line_fill_to(&line, pen, end);
    }
    line_print(&line, PEN_PLAIN, "  ");
    if (line_room(&line) >= RULE_NAME_WIDTH / 2)
        line_text(&line, PEN_BOLD, profile_title(app->profile), line_room(&line));
}

static void draw_tag(Line *line, const char *word, const char *name)
{
    line_print(line, PEN_WARM, "[%s%s", word, *name ? " " : "");
    line_name(line, PEN_WARM, name, LARGER(RULE_NAME_WIDTH, line->end / 5));
    line_print(line, PEN_WARM, "] ");
}

static void draw_selection(const App *app, Line *line)
{
    static const char *const words[] = {
        [RULE_FOCUS] = "focus", [RULE_IGNORE] = "ignore", [RULE_HIDE] = "hide"};
    const Selection *selection = &app->selection;
    if (selection->has_task)
        draw_tag(line, selection->task_is_process ? "process" : "thread", selection->task_name);
    if (selection->time.from || selection->time.to) {
        char range[2 * sizeof(ShortText) + 8];
        snprintf(range, sizeof range, "%s to %s",
                 units_format(UNIT_NANOSECONDS, (int64_t)selection->time.from).text,
                 selection->time.to
                     ? units_format(UNIT_NANOSECONDS, (int64_t)selection->time.to).text
                     : "the end");
        draw_tag(line, "time", range);
    }
    if (selection->moments.range)
        draw_tag(line, "time", selection->moments.range);
    if (selection->moments.at && !app->slice->metric->heap && !app->profile->stretch.to.name)
        draw_tag(line, "at", selection->moments.at); // otherwise the summary says it
    if (selection->fold_recursion)
        draw_tag(line, "folded", "");
    if (selection->no_inline)
        draw_tag(line, "no inline", "");
    for (size_t i = selection->rule_count; i-- > 0;) {
        const FrameRule *rule = &app->rules.items[i];
        draw_tag(line, words[rule->action], rule->text ? rule->text : rule->function.signature);
    }
}

static void draw_live_state(const App *app, Line *line)
{
    const TuiFeed *feed = app->session->feed;
    if (!feed)
        return;
    bool is_live = !feed->has_ended && !app->is_frozen && !app->is_held;
    line_print(line, is_live ? PEN_GOOD : PEN_HOT, "[%s, %.0f s] ",
               is_live           ? "live"
               : feed->has_ended ? "ended"
               : app->is_frozen  ? "frozen"
                                 : "held until it runs again",
               (double)app->profile->recording.duration_ns / NS_PER_SECOND);
}

static Error *draw_summary(const App *app)
{
    Line line = screen_line(&app->screen, FRAME_TABS_Y + 1, false);
    line_print(&line, PEN_PLAIN, " ");
    draw_live_state(app, &line);
    draw_selection(app, &line);
    SCOPED(buffer_free) Buffer summary = {0};
    slice_summarize(app->slice, &summary);
    size_t notes = 0;
    VECTOR_EACH (note, &app->profile->notes)
        notes += note_bears_on(note, app->slice->metric);
    if (notes)
        buffer_put_format(&summary, "; see the note%s in Info", units_plural(notes));
    line_text(&line, PEN_FAINT, buffer_text(&summary), line_room(&line));
    return buffer_check(&summary);
}

static Error *draw_body(App *app)
{
    View *view = app_view(app);
    List *list = &view->list;
    list->height = frame_body_height(app);
    if (view->type->prepare)
        TRY(view->type->prepare(view));
    list_settle(list);
    Line titles = screen_line(&app->screen, FRAME_BODY_Y - 1, false);
    view->type->draw_titles(view, &titles);
    for (size_t row = list->top; row < SMALLER(list->count, list->top + list->height); row++) {
        Line line = screen_line(&app->screen, FRAME_BODY_Y + (int)(row - list->top),
                                row == list->cursor && !view->type->has_own_cursor);
        view->type->draw_row(view, row, &line);
    }
    if (!list->count) {
        Line line = screen_line(&app->screen, FRAME_BODY_Y, false);
        line_print(&line, PEN_FAINT, " Nothing is selected%s.",
                   app->history.count ? "; u goes back" : "");
    }
    return NULL;
}

static Error *draw_function(const App *app)
{
    uint32_t id = app_function_at_cursor(app);
    if (id == NO_ID)
        return NULL;
    const Profile *profile = app->profile;
    const Function *function = profile_function(profile, id);
    SCOPED(buffer_free) Buffer place = {0};
    buffer_put_format(&place, "  %s", profile_text(profile, profile_module_of(profile, id)->name));
    if (function->key.line)
        buffer_put_format(&place, "  %s:%u",
                          path_base_name(profile_text(profile, function->key.file)),
                          function->key.line);
    Line line = screen_line(&app->screen, app->screen.height - FOOTER_HEIGHT, false);
    line_print(&line, PEN_PLAIN, " ");
    line_name(&line, PEN_BOLD, profile_text(profile, function->key.signature),
              line_room(&line) - SMALLER((int)buffer_size(&place), line.end / 3));
    line_text(&line, PEN_FAINT, buffer_text(&place), line_room(&line));
    return buffer_check(&place);
}

static void draw_last_line(App *app, const char *prompt, const char *typed)
{
    Line line = screen_line(&app->screen, app->screen.height - 1, false);
    const View *view = app_view(app);
    const List *list = view->type->counted ? view->type->counted(view) : &view->list;
    if (prompt) {
        line_print(&line, PEN_BOLD, "%s", prompt);
        line_name(&line, PEN_PLAIN, typed, line_room(&line) - 1);
        int cursor = line.x;
        line_print(&line, PEN_PLAIN, "   ");
        line_text(&line, PEN_WARM, buffer_text(&app->message), line_room(&line));
        screen_place_cursor(line.y, cursor);
        return;
    }
    line_print(&line, PEN_PLAIN, " ");
    if (buffer_size(&app->message)) {
        line_text(&line, PEN_WARM, buffer_text(&app->message), line_room(&line));
        return;
    }
    char position[48];
    int width =
        snprintf(position, sizeof position, "%zu/%zu%s ", SMALLER(list->cursor + 1, list->count),
                 list->count, list->has_more ? "+" : "");
    line_print(&line, PEN_FAINT, "? keys  ");
    if (app->session->feed)
        line_print(&line, PEN_FAINT, "z %s  S save  ", app->is_frozen ? "go on" : "freeze");
    const char *hints = view->type->hints;
    int length = (int)strlen(hints);
    while (length > 0 && (length >= line_room(&line) - width ||
                          (hints[length] && strncmp(hints + length, "  ", 2) != 0)))
        length--;
    line_print(&line, PEN_FAINT, "%.*s", length, hints);
    line_fill_to(&line, PEN_PLAIN, line.end - width);
    line_print(&line, PEN_FAINT, "%s", position);
}

Error *frame_draw(App *app, const char *prompt, const char *typed)
{
    screen_begin(&app->screen);
    draw_tabs(app);
    TRY(draw_summary(app));
    TRY(draw_body(app));
    TRY(draw_function(app));
    draw_last_line(app, prompt, typed);
    screen_show();
    return NULL;
}

void frame_lend_last_line(App *app)
{
    Line line = screen_line(&app->screen, app->screen.height - 1, false);
    line_fill_to(&line, PEN_PLAIN, line.end);
    screen_place_cursor(line.y, 0);
    screen_show();
}
