// Processes, each with its threads beneath it. Choosing one narrows every view to it.

#include <inttypes.h>

#include "tui/columns.h"
#include "tui/search.h"

typedef struct {
    Group group;
    bool is_process;
    uint32_t rank; // of its process; the costliest comes first
    uint32_t id;
    StringId name;
} Row;

typedef struct {
    View view;
    VECTOR(Row) rows;
} ThreadsView;

static const Row *row_at(const View *view, size_t index)
{
    return &((const ThreadsView *)view)->rows.items[index];
}

static int process_then_costliest(const void *left, const void *right)
{
    const Row *a = left, *b = right;
    if (a->rank != b->rank || a->is_process != b->is_process)
        return a->rank != b->rank ? COMPARE(a->rank, b->rank)
                                  : COMPARE(b->is_process, a->is_process);
    return a->group.total != b->group.total ? COMPARE(b->group.total, a->group.total)
                                            : COMPARE(a->id, b->id);
}

static Error *open_list(View *view)
{
    ThreadsView *self = (ThreadsView *)view;
    const Profile *profile = view->app->profile;
    SCOPED(totals_free) Totals processes = {0};
    SCOPED(totals_free) Totals threads = {0};
    TRY(totals_compute(&processes, view->app->slice, BY_PROCESS));
    TRY(totals_compute(&threads, view->app->slice, BY_THREAD));
    totals_sort(&processes, SORT_TOTAL);
    AUTO_FREE uint32_t *ranks = NULL;
    TRY(memory_allocate_ids(profile->processes.count, &ranks));
    // A comparison merges tasks by name, and so cannot say which thread is of which process.
    for (uint32_t i = 0; !profile->base.is_present && i < processes.groups.count; i++) {
        Group group = processes.groups.items[i];
        const Process *process = &profile->processes.items[group.key.id];
        ranks[group.key.id] = i;
        TRY(vector_push(&self->rows,
                        (Row){group, true, i, (uint32_t)process->key.id, process->name}));
    }
    VECTOR_EACH (group, &threads.groups) {
        const Thread *thread = &profile->threads.items[group->key.id];
        TRY(vector_push(&self->rows, (Row){*group, false, ranks[thread->process],
                                           (uint32_t)thread->key.id, thread->name}));
    }
    vector_sort(&self->rows, process_then_costliest);
    view->list.count = self->rows.count;
    return NULL;
}

static void close_list(View *view)
{
    vector_free(&((ThreadsView *)view)->rows);
}

static Error *carry(View *view, const View *old, const uint32_t *functions)
{
    const Row *chosen = old->list.count ? row_at(old, old->list.cursor) : NULL;
    for (size_t i = 0; chosen && i < view->list.count; i++)
        if (row_at(view, i)->id == chosen->id && row_at(view, i)->is_process == chosen->is_process)
            view->list.cursor = i;
    list_settle(&view->list);
    return NULL;
}

static Error *act(View *view, Action action, bool *is_done)
{
    App *app = view->app;
    *is_done = action == ACTION_ENTER && view->list.count;
    if (!*is_done)
        return NULL;
    const Row *row = row_at(view, view->list.cursor);
    Selection selection = app->selection;
    selection.has_task = true;
    selection.task_is_process = row->is_process;
    selection.task_id = row->id;
    selection.task_name = profile_text(app->profile, row->name);
    TRY(app_select(app, selection));
    app->function = NO_ID;
    return app_show(app, VIEW_TREE);
}

static bool row_matches(const View *view, size_t index)
{
    const Row *row = row_at(view, index);
    char id[16];
    snprintf(id, sizeof id, "%" PRIu32, row->id);
    return search_matches_text(view->app, profile_text(view->app->profile, row->name)) ||
           search_matches_text(view->app, id);
}

static void draw_titles(View *view, Line *line)
{
    columns_draw_titles(view->app, line, false, SORTED_BY_TOTAL,
                        view->app->profile->base.is_present ? "Thread"
                                                            : "Process, then its threads");
}

static void draw_row(View *view, size_t index, Line *line)
{
    const Row *row = row_at(view, index);
    const Profile *profile = view->app->profile;
    columns_draw_costs(view->app, line,
                       (RowCosts){0, row->group.total, row->group.base, false,
                                  row->group.calls.count, row->group.calls.total});
    if (!profile->base.is_present)
        line_print(line, PEN_FAINT, row->is_process ? "pid %-9" PRIu32 : "  tid %-9" PRIu32,
                   row->id);
    line_name(line,
              row_matches(view, index) ? PEN_MATCH
              : row->is_process        ? PEN_BOLD
                                       : PEN_PLAIN,
              profile_text(profile, row->name), line_room(line));
}

const ViewType threads_view = {
    .name = "Threads",
    .hints = "Enter show only this one  / search  u back  q quit",
    .size = sizeof(ThreadsView),
    .open = open_list,
    .close = close_list,
    .draw_titles = draw_titles,
    .draw_row = draw_row,
    .act = act,
    .carry = carry,
    .row_matches = row_matches,
};
