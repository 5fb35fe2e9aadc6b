#include "profile/sequence.h"

enum {
    MOST_WAITING_LINES = 1024,
    EVENTS_BETWEEN_PAUSES = 1 << 18,
    MOST_OPEN_ARGUMENTS = 64 << 20, // bytes; deeper calls go without
};

typedef struct {
    Call call;
    uint32_t focus;   // the bits gathered from the root down to here
    uint32_t level;   // of its line
    uint32_t counted; // the levels down to here that count against the depth
    uint32_t slot;    // its place in the queue until its line is settled, or NO_ID
    uint32_t arguments_at, arguments_size;
    bool is_hidden;
    bool is_wanted; // for its own sake, and not only as the way to another
} OpenCall;

typedef struct {
    VECTOR(OpenCall) open;
    Buffer arguments;
    size_t opened;         // how many of the open calls have had their opening lines
    uint32_t dropped_from; // the depth from which calls are dropped, or 0 for none
    LastStack last;
} Lane;

typedef enum { SLOT_DEAD, SLOT_WAITING, SLOT_READY } SlotState;

typedef struct {
    SlotState state;
    uint32_t lane, index; // of the open call, while it waits
    size_t values_at;     // when it is ready; the line's own pointers are set as it leaves
    CallLine line;
} Slot;

struct Sequence {
    EventStream *events;
    const CallRules *rules;
    SequenceOptions options;
    VECTOR(Lane) lanes;
    VECTOR(Slot) queue;
    size_t head, live_slots, open_arguments;
    Buffer values; // of the lines in the queue
    uint64_t time;
    uint32_t events_since_pause;
    bool has_ended;
};

Error *sequence_open(EventSource *source, const CallRules *rules, const SequenceOptions *options,
                     Sequence **sequence)
{
    TRY(ALLOCATE(sequence, 1));
    **sequence = (Sequence){.rules = rules, .options = *options};
    TRY(vector_resize(&(*sequence)->lanes, source->lane_count));
    return events_open(source, options->range, &(*sequence)->events);
}

void sequence_release(Sequence **released)
{
    Sequence *sequence = TAKE(*released);
    if (!sequence)
        return;
    events_release(&sequence->events);
    VECTOR_EACH (lane, &sequence->lanes) {
        vector_free(&lane->open);
        buffer_free(&lane->arguments);
        vector_free(&lane->last.functions);
    }
    vector_free(&sequence->lanes);
    vector_free(&sequence->queue);
    buffer_free(&sequence->values);
    free(sequence);
}

Error *sequence_copy(const Sequence *sequence, Sequence **made, size_t *size)
{
    TRY(ALLOCATE(made, 1));
    Sequence *copy = *made;
    *copy = *sequence;
    copy->events = NULL;
    copy->lanes = (typeof(copy->lanes)){0};
    copy->queue = (typeof(copy->queue)){0};
    copy->values = (Buffer){0};
    TRY(sequence->events->source->type->copy(sequence->events, &copy->events, size));
    TRY(vector_copy(&copy->queue, &sequence->queue));
    TRY(vector_copy(&copy->values.bytes, &sequence->values.bytes));
    TRY(vector_resize(&copy->lanes, sequence->lanes.count));
    *size += vector_bytes(&copy->queue) + buffer_size(&copy->values) + vector_bytes(&copy->lanes);
    for (size_t i = 0; i < copy->lanes.count; i++) {
        const Lane *from = &sequence->lanes.items[i];
        Lane *to = &copy->lanes.items[i];
        *to = (Lane){.opened = from->opened,
                     .dropped_from = from->dropped_from,
                     .last = {from->last.time, from->last.thread, from->last.depth}};
        TRY(vector_copy(&to->open, &from->open));
        TRY(vector_copy(&to->arguments.bytes, &from->arguments.bytes));
        TRY(vector_copy(&to->last.functions, &from->last.functions));
        *size += vector_bytes(&to->open) + buffer_size(&to->arguments) +
                 vector_bytes(&to->last.functions);
    }
    return NULL;
}

const LastStack *sequence_last_stack(const Sequence *sequence, uint32_t lane)
{
    return &sequence->lanes.items[lane].last;
}

static Error *take_slot(Sequence *sequence, Lane *lane, OpenCall *open)
{
    TRY(vector_reserve(&sequence->queue, sequence->queue.count + 1));
    open->slot = (uint32_t)sequence->queue.count++;
    Slot *slot = &sequence->queue.items[open->slot];
    slot->state = SLOT_WAITING;
    slot->lane = open->call.lane;
    slot->index = (uint32_t)(open - lane->open.items);
    sequence->live_slots++;
    return NULL;
}

