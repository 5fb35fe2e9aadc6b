// Decides what to patch in one module, once however many processes load it.
#pragma once

#include "capture/call_functions.h"
#include "capture/call_options.h"
#include "disasm/stubs.h"

typedef struct {
    uint32_t image;
    Buffer bytes; // as abi/calls.h lays it out; empty if there is nothing to do
    StubPlaces places;
    uint64_t stub_size;
    bool sees_allocator; // one that is linked into the module
    uint32_t failure_noted;
} CallPlan;

typedef struct {
    Sink *sink;
    const CallOptions *options;
    CallFunctions *functions;
    bool wants_allocator;
    SurveyPulse *pulse;
    void *pulse_context;
    uint32_t pid; // of the process that asks
} Planner;

// It also writes to the trace what is traced, and what is left out.
MUST_CHECK Error *call_plan_make(const Planner *planner, Image *image, CallPlan *plan);
void call_plan_free(CallPlan *plan);
