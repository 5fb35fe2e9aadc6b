#include "runtime/gperftools_profiler.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/api.h"
#include "runtime/channel.h"
#include "runtime/join.h"
#include "runtime/launch.h"

enum { PATIENCE_SECONDS = 60 }; // naming the stacks of a large program takes a while

typedef struct {
    _Atomic uint64_t holder; // the pid and the tid of the thread that is working on it
    _Atomic uint32_t owner;  // the pid of the process in which it runs
    bool stands_aside;       // for `dprof record`
    time_t start_time;
    GperftoolsOrder order;
    GperftoolsAnswer answer; // the latest
} Profiler;

static Profiler profilers[PROFILER_KINDS];
static Session *_Atomic own_session;

static const char *const titles[] = {"CPU", "heap"};

static uint32_t own_pid(void)
{
    return (uint32_t)system_call(SYS_getpid);
}

void profiler_explain(const char *format, ...)
{
    char line[256] = "dprof: ";
    size_t length = strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    va_end(arguments);
    length = strlen(line);
    line[length++] = '\n';
    // A closed pipe must not end the program.
    uint64_t pipe = UINT64_C(1) << (SIGPIPE - 1), before = 0;
    system_call(SYS_rt_sigprocmask, SIG_BLOCK, &pipe, &before, sizeof pipe);
    if (system_call(SYS_write, STDERR_FILENO, line, length) == -EPIPE)
        system_call(SYS_rt_sigtimedwait, &pipe, NULL, &(struct timespec){0}, sizeof pipe);
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

// False in a handler that has interrupted the holder.
static bool lock(Profiler *profiler)
{
    uint64_t self = (uint64_t)own_pid() << 32 | (uint32_t)system_call(SYS_gettid);
    for (uint64_t holder; (holder = atomic_load(&profiler->holder)) != self;) {
        // One from before a fork will never let go.
        if (holder >> 32 == self >> 32)
            system_call(SYS_nanosleep, (&(struct timespec){0, 1000000}), NULL);
        else if (atomic_compare_exchange_strong(&profiler->holder, &holder, self))
            return true;
    }
    return false;
}

static void unlock(Profiler *profiler)
{
    atomic_store(&profiler->holder, 0);
}

bool profiler_is_running(ProfilerKind kind)
{
    uint32_t owner = atomic_load(&profilers[kind].owner);
    return owner && owner == own_pid();
}

// NULL unless it runs.
static Profiler *lock_running(ProfilerKind kind)
{
    if (!profiler_is_running(kind) || !lock(&profilers[kind]))
        return NULL;
    if (profiler_is_running(kind))
        return &profilers[kind];
    unlock(&profilers[kind]);
    return NULL;
}

static bool receive_answer(int connection, GperftoolsAnswer *answer)
{
    long size;
    do
        size = system_call(SYS_read, connection, answer, sizeof *answer);
    while (size == -EINTR);
    return size == sizeof *answer;
}

static bool join_heap_recording(const char *name)
{
    int fd = join_by_name(name);
    if (fd < 0 || !process_adopt_session(fd))
        return false;
    Session *session = process_current_session();
    atomic_store(&own_session, session);
    Message greeting;
    if (session && channel_open(session, &greeting))
        channel_close(&greeting);
    return session != NULL;
}

static int connect_with_request(const Profiler *profiler, GperftoolsRequestKind kind,
                                const char *label)
{
    MeetingRequest request = {kind};
    memcpy(request.label, label, strnlen(label, sizeof request.label - 1));
    return join_send_request(profiler->answer.recording, &request, PATIENCE_SECONDS);
}

static bool ask(Profiler *profiler, GperftoolsRequestKind kind, const char *label)
{
    int connection = connect_with_request(profiler, kind, label);
    GperftoolsAnswer answer = {0};
    bool is_answered = connection >= 0 && receive_answer(connection, &answer);
    if (is_answered) {
        profiler->answer.samples = answer.samples;
        profiler->order.dump_count = answer.dump_count;
    }
    // The next recorder may need the locked memory that this one holds until it hangs up.
    if (is_answered && kind >= GPERFTOOLS_STOP)
        receive_answer(connection, &answer);
    system_call(SYS_close, connection);
    return is_answered;
}

static bool start_recorder(Profiler *profiler, const char *title)
{
    int connection = launch_dprof(GPERFTOOLS_COMMAND);
    if (connection == -ENOENT)
        profiler_explain("no %s profile: the dprof program was not found; put it on PATH, or "
                         "beside " RUNTIME_FILE_NAME,
                         title);
    else if (connection < 0)
        profiler_explain("no %s profile: cannot start dprof (errno %d); check the limits on "
                         "processes, memory and open files",
                         title, -connection);
    if (connection < 0)
        return false;
    join_set_patience(connection, PATIENCE_SECONDS);
    system_call(SYS_sendto, connection, &profiler->order, sizeof profiler->order, MSG_NOSIGNAL);
    bool is_answered = receive_answer(connection, &profiler->answer);
    system_call(SYS_close, connection);
    if (!is_answered)
        profiler_explain("no %s profile: dprof did not answer; check that it runs", title);
    if (!is_answered || !*profiler->answer.recording)
        return false;
    if (!profiler->order.is_heap || join_heap_recording(profiler->answer.recording))
        return true;
    profiler_explain("no heap profile: cannot share memory with dprof; check the limits on memory "
                     "and open files");
    ask(profiler, GPERFTOOLS_STOP, "");
    return false;
}

bool profiler_is_allowed(ProfilerKind kind)
{
    if (!getauxval(AT_SECURE) && system_call(SYS_getuid) == system_call(SYS_geteuid))
        return true;
    profiler_explain(
        "no %s profile: the program is set-user-ID or has gained privileges; run it as its owner",
        titles[kind]);
    return false;
}

static bool start(ProfilerKind kind, const char *name, bool removes_old_dumps)
{
    Profiler *profiler = &profilers[kind];
    GperftoolsOrder *order = &profiler->order;
    if (!profiler_is_allowed(kind))
        return false;
    if (!name || !*name || strlen(name) >= sizeof order->name) {
        profiler_explain("no %s profile: its name is empty or too long; give another",
                         titles[kind]);
        return false;
    }
    order->magic = SESSION_MAGIC;
    order->is_heap = kind == PROFILER_HEAP;
    order->removes_old_dumps = removes_old_dumps;
    memcpy(order->name, name, strlen(name) + 1);
    profiler->answer.samples = 0;
    profiler->start_time = time(NULL);
    // A process has one session, and a second recorder would itself be in the first one's trace.
    const Session *session = process_find_session();
    profiler->stands_aside = session && session != atomic_load(&own_session);
    if (!profiler->stands_aside)
        return start_recorder(profiler, titles[kind]);
    profiler_explain("no %s profile is written under 'dprof record'; %srun 'dprof export-pprof' "
                     "on the trace",
                     titles[kind],
                     order->is_heap && !session->heap_interval ? "record with --heap, and " : "");
    return true;
}

bool profiler_start(ProfilerKind kind, const char *name, bool removes_old_dumps)
{
    Profiler *profiler = &profilers[kind];
    if (!lock(profiler))
        return false;
    int saved = errno;
    bool has_started = !profiler_is_running(kind) && start(kind, name, removes_old_dumps);
    if (has_started)
        atomic_store(&profiler->owner, own_pid());
    errno = saved;
    unlock(profiler);
    return has_started;
}

static void command(ProfilerKind kind, GperftoolsRequestKind request, const char *label)
{
    Profiler *profiler = lock_running(kind);
    if (!profiler)
        return;
    int saved = errno;
    if (profiler->stands_aside && kind == PROFILER_HEAP && request == GPERFTOOLS_DUMP)
        dprof_snapshot(label);
    if (!profiler->stands_aside && !ask(profiler, request, label))
        profiler_explain("the %s profile may be out of date: its recorder cannot be reached",
                         titles[kind]);
    if (request >= GPERFTOOLS_STOP)
        atomic_store(&profiler->owner, 0);
    errno = saved;
    unlock(profiler);
}

void profiler_dump(ProfilerKind kind, const char *reason)
{
    command(kind, GPERFTOOLS_DUMP, reason ? reason : "");
}

void profiler_stop(ProfilerKind kind, GperftoolsRequestKind how)
{
    command(kind, how, "");
}

void profiler_read_state(ProfilerKind kind, ProfilerState *state)
{
    memset(state, 0, sizeof *state);
    Profiler *profiler = lock_running(kind);
    if (!profiler)
        return;
    if (!profiler->stands_aside)
        ask(profiler, GPERFTOOLS_STATE, "");
    state->is_enabled = true;
    state->start_time = profiler->start_time;
    state->samples = profiler->answer.samples < INT_MAX ? (int)profiler->answer.samples : INT_MAX;
    memcpy(state->name, profiler->order.name,
           strnlen(profiler->order.name, sizeof state->name - 1));
    unlock(profiler);
}

int profiler_open_heap_text(void)
{
    Profiler *profiler = lock_running(PROFILER_HEAP);
    if (!profiler)
        return -1;
    int connection =
        profiler->stands_aside ? -1 : connect_with_request(profiler, GPERFTOOLS_TEXT, "");
    int fd = join_receive_descriptor(connection);
    system_call(SYS_close, connection);
    unlock(profiler);
    return fd;
}
