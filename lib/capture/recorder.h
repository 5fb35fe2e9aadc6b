// Records one command from start to end, or a process that is running already.
#pragma once

#include <sys/types.h>

#include "base/strings.h"
#include "capture/call_options.h"
#include "capture/events.h"
#include "capture/moment_options.h"
#include "capture/scope.h"
#include "capture/syscall_options.h"
#include "capture/tally.h"

enum { DEFAULT_FREQUENCY = 999 };

// The last must be settled by sampler_choose.
typedef enum { SAMPLER_PERF, SAMPLER_PTRACE, SAMPLER_AUTO } Sampler;

typedef struct {
    char **command;
    Scope scope;        // in place of a command; with one, another process has started that
    pid_t pid;          // the first that the scope names, if any
    const char *path;   // of the trace; "-" is stdout, and NULL a temporary file without a name
    uint64_t frequency; // 0 for no samples; an attached process is then recorded even without perf
    uint64_t duration;  // 0 for as long as the command runs
    Sampler sampler;
    bool has_default_frequency;
    bool no_inherit, starts_paused, with_wall;
    bool invites_runtime;     // of the running processes, which would not join by itself
    bool ends_at_exec;        // the first in any recorded process
    uint64_t heap_interval;   // the mean bytes between samples; 1 for all, and 0 for none
    VECTOR(EventSpec) events; // besides CPU time
    CallOptions calls;
    SyscallOptions syscalls;
    MomentOptions moment;
    // For a recording without end, beside a service that another process looks after:
    bool is_continuous;     // there is no file, but excerpts
    bool is_held;           // the scope's one process waits to run the command's exec
    bool keeps_heap_totals; // for EXCERPT_OF_HEAP
    const char *name;       // the recording's, if that process has chosen it; see abi/meeting.h
} RecordOptions;

typedef struct {
    Tally held; // by the trace, which with `moment.last` is less than the whole run
    uint64_t elapsed, file_size;
    bool kernel_sampled;
    uint32_t stack_bytes; // less than usual where locked memory is short
    bool has_survivors;   // descendants outlived it
    bool command_ended;
    int fatal_signal;     // that it died of, or 0
    bool has_timed_calls; // and not only counted ones
    bool is_paused, is_delayed;
    bool is_full;     // it ended at its size limit
    bool has_dropped; // the trace holds only the last part
    uint64_t allocated_bytes, peak_bytes, lost_heap_events;
    uint64_t lost_call_events;
    bool syscalls_by_ptrace;
    const Strings *warnings;
    const char *unmatched; // a choice of calls that no function has met so far, or NULL
} RecordProgress;

#define RECORD_SURVIVORS_NOTE                                                                \
    "the command left processes running, which are recorded only up to its end; if it is a " \
    "daemon, keep it in the foreground"

typedef struct Recorder Recorder;

// Does all that can fail before the command runs. The options must outlive the recorder.
MUST_CHECK Error *recorder_create(const RecordOptions *options, Recorder **recorder);

// The command is left running, if it still is.
void recorder_destroy(Recorder *recorder);

// Runs the command, or starts to record the process. If the command cannot be run, the error has
// exec's errno value.
MUST_CHECK Error *recorder_launch(Recorder *recorder);

typedef void ProgressHandler(void *context, const RecordProgress *progress);

// Records until the command ends or the time is up, calling `handler` a few times a second.
// Whatever happens, the command is not disturbed, and the trace reads as far as it was written.
MUST_CHECK Error *recorder_run(Recorder *recorder, ProgressHandler *handler, void *context);

// In place of recorder_run, for a caller with work of its own between drains. A step waits for
// news, a visitor or a child's end, but no longer than a moment. `handler` may be NULL.
bool recorder_is_done(const Recorder *recorder);
MUST_CHECK Error *recorder_step(Recorder *recorder, ProgressHandler *handler, void *context);

// Ends the trace, which stays open, and lets go of the process.
MUST_CHECK Error *recorder_finish(Recorder *recorder);

// With `moment.last`: writes the latest stretch as a whole trace.
MUST_CHECK Error *recorder_write_stretch(Recorder *recorder, int fd);

// With `is_continuous`: ends and begins the excerpts that wait for it. recorder_finish ends all
// that are open.
MUST_CHECK Error *recorder_cut(Recorder *recorder);
struct Excerpts *recorder_excerpts(Recorder *recorder);

// A step also ends when `fd` is readable, and the second tells whether the last one found it so.
void recorder_watch(Recorder *recorder, int fd);
bool recorder_was_woken(const Recorder *recorder);

struct Reception *recorder_reception(Recorder *recorder);
struct Guests *recorder_guests(Recorder *recorder);
int recorder_trace_descriptor(const Recorder *recorder);

RecordProgress recorder_progress(const Recorder *recorder);

// Waits for the command to end, and gives its status as a shell would.
int recorder_wait(Recorder *recorder);
