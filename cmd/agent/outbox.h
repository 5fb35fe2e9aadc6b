// What the two ends of the spool share: outbox.c fills it, and sender.c empties it.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "cmd/agent/sender.h"
#include "cmd/agent/spool.h"

// It lies in memory that forked processes share.
struct Outbox {
    const Destinations *destinations;
    uint64_t addressees[MOST_DESTINATIONS];
    char path[PATH_MAX];
    uint64_t size_limit;
    atomic_uint sent, dropped;
    atomic_bool is_stuck; // the spool failed a sender, so another is no use before the next write
};

// Counts and logs that many uploads, and frees the cause.
void outbox_count_dropped(Outbox *outbox, unsigned count, Error *cause);
