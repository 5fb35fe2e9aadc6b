// The supervisor's side of the recording: it starts one worker after another, takes their windows,
// and ends a worker that grows too large or hangs.
#pragma once

#include "capture/meeting.h"
#include "cmd/agent/child.h"
#include "cmd/agent/folder.h"
#include "cmd/agent/service.h"
#include "cmd/agent/worker.h"

enum { MOST_WAITING_WINDOWS = 32 };

typedef struct {
    Window window;
    Folder folder;
} WaitingWindow;

typedef struct {
    const AgentConfig *config;
    Service *service; // NULL without a command
    Child worker;
    int channel;     // to the worker
    int requests[2]; // the askers' end, and the worker's
    MeetingName name;
    char *settings[3]; // for the service's environment; ends in NULL
    int runtime, session;
    Folder folder;
    WorkerNews begun; // the window that is being recorded
    uint64_t next_sequence;
    WaitingWindow waiting[MOST_WAITING_WINDOWS]; // the oldest first
    size_t waiting_count, dropped_count;
    uint64_t silent_seconds, still_seconds, cpu_time; // the worker's
    bool is_ready, was_ever_ready, failed_to_start;
    bool is_tracer, is_dismissed, was_killed; // the worker
    bool is_over;                             // no other is to follow
} AgentRecording;

// Comes before the service starts.
MUST_CHECK Error *recording_prepare(AgentRecording *recording, const AgentConfig *config,
                                    Service *service);
void recording_free(AgentRecording *recording);

// `helpers` are the supervisor's children that are not to be recorded.
void recording_start_worker(AgentRecording *recording, const Child *helpers, size_t helper_count);

// When `channel` is readable.
void recording_take_news(AgentRecording *recording);
void recording_see_worker_end(AgentRecording *recording, int status);

// Once a second.
void recording_check_worker(AgentRecording *recording);

// Has the worker finish its window and end.
void recording_finish(AgentRecording *recording);

// Closes the oldest waiting window.
void recording_drop_window(AgentRecording *recording);
