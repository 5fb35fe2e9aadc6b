// Follows each thread on and off the CPU by the kernel's records of switches, and finds out where
// those that are off it stand. Each function does nothing unless the source was started.
#pragma once

#include "capture/blocked_stack.h"
#include "capture/switch_stacks.h"

typedef struct {
    uint32_t tid, pid;
    WallState state;
    bool is_unknown; // no switch has told its state yet
    bool is_queued;
    uint64_t since;      // the time before this is in the log
    uint32_t stack;      // of the wait in hand, or 0
    uint32_t read_stack; // takes its place, if the thread turns out not to have run until `read_at`
    uint64_t read_at;    // 0 if this wait was not looked at
    uint32_t next_stack; // the kernel's, for the switch that is about to be reported
} WallThread;

// Zeroed is unused.
typedef struct WallSource {
    WallLog *log;
    TABLE(WallThread) threads;
    IdVector queue; // threads that may be blocked at a place that was not read
    BlockedReader reader;
    SwitchStacks kernel;
    int64_t credit; // the CPU time that reading may take now
    uint64_t drained, polled, last_switch, last_sample;
    uint64_t alert_until; // short waits have lately been worth looking for
    uint64_t blind_until; // a switch before this may not be its thread's last
} WallSource;

void wall_source_start(WallSource *wall, WallLog *log, PerfSession *session);
void wall_source_free(WallSource *wall);

// Takes in the threads that the sink knows of, after attaching.
MUST_CHECK Error *wall_source_adopt(WallSource *wall, uint64_t now);

// In order of time. A fork and an exec come after the space has seen them; the rest before.
MUST_CHECK Error *wall_source_see_start(WallSource *wall, TaskMoment task, WallState state);
MUST_CHECK Error *wall_source_see_switch(WallSource *wall, TaskMoment task, WallState state);
MUST_CHECK Error *wall_source_see_switch_stack(WallSource *wall, const RawSample *sample);
MUST_CHECK Error *wall_source_see_sample(WallSource *wall, TaskMoment task);
MUST_CHECK Error *wall_source_see_rename(WallSource *wall, TaskMoment task);
MUST_CHECK Error *wall_source_see_exit(WallSource *wall, TaskMoment task);
MUST_CHECK Error *wall_source_end_process(WallSource *wall, TaskMoment task);

// Switches are missing between these times.
MUST_CHECK Error *wall_source_see_loss(WallSource *wall, uint64_t from, uint64_t to);

// How long the recorder may sleep before the next drain and poll.
uint64_t wall_source_patience(const WallSource *wall, uint64_t now);

// After all records from before `drained`: reads the threads that are still blocked.
MUST_CHECK Error *wall_source_poll(WallSource *wall, uint64_t drained);

// Puts all time up to then in the log, as before a pause, a resumption or the end.
MUST_CHECK Error *wall_source_settle(WallSource *wall, uint64_t time);

// The same up to the last poll, but for young waits whose stack may yet be read.
MUST_CHECK Error *wall_source_flush(WallSource *wall);
