#include "runtime/dynamic_calls.h"

#include <errno.h>

#include "runtime/dynamic_hooks.h"
#include "runtime/dynamic_values.h"
#include "runtime/thunks.h"

enum { RESULT_KIND_SHIFT = 56, NEARBY_ON_STACK = 8 << 20 };

PER_THREAD CallFilter call_filter;
ThunkEntry *thunk_table;

// The first is never used: unwinders look one byte before a return address.
static _Atomic uint64_t thunk_count = 1;
static uint32_t most_depth;
static bool is_scoped;

int calls_prepare(const Session *session)
{
    most_depth = session->most_call_depth <= RING_OPEN_CALLS ? session->most_call_depth : 0;
    is_scoped = session->calls_are_scoped;
    int refusal = hooks_prepare();
    if (refusal)
        return refusal;
    values_prepare();
    thunk_table = system_allocate((THUNK_TABLE_SIZE + THUNK_MOST_PROBES) * sizeof *thunk_table);
    if (!thunk_table)
        return ENOMEM;
    long failure = system_call(SYS_mprotect, thunk_code, sizeof thunk_code,
                               PROT_READ | PROT_WRITE | PROT_EXEC);
    if (!failure)
        thunk_area = (struct ThunkArea){(uint64_t)thunk_code, sizeof thunk_code};
    return (int)-failure;
}

static uint32_t number_at(const uint8_t *place)
{
    uint32_t number;
    __builtin_memcpy(&number, place, sizeof number);
    return number;
}

static const Recipe *recipe_of(const HookFrame *frame)
{
    return (const Recipe *)(frame->from + number_at(frame->from + STUB_RECIPE_AT));
}

static bool open_or_count(Message *message)
{
    Session *session = process_current_session();
    if (!session || channel_open(session, message))
        return session != NULL;
    atomic_fetch_add(&session->lost_call_events, 1);
    return false;
}

// Lets the quick hooks write on, as far as there is room and no doorbell to ring.
static void close_and_extend(Message *message)
{
    Channel *channel = message->channel;
    if (channel_is_own(channel)) {
        channel_publish(message->session, channel, message->size);
        uint32_t to_doorbell = ~channel->written & channel->mask / 4;
        uint32_t room = channel->mask + 1 - RING_OVERFLOW_SIZE / 2 - channel_unread(channel);
        uint32_t allowed = room < to_doorbell ? room : to_doorbell;
        bool is_quick = message->session->uses_counter && allowed > sizeof(CallEvent);
        channel->limit = channel->written + (is_quick ? allowed - (uint32_t)sizeof(CallEvent) : 0);
    }
    channel_set_depth(message->depth);
}

static uint64_t make_thunk(Message *message, uint64_t origin, uint8_t result_kind)
{
    uint64_t index = atomic_fetch_add(&thunk_count, 1);
    if (index >= MOST_THUNKS)
        return 0;
    thunk_write(thunk_code[index], origin, result_kind);
    ThunkEvent *event = (ThunkEvent *)message->next;
    event->thunks = thunk_area.start;
    event->index = index;
    event->origin = origin;
    message_add(message,
                (Event){EVENT_THUNK, .size = sizeof *event, .ticks = message_ticks(message)});
    return (uint64_t)thunk_code[index];
}

// 0 if there is no more room. Two threads may each make one, which does no harm.
static uint64_t find_thunk(Message *message, uint64_t origin, uint8_t result_kind)
{
    uint64_t key = origin | (uint64_t)result_kind << RESULT_KIND_SHIFT;
    ThunkEntry *entry = &thunk_table[thunk_table_index(origin)];
    for (int left = THUNK_MOST_PROBES; left && origin; left--, entry++) {
        uint64_t found = atomic_load(&entry->key);
        if (found ? found != key
                  : !atomic_compare_exchange_strong(&entry->key, &found, key) && found != key)
            continue;
        if (!atomic_load(&entry->thunk))
            atomic_store(&entry->thunk, make_thunk(message, origin, result_kind));
        return atomic_load(&entry->thunk);
    }
    return 0;
}

static uint8_t *values_room(const Message *message)
{
    return ((ValuesEvent *)message->next)->bytes;
}

static void add_values(Message *message, size_t size)
{
    if (!size)
        return;
    ((ValuesEvent *)message->next)->size = size;
    uint32_t padded = (uint32_t)(sizeof(ValuesEvent) + size + 7) & ~7u;
    message_add(message, (Event){EVENT_VALUES, .size = padded, .ticks = message_ticks(message)});
}

static void add_call(Message *message, uint32_t tag, CallEventKind kind, uint64_t place)
{
    CallEvent *event = (CallEvent *)message->next;
    event->tag = tag >> TAG_FUNCTION_SHIFT << TAG_FUNCTION_SHIFT | kind;
    event->place = (uint32_t)(place >> CALL_PLACE_SHIFT);
    event->ticks = message->session->uses_counter ? counter_read() : session_ticks(false);
    message->size += sizeof *event;
}

