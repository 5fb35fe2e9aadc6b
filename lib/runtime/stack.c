#include "runtime/stack.h"

#include "runtime/rule_cache.h"
#include "runtime/stack_bounds.h"
#include "runtime/thunks.h"

typedef struct {
    StackEvent *event;
    StackBounds bounds;
    uint64_t hash;
    QuickKind last_rule;
} Walk;

static uint64_t word_at(uint64_t address)
{
    uint64_t word;
    __builtin_memcpy(&word, as_pointer(address), sizeof word);
    return word;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9e3779b97f4a7c15u;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

INLINED bool can_read_up_to(StackBounds *bounds, uint64_t end)
{
    if (LIKELY(end <= bounds->end))
        return true;
    StackBounds wider = *bounds; // so that the bounds can stay in registers
    bool is_readable = stack_bounds_extend(&wider, end);
    *bounds = wider;
    return is_readable;
}

INLINED bool step(QuickRule rule, StackBounds *bounds, Caller *at)
{
    uint32_t shape = quick_shape(rule);
    uint64_t cfa =
        (quick_kind(rule) == QUICK_FROM_SP ? at->sp : at->fp) + shape_cfa_distance(shape);
    uint64_t fp_distance = shape_fp_distance(shape), return_distance = shape_return_distance(shape);
    if (UNLIKELY(cfa < at->sp + return_distance || !can_read_up_to(bounds, cfa)))
        return false;
    // A slot below the stack pointer has been popped, and the register holds its value again.
    if (fp_distance && cfa - fp_distance >= at->sp)
        at->fp = word_at(cfa - fp_distance);
    at->pc = real_return_address(without_signature(word_at(cfa - return_distance)));
    at->sp = cfa;
    return true;
}

// The next step need not wait for this one's return address to be loaded and looked up: the rule
// that was last used at the same stack pointer nearly always holds again.
INLINED QuickRule find_rule(RecentRule *recent_rules, uint64_t sp, uint64_t address,
                            uint32_t generation)
{
    RecentRule *recent = &recent_rules[sp / 16 % RING_RECENT_RULES];
    if (LIKELY(recent->address == address && recent->generation == generation))
        return recent->rule;
    QuickRule rule = generation & RULE_UNLOADING ? QUICK_NEVER : rule_cache_find(address);
    if (rule != QUICK_UNKNOWN)
        *recent = (RecentRule){address, generation, rule};
    return rule;
}

// Fills in all of the event but its header.
INLINED void walk_by_rules(Walk *walk, RingHead *ring, const Caller *caller)
{
    StackEvent *event = walk->event;
    uint32_t generation = atomic_load_explicit(&rule_generation, memory_order_relaxed);
    Caller at = {real_return_address(caller->pc), caller->sp, caller->fp};
    uint64_t hash = generation, address = at.pc - 1, *frame = event->frames;
    StackBounds bounds = stack_bounds_from(at.sp);
    StackEnd end = STACK_TOO_DEEP;
    while (LIKELY(frame < event->frames + STACK_MOST_FRAMES)) {
        QuickRule rule = find_rule(ring->recent_rules, at.sp, address, generation);
        QuickKind kind = quick_kind(rule);
        hash = mix(hash, address);
        if (LIKELY(kind == QUICK_FROM_SP || kind == QUICK_FROM_FP)) {
            *frame++ = address;
            bool has_stepped = step(rule, &bounds, &at);
            address = at.pc - 1;
            if (LIKELY(has_stepped && at.pc))
                continue;
            end = has_stepped ? STACK_WHOLE : STACK_BROKEN;
        } else if (kind == QUICK_OUTERMOST) {
            *frame++ = address;
            end = STACK_WHOLE;
        } else if (kind != QUICK_SIGNAL) {
            walk->last_rule = kind;
            end = STACK_GOES_ON;
        } else if (can_read_up_to(&bounds, at.sp + SIGNAL_FRAME_SIZE)) {
            *frame++ = at.pc; // nothing called the handler: it returns to the start of a function
            at = caller_of_signal(as_pointer(at.sp + SIGNAL_CONTEXT_AT));
            address = at.pc;
            bounds = stack_bounds_from(at.sp);
            continue;
        } else {
            end = STACK_BROKEN;
        }
        break;
    }
    event->frame_count = (uint32_t)(frame - event->frames);
    event->generation = generation;
    event->end = end;
    event->pc_is_exact = address == at.pc;
    event->pc = at.pc;
    event->sp = at.sp;
    event->fp = at.fp;
    __builtin_memcpy(event->link, at.link, sizeof at.link);
    walk->bounds = bounds;
    walk->hash = hash + end;
}

static void add_event(Message *message, StackEvent *event, uint16_t slot, size_t copy_size)
{
    size_t size = sizeof *event + event->frame_count * sizeof *event->frames + copy_size;
    message_add(message, (Event){EVENT_STACK, 0, slot, (uint32_t)size, message_ticks(message)});
}

INLINED uint16_t send_unless_known(Message *message, StackEvent *event, uint64_t hash)
{
    uint16_t slot = hash % RING_KNOWN_STACKS;
    uint64_t *known = &message->channel->ring->known_stacks[slot];
    if (UNLIKELY(*known != hash || !hash)) {
        add_event(message, event, slot, 0);
        *known = hash;
    }
    return slot;
}

static void send_with_copy(Message *message, const Walk *walk)
{
    StackEvent *event = walk->event;
    uint64_t size = walk->bounds.end - event->sp;
    if (size > STACK_LARGEST_COPY)
        size = STACK_LARGEST_COPY;
    size = stack_readable_size(event->sp, size) & ~UINT64_C(7);
    // Not memcpy, which a sanitizer would check against the frames' red zones.
    volatile uint64_t *copy = event->frames + event->frame_count;
    for (uint64_t offset = 0; offset < size; offset += sizeof *copy)
        *copy++ = word_at(event->sp + offset);
    add_event(message, event, STACK_SLOT_ONCE, size);
}

// The frame that has no quick rule may keep its return address in a register, as OCaml's glue does
// on arm64. The frames before it have saved that, so the recorder must walk those too.
static void start_copy_at(const Caller *caller, StackEvent *event)
{
    if (!LINK_REGISTERS || event->pc_is_exact || event->sp - caller->sp > STACK_LARGEST_COPY / 8)
        return;
    event->frame_count = 0;
    event->pc = real_return_address(caller->pc);
    event->sp = caller->sp;
    event->fp = caller->fp;
}

NOT_INLINED static bool send_the_slow_way(Message *message, const Caller *caller, uint16_t *slot)
{
    Walk *walk = &(Walk){0};
    for (uint32_t asked_at = UINT32_MAX;;) {
        rule_cache_take_replies(message->channel->ring);
        walk->event = (StackEvent *)message->next;
        walk_by_rules(walk, message->channel->ring, caller);
        StackEvent *event = walk->event;
        if (event->end != STACK_GOES_ON) {
            *slot = send_unless_known(message, event, walk->hash);
            return true;
        }
        // Where a copy cannot hold the rest, it is worth waiting for the rules.
        bool is_enough = walk->bounds.is_top && walk->bounds.end - event->sp <= STACK_LARGEST_COPY;
        bool has_advanced = asked_at == UINT32_MAX || event->frame_count > asked_at;
        if (is_enough || walk->last_rule != QUICK_UNKNOWN || !has_advanced)
            break;
        asked_at = event->frame_count;
        event->end = STACK_QUESTION;
        send_with_copy(message, walk);
        if (!channel_await_recorder(message))
            return false;
    }
    start_copy_at(caller, walk->event);
    send_with_copy(message, walk);
    *slot = STACK_SLOT_ONCE;
    return true;
}

bool stack_send(Message *message, const Caller *caller, uint16_t *slot)
{
    Walk walk = {(StackEvent *)message->next};
    walk_by_rules(&walk, message->channel->ring, caller);
    if (UNLIKELY(walk.event->end == STACK_GOES_ON))
        return send_the_slow_way(message, caller, slot);
    *slot = send_unless_known(message, walk.event, walk.hash);
    return true;
}

uint16_t stack_send_given(Message *message, void *const *frames, size_t count)
{
    StackEvent *event = (StackEvent *)message->next;
    *event = (StackEvent){.end = count > STACK_MOST_FRAMES ? STACK_TOO_DEEP
                                 : count                   ? STACK_WHOLE
                                                           : STACK_BROKEN};
    uint64_t hash = atomic_load(&rule_generation);
    for (; event->frame_count < count && event->frame_count < STACK_MOST_FRAMES; frames++) {
        event->frames[event->frame_count++] = (uint64_t)*frames - 1;
        hash = mix(hash, (uint64_t)*frames - 1);
    }
    return send_unless_known(message, event, hash + event->end);
}
