// In place of the kernel's records, where there are no perf events: keeps the space and the guests
// up to date from /proc, and from what the tracer sees.
#pragma once

#include "capture/perf_drain.h"

// Each first handles the guests' events from before it.
MUST_CHECK Error *proc_news_fork(PerfDrain *drain, TaskMoment child, TaskMoment parent);
MUST_CHECK Error *proc_news_exec(PerfDrain *drain, TaskMoment task);
MUST_CHECK Error *proc_news_ending(PerfDrain *drain, TaskMoment task); // it still has its memory
MUST_CHECK Error *proc_news_exit(PerfDrain *drain, TaskMoment task);

// In place of perf_drain.
MUST_CHECK Error *proc_news_drain(Guests *guests);

// After guests_begin_drain: mappings that are read now hold the code of every event.
MUST_CHECK Error *proc_news_prepare_guests(Guests *guests);

MUST_CHECK Error *proc_news_rename(Guests *guests, TaskMoment task, const char *name);

// One library may have taken another's place, and nothing tells of that. So this reads the
// mappings again, as often as a twentieth of the time allows.
MUST_CHECK Error *proc_news_check_mappings(Space *space, TaskMoment task);

// Has the next check read them in any case, unless there are so many that it is slow.
void proc_news_doubt_mappings(Space *space, TaskMoment task);
