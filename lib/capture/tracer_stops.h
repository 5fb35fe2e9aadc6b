// What the tracer does about each stop and each end of a thread.
#pragma once

#include "capture/tracer.h"

// Always resumes the thread or lets go of it. One that is unknown goes unrecorded.
MUST_CHECK Error *tracer_answer_stop(Tracer *tracer, TracerReport report);

MUST_CHECK Error *tracer_see_exit(Tracer *tracer, uint32_t tid);

MUST_CHECK Error *tracer_add_tracee(Tracer *tracer, uint32_t pid, uint32_t tid, bool is_left_out);
