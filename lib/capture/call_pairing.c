#include "capture/call_pairing.h"

#include "capture/call_steps.h"

enum {
    LONGEST_TAIL_CHAIN = 16,
    MOST_PARKED = 1 << 22,
    ABOVE_ANY_CALLER = (64 << 10) >> CALL_PLACE_SHIFT,
};

static bool is_region(const OpenCall *call)
{
    return call->flags & OPEN_IS_REGION;
}

static Error *leave_until(CallThread *thread, size_t depth)
{
    while (thread->open.count > depth) {
        const OpenCall *call = vector_last(&thread->open);
        const OpenCall *caller = thread->open.count - 1 > depth ? call - 1 : NULL;
        if (thread->parked->count == MOST_PARKED)
            table_free(thread->parked);
        // Of those with one place, the outermost comes last, and stands for all.
        ParkedCall *parked;
        if (!is_region(call)) {
            TRY(table_put(thread->parked, &call->place, &parked));
            *parked = (ParkedCall){call->place, call->function, caller ? caller->place : 0,
                                   caller && caller->place != call->place};
        }
        TRY(pop(thread, TRACE_OP_LEAVE, (Bytes){0}));
    }
    return NULL;
}

static bool is_above(uint32_t place, uint32_t other)
{
    return (int32_t)(place - other) > 0;
}

// A region outside all calls has no place, and is never left.
static size_t bottom(const CallThread *thread)
{
    size_t depth = 0;
    while (depth < thread->open.count && is_region(&thread->open.items[depth]))
        depth++;
    return depth;
}

static bool is_near(uint32_t place, uint32_t other)
{
    return place - other + ABOVE_ANY_CALLER < 2 * ABOVE_ANY_CALLER;
}

// Without the calls on a stack that lies higher, and that longjmp has left for this one.
static size_t depth_on_stack(const CallThread *thread, uint32_t place, size_t lowest)
{
    const OpenCall *open = thread->open.items;
    size_t depth = thread->open.count;
    while (depth > lowest && is_above(open[depth - 1].place, place + ABOVE_ANY_CALLER)) {
        if (--depth > lowest && is_near(open[depth - 1].place, place))
            return depth;
    }
    return thread->open.count;
}

// The depth that a new call at this place is made from.
static size_t depth_for(const CallThread *thread, uint32_t place, bool is_tail)
{
    const OpenCall *open = thread->open.items;
    size_t lowest = bottom(thread), depth = depth_on_stack(thread, place, lowest);
    // Far above everything lies another stack, such as a signal handler's.
    bool is_elsewhere = lowest < depth && is_above(place, open[lowest].place + ABOVE_ANY_CALLER);
    for (; depth > lowest && !is_above(open[depth - 1].place + is_tail, place); depth--)
        if (is_elsewhere && is_above(place, open[depth - 1].place + ABOVE_ANY_CALLER))
            break;
    return depth;
}

// A tail call is shown beneath its caller, unless that would pile up without end.
static Error *shorten_tail_chain(CallThread *thread, OpenCall *call)
{
    const OpenCall *open = thread->open.items;
    size_t first = thread->open.count, depth = first;
    for (; first && open[first - 1].place == call->place && !is_region(&open[first - 1]); first--)
        if (open[first - 1].function == call->function)
            depth = first - 1;
    depth = SMALLER(depth, first + LONGEST_TAIL_CHAIN - 1);
    call->flags = depth > first ? OPEN_IS_TAIL : 0;
    while (thread->open.count > depth)
        TRY(pop(thread, TRACE_OP_RETURN, (Bytes){0}));
    return NULL;
}

// Where a library is traced too, a call into it would count twice.
static bool continues_import(const CallThread *thread, const OpenCall *last, const OpenCall *call)
{
    const CallFunction *all = thread->log->functions.all.items;
    return last->place == call->place && all[call->function].kind == TRACE_FUNCTION_CODE &&
           all[last->function].kind == TRACE_FUNCTION_IMPORT &&
           all[last->function].name == all[call->function].name;
}

