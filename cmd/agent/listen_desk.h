// What the listener's routes share: the way to the worker, and the limits on what they do at once.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "cmd/agent/config.h"
#include "cmd/agent/requests.h"
#include "cmd/input.h"
#include "net/server.h"

typedef struct {
    const AgentConfig *config;
    int worker;
    uint32_t pid;         // of the service, or 0
    int closing;          // readable once the listener is to end
    atomic_uint waiting;  // for the worker
    pthread_mutex_t turn; // held while a trace is read, which is what takes time and memory
} Desk;

// Asks the worker. It gives up as soon as the client hangs up or the listener is closing.
MUST_CHECK Error *desk_ask(Desk *desk, const HttpRequest *client, WorkerRequest request,
                           Window *window);

// Runs the job once no other runs, unless the client has left by then. Afterwards, the memory that
// it freed goes back to the system.
typedef Error *DeskJob(void *context);
MUST_CHECK Error *desk_work(Desk *desk, const HttpRequest *client, DeskJob *job, void *context);

// For reading a trace quietly, with no debuginfod server to wait for.
#define DESK_INPUT(trace_path) \
    ((InputOptions){trace_path, .no_debuginfod = true, .hides_progress = true})
