// Which of a folder's files to read, going by their names alone.
#pragma once

#include "formats/trace/folder.h"
#include "replay/window.h"

typedef struct {
    const char *path;
    FolderFiles files; // in order of their starts
    TimeRange span;    // by the clock; the profile's times count from its start
} FolderPlan;

void folder_plan_free(FolderPlan *plan);

// Plans for the range of time in `options`, and gives its window. For other moments, it plans for
// all files, and leaves the window open.
MUST_CHECK Error *folder_plan(FolderPlan *plan, const char *path, const ReplayOptions *options,
                              Window *window);

// For how long in that range any recorder was at work.
uint64_t folder_plan_coverage(const FolderPlan *plan, TimeRange clock);
