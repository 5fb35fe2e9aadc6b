// The chart of the heap over time, and under it the moments that can be looked at.

#include <inttypes.h>

#include "profile/heap_chart.h"
#include "tui/frame.h"
#include "tui/search.h"

enum { MOST_CHART_ROWS = 24, TITLE_ROWS = 2 };

// The moments are the snapshots, with the peak in its place among them, and last the end.
typedef struct {
    View view;
    Chart chart;
    List moments; // it scrolls under the chart, which stays
    size_t peak;
} HeapView;

typedef struct {
    const Snapshot *snapshot; // NULL for the peak and the end
    Moment moment;
    int64_t live;
} Stop;

static Stop stop_at(const HeapView *self, size_t index)
{
    const Profile *profile = self->view.app->profile;
    const Heap *heap = &profile->heap;
    if (index == self->peak)
        return (Stop){NULL, {true, heap->peak_time}, heap->totals[HEAP_PEAK_BYTES]};
    if (index + 1 == self->moments.count)
        return (Stop){NULL, {false, profile->recording.duration_ns}, heap->totals[HEAP_LIVE_BYTES]};
    const Snapshot *snapshot = &profile->snapshots.items[index - (index > self->peak)];
    return (Stop){snapshot, {true, snapshot->time}, snapshot->live_bytes};
}

static const char *stop_label(const Profile *profile, Stop stop)
{
    return stop.snapshot                  ? profile_text(profile, stop.snapshot->label)
           : stop.moment.is_set           ? "(peak)"
           : profile->recording.has_ended ? "(exit)"
                                          : "(end)";
}

static Error *prepare(View *view)
{
    HeapView *self = (HeapView *)view;
    const App *app = view->app;
    size_t height = frame_body_height(app);
    size_t wanted = SMALLER(self->moments.count, LARGER(height / 3, 1)) + TITLE_ROWS;
    Moment chosen = stop_at(self, self->moments.cursor).moment;
    chosen.is_set = true;
    ChartOptions options = {(size_t)LARGER(app->screen.width - 2, 0),
                            SMALLER(LARGER(height, wanted) - wanted, MOST_CHART_ROWS),
                            app->screen.unicode,
                            {chosen, app->profile->base.since}};
    TRY(heap_chart_draw(&self->chart, app->profile, &options));
    if (self->chart.height + TITLE_ROWS >= height)
        self->chart.height = 0;
    size_t above = self->chart.height + TITLE_ROWS;
    self->moments.height = LARGER(height, above + 1) - above;
    list_settle(&self->moments);
    view->list.count = above + SMALLER(self->moments.count, self->moments.height);
    view->list.cursor = above + self->moments.cursor - self->moments.top;
    return NULL;
}

static Error *open_heap(View *view)
{
    HeapView *self = (HeapView *)view;
    const Profile *profile = view->app->profile;
    self->moments.count = profile->snapshots.count + 2;
    VECTOR_EACH (snapshot, &profile->snapshots)
        self->peak += snapshot->heap_changes < profile->heap.peak_changes;
    Moment shown = profile->stretch.to;
    self->moments.cursor = self->peak;
    for (size_t i = 0; shown.name && i < self->moments.count; i++)
        if (stop_at(self, i).moment.time == shown.time)
            self->moments.cursor = i;
    return prepare(view);
}

static void close_heap(View *view)
{
    chart_free(&((HeapView *)view)->chart);
}

static void draw_titles(View *view, Line *line)
{
    line_print(line, PEN_BOLD, " The heap of all processes, over the whole recording");
}

static void draw_chart_row(const HeapView *self, size_t y, Line *line)
{
    static const Pen pens[] = {[CHART_AXIS] = PEN_FAINT,
                               [CHART_LIVE] = PEN_GOOD,
                               [CHART_RESIDENT] = PEN_KERNEL,
                               [CHART_MARK] = PEN_WARM,
                               [CHART_CHOSEN] = PEN_HOT};
    SCOPED(buffer_free) Buffer text = {0};
    ChartInk ink = CHART_AXIS;
    for (size_t x = 0; chart_next_run(&self->chart, y, &x, &text, &ink);)
        line_text(line, pens[ink], buffer_text(&text), line_room(line));
}

static void draw_stop(const HeapView *self, size_t index, Line *line)
{
    const App *app = self->view.app;
    const Profile *profile = app->profile;
    Stop stop = stop_at(self, index);
    line_print(line, PEN_PLAIN, "%9s  %10s  ",
               units_format(UNIT_NANOSECONDS, (int64_t)stop.moment.time).text,
               units_format(UNIT_BYTES, stop.live).text);
    if (stop.snapshot)
        line_print(line, PEN_WARM, "%c",
                   heap_chart_key((size_t)(stop.snapshot - profile->snapshots.items)));
    else
        line_glyph(line, PEN_WARM, stop.moment.is_set ? "▼" : " ", stop.moment.is_set ? "v" : " ");
    line_print(line, PEN_PLAIN, " ");
    const char *label = stop_label(profile, stop);
    line_text(line, search_matches_text(app, label) ? PEN_MATCH : PEN_PLAIN, label,
              line_room(line));
}

