#include "tui/replay_window.h"

enum { MOST_ROWS = 4096, ROWS_BACK = 512 };

static void drop_rows(ReplayRows *rows, size_t from, size_t count)
{
    if (!count)
        return;
    for (size_t i = from; i < from + count; i++) {
        free(rows->items[i].code);
        free(rows->items[i].remark);
    }
    rows->count -= count;
    memmove(rows->items + from, rows->items + from + count,
            (rows->count - from) * sizeof(ReplayRow));
}

static void rows_free(ReplayRows *rows)
{
    drop_rows(rows, 0, rows->count);
    vector_free(rows);
}

void replay_window_free(ReplayWindow *window)
{
    replay_reader_free(&window->reader);
    call_text_free(&window->text);
    rows_free(&window->rows);
}

Error *replay_window_start(ReplayWindow *window, App *app, uint64_t depth)
{
    drop_rows(&window->rows, 0, window->rows.count);
    window->has_last_row = false;
    *window->list = (List){.height = window->list->height};
    return replay_reader_start(&window->reader, app, depth);
}

typedef struct {
    ReplayWindow *window;
    ReplayRows *rows;
    size_t wanted;
} Loading;

static Error *add_row(void *context, uint64_t number, const CallLine *line, bool *is_enough)
{
    Loading *loading = context;
    CallText *text = &loading->window->text;
    TRY(call_text_set(text, line));
    TRY(vector_push(
        loading->rows,
        (ReplayRow){number, *line, .has_values = line->arguments.size || line->result.size}));
    ReplayRow *row = vector_last(loading->rows);
    row->line.arguments = row->line.result = (Bytes){0};
    TRY(memory_format(&row->code, "%s", buffer_text(&text->code)));
    TRY(memory_format(&row->remark, "%s", buffer_text(&text->remark)));
    loading->window->list->count = loading->window->rows.count;
    *is_enough = loading->rows->count >= loading->wanted;
    return NULL;
}

static Error *load_after(ReplayWindow *window, uint64_t from, size_t wanted)
{
    uint64_t last;
    TRY(replay_find(&window->reader,
                    (LineSearch){add_row, &(Loading){window, &window->rows, wanted}}, from, NO_LINE,
                    &last));
    window->has_last_row = last == NO_LINE && !window->reader.is_stopped;
    return NULL;
}

// Adds the rows all at once or not at all, so that a stop leaves no gap.
static Error *load_before(ReplayWindow *window)
{
    uint64_t to = window->rows.items[0].number, from, none;
    TRY(replay_find_back(&window->reader, (LineSearch){0}, to, ROWS_BACK, &from));
    SCOPED(rows_free) ReplayRows rows = {0};
    TRY(replay_find(&window->reader, (LineSearch){add_row, &(Loading){window, &rows, SIZE_MAX}},
                    from, to, &none));
    if (window->reader.is_stopped)
        return NULL;
    size_t added = rows.count;
    TRY(vector_reserve(&rows, added + window->rows.count));
    VECTOR_EACH (row, &window->rows)
        rows.items[rows.count++] = *row;
    ReplayRows emptied = {window->rows.items};
    window->rows = rows;
    rows = emptied;
    window->list->cursor += added;
    window->list->top += added;
    return NULL;
}

static void trim(ReplayWindow *window)
{
    List *list = window->list;
    size_t reach = MOST_ROWS / 4 + 2 * list->height;
    if (window->rows.count > list->cursor + 2 * reach) {
        drop_rows(&window->rows, list->cursor + reach, window->rows.count - list->cursor - reach);
        window->has_last_row = false;
    }
    size_t early = list->cursor > 2 * reach ? list->cursor - reach : 0;
    drop_rows(&window->rows, 0, early);
    list->cursor -= early;
    list->top -= SMALLER(list->top, early);
}

Error *replay_window_fill(ReplayWindow *window)
{
    ReplayReader *reader = &window->reader;
    List *list = window->list;
    size_t margin = 2 * list->height;
    if (!reader->is_telling && !reader->is_stopped) {
        if (!window->has_last_row && window->rows.count <= list->cursor + margin)
            TRY(load_after(window, window->rows.count ? vector_last(&window->rows)->number + 1 : 0,
                           list->cursor + margin + 1));
        if (window->rows.count && window->rows.items[0].number && list->cursor < margin)
            TRY(load_before(window));
        trim(window);
        reader->began = 0;
    }
    list->count = window->rows.count;
    return NULL;
}

Error *replay_window_go_to(ReplayWindow *window, uint64_t number)
{
    List *list = window->list;
    if (number == NO_LINE)
        return NULL;
    for (size_t i = 0; i < window->rows.count; i++) {
        if (window->rows.items[i].number == number) {
            list_jump(list, i);
            return NULL;
        }
    }
    SCOPED(rows_free) ReplayRows rows = {0};
    uint64_t found;
    TRY(replay_find(&window->reader, (LineSearch){add_row, &(Loading){window, &rows, 1}}, number,
                    NO_LINE, &found));
    if (found == NO_LINE)
        return NULL;
    ReplayRows old = window->rows;
    window->rows = rows;
    rows = old;
    window->has_last_row = false;
    list->cursor = list->top = 0;
    TRY(replay_window_fill(window));
    list->top = list->cursor - SMALLER(list->cursor, list->height / 2);
    return NULL;
}

void replay_window_forget_later_rows(ReplayWindow *window)
{
    size_t kept = window->list->cursor + 1;
    drop_rows(&window->rows, kept, window->rows.count - kept);
    window->list->count = kept;
    window->has_last_row = false;
}
