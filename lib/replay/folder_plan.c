#include "replay/folder_plan.h"

#include <errno.h>

void folder_plan_free(FolderPlan *plan)
{
    vector_free(&plan->files);
}

static TimeRange span_of(const FolderFiles *files)
{
    TimeRange span = {files->items[0].start};
    VECTOR_EACH (file, files)
        span.to = LARGER(span.to, file->end);
    return span;
}

static Error *keep_files_in(FolderPlan *plan, TimeRange clock)
{
    TimeRange whole = span_of(&plan->files);
    size_t kept = 0;
    VECTOR_EACH (file, &plan->files)
        if (file->start < clock.to && file->end > clock.from)
            plan->files.items[kept++] = *file;
    plan->files.count = kept;
    return kept ? NULL : window_explain_miss(plan->path, clock, whole);
}

// Its neighbours, and files that have come since, reach beyond it.
static Error *keep_to_span(FolderPlan *plan, TimeRange span)
{
    size_t kept = 0;
    VECTOR_EACH (file, &plan->files)
        if (file->start >= span.from && file->end <= span.to)
            plan->files.items[kept++] = *file;
    plan->files.count = kept;
    plan->span = span;
    return kept ? NULL
                : error_new("the traces that were read from %s have been deleted; open it again",
                            plan->path);
}

static Error *list(FolderPlan *plan, const FolderFiles *held)
{
    Error *error = held ? vector_copy(&plan->files, held) : folder_list(plan->path, &plan->files);
    if (error && error_code(error) == EACCES) {
        error_free(error);
        return error_new("cannot list %s: %s; traces are private to the user who recorded them, "
                         "so read them as that user",
                         plan->path, strerror(EACCES));
    }
    TRY(error);
    if (!plan->files.count)
        return error_new("%s is a folder with no traces of 'dprof agent --trace-dir'; wait for its "
                         "first window to end, or name a trace with -i FILE",
                         plan->path);
    plan->span = span_of(&plan->files);
    return NULL;
}

Error *folder_plan(FolderPlan *plan, const char *path, const ReplayOptions *options, Window *window)
{
    *plan = (FolderPlan){path};
    TRY(list(plan, options->held_files));
    if (window_is_by_clock(options)) {
        TimeRange clock;
        TRY(window_find_clock(options, plan->span, &clock));
        TRY(keep_files_in(plan, clock));
        plan->span = span_of(&plan->files);
        *window = window_of_clock(clock, plan->span.from);
        return NULL;
    }
    TimeRange time = options->time;
    *window = window_of_times(time);
    bool has_time = time.from || time.to;
    if (options->folder_span.to && (has_time || moments_are_named(&options->moments)))
        TRY(keep_to_span(plan, options->folder_span));
    if (!has_time)
        return NULL;
    uint64_t from = plan->span.from + time.from;
    return keep_files_in(
        plan, (TimeRange){from, time.to ? plan->span.from + time.to : LARGER(plan->span.to, from)});
}

uint64_t folder_plan_coverage(const FolderPlan *plan, TimeRange clock)
{
    uint64_t covered = 0, reached = clock.from;
    VECTOR_EACH (file, &plan->files) {
        uint64_t from = LARGER(file->start, reached), to = SMALLER(file->end, clock.to);
        covered += LARGER(from, to) - from;
        reached = LARGER(reached, to);
    }
    return covered;
}
