// A thread's way to the recorder.
#pragma once

#include "abi/events.h"
#include "runtime/libc.h"
#include "runtime/process.h"

// One ring, as its writer sees it.
typedef struct {
    uint64_t token; // of the process that took the ring
    RingHead *ring;
    uint32_t written;
    uint32_t mask;
    uint32_t limit; // below it, the call hooks may write with no further thought
} Channel;

// A channel while it is open. Between channel_open and channel_close, a signal handler gets
// another one.
typedef struct {
    Channel *channel;
    Session *session;
    uint8_t *next; // there is room for RING_OVERFLOW_SIZE bytes from where it was after opening
    uint32_t size; // of the records added since
    uint32_t depth;
} Message;

enum { CHANNEL_MOST_DEPTH = 3 }; // the thread's own code, a handler, and one that interrupts that

enum { LEAST_SIGNAL_FRAME = 1024 };

typedef struct {
    Channel channels[CHANNEL_MOST_DEPTH];
    uint32_t depth;
    const void *outermost; // on the stack of whoever has the first open
} ThreadChannels;

extern PER_THREAD ThreadChannels thread_channels;

// The rest of channel_open.
uint32_t channel_true_depth(uintptr_t place);
bool channel_make_ready(Session *session, Channel *channel);

// Publishes what was added, and waits until the recorder has dealt with it. The channel stays
// open, with all its room, unless the recorder has stalled: false is then for closing it.
bool channel_await_recorder(Message *message);

void channel_ring_doorbell(Session *session);

INLINED void channel_set_depth(uint32_t depth)
{
    atomic_signal_fence(memory_order_seq_cst);
    thread_channels.depth = depth;
    atomic_signal_fence(memory_order_seq_cst);
}

// False in a forked child, whose parent goes on writing to the ring.
INLINED bool channel_is_own(const Channel *channel)
{
    uint64_t token = atomic_load_explicit(&process_identity.token, memory_order_relaxed);
    return LIKELY(token && channel->token == token);
}

INLINED uint32_t channel_unread(const Channel *channel)
{
    return channel->written - atomic_load_explicit(&channel->ring->read, memory_order_acquire);
}

INLINED uint32_t channel_fullest(const Channel *channel)
{
    return channel->mask + 1 - RING_OVERFLOW_SIZE;
}

INLINED void channel_publish(Session *session, Channel *channel, uint32_t size)
{
    uint32_t before = channel->written;
    channel->written = before + size;
    atomic_store_explicit(&channel->ring->written, before + size, memory_order_release);
    if (UNLIKELY((before ^ (before + size)) > channel->mask / 4)) {
        channel->limit = channel->written;
        channel_ring_doorbell(session);
    }
}

INLINED void message_begin(Message *message)
{
    enum { AHEAD = 1024 }; // the recorder's CPU has these lines, and they are slow to come
    const Channel *channel = message->channel;
    message->next = ring_records(channel->ring) + (channel->written & channel->mask);
    message->size = 0;
    __builtin_prefetch(message->next + AHEAD, 1);
}

// False if the event must be dropped: there is no ring to be had, or it is full and the recorder
// has stalled.
INLINED bool channel_open(Session *session, Message *message)
{
    uint32_t depth = thread_channels.depth;
    if (UNLIKELY(depth) && (depth = channel_true_depth((uintptr_t)message)) == CHANNEL_MOST_DEPTH)
        return false;
    channel_set_depth(depth + 1);
    // If libc is traced, the runtime's calls of it interrupt as a handler does, but from nearer.
    if (LIKELY(!depth))
        thread_channels.outermost =
            (char *)message + (session->patches == PATCHES_LIBRARIES ? LEAST_SIGNAL_FRAME : 0);
    Channel *channel = &thread_channels.channels[depth];
    if (UNLIKELY(!channel_is_own(channel) || channel_unread(channel) > channel_fullest(channel)) &&
        !channel_make_ready(session, channel)) {
        channel_set_depth(depth);
        return false;
    }
    message->channel = channel;
    message->session = session;
    message->depth = depth;
    message_begin(message);
    return true;
}

// Publishes what was added.
INLINED void channel_close(Message *message)
{
    if (channel_is_own(message->channel))
        channel_publish(message->session, message->channel, message->size);
    channel_set_depth(message->depth);
}

// Adds the record that starts at message->next.
INLINED void message_add(Message *message, Event event)
{
    *(Event *)message->next = event;
    message->size += event.size;
    // As for any record, the place follows from the position, even after one that overflowed.
    message->next = ring_records(message->channel->ring) +
                    ((message->channel->written + message->size) & message->channel->mask);
}

// Waiting for earlier instructions doubles the cost, and matters only between threads.
INLINED uint64_t message_ticks(const Message *message)
{
    bool uses_counter = message->session->uses_counter;
    return uses_counter && libc_is_surely_single_threaded() ? counter_read()
                                                            : session_ticks(uses_counter);
}
