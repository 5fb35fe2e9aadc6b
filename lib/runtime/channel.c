#include "runtime/channel.h"

#include <signal.h>

enum {
    NAP = 10 * 1000 * 1000,
    PATIENCE = 1000 * 1000 * 1000,
};

PER_THREAD ThreadChannels thread_channels;

void channel_ring_doorbell(Session *session)
{
    atomic_fetch_add(&session->doorbell, 1);
    system_call(SYS_futex, &session->doorbell, FUTEX_WAKE, 1);
}

static bool wait_until_unread_is(Session *session, const Channel *channel, uint32_t at_most)
{
    RingHead *ring = channel->ring;
    uint32_t progress = atomic_load(&session->progress);
    // Naps are counted, and not the clock, which also runs while both processes are stopped.
    for (long waited = 0; channel_unread(channel) > at_most;) {
        if (waited >= PATIENCE)
            atomic_store(&session->stalled_at, progress + UINT64_C(1));
        if (atomic_load(&session->stalled_at) == progress + UINT64_C(1) ||
            !process_current_session())
            return false;
        atomic_store(&ring->has_waiter, true);
        uint32_t read = atomic_load(&ring->read);
        channel_ring_doorbell(session);
        uint64_t before = session_ticks(false);
        if (channel->written - read > at_most)
            system_wait(&ring->read, read, NAP);
        uint64_t nap = session_ticks(false) - before;
        uint32_t latest = atomic_load(&session->progress);
        waited = latest != progress ? 0 : waited + (long)(nap < 2 * NAP ? nap : 2 * NAP);
        progress = latest;
    }
    return true;
}

// A child of vfork runs as its parent's thread does, on the same heap, and must speak for it.
static uint32_t owning_thread(void)
{
    if ((uint32_t)system_call(SYS_getpid) == process_identity.pid)
        return (uint32_t)system_call(SYS_gettid);
    uint32_t remembered = libc_thread_id();
    return remembered ? remembered : process_identity.pid;
}

static bool take_ring(Session *session, Channel *channel)
{
    if (!process_identify(session))
        return false;
    // Read first, so that a ring of a replaced session never passes for one of the new.
    uint64_t token = atomic_load(&process_identity.token);
    if (atomic_load(&process_session) != session)
        return false;
    uint32_t index = 0;
    while (atomic_load(&session->ring_states[index]) != RING_FREE ||
           !atomic_compare_exchange_strong(&session->ring_states[index], &(uint8_t){RING_FREE},
                                           RING_TAKEN))
        if (++index >= session->ring_count || index == SESSION_MOST_RINGS)
            return false;
    RingHead *ring = process_map_ring(session, index);
    if (!ring) {
        atomic_store(&session->ring_states[index], RING_FREE);
        return false;
    }
    *channel = (Channel){token, ring, 0, session->ring_size - 1};
    atomic_fetch_add(&session->claims, 1);
    *(HelloEvent *)ring_records(ring) = (HelloEvent){
        {EVENT_HELLO, .size = sizeof(HelloEvent), .ticks = session_ticks(session->uses_counter)},
        process_identity.pid,
        owning_thread(),
        process_identity.pid_namespace};
    channel_publish(session, channel, sizeof(HelloEvent));
    // The recorder can tell who this is only while it lives.
    if (process_identity.pid_namespace != session->pid_namespace)
        wait_until_unread_is(session, channel, 0);
    return true;
}

// A handler may have left by longjmp, with a channel open. One that is still running lies well
// below what it interrupted, or on a stack of its own.
uint32_t channel_true_depth(uintptr_t place)
{
    stack_t handlers = {0};
    if (place + LEAST_SIGNAL_FRAME < (uintptr_t)thread_channels.outermost ||
        system_call(SYS_sigaltstack, NULL, &handlers) != 0 || (handlers.ss_flags & SS_ONSTACK))
        return thread_channels.depth;
    return 0;
}

bool channel_make_ready(Session *session, Channel *channel)
{
    return (channel_is_own(channel) || take_ring(session, channel)) &&
           wait_until_unread_is(session, channel, channel_fullest(channel));
}

bool channel_await_recorder(Message *message)
{
    channel_publish(message->session, message->channel, message->size);
    message_begin(message);
    return wait_until_unread_is(message->session, message->channel, 0);
}
