// The agent's uploads. One process puts profiles in the spool, and another sends what is there.
#pragma once

#include <limits.h>
#include <stdatomic.h>

#include "cmd/agent/spool.h"

// What one sender leaves for the next to know of a destination.
typedef struct {
    uint64_t not_before; // by the monotonic clock: as the server asked, which holds even at the end
    uint64_t suspect; // the time of a parcel that the server kept failing on; later ones go first
} Experience;

// It lies in memory that forked processes share.
typedef struct {
    const Destinations *destinations;
    uint64_t addressees[MOST_DESTINATIONS];
    Experience experiences[MOST_DESTINATIONS];
    char path[PATH_MAX];
    uint64_t size_limit;
    atomic_uint sent, dropped;
    atomic_uint windows; // that were put here
    atomic_bool has_told_of_unsampled_time;
    atomic_bool is_stuck; // the spool failed a sender, so another is no use before the next write
} Outbox;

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
