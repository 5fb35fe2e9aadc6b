// Finds, for the modules and functions of one profile, the same ones in another.
#pragma once

#include "profile/profile.h"

// Indexed by the ids of `base`; NO_ID where `profile` has none.
typedef struct {
    uint32_t *modules, *functions;
} Counterparts;

// For two builds. It goes by names, since addresses and line numbers move. A function without a
// name is matched only within the very same build.
MUST_CHECK Error *counterparts_find(Counterparts *found, const Profile *profile,
                                    const Profile *base);
void counterparts_free(Counterparts *found);

// For two readings of one recording: makes an array that has, for each function of `other`, the one
// of `profile` with the same FunctionName, or NO_ID. Release it with free().
MUST_CHECK Error *counterparts_find_exact(const Profile *profile, const Profile *other,
                                          uint32_t **functions);
