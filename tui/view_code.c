// One function's source and machine code, as in `dprof annotate`.

#include <inttypes.h>

#include "base/file.h"
#include "tui/columns.h"
#include "tui/search.h"

enum { PERCENT_WIDTH = 7, SIDEWAYS_STEP = 8 };

typedef struct {
    View view;
    uint32_t function;
    Annotation annotation;
    size_t skipped_columns; // of source, scrolled away to the left
} CodeView;

static const Annotation *annotation_of(const View *view)
{
    return &((const CodeView *)view)->annotation;
}

// The notes follow the rows, as rows of their own; this is NULL for those.
static const AnnotationRow *row_at(const View *view, size_t index)
{
    const Annotation *annotation = annotation_of(view);
    return index < annotation->rows.count ? &annotation->rows.items[index] : NULL;
}

static Error *show_function(View *view, uint32_t function)
{
    CodeView *self = (CodeView *)view;
    App *app = view->app;
    Annotation *annotation = &self->annotation;
    annotation_free(annotation);
    self->function = function;
    if (function != NO_ID)
        TRY(annotate(app->slice, function, &app->session->annotate, annotation));
    view->list =
        (List){annotation->rows.count + annotation->notes.count, .height = view->list.height};
    list_jump(&view->list, annotation->hottest_row);
    if (annotation->notes.count)
        app_say(app, "%s", annotation->notes.items[0]);
    return NULL;
}

void code_view_go_to_line(View *view, uint32_t line)
{
    list_jump(&view->list, annotation_row_of_line(annotation_of(view), line));
}

static Error *open_code(View *view)
{
    return show_function(view, view->app->function);
}

static void close_code(View *view)
{
    annotation_free(&((CodeView *)view)->annotation);
}

static uint32_t shown_function(const View *view)
{
    return ((const CodeView *)view)->function;
}

// Rows come and go with their samples, so the nearest of the same line and address is taken.
static Error *carry(View *view, const View *old, const uint32_t *functions)
{
    ((CodeView *)view)->skipped_columns = ((const CodeView *)old)->skipped_columns;
    const AnnotationRow *chosen = row_at(old, old->list.cursor);
    size_t least = SIZE_MAX;
    for (size_t i = 0; chosen && row_at(view, i); i++) {
        const AnnotationRow *row = row_at(view, i);
        size_t distance = LARGER(i, old->list.cursor) - SMALLER(i, old->list.cursor);
        if (row->kind == chosen->kind && row->line == chosen->line &&
            row->address == chosen->address && distance < least) {
            least = distance;
            view->list.cursor = i;
        }
    }
    list_settle(&view->list);
    return NULL;
}

static Error *act(View *view, Action action, bool *is_done)
{
    CodeView *self = (CodeView *)view;
    const AnnotationRow *row = row_at(view, view->list.cursor);
    AnnotateMode *mode = &view->app->session->annotate.mode;
    *is_done = true;
    switch (action) {
    case ACTION_MODE:
        *mode = (*mode + 1) % (ANNOTATE_ASSEMBLY + 1);
        return show_function(view, self->function);
    case ACTION_HOT_PATH:
        list_jump(&view->list, annotation_next_hottest(&self->annotation, view->list.cursor));
        return NULL;
    case ACTION_LEFT:
        self->skipped_columns -= SMALLER(self->skipped_columns, SIDEWAYS_STEP);
        return NULL;
    case ACTION_RIGHT:
        self->skipped_columns += SIDEWAYS_STEP;
        return NULL;
    case ACTION_ENTER:
        if (row && row->jump_row)
            list_jump(&view->list, row->jump_row);
        else if (row && row->callee != NO_ID)
            return app_visit(view->app, VIEW_CODE, row->callee);
        return NULL;
    default:
        *is_done = false;
        return NULL;
    }
}

static bool source_line(const View *view, const char **file, uint32_t *line)
{
    const AnnotationRow *row = row_at(view, view->list.cursor);
    if (!row || !row->line)
        return false;
    *file = row->file;
    *line = row->line;
    return true;
}

static bool row_matches(const View *view, size_t index)
{
    const AnnotationRow *row = row_at(view, index);
    return row && (search_matches_text(view->app, row->text) ||
                   search_matches_text(view->app, row->remark));
}

