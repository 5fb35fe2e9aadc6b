// The traced calls in order of time.

#include <inttypes.h>

#include "tui/replay_window.h"
#include "tui/search.h"

enum { MOST_FOLDS = 500 };
enum { WIDTH_FOR_TIMES = 100, TID_WIDTH = 7, LEAST_NAME_WIDTH = 40 };

typedef struct {
    View view;
    ReplayWindow window;
    uint64_t depth; // 0 is any
    List whole;     // for telling the position
} ReplayView;

static const ReplayRow *cursor_row(const View *view)
{
    return replay_window_cursor(&((const ReplayView *)view)->window);
}

static Error *prepare(View *view)
{
    ReplayView *self = (ReplayView *)view;
    const ReplayReader *reader = &self->window.reader;
    TRY(replay_window_fill(&self->window));
    self->whole = (List){reader->known, cursor_row(view) ? cursor_row(view)->number : 0,
                         .has_more = !reader->is_whole};
    return NULL;
}

static Error *opens_call(void *id, uint64_t number, const CallLine *line, bool *is_it)
{
    *is_it = line->kind != LINE_CLOSE && line->call.id == *(const uint64_t *)id;
    return NULL;
}

static Error *opens_caller(void *context, uint64_t number, const CallLine *line, bool *is_it)
{
    const CallLine *callee = context;
    *is_it = line->kind == LINE_OPEN && line->call.lane == callee->call.lane &&
             line->level + 1 == callee->level;
    return NULL;
}

static Error *go_back_to(ReplayView *self, LineTest *test, void *context)
{
    uint64_t found;
    TRY(replay_find_back(&self->window.reader, (LineSearch){test, context},
                         cursor_row(&self->view)->number, 1, &found));
    return replay_window_go_to(&self->window, found);
}

typedef struct {
    CallText *text;
    uint64_t id;
    Fold fold;
} Closing;

static Error *closes_call(void *context, uint64_t number, const CallLine *line, bool *is_it)
{
    Closing *closing = context;
    closing->fold.is_solid &= line->call.lane == closing->fold.lane;
    closing->fold.end = line->end;
    *is_it = line->call.id == closing->id;
    if (!*is_it)
        return NULL;
    TRY(call_text_set(closing->text, line));
    if (line->outcome == CALL_RETURNED)
        buffer_clear(&closing->text->remark);
    return NULL;
}

// For the cursor's row, an opening one. The view's text is then that of the closing line.
static Error *find_closing(ReplayView *self, Fold *fold)
{
    const ReplayRow *row = cursor_row(&self->view);
    Closing closing = {
        &self->window.text, row->line.call.id, {row->number, NO_LINE, row->line.call.lane, true}};
    TRY(replay_find(&self->window.reader, (LineSearch){closes_call, &closing, true},
                    row->number + 1, NO_LINE, &closing.fold.last));
    *fold = closing.fold;
    return NULL;
}

static Error *go_to_other_end(ReplayView *self)
{
    ReplayRow row = *cursor_row(&self->view);
    if (row.line.kind == LINE_CLOSE)
        return go_back_to(self, opens_call, &row.line.call.id);
    if (row.line.kind == LINE_LEAF || replay_fold_at(&self->window.reader, row.number))
        return NULL;
    Fold fold;
    TRY(find_closing(self, &fold));
    return replay_window_go_to(&self->window, fold.last);
}

static Error *fold_call(ReplayView *self)
{
    ReplayReader *reader = &self->window.reader;
    if (cursor_row(&self->view)->line.kind == LINE_CLOSE)
        TRY(go_to_other_end(self));
    if (cursor_row(&self->view)->line.kind != LINE_OPEN)
        return NULL;
    if (reader->folds.count == MOST_FOLDS) {
        app_say(self->view.app, "no more than %d calls can be folded; - limits the depth",
                MOST_FOLDS);
        return NULL;
    }
    Fold fold;
    TRY(find_closing(self, &fold));
    if (fold.last == NO_LINE)
        return NULL;
    TRY(vector_push(&reader->folds, fold));
    replay_window_forget_later_rows(&self->window);
    return memory_format(&vector_last(&reader->folds)->closing, "%s %s",
                         buffer_text(&self->window.text.code),
                         buffer_text(&self->window.text.remark));
}