static void give_up_slot(Sequence *sequence, OpenCall *open)
{
    if (open->slot == NO_ID)
        return;
    sequence->queue.items[open->slot].state = SLOT_DEAD;
    sequence->queue.count -= open->slot + 1 == sequence->queue.count;
    sequence->live_slots--;
    open->slot = NO_ID;
}

// `exit` is NULL for an opening line.
static Error *settle(Sequence *sequence, Lane *lane, OpenCall *open, CallLineKind kind,
                     const Event *exit)
{
    if (open->slot == NO_ID)
        TRY(take_slot(sequence, lane, open));
    Slot *slot = &sequence->queue.items[open->slot];
    open->slot = NO_ID;
    slot->state = SLOT_READY;
    slot->values_at = buffer_size(&sequence->values);
    slot->line = (CallLine){kind, open->level, open->counted, open->call};
    if (kind != LINE_CLOSE && open->arguments_size) {
        slot->line.arguments.size = open->arguments_size;
        buffer_put(&sequence->values, lane->arguments.bytes.items + open->arguments_at,
                   open->arguments_size);
    }
    if (exit) {
        slot->line.end = exit->time;
        slot->line.outcome = exit->outcome;
        slot->line.result.size = exit->values.size;
        if (exit->values.size)
            buffer_put(&sequence->values, exit->values.data, exit->values.size);
    }
    return buffer_check(&sequence->values);
}

// Gives the outermost `count` open calls their opening lines.
static Error *open_callers(Sequence *sequence, Lane *lane, size_t count)
{
    bool is_late = false;
    for (; lane->opened < count; lane->opened++) {
        OpenCall *open = &lane->open.items[lane->opened];
        if (open->is_hidden)
            continue;
        // A call that lost its place goes to the back, and its callees must not come before it.
        if (open->slot == NO_ID && !is_late) {
            is_late = true;
            for (size_t i = lane->open.count; i-- > lane->opened;)
                give_up_slot(sequence, &lane->open.items[i]);
        }
        TRY(settle(sequence, lane, open, LINE_OPEN, NULL));
    }
    return NULL;
}

static Error *keep_arguments(Sequence *sequence, Lane *lane, OpenCall *open, Bytes values)
{
    if (!values.size || sequence->open_arguments > MOST_OPEN_ARGUMENTS)
        return NULL;
    open->arguments_size = (uint32_t)values.size;
    sequence->open_arguments += values.size;
    buffer_put(&lane->arguments, values.data, values.size);
    return buffer_check(&lane->arguments);
}

static Error *enter(Sequence *sequence, Lane *lane, const Event *event)
{
    static const OpenCall outside = {.is_hidden = true};
    const CallRules *rules = sequence->rules;
    const SequenceOptions *options = &sequence->options;
    uint32_t marks = rules->by_function[event->call.function];
    if (marks & CALL_IS_IGNORED) {
        lane->dropped_from = event->call.depth + 1;
        return NULL;
    }
    TRY(vector_reserve(&lane->open, lane->open.count + 1));
    const OpenCall *caller = lane->open.count ? vector_last(&lane->open) : &outside;
    OpenCall *open = &lane->open.items[lane->open.count++];
    *open = (OpenCall){
        .call = event->call,
        .focus = caller->focus | (marks & rules->whole_focus),
        .level = caller->level + !caller->is_hidden,
        .counted = caller->counted,
        .slot = NO_ID,
        .arguments_at = (uint32_t)buffer_size(&lane->arguments),
        .is_hidden =
            (marks & CALL_IS_HIDDEN) || (options->root && event->call.id < options->root->id),
    };
    if (open->is_hidden)
        return NULL;
    bool is_in_focus = open->focus == rules->whole_focus;
    open->is_wanted = is_in_focus && rules->keeps_thread[event->call.thread];
    open->counted += is_in_focus;
    if (options->depth && open->counted == options->depth)
        lane->dropped_from = event->call.depth + 1;
    TRY(keep_arguments(sequence, lane, open, event->values));
    if (open->is_wanted && !options->min_time)
        TRY(open_callers(sequence, lane, lane->open.count - 1));
    // A thread that is not selected should hold up no other.
    return rules->keeps_thread[event->call.thread] ? take_slot(sequence, lane, open) : NULL;
}