static void draw_titles(View *view, Line *line)
{
    static const char *const modes[] = {[ANNOTATE_BOTH] = "Source and machine code",
                                        [ANNOTATE_SOURCE] = "Source",
                                        [ANNOTATE_ASSEMBLY] = "Machine code"};
    const Annotation *annotation = annotation_of(view);
    const Slice *slice = view->app->slice;
    line_print(line, PEN_BOLD, "%*s%*s  %s", PERCENT_WIDTH, "Self", PERCENT_WIDTH, "Total",
               modes[annotation->mode]);
    if (annotation->has_newer_source)
        line_print(line, PEN_WARM, "  [source is newer]");
    line_print(line, PEN_FAINT, "  100%% is %s, %.1f%% of all",
               units_format(slice->metric->unit, annotation->total).text,
               units_percent(annotation->total, slice_total(slice)));
}

static void draw_margin(const Annotation *annotation, const AnnotationRow *row, Line *line)
{
    const int64_t costs[] = {row->self, row->total == row->self ? 0 : row->total};
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        double percent = units_percent(costs[i], annotation->total);
        if (costs[i])
            line_print(line,
                       annotation_row_is_sum(annotation, row) ? PEN_FAINT : columns_heat(percent),
                       "%*.1f%%", PERCENT_WIDTH - 1, percent);
        line_fill_to(line, PEN_PLAIN, (int)(i + 1) * PERCENT_WIDTH);
    }
    SCOPED(buffer_free) Buffer jumps = {0};
    annotation_draw_jumps(annotation, row, line->screen->unicode, &jumps);
    line_print(line, PEN_FAINT, " %s ", buffer_text(&jumps));
}

static const char *skip_columns(const char *text, size_t count)
{
    for (; *text && (count || (*text & 0xc0) == 0x80); text++)
        count -= count && (*text & 0xc0) != 0x80;
    return text;
}

static void draw_row(View *view, size_t index, Line *line)
{
    const Annotation *annotation = annotation_of(view);
    const AnnotationRow *row = row_at(view, index);
    if (!row) {
        line_print(line, PEN_WARM, " note: ");
        const char *note = annotation->notes.items[index - annotation->rows.count];
        line_text(line, PEN_PLAIN, skip_columns(note, ((CodeView *)view)->skipped_columns),
                  line_room(line));
        return;
    }
    draw_margin(annotation, row, line);
    Pen pen = columns_heat(units_percent(row->total, annotation->total));
    const char *text = row->text;
    if (row->kind == ROW_GAP) {
        line_glyph(line, PEN_FAINT, "    …", "    ...");
    } else if (row->kind == ROW_HEADING) {
        line_name(line, PEN_BOLD, text, line_room(line) * (*row->file ? 2 : 3) / 3);
        line_print(line, PEN_PLAIN, "  ");
        line_name(line, PEN_FAINT, row->file, line_room(line));
        return;
    } else if (row->kind == ROW_INSTRUCTION) {
        line_print(line, PEN_FAINT, "  %" PRIx64 "  ", row->address);
    } else if (annotation->mode == ANNOTATE_SOURCE) {
        line_print(line, PEN_FAINT, "%5u  ", row->line);
    } else {
        line_name(line, PEN_FAINT, path_base_name(row->file), line_room(line) / 3);
        line_print(line, PEN_FAINT, ":%u  ", row->line);
        text += strspn(text, " ");
        pen = PEN_GOOD;
    }
    if (row->kind == ROW_SOURCE)
        text = skip_columns(text, ((CodeView *)view)->skipped_columns);
    line_text(line, row_matches(view, index) ? PEN_MATCH : pen, text, line_room(line));
    line_print(line, PEN_PLAIN, "  ");
    line_name(line, row->target_is_named ? PEN_KERNEL : PEN_FAINT, row->remark, line_room(line));
}

const ViewType code_view = {
    .name = "Code",
    .hints = "v source/asm  * next hottest  Enter follow  e edit  u back  q quit",
    .size = sizeof(CodeView),
    .open = open_code,
    .close = close_code,
    .draw_titles = draw_titles,
    .draw_row = draw_row,
    .function = shown_function,
    .follow = show_function,
    .act = act,
    .carry = carry,
    .row_matches = row_matches,
    .source_line = source_line,
};
