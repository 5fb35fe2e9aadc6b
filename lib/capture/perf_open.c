#include "capture/perf_open.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/perf_refusal.h"
#include "capture/perf_registers.h"

enum { READ_LOST = 1 << 4 }; // PERF_FORMAT_LOST, newer than some headers

// Each is given up when the kernel turns out not to know it, the newest first.
typedef enum { LACKS_NOTHING, LACKS_LOST_COUNT, LACKS_INHERIT_THREAD, LACKS_BUILD_ID } KernelAge;

typedef struct {
    PerfSession *session;
    const PerfRequest *request;
    IdVector cpus, core_types;
    KernelAge age;
} Opener;

static void opener_free(Opener *opener)
{
    vector_free(&opener->cpus);
    vector_free(&opener->core_types);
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
}

static struct perf_event_attr common_attributes(const Opener *opener)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .sample_id_all = 1,
        .read_format = opener->age < LACKS_LOST_COUNT ? READ_LOST : 0,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .inherit_thread = !opener->request->follow_children && opener->age < LACKS_INHERIT_THREAD,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
    };
}

static struct perf_event_attr change_attributes(const Opener *opener)
{
    struct perf_event_attr attributes = common_attributes(opener);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_DUMMY;
    attributes.mmap = attributes.mmap2 = attributes.task = 1;
    attributes.comm = attributes.comm_exec = 1;
    attributes.build_id = opener->age < LACKS_BUILD_ID;
    // A file must be opened before it is deleted, and while its process still shows where it is.
    attributes.wakeup_watermark = 1;
    return attributes;
}

static struct perf_event_attr sample_attributes(const Opener *opener, const PerfEvent *event,
                                                uint32_t cpu)
{
    const RingPlan *plan = &opener->session->plan;
    uint32_t core_type = cpu < opener->core_types.count ? opener->core_types.items[cpu] : 0;
    EventSpec spec = event_for_core_type(&event->spec, core_type);
    struct perf_event_attr attributes = common_attributes(opener);
    attributes.type = spec.type;
    attributes.config = spec.config;
    attributes.precise_ip = spec.precision & 3;
    attributes.exclude_user = spec.kernel && !spec.user;
    attributes.exclude_kernel = attributes.exclude_callchain_kernel = !event->with_kernel;
    attributes.freq = spec.frequency != 0;
    attributes.sample_period = spec.frequency ? spec.frequency : spec.period;
    // Asked for its period, a software event with a fixed one would sample every occurrence.
    attributes.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER |
                              (spec.frequency ? PERF_SAMPLE_PERIOD : 0) | PERF_SAMPLE_CALLCHAIN;
    attributes.sample_regs_user = perf_registers_mask();
    attributes.sample_stack_user = plan->stack_bytes;
    // Waking costs more than unwinding does; the other three quarters absorb a late recorder.
    attributes.wakeup_watermark = (uint32_t)(plan->sample_ring / 4);
    return attributes;
}

static int open_event(const Opener *opener, struct perf_event_attr attributes, uint32_t cpu)
{
    return (int)syscall(SYS_perf_event_open, &attributes, opener->request->pid, (int)cpu, -1,
                        PERF_FLAG_FD_CLOEXEC);
}

// Takes over the descriptor.
static Error *add_counter(PerfSession *session, int fd, uint32_t event)
{
    uint64_t id = 0;
    PerfCounter *counter = NULL;
    Error *error = ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0
                       ? table_put(&session->counters, &id, &counter)
                       : error_from_errno(errno, "cannot identify an event");
    if (counter)
        *counter = (PerfCounter){id, event, fd};
    else
        close(fd);
    return error;
}

static Error *add_stream(PerfSession *session, int fd, bool has_samples)
{
    TRY(vector_push(&session->streams, (PerfStream){.fd = fd, .has_samples = has_samples}));
    return ring_map(&vector_last(&session->streams)->ring, fd,
                    has_samples ? session->plan.sample_ring : session->plan.change_ring);
}

static Error *open_changes(Opener *opener, uint32_t cpu, int *fd)
{
    while ((*fd = open_event(opener, change_attributes(opener), cpu)) < 0 && errno == EINVAL &&
           opener->age < LACKS_BUILD_ID)
        opener->age++;
    return *fd < 0 ? perf_explain_refusal(errno, NULL) : add_counter(opener->session, *fd, NO_ID);
}

static Error *open_samples(Opener *opener, uint32_t index, uint32_t cpu, int *fd)
{
    PerfEvent *event = &opener->session->events.items[index];
    *fd = open_event(opener, sample_attributes(opener, event, cpu), cpu);
    if (*fd < 0 && (errno == EACCES || errno == EPERM) && event->with_kernel &&
        !event_needs_kernel(&event->spec)) {
        event->with_kernel = false;
        *fd = open_event(opener, sample_attributes(opener, event, cpu), cpu);
    }
    return *fd < 0 ? perf_explain_refusal(errno, &event->spec)
                   : add_counter(opener->session, *fd, index);
}

// An event that children inherit cannot have a ring unless it is bound to one CPU.
static Error *open_cpu(Opener *opener, uint32_t cpu, bool *lacks_room)
{
    PerfSession *session = opener->session;
    int change_fd, first_fd, fd;
    TRY(open_changes(opener, cpu, &change_fd));
    TRY(open_samples(opener, 0, cpu, &first_fd));
    Error *error = add_stream(session, change_fd, false);
    if (!error)
        error = add_stream(session, first_fd, true);
    *lacks_room = error && (error_code(error) == EPERM || error_code(error) == ENOMEM);
    TRY(error);
    for (uint32_t index = 1; index < session->events.count; index++) {
        TRY(open_samples(opener, index, cpu, &fd));
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, first_fd) != 0)
            return error_from_errno(errno, "cannot share a buffer between events");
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
    SCOPED(opener_free) Opener opener = {session, request};
    uint64_t rate = 0;
    TRY(choose_rates(session, request, &rate));
    TRY(error_tolerate(cpu_list_read("/sys/devices/system/cpu/online", &opener.cpus)));
    for (long cpu = 0, count = opener.cpus.count ? 0 : sysconf(_SC_NPROCESSORS_ONLN); cpu < count;
         cpu++)
        TRY(vector_push(&opener.cpus, (uint32_t)cpu));
    if (request->event_count > 1)
        TRY(event_core_types("/sys/bus/event_source/devices", &opener.core_types));

    LockLimits limits = lock_limits_claim(opener.cpus.count);
    session->plan = ring_plan_first(&limits, rate);
    for (;;) {
        bool lacks_room = false;
        Error *error = NULL;
        for (size_t i = 0; !error && i < opener.cpus.count; i++)
            error = open_cpu(&opener, opener.cpus.items[i], &lacks_room);
        session->counts_lost = opener.age < LACKS_LOST_COUNT;
        if (!lacks_room)
            return error;
        error_free(error);
        close_counters(session);
        if (!ring_plan_halve(&session->plan, &limits))
            return perf_explain_locked_memory(&limits);
    }
}

void perf_session_stop(PerfSession *session)
{
    VECTOR_EACH (counter, &session->counters)
        ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_session_lost(const PerfSession *session, bool of_samples)
{
    uint64_t total = 0;
    VECTOR_EACH (counter, &session->counters) {
        uint64_t value_and_lost[2];
        if (session->counts_lost && (counter->event != NO_ID) == of_samples &&
            read(counter->fd, value_and_lost, sizeof value_and_lost) == sizeof value_and_lost)
            total += value_and_lost[1];
    }
    return total;
}
