// The CPU profiler and the heap profiler of gperftools' interface. Each has a recorder of its own
// while it runs. All of this is safe in a signal handler, and keeps errno.
#pragma once

#include <stdbool.h>
#include <time.h>

#include "abi/gperftools.h"

typedef enum { PROFILER_CPU, PROFILER_HEAP, PROFILER_KINDS } ProfilerKind;

typedef struct {
    int is_enabled;
    time_t start_time;
    char name[1024];
    int samples;
} ProfilerState; // laid out as in <gperftools/profiler.h>

// False, with a line on stderr, in a program that has more rights than its user.
bool profiler_is_allowed(ProfilerKind kind);

// False if it runs already, or cannot; in the second case a line on stderr says why.
bool profiler_start(ProfilerKind kind, const char *name, bool removes_old_dumps);

// In this process: a forked child finds it stopped.
bool profiler_is_running(ProfilerKind kind);

// Each returns once its file is complete, and does nothing unless the profiler runs.
void profiler_dump(ProfilerKind kind, const char *reason);
void profiler_stop(ProfilerKind kind, GperftoolsRequestKind how);

void profiler_read_state(ProfilerKind kind, ProfilerState *state);

// A descriptor of the heap profile as text, or a negative number.
int profiler_open_heap_text(void);

// One line on the program's stderr, after "dprof: ".
__attribute__((format(printf, 1, 2))) void profiler_explain(const char *format, ...);
