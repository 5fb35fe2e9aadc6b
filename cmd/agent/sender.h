// Sends what waits in the spool, in a process of its own.
#pragma once

#include "cmd/agent/outbox.h"

// The body of the sender's process. It returns once the spool is empty, and logs for itself. It
// takes over SIGTERM, on which it goes on without waiting until each destination has failed once;
// so at the end, send SIGTERM, and SIGKILL when patience runs out. What is left is sent after the
// next start. With `is_last` it starts in that state.
void sender_run(Outbox *outbox, bool is_last);
