#include "capture/blocked_stack.h"

#include <errno.h>

#include "base/file.h"
#include "capture/wait_kinds.h"

enum { FIRST_COPY = 8 << 10, COPY_GROWTH = 8, LARGEST_COPY = 256 << 20, KEPT_COPY = 1 << 20 };

void blocked_reader_free(BlockedReader *reader)
{
    vector_free(&reader->memory);
}

static BlockedResult read_call(TaskMoment task, ProcCall *call, Registers *registers)
{
    int failure = proc_read_call(task.tid, call);
    if (failure == EAGAIN)
        return BLOCKED_IS_RUNNING;
    if (failure)
        return failure == ENOENT || failure == ESRCH ? BLOCKED_IS_GONE : BLOCKED_IS_HIDDEN;
    register_set(registers, REGISTER_SP, call->sp);
    register_set(registers, REGISTER_PC, call->pc);
    return call->sp ? BLOCKED_READ : BLOCKED_IS_GONE;
}

// Most stacks are short, so the copy grows only while the walk runs off its end.
static Error *walk(BlockedReader *reader, Unwinder *unwinder, const SpaceThread *thread,
                   SampledStack *stack, TraceMarker *cut)
{
    StackCopy *copy = &stack->copy;
    copy->address = stack->registers.values[REGISTER_SP];
    for (size_t size = FIRST_COPY;; size *= COPY_GROWTH) {
        TRY(vector_reserve(&reader->memory, size));
        copy->bytes = reader->memory.items;
        copy->size = proc_read_memory(thread->tid, copy->address, reader->memory.items, size);
        TRY(unwinder_walk(unwinder, thread->process, stack));
        WalkEnd end = unwinder->end;
        bool has_more = copy->size == size && end != WALK_WHOLE && end != WALK_NO_RULE;
        *cut = end == WALK_WHOLE         ? 0
               : has_more                ? TRACE_CUT_TOO_DEEP
               : end == WALK_OTHER_STACK ? TRACE_CUT_OTHER_STACK
                                         : TRACE_CUT_NO_RULE;
        if (!has_more || size >= LARGEST_COPY)
            return NULL;
    }
}

Error *blocked_stack_keep(WallLog *log, const SpaceProcess *process, uint64_t time, TraceMarker cut,
                          uint32_t *stack)
{
    VECTOR_EACH (frame, &log->sink->unwinder.frames) {
        PlacedFrame placed;
        TRY(sink_place_frame(log->sink, process, *frame, time, &placed));
        TRY(vector_push(&log->stacks.frames, placed));
    }
    if (cut)
        TRY(vector_push(&log->stacks.frames, placed_marker(cut)));
    return lasting_stacks_add(&log->stacks, stack);
}

Error *blocked_stack_add_leaf(WallLog *log, TraceMarker leaf, uint32_t *stack)
{
    return lasting_stacks_extend(&log->stacks, placed_marker(leaf), stack);
}

static Error *warn_of_refusal(BlockedReader *reader, Sink *sink, uint32_t pid)
{
    if (reader->has_warned)
        return NULL;
    reader->has_warned = true;
    bool is_yama = file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0) > 0;
    return sink_warn(sink,
                     "the blocked threads of process %u may not be read, so their waits are under "
                     "[stack not seen]; record as root%s",
                     pid, is_yama ? ", or run 'sudo sysctl kernel.yama.ptrace_scope=0'" : "");
}

Error *blocked_stack_read(BlockedReader *reader, WallLog *log, TaskMoment task,
                          BlockedResult *result, uint32_t *stack)
{
    Sink *sink = log->sink;
    ProcCall call = {0};
    SampledStack sampled = {.is_fresh = true, .lacks_registers = true};
    *stack = 0;
    *result = read_call(task, &call, &sampled.registers);
    // A process that is ending has lost its memory, and with that its files in /proc go to root.
    if (*result == BLOCKED_IS_HIDDEN && !proc_read_resident(task.tid))
        *result = BLOCKED_IS_GONE;
    if (*result != BLOCKED_READ)
        return *result == BLOCKED_IS_HIDDEN ? warn_of_refusal(reader, sink, task.pid) : NULL;
    SpaceThread *thread;
    TRY(space_thread(&sink->space, task, &thread));
    TraceMarker cut;
    TRY(walk(reader, &sink->unwinder, thread, &sampled, &cut));
    if (reader->memory.capacity > KEPT_COPY)
        vector_free(&reader->memory);
    TRY(blocked_stack_keep(log, thread->process, task.time, cut, stack));
    // A 32-bit program numbers its calls differently.
    bool is_foreign = (call.sp | call.pc) <= UINT32_MAX;
    return blocked_stack_add_leaf(log, is_foreign ? TRACE_LEAF_BLOCKED : wait_kind_of(&call),
                                  stack);
}
