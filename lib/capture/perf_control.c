// Switches the events of an open session, and tells their losses and their echoes.
#include <sys/ioctl.h>
#include <unistd.h>

#include "capture/perf_open.h"

void perf_session_start(PerfSession *session, bool of_samples)
{
    VECTOR_EACH (counter, &session->counters)
        if ((counter->kind != RING_CHANGES) == of_samples &&
            counter->event >= session->held_count && !(session->kinds_off >> counter->kind & 1))
            ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
}

Error *perf_session_is_echo(PerfSession *session, const PerfCounter *counter, uint32_t tid,
                            bool *is_echo)
{
    *is_echo = false;
    if (!session->may_overlap)
        return NULL;
    PerfChoice wanted = {{tid, counter->event, counter->cpu, counter->kind}}, *choice;
    TRY(table_put(&session->choices, &wanted.key, &choice));
    if (!choice->id)
        choice->id = counter->id;
    *is_echo = choice->id != counter->id;
    return NULL;
}

void perf_session_see_exit(PerfSession *session, uint32_t tid)
{
    for (size_t i = session->choices.count; i-- > 0;) {
        PerfChoice choice = session->choices.items[i];
        if (choice.key.tid == tid)
            table_remove(&session->choices, &choice.key);
    }
}

void perf_session_switch(PerfSession *session, size_t count, bool is_on)
{
    session->held_count = is_on ? 0 : count;
    VECTOR_EACH (counter, &session->counters)
        if (counter->event < count)
            ioctl(counter->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void perf_session_stop(PerfSession *session)
{
    VECTOR_EACH (counter, &session->counters)
        ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void perf_session_enable(PerfSession *session, RingKind kind, bool is_on)
{
    session->kinds_off = (session->kinds_off & ~(1u << kind)) | (uint32_t)!is_on << kind;
    VECTOR_EACH (counter, &session->counters)
        if (counter->kind == kind)
            ioctl(counter->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

uint64_t perf_session_lost(const PerfSession *session, RingKind kind)
{
    uint64_t total = 0;
    VECTOR_EACH (counter, &session->counters) {
        uint64_t value_and_lost[2];
        if (session->counts_lost && counter->kind == kind &&
            read(counter->fd, value_and_lost, sizeof value_and_lost) == sizeof value_and_lost)
            total += value_and_lost[1];
    }
    return total;
}
