// Makes a recording reachable: by the runtime in its processes, and by `dprof snapshot`.
#pragma once

#include "capture/guests.h"
#include "capture/meeting.h"

// To answer later, it keeps a copy of the visitor's descriptor.
typedef Error *RequestHandler(void *context, const Visitor *visitor);

typedef struct Reception {
    MeetingName name;
    char *runtime_path; // NULL if it was not found, and is not needed
    int runtime_fd;
    char *settings[3]; // for the command's environment; ends in NULL
    Meeting meeting;
    RequestHandler *handler; // if set, it gets every request but those to join
    void *handler_context;
    bool admits_nobody;            // to the session, since the recorded processes are anyone's
    Error *(*save)(void *context); // if set, a visitor's snapshot is not on disk without it
    void *save_context;
} Reception;

// Comes before the command is spawned. Unless it `preloads`, the environment stays as it is.
// Without a `name`, it makes one.
MUST_CHECK Error *reception_prepare(Reception *reception, const char *name, bool preloads);

// Opens the guests too.
MUST_CHECK Error *reception_open(Reception *reception, Guests *guests,
                                 const SharedMemoryPlan *plan);
void reception_close(Reception *reception);

// Answers what was received before the last drain. `trace_path` may be NULL.
MUST_CHECK Error *reception_answer(Reception *reception, Guests *guests, const char *trace_path);