static void draw_row(View *view, size_t row, Line *line)
{
    const HeapView *self = (const HeapView *)view;
    size_t above = self->chart.height + TITLE_ROWS;
    line_print(line, PEN_PLAIN, " ");
    if (row < self->chart.height)
        draw_chart_row(self, row, line);
    else if (row + 1 == above)
        line_print(line, PEN_BOLD, "%9s  %10s    %s", "Time", "Live", "Moment");
    else if (row >= above)
        draw_stop(self, self->moments.top + row - above, line);
}

// What --at would be given; nothing for the end.
static void name_stop(const Profile *profile, Stop stop, Buffer *name)
{
    bool is_peak_taken = false;
    VECTOR_EACH (snapshot, &profile->snapshots)
        is_peak_taken |= strcmp(profile_text(profile, snapshot->label), "peak") == 0;
    if (stop.snapshot)
        moments_name_snapshot(profile, (size_t)(stop.snapshot - profile->snapshots.items), name);
    else if (stop.moment.is_set && is_peak_taken)
        buffer_put_format(name, "%" PRIu64 "ns", stop.moment.time);
    else if (stop.moment.is_set)
        buffer_put_text(name, "peak");
}

// The view is gone once the selection has changed.
static Error *look_at(HeapView *self, bool as_base)
{
    App *app = self->view.app;
    SCOPED(buffer_free) Buffer text = {0};
    name_stop(app->profile, stop_at(self, self->moments.cursor), &text);
    const char *name = buffer_size(&text) ? buffer_text(&text) : NULL;
    TRY(buffer_check(&text));
    if (as_base && !name) {
        app_say(app, "nothing comes after that; move to an earlier moment");
        return NULL;
    }
    Selection selection = app->selection;
    selection.time = (TimeRange){0};
    selection.moments = as_base ? (MomentNames){.at = selection.moments.at, .since = name}
                                : (MomentNames){.at = name};
    if (HEAP_METRICS[app->slice->metric->heap].bytes != HEAP_LIVE_BYTES) {
        Error *error = profile_find_metric(app->profile, HEAP_METRICS[HEAP_LIVE_BYTES].name,
                                           &selection.metric);
        if (error) {
            app_say(app, "%s", error_message(error));
            return error_tolerate(error);
        }
    }
    TRY(app_select(app, selection));
    return buffer_size(&app->message) ? NULL : app_show(app, VIEW_TREE);
}

static Error *act(View *view, Action action, bool *is_done)
{
    HeapView *self = (HeapView *)view;
    *is_done = true;
    if (action == ACTION_ENTER || action == ACTION_MODE)
        return look_at(self, action == ACTION_MODE);
    *is_done = list_act(&self->moments, action == ACTION_LEFT    ? ACTION_UP
                                        : action == ACTION_RIGHT ? ACTION_DOWN
                                                                 : action);
    return NULL;
}

static bool click(View *view, int x)
{
    HeapView *self = (HeapView *)view;
    size_t above = self->chart.height + TITLE_ROWS, before = self->moments.cursor;
    if (view->list.cursor < above)
        return true;
    self->moments.cursor = self->moments.top + view->list.cursor - above;
    return self->moments.cursor != before;
}

static Error *find(View *view, int step, bool *found)
{
    HeapView *self = (HeapView *)view;
    size_t count = self->moments.count;
    *found = false;
    for (size_t i = step != 0; i <= count && !*found; i++) {
        size_t index = (self->moments.cursor + (step < 0 ? count - i : i)) % count;
        *found =
            search_matches_text(view->app, stop_label(view->app->profile, stop_at(self, index)));
        if (*found)
            list_jump(&self->moments, index);
    }
    return NULL;
}

static uint64_t position(const View *view)
{
    return ((const HeapView *)view)->moments.cursor;
}

static Error *restore(View *view, uint64_t saved)
{
    list_jump(&((HeapView *)view)->moments, saved);
    return NULL;
}

static const List *counted(const View *view)
{
    return &((const HeapView *)view)->moments;
}

const ViewType heap_view = {
    "Heap",
    "Enter what was live  v growth since  m metric  u back",
    sizeof(HeapView),
    open_heap,
    close_heap,
    draw_titles,
    draw_row,
    .prepare = prepare,
    .act = act,
    .click = click,
    .find = find,
    .position = position,
    .restore = restore,
    .counted = counted,
};
