// The agent's uploads. One process puts profiles in the spool, and another sends what is there.
#pragma once

#include "cmd/agent/destinations.h"

typedef struct Outbox Outbox;

// Call it once, before forking those who use it; it holds no descriptor. Without destinations
// *outbox is NULL, which all of these accept. `destinations` must outlive it.
MUST_CHECK Error *outbox_open(const Destinations *destinations, const DestinationOptions *options,
                              Outbox **outbox);

// Logs how many uploads were sent, dropped and left for the next start, and how many of the
// `window_count` were never put here. Frees it.
void outbox_close(Outbox *outbox, uint64_t window_count);

// Encodes the profile for each destination into the spool. Whatever fails is logged, and counted
// as dropped.
void outbox_put(Outbox *outbox, const Upload *upload);

// Counts and logs that many uploads, and frees the cause.
void outbox_count_dropped(Outbox *outbox, unsigned count, Error *cause);

// Whether a sender is needed: ask at the start, after each outbox_put, and when a sender has ended.
bool outbox_has_work(const Outbox *outbox);

// The body of the sender's process. It returns once the spool is empty, and logs for itself. It
// takes over SIGTERM, on which it goes on without waiting until each destination has failed once;
// so at the end, send SIGTERM, and SIGKILL when patience runs out. What is left is sent after the
// next start. With `is_last` it starts in that state.
void sender_run(Outbox *outbox, bool is_last);
