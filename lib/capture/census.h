// Enters what was running before the recording into the sink's space, from /proc, and tells what
// of it cannot be seen.
#pragma once

#include "capture/scope.h"
#include "capture/sink.h"

// The kernel must be reporting changes already, so that nothing falls between the two.
MUST_CHECK Error *census_take(Sink *sink, const Scope *scope, bool follows_children);

// At the end: warns if stacks were cut while the processes' memory was out of reach.
MUST_CHECK Error *census_explain_cuts(Sink *sink);