static Error *set_depth(ReplayView *self, uint64_t depth)
{
    if (depth == self->depth && !self->window.reader.folds.count)
        return NULL;
    uint64_t id = cursor_row(&self->view)->line.call.id, found;
    self->depth = depth;
    TRY(replay_window_start(&self->window, self->view.app, depth));
    TRY(replay_find(&self->window.reader, (LineSearch){opens_call, &id}, 0, NO_LINE, &found));
    return replay_window_go_to(&self->window, found);
}

static Error *chooses_none(void *context, uint64_t number, const CallLine *line, bool *is_it)
{
    return NULL;
}

static Error *read_to_end(ReplayReader *reader)
{
    uint64_t none;
    return replay_find(reader, (LineSearch){chooses_none}, reader->known, NO_LINE, &none);
}

static Error *go_to_end(ReplayView *self)
{
    uint64_t found;
    TRY(read_to_end(&self->window.reader));
    TRY(replay_find_back(&self->window.reader, (LineSearch){0}, self->window.reader.known, 1,
                         &found));
    return replay_window_go_to(&self->window, found);
}

static Error *act_on_row(ReplayView *self, Action action, bool *is_done)
{
    ReplayRow row = *cursor_row(&self->view);
    Fold *fold = replay_fold_at(&self->window.reader, row.number);
    *is_done = true;
    if (fold && (action == ACTION_ENTER || action == ACTION_RIGHT)) {
        replay_unfold(&self->window.reader, fold);
        replay_window_forget_later_rows(&self->window);
        return NULL;
    }
    switch (action) {
    case ACTION_LEFT:
        if (row.line.kind != LINE_LEAF && !fold)
            return fold_call(self);
        return row.line.level ? go_back_to(self, opens_caller, &row.line) : NULL;
    case ACTION_ENTER:
        return fold_call(self);
    case ACTION_OTHER_END:
        return go_to_other_end(self);
    case ACTION_COLLAPSE_ALL:
        return set_depth(self, LARGER(row.line.counted, 1));
    case ACTION_HOT_PATH:
        return set_depth(self, 0);
    case ACTION_FIRST:
        return replay_window_go_to(&self->window, 0);
    case ACTION_LAST:
        return go_to_end(self);
    default:
        *is_done = false;
        return NULL;
    }
}

static Error *act(View *view, Action action, bool *is_done)
{
    ReplayView *self = (ReplayView *)view;
    // Escape has stopped it, and must not set it going again.
    if (action != ACTION_CANCEL && action != ACTION_QUIT)
        replay_reader_resume(&self->window.reader);
    return cursor_row(view) ? act_on_row(self, action, is_done) : NULL;
}

// A closing line does not match by its name, or each call would be found twice.
static bool name_matches(const App *app, const CallLine *line)
{
    return line->kind != LINE_CLOSE && search_matches_function(app, line->call.function);
}

static Error *line_matches(void *context, uint64_t number, const CallLine *line, bool *is_it)
{
    ReplayView *self = context;
    *is_it = name_matches(self->view.app, line);
    if (*is_it || (!line->arguments.size && !line->result.size))
        return NULL;
    TRY(call_text_set(&self->window.text, line));
    *is_it = search_matches_text(self->view.app, buffer_text(&self->window.text.code));
    return NULL;
}

static Error *find(View *view, int step, bool *is_found)
{
    ReplayView *self = (ReplayView *)view;
    ReplayReader *reader = &self->window.reader;
    replay_reader_resume(reader);
    LineSearch search = {line_matches, self};
    uint64_t here = cursor_row(view) ? cursor_row(view)->number : 0, found;
    if (step < 0)
        TRY(replay_find_back(reader, search, here, 1, &found));
    else
        TRY(replay_find(reader, search, here + (step > 0), NO_LINE, &found));
    if (found == NO_LINE && step < 0) {
        TRY(read_to_end(reader));
        TRY(replay_find_back(reader, search, reader->known, 1, &found));
    } else if (found == NO_LINE) {
        TRY(replay_find(reader, search, 0, here + 1, &found));
    }
    *is_found = found != NO_LINE || reader->is_stopped;
    return replay_window_go_to(&self->window, found);
}

static uint64_t position(const View *view)
{
    return cursor_row(view) ? cursor_row(view)->number : 0;
}

static Error *restore(View *view, uint64_t number)
{
    ReplayWindow *window = &((ReplayView *)view)->window;
    replay_reader_resume(&window->reader);
    return replay_window_go_to(window, number);
}

