// One line on the terminal that says what is taking time.
#pragma once

#include "base/common.h"

// Zeroed is ready.
typedef struct {
    bool is_eager; // show it at once, rather than only after a noticeable wait
    bool is_shown;
    uint64_t started, last_shown;
} Progress;

// A ProgressReport, whose context is a Progress.
void progress_show(void *context, const char *activity, double percent);

// Removes the line.
void progress_end(Progress *progress);
