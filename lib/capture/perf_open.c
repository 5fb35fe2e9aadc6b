#include "capture/perf_open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/descriptors.h"
#include "capture/perf_attributes.h"
#include "capture/perf_refusal.h"
#include "space/proc.h"

typedef struct Opener {
    PerfSession *session;
    PerfRequest request; // without its events
    PerfTerms terms;
    TABLE(uint32_t) threads; // that have been given events
    int cgroup;
    IdVector cpus;
    bool lacks_room;
} Opener;

typedef struct {
    pid_t task; // 0 is this thread, and -1 every one
    uint32_t cpu;
    bool is_cgroup;           // `task` is then its descriptor
    const PerfStream *output; // whose ring the event writes to; or NULL
} Place;

static void opener_destroy(Opener *opener)
{
    if (!opener)
        return;
    table_free(&opener->threads);
    file_close(&opener->cgroup);
    vector_free(&opener->cpus);
    vector_free(&opener->terms.core_types);
    free(opener);
}

static void close_counters(PerfSession *session)
{
    VECTOR_EACH (stream, &session->streams)
        ring_unmap(&stream->ring);
    vector_free(&session->streams);
    VECTOR_EACH (counter, &session->counters)
        close(counter->fd);
    table_free(&session->counters);
}

void perf_session_close(PerfSession *session)
{
    close_counters(session);
    vector_free(&session->events);
    table_free(&session->choices);
    opener_destroy(TAKE(session->opener));
}

static int open_event(struct perf_event_attr attributes, Place place)
{
    unsigned long flags = PERF_FLAG_FD_CLOEXEC | (place.is_cgroup ? PERF_FLAG_PID_CGROUP : 0) |
                          (place.output ? PERF_FLAG_FD_OUTPUT | PERF_FLAG_FD_NO_GROUP : 0);
    return (int)syscall(SYS_perf_event_open, &attributes, place.task, (int)place.cpu,
                        place.output ? place.output->fd : -1, flags);
}

// Takes over the descriptor.
static Error *add_counter(PerfSession *session, int fd, RingKind kind, uint32_t event, uint32_t cpu)
{
    uint64_t id = 0;
    PerfCounter *counter = NULL;
    Error *error = ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0
                       ? table_put(&session->counters, &id, &counter)
                       : error_from_errno(errno, "cannot identify an event");
    if (counter)
        *counter = (PerfCounter){id, event, fd, cpu, kind};
    else
        close(fd);
    return error;
}

static Error *add_filtered(Opener *opener, int fd, RingKind kind, uint32_t event, uint32_t cpu)
{
    TRY(add_counter(opener->session, fd, kind, event, cpu));
    const PerfTracepoints *tracepoints = opener->request.tracepoints;
    if (tracepoints && tracepoints->filter &&
        ioctl(fd, PERF_EVENT_IOC_SET_FILTER, tracepoints->filter) != 0)
        return error_from_errno(errno, "cannot filter a tracepoint");
    return NULL;
}

static Error *add_stream(Opener *opener, int fd, RingKind kind, uint32_t cpu)
{
    PerfSession *session = opener->session;
    TRY(vector_push(&session->streams, (PerfStream){.fd = fd, .kind = kind, .cpu = cpu}));
    Error *error =
        ring_map(&vector_last(&session->streams)->ring, fd, perf_ring_size(&session->plan, kind));
    opener->lacks_room = error && (error_code(error) == EPERM || error_code(error) == ENOMEM);
    return error;
}

static Error *open_changes(Opener *opener, Place place, int *fd)
{
    while ((*fd = open_event(perf_change_attributes(&opener->terms), place)) < 0 &&
           errno == EINVAL && opener->terms.age < LACKS_BUILD_ID)
        opener->terms.age++;
    if (*fd < 0 && perf_request_is_wide(&opener->request))
        return perf_explain_wide_refusal(errno, opener->request.scope->cgroup);
    return *fd < 0 ? perf_explain_refusal(errno, NULL)
                   : add_filtered(opener, *fd, RING_CHANGES, NO_ID, place.cpu);
}

static Error *open_samples(Opener *opener, uint32_t index, Place place, int *fd)
{
    PerfEvent *event = &opener->session->events.items[index];
    *fd = open_event(perf_sample_attributes(&opener->terms, index, place.cpu), place);
    if (*fd < 0 && (errno == EACCES || errno == EPERM) && event->with_kernel &&
        !event_needs_kernel(&event->spec)) {
        event->with_kernel = false;
        *fd = open_event(perf_sample_attributes(&opener->terms, index, place.cpu), place);
    }
    return *fd < 0 ? perf_explain_refusal(errno, &event->spec)
                   : add_filtered(opener, *fd, RING_SAMPLES, index, place.cpu);
}

