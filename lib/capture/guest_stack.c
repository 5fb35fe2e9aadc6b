#include "capture/guest_stack.h"

#include "base/cursor.h"

static QuickRule quicken(const Rules *rules, const Rule *rule)
{
    if (rule->kind == RULE_OUTERMOST)
        return QUICK_OUTERMOST;
    if (rule->kind == RULE_GENERAL)
        return rules->rows.items[rule->general].is_signal_frame ? QUICK_SIGNAL : QUICK_NEVER;
    const SimpleRule *simple = &rule->simple;
    if (rule->kind != RULE_SIMPLE || rule->hint >= HINT_SWITCHES_STACK ||
        (simple->cfa_register != REGISTER_SP && simple->cfa_register != REGISTER_FP))
        return QUICK_NEVER;
    return quick_rule(simple->cfa_register == REGISTER_SP ? QUICK_FROM_SP : QUICK_FROM_FP,
                      simple->cfa_offset, -simple->return_offset,
                      -simple->saved_offsets[saved_index(REGISTER_FP)]);
}

static Error *reply(Unwinder *unwinder, const SpaceProcess *process, RingHead *ring,
                    uint32_t generation)
{
    uint32_t written = ring->replies_written, read = ring->replies_read;
    VECTOR_EACH (frame, &unwinder->frames) {
        if (written - read >= RING_REPLIES)
            break;
        if (frame > unwinder->frames.items && frame->address == frame[-1].address)
            continue;
        RuleReply answer = {frame->address, generation, QUICK_NEVER};
        if (frame->mapping) {
            const Rule *rule;
            TRY(rules_find(&unwinder->rules, frame->mapping->image,
                           mapping_offset(frame->mapping, frame->address), &rule));
            answer.rule = quicken(&unwinder->rules, rule);
            // Where the copy ends inside the signal's frame, it is still taken for a return
            // address.
            if (rule->kind == RULE_NONE && bare_returns_from_signal(process, frame->address + 1))
                answer.address++;
            if (rule->kind == RULE_NONE && bare_returns_from_signal(process, answer.address))
                answer.rule = QUICK_SIGNAL;
        }
        // The unwinder gives a trampoline's own address, but it is met as a return address.
        answer.address -= answer.rule == QUICK_SIGNAL;
        ring->replies[written++ % RING_REPLIES] = answer;
    }
    ring->replies_written = written;
    return NULL;
}

static Error *unwind_copy(Sink *sink, const SpaceProcess *process, const StackEvent *event,
                          Bytes copy)
{
    SampledStack sample = {
        .registers.known =
            REGISTER_BIT(REGISTER_PC) | REGISTER_BIT(REGISTER_SP) | REGISTER_BIT(REGISTER_FP),
        .copy = {event->sp, copy.size, copy.data},
        .is_in_call = !event->pc_is_exact,
    };
    sample.registers.values[REGISTER_PC] = event->pc;
    sample.registers.values[REGISTER_SP] = event->sp;
    sample.registers.values[REGISTER_FP] = event->fp;
    if (LINK_REGISTERS && event->pc_is_exact) {
        memcpy(&sample.registers.values[REGISTER_LINK], event->link, sizeof event->link);
        sample.registers.known |= REGISTER_BIT(REGISTER_LINK);
    }
    return unwinder_walk(&sink->unwinder, process, &sample);
}

static Error *add_frame(Sink *sink, LastingStacks *stacks, const SpaceProcess *process,
                        UnwoundFrame frame, uint64_t time)
{
    // The runtime stands between a function and its caller where it wraps one, as for dlclose.
    if (mapping_is_runtime(frame.mapping))
        return NULL;
    PlacedFrame placed;
    TRY(sink_place_frame(sink, process, frame, time, &placed));
    return vector_push(&stacks->frames, placed);
}

static TraceMarker reason_for_cut(StackEnd end, WalkEnd walk_end)
{
    if (end != STACK_GOES_ON)
        return end == STACK_WHOLE      ? 0
               : end == STACK_TOO_DEEP ? TRACE_CUT_TOO_DEEP
                                       : TRACE_CUT_NO_RULE;
    static const TraceMarker reasons[] = {[WALK_BEYOND_COPY] = TRACE_CUT_TOO_DEEP,
                                          [WALK_OTHER_STACK] = TRACE_CUT_OTHER_STACK,
                                          [WALK_NO_RULE] = TRACE_CUT_NO_RULE};
    return reasons[walk_end];
}

Error *guest_stack_read(Sink *sink, LastingStacks *stacks, TaskMoment task, RingHead *ring,
                        Bytes record, uint32_t *stack)
{
    StackEvent event = {.end = STACK_BROKEN};
    Cursor rest = cursor_over(record);
    if (cursor_bytes(&rest, sizeof event).size)
        memcpy(&event, record.data, sizeof event);
    Cursor frames = cursor_over(cursor_bytes(&rest, event.frame_count * sizeof(uint64_t)));
    SpaceThread *thread;
    TRY(space_thread(&sink->space, task, &thread));
    const SpaceProcess *process = thread->process;
    if (event.end == STACK_GOES_ON || event.end == STACK_QUESTION) {
        TRY(unwind_copy(sink, process, &event, cursor_bytes(&rest, cursor_left(&rest))));
        TRY(reply(&sink->unwinder, process, ring, event.generation));
    }
    if (event.end == STACK_QUESTION)
        return NULL;

    stacks->frames.count = 0;
    for (Mapping *mapping = NULL; cursor_left(&frames);) {
        uint64_t address = cursor_u64(&frames);
        if (!mapping || address < mapping->start || address >= mapping->end)
            mapping = space_find_mapping(process, address);
        TRY(add_frame(sink, stacks, process, (UnwoundFrame){mapping, address}, task.time));
    }
    if (event.end == STACK_GOES_ON)
        VECTOR_EACH (frame, &sink->unwinder.frames)
            TRY(add_frame(sink, stacks, process, *frame, task.time));
    TraceMarker cut = reason_for_cut(event.end, sink->unwinder.end);
    if (cut || !stacks->frames.count)
        TRY(vector_push(&stacks->frames, placed_marker(cut ? cut : TRACE_CUT_NO_RULE)));
    return lasting_stacks_add(stacks, stack);
}