static uint32_t function(const View *view)
{
    return cursor_row(view) ? cursor_row(view)->line.call.function : NO_ID;
}

static const List *counted(const View *view)
{
    return &((const ReplayView *)view)->whole;
}

static void draw_titles(View *view, Line *line)
{
    const ReplayView *self = (const ReplayView *)view;
    if (line->end >= WIDTH_FOR_TIMES)
        line_print(line, PEN_BOLD, "%*s ", CALL_MOMENT_WIDTH, "Time");
    line_print(line, PEN_BOLD, "%*s %*s   Function", CALL_DURATION_WIDTH, "Duration", TID_WIDTH,
               "Thread");
    if (self->depth)
        line_print(line, PEN_WARM, "  [to depth %" PRIu64 "; * shows all]", self->depth);
    if (self->window.reader.is_stopped)
        line_print(line, PEN_WARM, "  [reading stopped]");
}

static void draw_row(View *view, size_t index, Line *line)
{
    const ReplayView *self = (const ReplayView *)view;
    const App *app = view->app;
    const ReplayRow *row = &self->window.rows.items[index];
    const Call *call = &row->line.call;
    const Fold *fold = replay_fold_at(&self->window.reader, row->number);
    if (line->end >= WIDTH_FOR_TIMES)
        line_print(line, PEN_FAINT, "%*s ", CALL_MOMENT_WIDTH,
                   call_moment_text(call_line_time(&row->line)).text);
    uint64_t duration = (fold ? fold->end : row->line.end) - call->start;
    line_print(line,
               duration >= NS_PER_SECOND ? PEN_HOT
               : duration >= NS_PER_MS   ? PEN_WARM
                                         : PEN_PLAIN,
               "%*s", CALL_DURATION_WIDTH,
               row->line.kind == LINE_OPEN && !fold ? "" : call_duration_text(duration).text);
    static const Pen lane_pens[] = {PEN_FAINT, PEN_KERNEL, PEN_GOOD, PEN_WARM};
    line_print(line, lane_pens[call->lane % COUNT_OF(lane_pens)], " %*" PRIu64 " %s ", TID_WIDTH,
               app->profile->threads.items[call->thread].key.id, app->screen.unicode ? "│" : "|");
    CallIndent indent = call_indent(row->line.level);
    line_print(line, PEN_FAINT, "%s%*s", indent.depth.text, (int)indent.spaces, "");

    static const Pen pens[] = {
        [CALL_OF_REGION] = PEN_GOOD, [CALL_OFF_CPU] = PEN_KERNEL, [CALL_OF_KERNEL] = PEN_KERNEL};
    bool matches =
        name_matches(app, &row->line) || (row->has_values && search_matches_text(app, row->code));
    line_text(line, matches ? PEN_MATCH : pens[call->kind], row->code, line_room(line));
    bool is_odd = row->line.outcome == CALL_LEFT || row->line.outcome == CALL_UNFINISHED;
    if (*row->remark) {
        line_print(line, PEN_PLAIN, " ");
        line_text(line, is_odd ? PEN_WARM : PEN_FAINT, row->remark, line_room(line));
    }
    if (fold) {
        line_glyph(line, PEN_WARM, " … ", " ... ");
        line_text(line, PEN_PLAIN, fold->closing, line_room(line));
    }
}

static Error *open_replay(View *view)
{
    ReplayView *self = (ReplayView *)view;
    const Screen *screen = &view->app->screen;
    self->window.text =
        (CallText){view->app->profile, (size_t)LARGER(screen->width / 2, LEAST_NAME_WIDTH),
                   screen->unicode ? "…" : ".."};
    self->window.list = &view->list;
    TRY(replay_window_start(&self->window, view->app, 0));
    return prepare(view);
}

static void close_replay(View *view)
{
    replay_window_free(&((ReplayView *)view)->window);
}

const ViewType replay_view = {
    .name = "Replay",
    .hints = "Enter fold  % other end  - no deeper  * all  / search  f focus  q quit",
    .size = sizeof(ReplayView),
    .open = open_replay,
    .close = close_replay,
    .draw_titles = draw_titles,
    .draw_row = draw_row,
    .prepare = prepare,
    .function = function,
    .act = act,
    .find = find,
    .position = position,
    .restore = restore,
    .counted = counted,
};
