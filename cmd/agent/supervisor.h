// The agent's first process. It is the service's parent, and does nothing that is likely to fail:
// recording, naming, sending and serving are for its other children, which it replaces if they die.
#pragma once

#include "cmd/agent/config.h"

// Returns once the service has ended and the last window is delivered, or the time for that is up.
// If a signal ended the service, this process ends by the same one where it can.
MUST_CHECK Error *supervisor_run(const AgentConfig *config, int *status);