// Forgets the calls that have ended by the time that one is made, or returns, at `place`. A tail
// call's caller has not.
static void filter_unwind(const uint64_t *open_calls, uint64_t place)
{
    CallFilter *filter = &call_filter;
    while (filter->depth && open_calls[filter->depth - 1] <= place)
        filter->depth--;
    if (filter->depth < most_depth)
        filter->floor = 0;
    if (place - filter->ceiling < NEARBY_ON_STACK)
        filter->ceiling = 0;
}

static bool filter_admits(uint64_t *open_calls, uint32_t tag, uint64_t place, bool is_tail)
{
    CallFilter *filter = &call_filter;
    filter_unwind(open_calls, place - is_tail);
    if (is_scoped && !filter->ceiling && !(tag & TAG_BEGINS_SCOPE))
        return false;
    if (most_depth && filter->depth == most_depth)
        return false;
    if (tag & TAG_KEEPS_RETURN)
        return true;
    if (is_scoped && !filter->ceiling)
        filter->ceiling = place;
    if (most_depth)
        open_calls[filter->depth++] = place;
    if (most_depth && filter->depth == most_depth)
        filter->floor = place;
    return true;
}

// The depth is the thread's, and is kept with its first ring.
static uint64_t *open_calls_of(const Message *message)
{
    const Channel *first = thread_channels.channels;
    return (channel_is_own(first) ? first : message->channel)->ring->open_calls;
}

void calls_enter(HookFrame *frame)
{
    uint32_t tag = number_at(frame->from + STUB_TAG_AT);
    uint64_t place = hook_place(frame, true);
    bool is_tail = is_in_thunk(frame->return_address);
    if (tag & TAG_KEEPS_RETURN)
        frame->return_address = real_return_address(frame->return_address);
    Message message;
    if ((tag & TAG_IS_SILENT) || !open_or_count(&message))
        return;
    bool is_filtered = (most_depth || is_scoped) && tag >> TAG_FUNCTION_SHIFT;
    if (!is_filtered || filter_admits(open_calls_of(&message), tag, place, is_tail)) {
        const Recipe *recipe = tag & TAG_HAS_RECIPE ? recipe_of(frame) : NULL;
        uint8_t result_kind = is_filtered ? RESULT_NONE : 0;
        if (recipe && recipe->result_kind)
            result_kind = recipe->result_kind;
        CallEventKind kind = is_tail ? CALL_ENTER_TAIL : CALL_ENTER;
        uint64_t thunk = 0;
        if (tag & TAG_KEEPS_RETURN)
            kind = CALL_ENTER_UNTIMED;
        else if (!is_tail && !(thunk = find_thunk(&message, frame->return_address, result_kind)))
            atomic_fetch_add(&message.session->lost_call_events, 1);
        if (recipe)
            add_values(&message, values_take_arguments(recipe, frame, values_room(&message)));
        add_call(&message, tag, kind, place);
        if (thunk)
            frame->return_address = thunk;
    }
    close_and_extend(&message);
}

void calls_return(HookFrame *frame)
{
    Message message;
    if (!open_or_count(&message))
        return;
    uint64_t place = hook_place(frame, false);
    uint8_t result_kind = thunk_around((uint64_t)frame->from)[THUNK_RESULT_KIND_AT];
    if (result_kind && (most_depth || is_scoped))
        filter_unwind(open_calls_of(&message), place);
    if (result_kind > RESULT_NONE)
        add_values(&message, values_take_result(result_kind, frame, values_room(&message)));
    add_call(&message, 0, CALL_RETURN, place);
    close_and_extend(&message);
}

void calls_count(HookFrame *frame)
{
    Message message;
    if (!open_or_count(&message))
        return;
    uint32_t tag = number_at(frame->from + STUB_TAG_AT);
    uint64_t key = counter_key(frame->return_address, tag);
    CallCounter *counters = message.channel->ring->counters;
    size_t index = counter_index(key), end = index + RING_COUNTER_PROBES;
    while (index < end && counters[index].key && counters[index].key != key)
        index++;
    if (index == end || !counters[index].key) {
        EdgeEvent *event = (EdgeEvent *)message.next;
        event->return_address = real_return_address(frame->return_address);
        event->function = tag >> TAG_FUNCTION_SHIFT;
        event->counter = (uint32_t)(index == end ? RING_COUNTERS : index);
        message_add(&message,
                    (Event){EVENT_EDGE, .size = sizeof *event, .ticks = message_ticks(&message)});
    }
    if (index < end) {
        atomic_fetch_add(&counters[index].count, 1);
        counters[index].key = key;
    }
    channel_close(&message);
}

void calls_measure_cost(Session *session)
{
    enum { ROUNDS = 16, CALLS = 64 };
    if (!atomic_exchange(&session->wants_call_cost, false))
        return;
    void (*volatile nothing)(void) = session->only_counts_calls ? counted_nothing : traced_nothing;
    uint64_t least = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = session_ticks(session->uses_counter);
        for (int i = 0; i < CALLS; i++)
            nothing();
        uint64_t ticks = session_ticks(session->uses_counter) - start;
        least = ticks < least ? ticks : least;
    }
    Message message;
    if (!open_or_count(&message))
        return;
    CostEvent *event = (CostEvent *)message.next;
    event->ticks = least;
    event->calls = CALLS;
    message_add(&message,
                (Event){EVENT_COST, .size = sizeof *event, .ticks = message_ticks(&message)});
    channel_close(&message);
}
