// What the two ends of the spool share: outbox.c fills it, and sender.c empties it.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "cmd/agent/sender.h"
#include "cmd/agent/spool.h"

// What one sender leaves for the next to know of a destination.
typedef struct {
    uint64_t not_before; // by the monotonic clock: as the server asked, which holds even at the end
    uint64_t suspect; // the time of a parcel that the server kept failing on; later ones go first
} Experience;

// It lies in memory that forked processes share.
struct Outbox {
    const Destinations *destinations;
    uint64_t addressees[MOST_DESTINATIONS];
    Experience experiences[MOST_DESTINATIONS];
    char path[PATH_MAX];
    uint64_t size_limit;
    atomic_uint sent, dropped;
    atomic_uint windows; // that were put here
    atomic_bool has_told_of_unsampled_time;
    atomic_bool is_stuck; // the spool failed a sender, so another is no use before the next write
};
