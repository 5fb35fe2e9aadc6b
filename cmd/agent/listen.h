// The agent's HTTP server: Go's /debug/pprof/ routes and the web view of the latest windows.
#pragma once

#include "cmd/agent/config.h"

// The body of the listener's process, for a configuration with listen.address. It logs for itself,
// and returns after SIGTERM, once open requests are answered or refused; or at once and false, if
// it cannot listen. `worker` is the socket for request_send. `pid` is the service's, or 0 if there
// is no one such process.
bool listen_run(const AgentConfig *config, int worker, uint32_t pid);
