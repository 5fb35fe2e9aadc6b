#include "runtime/api.h"

#include "abi/calls.h"
#include "runtime/channel.h"
#include "runtime/heap.h"

#define DPROF_RUNTIME_ITSELF
#include "runtime/dprof.h"

static void set_paused(bool is_paused)
{
    Session *session = process_find_session();
    Message message;
    if (!session || atomic_exchange(&session->is_paused, is_paused) == is_paused ||
        !channel_open(session, &message))
        return;
    message_add(&message, (Event){is_paused ? EVENT_PAUSE : EVENT_RESUME, .size = sizeof(Event),
                                  .ticks = message_ticks(&message)});
    // Counters have no time, and must be read before they move on.
    if (session->only_counts_calls)
        channel_await_recorder(&message);
    channel_close(&message);
}

void dprof_start(void)
{
    set_paused(false);
}

void dprof_stop(void)
{
    set_paused(true);
}

void dprof_snapshot(const char *label)
{
    Session *session = process_find_session();
    Message message;
    if (!session || !channel_open(session, &message))
        return;
    SnapshotEvent *event = (SnapshotEvent *)message.next;
    memset(event->label, 0, sizeof event->label);
    if (label)
        memcpy(event->label, label, strnlen(label, sizeof event->label - 1));
    message_add(&message,
                (Event){EVENT_SNAPSHOT, .size = sizeof *event, .ticks = message_ticks(&message)});
    channel_await_recorder(&message);
    channel_close(&message);
}

NOT_INLINED void dprof_alloc(const void *block, size_t size)
{
    if (block && !heap_passes(size) && heap_takes_sample(size))
        heap_report_block(BLOCK_CUSTOM, block, size, CALLER());
}

void dprof_free(const void *block)
{
    if (!heap_free_passes(block))
        heap_report_free(BLOCK_CUSTOM, block);
}

size_t dprof_heap_interval(void)
{
    return heap_interval();
}

void dprof_alloc_sample(const void *id, size_t size, size_t weight, void *const *return_addresses,
                        size_t count)
{
    if (id && heap_interval())
        heap_report_weighed(id, size, weight, return_addresses, return_addresses ? count : 0);
}

static void mark_region(EventKind kind, const char *name)
{
    Session *session = process_find_session();
    Message message;
    if (!session)
        return;
    if (!channel_open(session, &message)) {
        atomic_fetch_add(&session->lost_call_events, 1);
        return;
    }
    RegionEvent *event = (RegionEvent *)message.next;
    size_t length = 0;
    for (; name && name[length] && length < sizeof event->name - 1; length++)
        event->name[length] = name[length];
    for (; length % sizeof(uint64_t); length++)
        event->name[length] = '\0';
    message_add(&message, (Event){kind, .size = (uint32_t)(sizeof(Event) + length),
                                  .ticks = message_ticks(&message)});
    channel_close(&message);
}

void dprof_region_begin(const char *name)
{
    mark_region(EVENT_REGION_BEGIN, name);
}

void dprof_region_end(const char *name)
{
    mark_region(EVENT_REGION_END, name);
}

EXPORTED const struct dprof_calls dprof_runtime = {
    sizeof dprof_runtime, dprof_start,     dprof_stop,          dprof_snapshot,
    dprof_alloc,          dprof_free,      dprof_heap_interval, dprof_alloc_sample,
    dprof_region_begin,   dprof_region_end};
