// Tells, without perf events, whether a thread had a CPU at the moment when it was asked to stop.
//
// One that was waiting for a CPU stops where it lost the last, and the odds of finding it there
// follow from how long it waited, not from how long it ran: no sample may be taken of that.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// From /proc/PID/schedstat. The times are exact only while the thread is asleep or stopped.
typedef struct {
    uint64_t ran, waited, turns;
} TaskTimes;

// -1 on failure.
int task_times_open(uint32_t tid);

// Leaves `times` alone if the thread is gone.
void task_times_read(int fd, TaskTimes *times);

// Whether the thread runs or waits for a CPU. `times` is read from `fd` a microsecond or so before
// that is found out, so that the caller can ask for a stop before much has changed.
bool task_is_runnable(uint32_t tid, int fd, TaskTimes *times);

// The recorder's own turns, since it may well take the very CPU that a thread was running on.
typedef struct {
    int schedstat;
    TaskTimes seen; // when it last woke up
    bool was_late;  // for the turn in which it last asked for stops
    uint64_t ran;   // before that turn
} OwnTurns;

// False if the kernel keeps no such times.
bool own_turns_open(OwnTurns *own);
void own_turns_close(OwnTurns *own);

// Once for each time that the recorder wakes up.
void own_turns_see_waking(OwnTurns *own, bool asks_for_stops);

// From the times of a thread as it was asked to stop, and now that it has.
bool task_was_running(const OwnTurns *own, TaskTimes asked, TaskTimes stopped);
