// Moments of a recording, as a user names them.
#pragma once

#include "profile/profile.h"

// What was typed, or NULL. Only the trace can tell what these mean, since they may be labels,
// or times by the clock.
typedef struct {
    const char *range; // FROM-TO
    const char *at, *since;
} MomentNames;

static inline bool moments_are_named(const MomentNames *names)
{
    return names->range || names->at || names->since;
}

// A range of plain times goes to *times. Any other is left for the trace, in *labelled.
MUST_CHECK Error *moments_parse_range(const char *text, TimeRange *times, const char **labelled);

// Appends the name that selects this snapshot: its label, with #N if that is used again.
void moments_name_snapshot(const Profile *profile, size_t index, Buffer *name);
