// The agent's one recorder. It cuts the windows and answers requests, and names nothing.
#pragma once

#include "cmd/agent/config.h"
#include "cmd/agent/window.h"

typedef enum {
    NEWS_READY, // it records; the descriptor, if any, is the session's
    NEWS_BEGUN, // a window, so that most of it is saved if the worker dies
    NEWS_FINISHED,
} NewsKind;

// A packet to the supervisor.
typedef struct {
    NewsKind kind;
    Window window;
    uint64_t start_time; // the window's, by CLOCK_MONOTONIC
    bool is_tracer;      // the service's threads then wait for the worker
} WorkerNews;

typedef struct {
    RecordOptions record;
    uint64_t period, next_sequence;
    int supervisor; // the worker finishes when this is shut down
    int requests;
    bool follows_failure; // to start, whose reason is in the log already
} WorkerPlan;

// The body of the worker's process. False after a failure, which it logs.
bool worker_run(WorkerPlan *plan);
