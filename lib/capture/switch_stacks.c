#include "capture/switch_stacks.h"

#include "capture/blocked_stack.h"

enum { MOST_IN_A_SECOND = 2000, CALM_SECOND = MOST_IN_A_SECOND / 2 };

void switch_stacks_start(SwitchStacks *stacks, PerfSession *session, uint64_t now)
{
    *stacks = (SwitchStacks){session, .is_on = true, .counted_since = now};
}

void switch_stacks_free(SwitchStacks *stacks)
{
    table_free(&stacks->waits);
}

Error *switch_stacks_unwind(SwitchStacks *stacks, WallLog *log, const RawSample *sample,
                            uint32_t *stack)
{
    Sink *sink = log->sink;
    *stack = 0;
    stacks->has_strays |= !stacks->is_on;
    if (!sample->user.copy.size || sample->is_foreign || !stacks->is_on)
        return NULL;
    SpaceThread *thread;
    TRY(space_thread(&sink->space, sample->task, &thread));
    TRY(unwinder_walk(&sink->unwinder, thread->process, &sample->user));
    // Inside exec, the registers are still those of the program that is gone.
    if (!sink->unwinder.frames.items->mapping)
        return NULL;
    TraceMarker cut = sink_cut_of_walk(sink->unwinder.end, true);
    return blocked_stack_keep(log, thread->process, sample->task.time, cut, stack);
}

Error *switch_stacks_add_leaf(const SwitchStacks *stacks, WallLog *log, WallState state,
                              uint32_t *stack)
{
    const KnownWait *known = table_find(&stacks->waits, stack);
    TraceMarker leaf = state == WALL_RUNNABLE ? TRACE_LEAF_RUNNABLE
                       : known                ? known->leaf
                                              : TRACE_LEAF_BLOCKED;
    return blocked_stack_add_leaf(log, leaf, stack);
}

Error *switch_stacks_learn(SwitchStacks *stacks, const WallLog *log, uint32_t copied, uint32_t read)
{
    if (!copied || !read)
        return NULL;
    LastingNode leaf = log->stacks.nodes.items[read - 1];
    uint32_t stack = (uint32_t)leaf.parent;
    if (log->stacks.nodes.items[copied - 1].parent != stack)
        return NULL;
    KnownWait *known;
    TRY(table_put(&stacks->waits, &stack, &known));
    known->leaf = (TraceMarker)leaf.frame.offset;
    return NULL;
}

void switch_stacks_regulate(SwitchStacks *stacks, uint64_t now)
{
    bool was_on = stacks->is_on, is_over = now - stacks->counted_since >= NS_PER_SECOND;
    if (stacks->has_lost || stacks->switches > MOST_IN_A_SECOND)
        stacks->is_on = false;
    else if (is_over && stacks->switches < CALM_SECOND)
        stacks->is_on = true;
    if (is_over) {
        stacks->switches = 0;
        stacks->has_lost = false;
        stacks->counted_since = now;
    }
    if (stacks->is_on != was_on || stacks->has_strays)
        perf_session_enable(stacks->session, RING_SWITCH_STACKS, stacks->is_on);
    stacks->has_strays = false;
}
