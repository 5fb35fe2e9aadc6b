// How another process of the agent asks the worker for a trace.
//
// The supervisor makes one socket, which outlives the workers. Each request brings a socket of its
// own for the answer, so any number of threads and processes may ask at once.
#pragma once

#include "base/error.h"
#include "cmd/agent/window.h"

enum { MOST_OPEN_REQUESTS = 32 };

typedef enum {
    REQUEST_STRETCH, // all that is recorded in the next `duration`
    // At once: the live heap, and as allocations all since the worker started. It has no samples.
    REQUEST_HEAP,
    // Every window from now on, each as one answer. One that finds a few unread is left out.
    REQUEST_WINDOWS,
} RequestKind;

typedef struct {
    RequestKind kind;
    uint64_t duration; // in ns
} WorkerRequest;

// `answers` becomes readable when there is an answer. Closing it withdraws the request.
MUST_CHECK Error *request_send(int worker, WorkerRequest request, int *answers);

// Waits for the next answer, whose descriptor the caller then owns. A stretch is cut short if the
// service ends. The error's code is EBUSY for too many requests, ENODATA if what is asked for is
// not recorded, and EPIPE if the worker has gone; another will take new requests in a moment.
MUST_CHECK Error *request_receive(int answers, Window *window);

// The worker's side. False if nothing waits. *answers is the caller's to close.
bool request_take(int requests, WorkerRequest *request, int *answers);

// Neither blocks. False if the asker has gone.
bool request_answer(int answers, const Window *window);
void request_refuse(int answers, int code);