// Their rings are bare ones.
static Error *open_switches(Opener *opener, Place place)
{
    VECTOR_EACH (stream, &opener->session->streams) {
        if (stream->kind < RING_SWITCHES)
            break;
        if (stream->cpu != place.cpu)
            continue;
        place.output = stream;
        int fd = open_event(perf_switch_attributes(&opener->terms, stream->kind), place);
        if (fd < 0)
            return perf_explain_refusal(errno, NULL);
        TRY(add_counter(opener->session, fd, stream->kind, NO_ID, place.cpu));
    }
    return NULL;
}

// An event that children inherit cannot have a ring unless it is bound to one CPU.
static Error *open_cpu(Opener *opener, uint32_t cpu)
{
    Place place = {perf_request_is_wide(&opener->request) ? opener->cgroup : opener->request.pid,
                   cpu, opener->cgroup >= 0};
    int fd;
    TRY(open_changes(opener, place, &fd));
    TRY(add_stream(opener, fd, RING_CHANGES, cpu));
    for (uint32_t index = 0; index < opener->session->events.count; index++) {
        TRY(open_samples(opener, index, place, &fd));
        if (!place.output)
            TRY(add_stream(opener, fd, RING_SAMPLES, cpu));
        place.output = vector_last(&opener->session->streams);
    }
    return open_switches(opener, place);
}

// Any thread of a running process may end first, and its events then wake nobody. So the rings
// belong to events of the recorder's own, which report nothing.
static Error *open_bare_ring(Opener *opener, uint32_t cpu, RingKind kind)
{
    int fd = open_event(perf_bare_attributes(&opener->terms, kind), (Place){0, cpu});
    if (fd < 0)
        return perf_explain_refusal(errno, NULL);
    TRY(add_counter(opener->session, fd, kind, NO_ID, cpu));
    return add_stream(opener, fd, kind, cpu);
}

static Error *open_bare_rings(Opener *opener, uint32_t cpu)
{
    TRY(open_bare_ring(opener, cpu, RING_CHANGES));
    return opener->session->events.count ? open_bare_ring(opener, cpu, RING_SAMPLES) : NULL;
}

// These come first among the streams.
static Error *open_switch_rings(Opener *opener)
{
    if (!opener->request.with_switches)
        return NULL;
    struct perf_event_attr trial = perf_switch_attributes(&opener->terms, RING_SWITCH_STACKS);
    trial.read_format = trial.inherit_thread = 0;
    AUTO_CLOSE int allowed = opener->request.with_switch_stacks
                                 ? open_event(trial, (Place){0, *opener->cpus.items})
                                 : -1;
    VECTOR_EACH (cpu, &opener->cpus) {
        TRY(open_bare_ring(opener, *cpu, RING_SWITCHES));
        if (allowed >= 0)
            TRY(open_bare_ring(opener, *cpu, RING_SWITCH_STACKS));
    }
    return NULL;
}

static Error *open_thread(Opener *opener, uint32_t tid)
{
    const PerfSession *session = opener->session;
    const PerfStream *stream = session->streams.items;
    while (stream->kind >= RING_SWITCHES)
        stream++;
    VECTOR_EACH (cpu, &opener->cpus) {
        Place place = {(pid_t)tid, *cpu, .output = stream++};
        int fd;
        TRY(open_changes(opener, place, &fd));
        place.output = stream;
        for (uint32_t index = 0; index < session->events.count; index++)
            TRY(open_samples(opener, index, place, &fd));
        stream += session->events.count != 0;
        TRY(open_switches(opener, place));
    }
    return NULL;
}

// Leaves room for the files that the processes map.
static Error *check_descriptors(const Opener *opener, size_t new_threads)
{
    enum { SPARE = 256 };
    const PerfSession *session = opener->session;
    uint64_t each = opener->cpus.count * (1 + session->events.count);
    VECTOR_EACH (stream, &session->streams)
        each += stream->kind >= RING_SWITCHES;
    uint64_t wanted = session->counters.count + new_threads * each + SPARE;
    if (descriptors_allow(wanted))
        return NULL;
    return error_new("%s threads on %zu CPUs need %s open files; raise 'ulimit -Hn' or run as "
                     "root, or use --sampler ptrace",
                     units_count((int64_t)(opener->threads.count + new_threads)).text,
                     opener->cpus.count, units_count((int64_t)wanted).text);
}

