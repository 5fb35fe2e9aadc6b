// Runs independent jobs on several cores.
#pragma once

#include "base/error.h"

typedef Error *ParallelJob(void *context, size_t index);

// Calls job(context, i) for each i below `count`, lowest first, and returns the first error.
// The caller's thread works too, so this succeeds even where no thread can be started.
MUST_CHECK Error *parallel_run(size_t count, ParallelJob *job, void *context);

// How many jobs run at once, at most.
size_t parallel_width(void);
