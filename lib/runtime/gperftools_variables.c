#include "runtime/gperftools_variables.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/environment.h"
#include "runtime/gperftools_profiler.h"
#include "runtime/process.h"

// In a static program: before its own constructors, and after its destructors.
enum { OUTERMOST = 101 };

static struct {
    const char *name, *signal, *use_pid, *stand_in;
    char use_pid_entry[32], stand_in_entry[32];
} variables[PROFILER_KINDS] = {
#define VARIABLES(name)                                                                           \
    {                                                                                             \
        name, name "SIGNAL", name "_USE_PID", "DPROF_" name, name "_USE_PID=1", "DPROF_" name "=" \
    }
    VARIABLES("CPUPROFILE"), VARIABLES("HEAPPROFILE")};

static char *hidden[PROFILER_KINDS];
// A byte more than may be used, so that a name which was cut short is refused.
static char names[PROFILER_KINDS][PATH_MAX + 1];

void gperftools_hide_variables(void)
{
    for (ProfilerKind kind = 0; kind < PROFILER_KINDS; kind++) {
        char **entry = environment_find(variables[kind].name);
        if (entry) {
            hidden[kind] = *entry;
            *entry = variables[kind].stand_in_entry;
        }
    }
}

static bool is_true(const char *name, bool otherwise)
{
    const char *value = environment_get(name);
    return value ? strchr("1tTyY", *value) != NULL : otherwise;
}

// Programs that this one runs get the same variable, and must not write over its files.
static bool choose_name(ProfilerKind kind)
{
    char **entry = environment_find(variables[kind].stand_in);
    if (entry && hidden[kind])
        *entry = hidden[kind];
    const char *value = environment_get(variables[kind].name);
    if (!value || !profiler_is_allowed(kind))
        return false;
    snprintf(names[kind], sizeof names[kind],
             is_true(variables[kind].use_pid, false) ? "%s_%ld" : "%s", value,
             system_call(SYS_getpid));
    environment_put(variables[kind].use_pid, variables[kind].use_pid_entry);
    return true;
}

static void switch_cpu_profiler(int number)
{
    static char numbered[sizeof *names + 16];
    static _Atomic unsigned count;
    if (profiler_is_running(PROFILER_CPU)) {
        profiler_stop(PROFILER_CPU, GPERFTOOLS_STOP);
        return;
    }
    int saved = errno;
    snprintf(numbered, sizeof numbered, "%s.%u", names[PROFILER_CPU], count++);
    errno = saved;
    profiler_start(PROFILER_CPU, numbered, false);
}

static void dump_heap(int number)
{
    profiler_dump(PROFILER_HEAP, "signal");
}

// False if the variable is not set.
static bool handle_signal(const char *variable, void (*handler)(int))
{
    const char *value = environment_get(variable);
    if (!value)
        return false;
    char *end;
    long number = strtol(value, &end, 10);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    if (*end || number < 1 || number >= NSIG || sigaction((int)number, &action, NULL) != 0)
        profiler_explain("%s is not the number of a signal that can be caught; give one such as "
                         "%d",
                         variable, SIGUSR2);
    return true;
}

__attribute__((constructor(OUTERMOST))) static void start_profilers(void)
{
    int saved = errno;
    process_start(); // lest it hide them later
    bool wants_cpu = choose_name(PROFILER_CPU), wants_heap = choose_name(PROFILER_HEAP);
    if (wants_heap &&
        profiler_start(PROFILER_HEAP, names[PROFILER_HEAP], is_true("HEAP_PROFILE_CLEANUP", true)))
        handle_signal(variables[PROFILER_HEAP].signal, dump_heap);
    if (wants_cpu && !handle_signal(variables[PROFILER_CPU].signal, switch_cpu_profiler))
        profiler_start(PROFILER_CPU, names[PROFILER_CPU], false);
    errno = saved;
}

__attribute__((destructor(OUTERMOST))) static void stop_profilers(void)
{
    profiler_stop(PROFILER_CPU, GPERFTOOLS_EXIT);
    profiler_stop(PROFILER_HEAP, GPERFTOOLS_EXIT);
}
