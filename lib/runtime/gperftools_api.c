// The functions of <gperftools/profiler.h> and <gperftools/heap-profiler.h>.

#include <errno.h>
#include <unistd.h>

#include "runtime/gperftools_profiler.h"
#include "runtime/system.h"

typedef struct {
    int (*filter_in_thread)(void *);
    void *filter_argument;
} ProfilerOptions;

EXPORTED int ProfilerStart(const char *name);
EXPORTED int ProfilerStartWithOptions(const char *name, const ProfilerOptions *options);
EXPORTED void ProfilerStop(void);
EXPORTED void ProfilerFlush(void);
EXPORTED void ProfilerRegisterThread(void);
EXPORTED void ProfilerEnable(void);
EXPORTED void ProfilerDisable(void);
EXPORTED int ProfilingIsEnabledForAllThreads(void);
EXPORTED void ProfilerGetCurrentState(ProfilerState *state);
EXPORTED int ProfilerGetStackTrace(void **frames, int most, int skipped, const void *context);
EXPORTED void HeapProfilerStart(const char *prefix);
EXPORTED void HeapProfilerStop(void);
EXPORTED void HeapProfilerDump(const char *reason);
EXPORTED int IsHeapProfilerRunning(void);
EXPORTED char *GetHeapProfile(void);

// Not every libc has it.
extern int backtrace(void **frames, int most) __attribute__((weak));

int ProfilerStart(const char *name)
{
    return profiler_start(PROFILER_CPU, name, false);
}

int ProfilerStartWithOptions(const char *name, const ProfilerOptions *options)
{
    bool has_started = profiler_start(PROFILER_CPU, name, false);
    if (has_started && options && options->filter_in_thread)
        profiler_explain("filter_in_thread is ignored, since no code runs in a sampled thread; "
                         "choose threads with pprof's -tagfocus");
    return has_started;
}

void ProfilerStop(void)
{
    profiler_stop(PROFILER_CPU, GPERFTOOLS_STOP);
}

void ProfilerFlush(void)
{
    profiler_dump(PROFILER_CPU, "Flushed");
}

// Every thread is sampled anyway.
void ProfilerRegisterThread(void)
{
}

// These two do nothing in gperftools either.
void ProfilerEnable(void)
{
}

void ProfilerDisable(void)
{
}

int ProfilingIsEnabledForAllThreads(void)
{
    return profiler_is_running(PROFILER_CPU);
}

void ProfilerGetCurrentState(ProfilerState *state)
{
    profiler_read_state(PROFILER_CPU, state);
}

// The runtime's own walk needs a recorder, so this one is libc's.
NOT_INLINED int ProfilerGetStackTrace(void **frames, int most, int skipped, const void *context)
{
    enum { MOST_FRAMES = 256 };
    void *all[MOST_FRAMES];
    int saved = errno, count = backtrace ? backtrace(all, MOST_FRAMES) : 0, first = 0;
    errno = saved;
    void *innermost =
        context ? as_pointer(caller_of_signal(context).pc) : __builtin_return_address(0);
    while (first < count && all[first] != innermost)
        first++;
    // With a context, the frames to skip are the handler's, and those are gone already.
    if (!context && skipped > 0)
        first += skipped < count ? skipped : count;
    int depth = 0;
    for (; depth < most && first + depth < count; depth++)
        frames[depth] = all[first + depth];
    return depth;
}

void HeapProfilerStart(const char *prefix)
{
    profiler_start(PROFILER_HEAP, prefix, false);
}

void HeapProfilerStop(void)
{
    profiler_stop(PROFILER_HEAP, GPERFTOOLS_STOP);
}

void HeapProfilerDump(const char *reason)
{
    profiler_dump(PROFILER_HEAP, reason);
}

int IsHeapProfilerRunning(void)
{
    return profiler_is_running(PROFILER_HEAP);
}

char *GetHeapProfile(void)
{
    int saved = errno, fd = profiler_open_heap_text();
    long size = system_call(SYS_lseek, fd, 0, SEEK_END);
    char *text = system_mapping(system_call(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, fd, 0));
    system_call(SYS_close, fd);
    // libc finds the malloc that goes with the caller's free, even one inside the program.
    char *copy = text ? strndup(text, (size_t)size) : strdup("");
    if (text)
        system_call(SYS_munmap, text, size);
    errno = saved;
    return copy;
}