static Error *enter(CallThread *thread, CallEventKind kind, OpenCall call, Bytes values)
{
    TRY(leave_until(thread, depth_for(thread, call.place, kind != CALL_ENTER)));
    if (kind == CALL_ENTER_TAIL && thread->open.count &&
        continues_import(thread, vector_last(&thread->open), &call))
        return NULL;
    if (kind == CALL_ENTER_UNTIMED) {
        OpenCall last = thread->untimed;
        thread->untimed = call;
        if (last.function && continues_import(thread, &last, &call))
            return NULL;
    }
    if (kind == CALL_ENTER_TAIL)
        TRY(shorten_tail_chain(thread, &call));
    size_t depth = thread->open.count;
    TRY(push(thread, call, values));
    return kind == CALL_ENTER_UNTIMED && thread->open.count > depth
               ? pop(thread, TRACE_OP_RETURN, (Bytes){0})
               : NULL;
}

// Opens again the parked call at this place, and those that were left around it.
static Error *take_up(CallThread *thread, uint32_t place)
{
    AUTO_VECTOR VECTOR(ParkedCall) chain = {0};
    ParkedCall parked = {.caller_place = place, .has_caller = true};
    while (parked.has_caller &&
           table_take(thread->parked, &(uint32_t){parked.caller_place}, &parked))
        TRY(vector_push(&chain, parked));
    while (chain.count) {
        parked = chain.items[--chain.count];
        TRY(push(thread, (OpenCall){parked.place, parked.function, OPEN_IS_RESUMED}, (Bytes){0}));
    }
    return NULL;
}

// One more than the index of the innermost call at this place, or 0.
static size_t find_call(const CallThread *thread, uint32_t place)
{
    size_t depth = thread->open.count;
    const OpenCall *open = thread->open.items;
    while (depth && (open[depth - 1].place != place || is_region(&open[depth - 1])))
        depth--;
    return depth;
}

static Error *reopen_regions(CallThread *thread, const IdVector *regions)
{
    for (size_t i = regions->count; i-- > 0;) {
        TRY(push(thread,
                 (OpenCall){innermost_place(thread), regions->items[i],
                            OPEN_IS_REGION | OPEN_IS_RESUMED},
                 (Bytes){0}));
    }
    return NULL;
}

// The runtime takes a result as the first of a chain of tail calls has it. The others return the
// same, and can show it if it is of their kind.
static bool shares_result(const CallThread *thread)
{
    const CallFunction *all = thread->log->functions.all.items;
    const OpenCall *last = vector_last(&thread->open), *first = last;
    while (first > thread->open.items && (first->flags & (OPEN_IS_TAIL | OPEN_IS_REGION)))
        first--;
    return all[first->function].result_kind == all[last->function].result_kind;
}

static Error *come_back(CallThread *thread, uint32_t place, Bytes value)
{
    if (!find_call(thread, place))
        TRY(take_up(thread, place));
    size_t depth = find_call(thread, place);
    if (!depth)
        return NULL;
    while (depth < thread->open.count && is_region(&thread->open.items[depth]))
        depth++;
    TRY(leave_until(thread, depth));
    // A region may begin in a function, such as a constructor, and outlast it.
    AUTO_VECTOR IdVector regions = {0};
    for (bool is_done = false; !is_done && thread->open.count;) {
        const OpenCall *call = vector_last(&thread->open);
        is_done = !(call->flags & (OPEN_IS_TAIL | OPEN_IS_REGION));
        if (is_region(call))
            TRY(vector_push(&regions, call->function));
        TRY(pop(thread, is_region(call) ? TRACE_OP_UNFINISHED : TRACE_OP_RETURN,
                is_done || (value.size && shares_result(thread)) ? value : (Bytes){0}));
    }
    return reopen_regions(thread, &regions);
}

static Error *read_one(CallThread *thread, const CallEvent *event, uint64_t time)
{
    thread->time = LARGER(thread->time, time);
    TRY(forget_syscall(thread));
    CallEventKind kind = (uint8_t)event->tag;
    OpenCall call = {event->place, event->tag >> TAG_FUNCTION_SHIFT};
    Bytes values = buffer_bytes(&thread->next_values);
    buffer_clear(&thread->next_values);
    if (kind == CALL_RETURN)
        return come_back(thread, call.place, values);
    bool is_known = call.function && call.function < thread->log->functions.all.count;
    return is_known ? enter(thread, kind, call, values) : NULL;
}

// A hook that a signal has interrupted publishes its event only after the handler's, some of which
// may have been read by then. It belongs outside those.
static Error *read_in_other_ring(CallThread *thread, const CallEvent *event, uint64_t time)
{
    size_t depth = thread->open.count;
    while (depth && thread->open.items[depth - 1].time > time)
        depth--;
    AUTO_VECTOR OpenCalls later = {0};
    TRY(set_aside(thread, depth, &later));
    TRY(read_one(thread, event, time));
    return put_back(thread, &later);
}

