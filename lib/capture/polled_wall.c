#include "capture/polled_wall.h"

static const uint64_t LONGEST_UNWRITTEN = 500 * NS_PER_MS;

void polled_wall_free(PolledWall *wall)
{
    blocked_reader_free(&wall->reader);
}

Error *polled_wall_read_stack(PolledWall *wall, TaskMoment task, uint32_t *stack)
{
    BlockedResult result;
    return blocked_stack_read(&wall->reader, wall->sink->wall, task, &result, stack);
}

static Error *add(PolledWall *wall, PolledThread *thread, TaskMoment task, WallState state,
                  uint64_t duration, uint32_t stack)
{
    duration = SMALLER(duration, task.time - SMALLER(task.time, thread->time));
    task.time = thread->time += duration;
    return wall_log_add(wall->sink->wall, task, state, duration, stack);
}

static uint64_t since(uint64_t earlier, uint64_t later)
{
    return later - SMALLER(earlier, later);
}

Error *polled_wall_see(PolledWall *wall, PolledThread *thread, TaskMoment task, TaskTimes times,
                       uint32_t stack)
{
    if (!wall->sink->wall)
        return NULL;
    uint64_t ran = since(thread->times.ran, times.ran);
    uint64_t waited = since(thread->times.waited, times.waited);
    uint64_t blocked = since(thread->time + ran + waited, task.time);
    uint64_t sure = SMALLER(blocked, since(thread->time, thread->seen_at));
    // Between two waits, nothing tells when the one gave way to the other.
    uint64_t earlier = !thread->stack ? sure : stack ? sure + (blocked - sure) / 2 : blocked;
    TRY(add(wall, thread, task, WALL_BLOCKED, earlier, thread->stack));
    TRY(add(wall, thread, task, WALL_RUNNING, ran, 0));
    TRY(add(wall, thread, task, WALL_RUNNABLE, waited, 0));
    TRY(add(wall, thread, task, WALL_BLOCKED, blocked - earlier, stack));
    *thread = (PolledThread){thread->time, times, task.time, stack};
    return NULL;
}

Error *polled_wall_see_still(PolledWall *wall, PolledThread *thread, TaskMoment task)
{
    thread->seen_at = task.time;
    return task.time < thread->time + LONGEST_UNWRITTEN
               ? NULL
               : polled_wall_see(wall, thread, task, thread->times, thread->stack);
}

Error *polled_wall_settle(PolledWall *wall, PolledThread *thread, TaskMoment task, TaskTimes times)
{
    return polled_wall_see(wall, thread, task, times,
                           times.turns == thread->times.turns ? thread->stack : 0);
}
