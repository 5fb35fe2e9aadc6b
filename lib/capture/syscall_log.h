// Pairs the entries and exits of system calls, whoever saw them, and writes each call twice: with
// its stack for the sums, and with its values among the thread's traced calls.
//
// A call counts when it returns to the program, so exit_group never does.
#pragma once

#include "capture/call_source.h"
#include "capture/syscall_options.h"
#include "syscalls/values.h"

typedef struct {
    uint32_t tid, pid;
    bool is_open;
    bool is_ignored; // the open call is not to be written
    bool is_doomed;  // another thread is ending the process
    uint32_t number;
    uint64_t start;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    uint32_t room_for_peer;
    VECTOR(PlacedFrame) frames; // of the open call, which may outlast the segment
} SyscallThread;

// Zeroed is off.
typedef struct {
    const SyscallOptions *options;
    CallSource *calls;
    TraceSyscalls tracing;
    uint32_t segment; // the last that was told of the tracing
    bool owes_exec;   // the command's own, whose entry was the recorder's doing
    TABLE(SyscallThread) threads;
    struct {
        uint32_t function;
        const char *form;
    } known[SYSCALL_LIMIT];
    Buffer values;
    uint64_t count, lost;
} SyscallLog;

MUST_CHECK Error *syscall_log_start(SyscallLog *log, const SyscallOptions *options,
                                    CallSource *calls, TraceSyscalls tracing, bool is_launched);
void syscall_log_free(SyscallLog *log);

// After the sink's flush: a new segment says that calls are traced, even if none comes.
MUST_CHECK Error *syscall_log_resume(SyscallLog *log);

typedef struct {
    TaskMoment task;
    uint64_t number;
    uint64_t arguments[SYSCALL_ARGUMENTS];
    SampledStack user;
    bool stack_is_full;
    bool is_stopped; // so its memory can be read; the sink's unwinder has its frames already
} SyscallEntry;

typedef struct {
    TaskMoment task;
    int64_t result;
    bool is_stopped;
    // If these are set, the call counts even where its entry was not seen.
    bool has_number;
    uint64_t number, address;
} SyscallExit;

bool syscall_log_wants(const SyscallLog *log, uint64_t number);
MUST_CHECK Error *syscall_log_enter(SyscallLog *log, const SyscallEntry *entry);
MUST_CHECK Error *syscall_log_exit(SyscallLog *log, const SyscallExit *exit);

// A 32-bit program's calls have other numbers, and are left out with a warning.
MUST_CHECK Error *syscall_log_see_foreign(SyscallLog *log);
MUST_CHECK Error *syscall_log_lose(SyscallLog *log, uint64_t count, uint64_t time);

// Both come before the space has the news.
MUST_CHECK Error *syscall_log_see_exec(SyscallLog *log, TaskMoment task);
void syscall_log_see_exit(SyscallLog *log, uint32_t tid);
