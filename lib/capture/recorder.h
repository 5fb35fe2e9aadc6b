// Records one command from start to end.
#pragma once

#include "base/strings.h"
#include "capture/events.h"

typedef struct {
    char **command;
    const char *path; // of the trace; "-" is stdout
    uint64_t frequency;
    uint64_t duration; // 0 for as long as the command runs
    bool no_inherit, starts_paused;
    uint64_t heap_interval;   // the mean bytes between samples; 1 for all, and 0 for none
    VECTOR(EventSpec) events; // besides CPU time
} RecordOptions;

typedef struct {
    uint64_t elapsed, file_size;
    uint64_t samples, lost, truncated, throttled;
    bool kernel_sampled;
    uint32_t stack_bytes;            // less than usual where locked memory is short
    uint64_t user_time, system_time; // the command's, once the recording has ended
    bool has_survivors;              // descendants outlived it
    bool command_ended;
    uint64_t allocated_bytes, peak_bytes, lost_heap_events;
    const Strings *warnings;
} RecordProgress;

#define RECORD_SURVIVORS_NOTE                                                                \
    "the command left processes running, which are recorded only up to its end; if it is a " \
    "daemon, keep it in the foreground"

typedef struct Recorder Recorder;

// Does all that can fail before the command runs. The options must outlive the recorder.
MUST_CHECK Error *recorder_create(const RecordOptions *options, Recorder **recorder);

// The command is left running, if it still is.
void recorder_destroy(Recorder *recorder);

// Runs the command. If it cannot be run, the error has exec's errno value.
MUST_CHECK Error *recorder_launch(Recorder *recorder);

typedef void ProgressHandler(void *context, const RecordProgress *progress);

// Records until the command ends or the time is up, calling `handler` a few times a second.
// Whatever happens, the command is not disturbed, and the trace reads as far as it was written.
MUST_CHECK Error *recorder_run(Recorder *recorder, ProgressHandler *handler, void *context);

RecordProgress recorder_progress(const Recorder *recorder);

// Waits for the command to end, and gives its status as a shell would.
int recorder_wait(Recorder *recorder);