// The newest go first: they are the likeliest to end soon, leaving threads of their own.
static Error *open_new_threads(Opener *opener, uint32_t pid)
{
    AUTO_VECTOR IdVector listed = {0};
    TRY(proc_list_threads(pid, &listed));
    size_t count = 0;
    VECTOR_EACH (tid, &listed)
        if (!table_find(&opener->threads, tid))
            listed.items[count++] = *tid;
    TRY(check_descriptors(opener, count));
    while (count--) {
        uint32_t id;
        TRY(table_intern(&opener->threads, &listed.items[count], &id));
        Error *error = open_thread(opener, listed.items[count]);
        if (error && error_code(error) != ESRCH)
            return error;
        error_free(error);
    }
    return NULL;
}

// A thread without events passes none on, so the lists are read until they hold nothing new.
static Error *open_threads(Opener *opener)
{
    enum { MOST_PASSES = 16 }; // some programs never stop starting threads
    for (size_t pass = 0; pass < MOST_PASSES; pass++) {
        size_t before = opener->threads.count;
        Error *error = NULL;
        VECTOR_EACH (pid, &opener->request.scope->pids)
            error = error
                        ? error
                        : scope_excuse(opener->request.scope, *pid, open_new_threads(opener, *pid));
        opener->session->may_overlap |= before && opener->threads.count > before;
        if (error || opener->threads.count == before)
            return error;
    }
    return NULL;
}

// Returns in *rate how many samples a busy CPU may take each second.
static Error *choose_rates(PerfSession *session, const PerfRequest *request, uint64_t *rate)
{
    enum { RATE_OF_FIXED_PERIOD = 16000 }; // unknown, so allow for a burst
    for (size_t i = 0; i < request->event_count; i++) {
        PerfEvent event = {request->events[i]};
        EventSpec *spec = &event.spec;
        event.with_kernel = spec->kernel || !spec->user;
        if (!spec->period && !spec->frequency)
            spec->frequency = request->frequency;
        TRY(perf_check_frequency(spec->frequency));
        *rate += spec->frequency ? spec->frequency : RATE_OF_FIXED_PERIOD;
        if (spec->frequency && event_is_clock(spec)) {
            spec->period = NS_PER_SECOND / spec->frequency;
            spec->frequency = 0;
        }
        TRY(vector_push(&session->events, event));
    }
    return NULL;
}

Error *perf_session_open(PerfSession *session, const PerfRequest *request)
{
    TRY(ALLOCATE(&session->opener, 1));
    Opener *opener = session->opener;
    *opener = (Opener){session, *request, {session, &opener->request}, .cgroup = -1};
    opener->request.events = NULL;
    if (request->scope && request->scope->cgroup)
        TRY(scope_open_cgroup(request->scope, &opener->cgroup));
    bool is_by_thread = request->scope && !perf_request_is_wide(&opener->request);
    uint64_t rate = 0;
    TRY(choose_rates(session, request, &rate));
    TRY(error_tolerate(cpu_list_read("/sys/devices/system/cpu/online", &opener->cpus)));
    for (long cpu = 0, count = opener->cpus.count ? 0 : sysconf(_SC_NPROCESSORS_ONLN); cpu < count;
         cpu++)
        TRY(vector_push(&opener->cpus, (uint32_t)cpu));
    if (request->event_count > 1)
        TRY(event_core_types("/sys/bus/event_source/devices", &opener->terms.core_types));

    LockLimits limits = lock_limits_claim(opener->cpus.count);
    session->plan =
        request->tracepoints ? request->tracepoints->plan : ring_plan_first(&limits, rate);
    if (request->spares_memory)
        ring_plan_spare(&session->plan, &limits, rate);
    for (;;) {
        opener->lacks_room = false;
        Error *error = open_switch_rings(opener);
        for (size_t i = 0; !error && i < opener->cpus.count; i++)
            error = (is_by_thread ? open_bare_rings : open_cpu)(opener, opener->cpus.items[i]);
        if (!error && is_by_thread)
            error = open_threads(opener);
        session->counts_lost = opener->terms.age < LACKS_LOST_COUNT;
        if (!opener->lacks_room)
            return error;
        error_free(error);
        close_counters(session);
        table_free(&opener->threads);
        if (!ring_plan_halve(&session->plan, &limits))
            return perf_explain_locked_memory(&limits);
    }
}

Error *perf_session_catch_up(PerfSession *session)
{
    Opener *opener = session->opener;
    Error *error = NULL;
    if (opener && opener->request.scope && !perf_request_is_wide(&opener->request)) {
        error =
            error_wrap(open_threads(opener), "threads that started as dprof attached are left out");
        // All once more: a clone under way at the start may have copied its events while off.
        perf_session_start(session, false);
        perf_session_start(session, true);
    }
    opener_destroy(TAKE(session->opener));
    return error;
}