static Error *leave(Sequence *sequence, Lane *lane, const Event *event)
{
    lane->dropped_from = 0;
    if (!lane->open.count || vector_last(&lane->open)->call.id != event->call.id)
        return NULL; // it was ignored
    OpenCall *open = vector_last(&lane->open);
    const SequenceOptions *options = &sequence->options;
    bool is_root = options->root && options->root->id == event->call.id;
    if (lane->opened == lane->open.count) {
        lane->opened--;
        if (!open->is_hidden)
            TRY(settle(sequence, lane, open, LINE_CLOSE, event));
    } else if (open->is_wanted &&
               (event->time - open->call.start >= options->min_time || is_root)) {
        TRY(open_callers(sequence, lane, lane->open.count - 1));
        TRY(settle(sequence, lane, open, LINE_LEAF, event));
    } else {
        give_up_slot(sequence, open);
    }
    sequence->open_arguments -= open->arguments_size;
    lane->arguments.bytes.count = open->arguments_at;
    lane->open.count--;
    sequence->has_ended = is_root;
    return NULL;
}

static Error *add_to_last_stack(LastStack *last, const Event *event)
{
    if (!last->depth)
        last->thread = event->call.thread;
    last->functions.count = SMALLER(last->functions.count, last->depth);
    return last->depth++ < MOST_LAST_CALLS ? vector_push(&last->functions, event->call.function)
                                           : NULL;
}

static Error *read_event(Sequence *sequence)
{
    Event event;
    TRY(events_next(sequence->events, &event));
    sequence->has_ended = event.kind == EVENT_NONE;
    const Call *root = sequence->options.root;
    if (sequence->has_ended || (root && event.call.lane != root->lane))
        return NULL;
    sequence->time = LARGER(sequence->time, event.time);
    Lane *lane = &sequence->lanes.items[event.call.lane];
    if (event.kind == EVENT_EXIT && event.outcome == CALL_UNFINISHED)
        TRY(add_to_last_stack(&lane->last, &event));
    else
        lane->last = (LastStack){event.time, .functions = lane->last.functions};
    if (lane->dropped_from && event.call.depth >= lane->dropped_from)
        return NULL;
    return event.kind == EVENT_ENTRY ? enter(sequence, lane, &event)
                                     : leave(sequence, lane, &event);
}

static Error *stop_waiting(Sequence *sequence, const Slot *slot)
{
    Lane *lane = &sequence->lanes.items[slot->lane];
    OpenCall *open = &lane->open.items[slot->index];
    if (open->is_wanted && sequence->time - open->call.start >= sequence->options.min_time)
        return open_callers(sequence, lane, slot->index + 1);
    give_up_slot(sequence, open);
    return NULL;
}

// Squeezes out the slots that are dead or have left.
static Error *compact(Sequence *sequence)
{
    SCOPED(buffer_free) Buffer old = sequence->values;
    sequence->values = (Buffer){0};
    size_t kept = 0;
    for (size_t i = sequence->head; i < sequence->queue.count; i++) {
        Slot *slot = &sequence->queue.items[i];
        if (slot->state == SLOT_DEAD)
            continue;
        if (slot->state == SLOT_WAITING) {
            sequence->lanes.items[slot->lane].open.items[slot->index].slot = (uint32_t)kept;
        } else {
            size_t at = slot->values_at, size = slot->line.arguments.size + slot->line.result.size;
            slot->values_at = buffer_size(&sequence->values);
            if (size)
                buffer_put(&sequence->values, old.bytes.items + at, size);
        }
        sequence->queue.items[kept++] = *slot;
    }
    sequence->queue.count = kept;
    sequence->head = 0;
    return buffer_check(&sequence->values);
}

static void hand_out(Sequence *sequence, const Slot *slot, CallLine *line)
{
    *line = slot->line;
    if (line->arguments.size || line->result.size) {
        line->arguments.data = sequence->values.bytes.items + slot->values_at;
        line->result.data = line->arguments.data + line->arguments.size;
    }
    sequence->head++;
    sequence->live_slots--;
}

Error *sequence_next(Sequence *sequence, CallLine *line)
{
    for (;;) {
        if (!sequence->live_slots)
            sequence->head = sequence->queue.count = sequence->values.bytes.count = 0;
        else if (sequence->queue.count > 2 * sequence->live_slots + MOST_WAITING_LINES)
            TRY(compact(sequence));
        const Slot *slot = sequence->live_slots ? &sequence->queue.items[sequence->head] : NULL;
        if (slot && slot->state == SLOT_READY) {
            hand_out(sequence, slot, line);
            return NULL;
        }
        if (slot && slot->state == SLOT_DEAD) {
            sequence->head++;
        } else if (slot && sequence->live_slots > MOST_WAITING_LINES) {
            TRY(stop_waiting(sequence, slot));
        } else if (sequence->has_ended || ++sequence->events_since_pause > EVENTS_BETWEEN_PAUSES) {
            sequence->events_since_pause = 0;
            *line = (CallLine){sequence->has_ended ? LINE_END : LINE_PAUSE, .end = sequence->time};
            return NULL;
        } else {
            TRY(read_event(sequence));
        }
    }
}
