// Whether a recording uses perf events or ptrace.
#pragma once

#include "capture/recorder.h"

// Slow enough that the stops cost a busy program a few percent at most.
enum { PTRACE_DEFAULT_FREQUENCY = 99 };

// Settles SAMPLER_AUTO, and the default rate. If perf events were refused, *refusal tells why.
MUST_CHECK Error *sampler_choose(RecordOptions *options, Error **refusal);

// Fails only if even the plainest event is forbidden.
MUST_CHECK Error *sampler_try_perf_events(void);
