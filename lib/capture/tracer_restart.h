// Some calls fail with EINTR after any stop, such as epoll_wait (see signal(7)); and a traced
// thread stops even for a signal that it ignores. Such a call is restarted, unless a handler runs.
//
// It would then wait its whole timeout again. Changing its arguments would leave a register to put
// back, so it is instead interrupted when the first timeout is up, and given that result.
#pragma once

#include "capture/tracer_machine.h"
#include "space/proc.h"

// Zeroed is ready.
typedef struct {
    uint64_t entered_at; // the call in hand, if its entry was seen
    // When the thread was last known to be asleep, and how often it had slept by then.
    uint64_t asleep_at, sleeps;
    // While a restarted call has a timeout; the thread must then stop at calls.
    uint64_t deadline;
    long call;
    uint64_t sp;
    int64_t timeout_result;
    ProcCall wait; // where it was last found
    // Only where RESTART_PRECEDES_STOP:
    bool is_repeated; // the tracer has put the thread back before its call
    uint64_t sleeps_at_wait;
} Restart;

void restart_see_entry(Restart *restart, long call, uint64_t sp, uint64_t now);

typedef struct {
    bool is_at_exit;
    int signal; // that is about to be delivered, if any
} RestartStop;

// At a call's exit with EINTR, and at a stop for a signal or an interrupt.
void restart_repair(Restart *restart, uint32_t pid, uint32_t tid, RestartStop stop, uint64_t now);

// At any other exit.
void restart_see_exit(Restart *restart, uint32_t tid, int64_t result);

// Notes a time by which the thread's present wait had begun.
void restart_see_asleep(Restart *restart, uint64_t sleeps, uint64_t now);

typedef enum {
    WAIT_STURDY,  // or none: a stop leaves no mark on it
    WAIT_TIMED,   // the thread must be held on to, to keep its timeout
    WAIT_PARTIAL, // it may return a short count
} WaitKind;

// One of these comes before an interrupt, whose repair may need what they find. `sleeps` is from
// the thread's status, as it was just read.
void restart_note_wait(Restart *restart, uint32_t tid, uint64_t sleeps);
WaitKind restart_judge_wait(Restart *restart, uint32_t pid, uint32_t tid);

// Whether a stop would fail this call beyond repair, unless the thread also stops at its exit.
// No such call can be cut short.
bool restart_needs_exit(long call);

// Whether a stop could cut this call's count short.
bool restart_may_cut_short(uint32_t tid, long call, const uint64_t arguments[CALL_ARGUMENTS]);
