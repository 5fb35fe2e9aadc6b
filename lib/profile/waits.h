// What wall time was spent waiting for, and by whom.
#pragma once

#include "profile/notes.h"

typedef struct {
    struct {
        uint32_t kind;   // the function that marks it, such as [sleeping]
        uint32_t waiter; // the program's innermost function, or else the innermost of all
        uint32_t call;   // what the waiter called, or NO_ID
    } key;
    int64_t time, base_time;
} Wait;

typedef TABLE(Wait) Waits;

// Whether the function is the marker of a kind of wait.
bool waits_is_kind(const Profile *profile, uint32_t function);

// The longest first, or with a base the most changed. There are none unless the slice is of wall
// time.
MUST_CHECK Error *waits_collect(const Slice *slice, Waits *waits);

// An idle thread was on the CPU for under 0.1% of its wall time, and waited at one stack for 99%.
MUST_CHECK Error *waits_mark_idle_threads(Profile *profile);

// Says how much has no stack, and how much belongs to idle threads, where that is much.
MUST_CHECK Error *waits_add_notes(const Slice *slice, Notes *notes);