INLINED uint8_t *put_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)value | 0x80;
    *at = (uint8_t)value;
    return at + 1;
}

// Takes the calls and returns that need no thought, which is nearly all. Gives the first other one.
static const CallEvent *read_plain(CallThread *thread, const CallEvent *event,
                                   const CallEvent *last, const TickClock *shared_clock,
                                   uint64_t end)
{
    const TickClock clock = *shared_clock;
    const uint32_t *written = thread->log->functions.written.items;
    size_t function_count = thread->log->functions.written.count, entries = 0;
    uint8_t *op = thread->ops.bytes.items + thread->ops.bytes.count;
    uint8_t *gap = thread->gaps.bytes.items + thread->gaps.bytes.count;
    OpenCall *outermost = thread->open.items, *top = vector_last(&thread->open);
    uint64_t previous = thread->written_time;
    for (; event < last; event++) {
        __builtin_prefetch(event + 64);
        const volatile CallEvent *shared = event;
        uint32_t tag = shared->tag, place = shared->place, function = tag >> TAG_FUNCTION_SHIFT;
        uint64_t time = tick_clock_time(&clock, shared->ticks);
        if (time >= end)
            break;
        time = LARGER(time, previous);
        if ((uint8_t)tag == CALL_ENTER && function < function_count && written[function] &&
            top->place - place - 1 < ABOVE_ANY_CALLER) {
            *++top = (OpenCall){place, function, 0, 0, time};
            op = put_varint(op, TRACE_OP_ENTER + 2 * (uint64_t)(written[function] - 1));
            entries++;
        } else if (tag == CALL_RETURN && top->place == place && !top->flags && top > outermost) {
            top--;
            *op++ = TRACE_OP_RETURN;
        } else {
            break;
        }
        gap = put_varint(gap, time - previous);
        previous = time;
    }
    thread->ops.bytes.count = (size_t)(op - thread->ops.bytes.items);
    thread->gaps.bytes.count = (size_t)(gap - thread->gaps.bytes.items);
    thread->open.count = thread->written_depth = (size_t)(top + 1 - outermost);
    thread->time = thread->written_time = previous;
    thread->log->count += entries;
    return event;
}

static bool may_read_plain(const CallThread *thread)
{
    const CallLog *log = thread->log;
    return thread->open.count && thread->open.count < MOST_OPEN && !is_in_syscall(thread) &&
           buffer_size(&thread->gaps) && thread->written_depth == thread->open.count &&
           !buffer_size(&thread->next_values) && !log->least_time && !is_paused(thread) &&
           log->functions.segment == log->sink->segment;
}

Error *call_pairing_read(CallThread *thread, const void *ring, Bytes records,
                         const TickClock *clock, uint64_t end, size_t *used)
{
    enum { AT_ONCE = 4096, LONGEST_OP = 5, LONGEST_GAP = 10 };
    const CallEvent *first = (const CallEvent *)records.data, *at = first;
    const CallEvent *last = first + SMALLER(records.size / sizeof *first, AT_ONCE);
    if (at < last && thread->ring && thread->ring != ring) {
        CallEvent event = *(const volatile CallEvent *)at++;
        TRY(read_in_other_ring(thread, &event, SMALLER(tick_clock_time(clock, event.ticks), end)));
    }
    thread->ring = ring;
    while (at < last) {
        if (may_read_plain(thread)) {
            size_t count = (size_t)(last - at);
            TRY(vector_reserve(&thread->open, thread->open.count + count));
            TRY(vector_reserve(&thread->ops.bytes, buffer_size(&thread->ops) + count * LONGEST_OP));
            TRY(vector_reserve(&thread->gaps.bytes,
                               buffer_size(&thread->gaps) + count * LONGEST_GAP));
            if ((at = read_plain(thread, at, last, clock, end)) == last)
                break;
        }
        CallEvent event = *(const volatile CallEvent *)at;
        uint64_t time = tick_clock_time(clock, event.ticks);
        // The first has been found to be due, and the drain relies on its going.
        if (at > first && ((uint8_t)event.tag < CALL_ENTER || time >= end))
            break;
        TRY(read_one(thread, &event, SMALLER(time, end)));
        at++;
    }
    *used = (size_t)(at - first) * sizeof *first;
    return call_thread_write_if_full(thread);
}
