// A thread's way to the recorder.
#pragma once

#include "abi/events.h"
#include "runtime/process.h"

// One ring, as its writer sees it.
typedef struct {
    uint64_t token; // of the process that took the ring
    RingHead *ring;
    uint32_t written;
    uint32_t mask;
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

// False if the event must be dropped: there is no ring to be had, or it is full and the recorder
// has stalled.
bool channel_open(Session *session, Message *message);

// Publishes what was added.
void channel_close(Message *message);

// Publishes what was added, and waits until the recorder has dealt with it. The channel stays
// open, with all its room, unless the recorder has stalled: false is then for closing it.
bool channel_await_recorder(Message *message);

void channel_ring_doorbell(Session *session);

// Adds the record that starts at message->next.
static inline void message_add(Message *message, Event event)
{
    *(Event *)message->next = event;
    message->size += event.size;
    // As for any record, the place follows from the position, even after one that overflowed.
    message->next = ring_records(message->channel->ring) +
                    ((message->channel->written + message->size) & message->channel->mask);
}

static inline uint64_t message_ticks(const Message *message)
{
    return session_ticks(message->session->uses_counter);
}
