#include "runtime/channel.h"

#include <pthread.h>

enum {
    MOST_DEPTH = 3, // the thread's own code, a signal handler, and one that interrupts that
    NAP = 10 * 1000 * 1000,
    PATIENCE = 1000 * 1000 * 1000,
};

static PER_THREAD struct {
    Channel channels[MOST_DEPTH];
    uint32_t depth;
    const Message *outermost; // of those that are open
} thread;

// One more than the recorder's progress when waiting was last given up.
static _Atomic uint64_t stalled_at;

void channel_ring_doorbell(Session *session)
{
    atomic_fetch_add(&session->doorbell, 1);
    system_call(SYS_futex, &session->doorbell, FUTEX_WAKE, 1);
}

static uint32_t unread(const Channel *channel)
{
    return channel->written - atomic_load_explicit(&channel->ring->read, memory_order_acquire);
}

NOT_INLINED static bool wait_until_unread_is(Session *session, const Channel *channel,
                                             uint32_t at_most)
{
    RingHead *ring = channel->ring;
    uint32_t progress = atomic_load(&session->progress);
    // Naps are counted, and not the clock, which also runs while both processes are stopped.
    for (long waited = 0; unread(channel) > at_most;) {
        if (waited >= PATIENCE)
            atomic_store(&stalled_at, progress + UINT64_C(1));
        if (atomic_load(&stalled_at) == progress + UINT64_C(1) || !process_current_session())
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
    clockid_t clock; // made from the id that libc remembers
    if ((uint32_t)system_call(SYS_getpid) != process_identity.pid &&
        pthread_getcpuclockid(pthread_self(), &clock) == 0)
        return (uint32_t) ~(clock >> 3);
    return (uint32_t)system_call(SYS_gettid);
}

static void publish(Session *session, Channel *channel, uint32_t size)
{
    uint32_t before = channel->written;
    channel->written = before + size;
    atomic_store_explicit(&channel->ring->written, channel->written, memory_order_release);
    if (UNLIKELY((before ^ channel->written) > channel->mask / 4))
        channel_ring_doorbell(session);
}

NOT_INLINED static bool take_ring(Session *session, Channel *channel)
{
    if (!process_identify(session))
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
    *channel = (Channel){process_identity.token, ring, 0, session->ring_size - 1};
    atomic_fetch_add(&session->claims, 1);
    *(HelloEvent *)ring_records(ring) = (HelloEvent){
        {EVENT_HELLO, .size = sizeof(HelloEvent), .ticks = session_ticks(session->uses_counter)},
        process_identity.pid,
        owning_thread(),
        process_identity.pid_namespace};
    publish(session, channel, sizeof(HelloEvent));
    // The recorder can tell who this is only while it lives.
    if (process_identity.pid_namespace != session->pid_namespace)
        wait_until_unread_is(session, channel, 0);
    return true;
}

static void begin(Message *message)
{
    const Channel *channel = message->channel;
    message->next = ring_records(channel->ring) + (channel->written & channel->mask);
    message->size = 0;
}

static void set_depth(uint32_t depth)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread.depth = depth;
    atomic_signal_fence(memory_order_seq_cst);
}

bool channel_open(Session *session, Message *message)
{
    uint32_t depth = thread.depth;
    // A handler may have left by longjmp. One that is still running lies below what it interrupted.
    if (UNLIKELY(depth == MOST_DEPTH)) {
        if ((uintptr_t)message < (uintptr_t)thread.outermost)
            return false;
        depth = 0;
    }
    set_depth(depth + 1);
    if (!depth)
        thread.outermost = message;
    Channel *channel = &thread.channels[depth];
    *message = (Message){channel, session, .depth = depth};
    uint64_t token = atomic_load_explicit(&process_identity.token, memory_order_relaxed);
    bool is_ready = LIKELY(token && channel->token == token) || take_ring(session, channel);
    uint32_t fullest = channel->mask + 1 - RING_OVERFLOW_SIZE;
    if (is_ready && UNLIKELY(unread(channel) > fullest))
        is_ready = wait_until_unread_is(session, channel, fullest);
    if (is_ready)
        begin(message);
    else
        set_depth(depth);
    return is_ready;
}

void channel_close(Message *message)
{
    // A handler may have forked, and left the child to finish its parent's message.
    if (LIKELY(message->channel->token ==
               atomic_load_explicit(&process_identity.token, memory_order_relaxed)))
        publish(message->session, message->channel, message->size);
    set_depth(message->depth);
}

bool channel_await_recorder(Message *message)
{
    publish(message->session, message->channel, message->size);
    begin(message);
    return wait_until_unread_is(message->session, message->channel, 0);
}
