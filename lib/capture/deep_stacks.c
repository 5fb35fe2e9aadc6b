#include "capture/deep_stacks.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "capture/ring_plan.h"

enum {
    SAVED_REGISTERS = 256, // at most, below a frame's return address
    FIRST_READ = 1 << 20,
    LARGEST_STACK = 64 << 20,
    MOST_ARMED = 256,
};
static const uint64_t LEAST_PATIENCE = NS_PER_MS, MOST_PATIENCE = 500 * NS_PER_MS;
static const uint64_t IDLE_LIFE = NS_PER_SECOND;

static void disarm(DeepStacks *stacks, DeepStack *stack)
{
    if (stack->frame) {
        close(stack->tripwire);
        stacks->armed_count--;
    }
    buffer_free(&stack->memory);
    vector_free(&stack->callers);
    stack->frame = stack->written_in = 0;
    stack->has_callers = false;
}

void deep_stacks_free(DeepStacks *stacks)
{
    VECTOR_EACH (stack, &stacks->threads)
        disarm(stacks, stack);
    table_free(&stacks->threads);
}

DeepStack *deep_stacks_find(DeepStacks *stacks, TaskMoment task)
{
    DeepStack *stack = stacks->armed_count ? table_find(&stacks->threads, &task.tid) : NULL;
    if (!stack || !stack->frame || task.time <= stack->armed_at)
        return NULL;
    if (task.time < stack->held_at)
        return stack;
    uint64_t now = clock_ns(CLOCK_MONOTONIC), touches;
    if (read(stack->tripwire, &touches, sizeof touches) != sizeof touches || touches) {
        disarm(stacks, stack);
        return NULL;
    }
    stack->held_at = now;
    return stack;
}

StackCopy deep_stack_memory(const DeepStack *stack)
{
    return (StackCopy){stack->memory_start, buffer_size(&stack->memory), stack->memory.bytes.items};
}

// It costs the thread one trap at most: the first touch turns it off.
static int set_tripwire(uint32_t tid, uint64_t address)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof attributes,
        .bp_type = HW_BREAKPOINT_RW,
        .bp_addr = address,
        .bp_len = HW_BREAKPOINT_LEN_8,
        .sample_period = 1,
        .disabled = 1,
        .pinned = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

// An emulator may accept a watchpoint and never fire it.
bool deep_stacks_tripwires_work(void)
{
    static volatile uint64_t bait;
    uint64_t touches = 0;
    int fd = set_tripwire(0, (uint64_t)&bait);
    bait++;
    bool works = fd >= 0 && read(fd, &touches, sizeof touches) == sizeof touches && touches;
    if (fd >= 0)
        close(fd);
    return works;
}

// The reading ends where the stack's mapping does.
static Error *read_outer_stack(DeepStack *stack, uint32_t pid)
{
    typeof(stack->memory.bytes) *bytes = &stack->memory.bytes;
    for (size_t size = FIRST_READ; size <= LARGEST_STACK; size *= 2) {
        TRY(vector_reserve(bytes, size));
        bytes->count += proc_read_memory(pid, stack->memory_start + bytes->count,
                                         bytes->items + bytes->count, size - bytes->count);
        if (bytes->count < size)
            break;
    }
    return NULL;
}

static Error *arm(DeepStacks *stacks, DeepStack *stack, uint32_t pid, FramePlace frame)
{
    disarm(stacks, stack);
    if (!stacks->is_tested)
        stacks->is_impossible = !deep_stacks_tripwires_work();
    stacks->is_tested = true;
    if (stacks->is_impossible || stacks->armed_count == MOST_ARMED ||
        (stack->tripwire = set_tripwire(stack->tid, frame.return_slot)) < 0)
        return NULL;
    stacks->armed_count++;
    stack->frame = frame.address;
    stack->memory_start = frame.return_slot - SAVED_REGISTERS;
    stack->armed_at = stack->held_at = clock_ns(CLOCK_MONOTONIC);
    TRY(read_outer_stack(stack, pid));
    // A coroutine may move to another thread, whose touches the wire does not feel.
    size_t size = buffer_size(&stack->memory);
    if (!size || !proc_stack_is_own(pid, stack->tid, stack->memory_start, size))
        disarm(stacks, stack);
    return NULL;
}

Error *deep_stacks_learn(DeepStacks *stacks, TaskMoment task, FramePlace frame)
{
    DeepStack *stack = table_find(&stacks->threads, &task.tid);
    if (!stack && frame.address && !stacks->is_impossible)
        TRY(table_put(&stacks->threads, &task.tid, &stack));
    if (!stack)
        return NULL;
    bool stays_deep = frame.address && stack->was_cut;
    stack->was_cut = frame.address != 0;
    if (!stays_deep || task.time < stack->next_attempt)
        return NULL;
    // Frames that come and go quickly cannot be caught, so those tries grow rare.
    stack->patience = stack->joined
                          ? LEAST_PATIENCE
                          : SMALLER(LARGER(2 * stack->patience, LEAST_PATIENCE), MOST_PATIENCE);
    stack->joined = 0;
    TRY(arm(stacks, stack, task.pid, frame));
    stack->next_attempt = clock_ns(CLOCK_MONOTONIC) + stack->patience;
    return NULL;
}

void deep_stacks_bridge_holes(uint32_t pid, StackCopy copy)
{
    uint64_t page_size = (uint64_t)getpagesize();
    for (uint64_t offset = copy.size; offset < FULL_STACK_BYTES; offset += page_size)
        if (!proc_read_memory(pid, copy.address + offset, &(uint8_t){0}, 1))
            return;
}

void deep_stacks_tidy(DeepStacks *stacks, uint64_t now)
{
    for (size_t i = stacks->threads.count; i-- > 0;) {
        DeepStack *stack = &stacks->threads.items[i];
        if (LARGER(stack->next_attempt, stack->joined_at) + IDLE_LIFE > now)
            continue;
        disarm(stacks, stack);
        table_remove(&stacks->threads, &(uint32_t){stack->tid});
    }
}
