// How a recorder asks a runtime that is idle in a running process to join it.
//
// The runtime has no thread and no signal handler. So the recorder writes here from outside, and
// the next thread that allocates notices.
#pragma once

#include "abi/meeting.h"

#define INVITATION_SECTION "dprof_invitation"

typedef enum {
    INVITATION_NONE,
    INVITATION_PENDING, // written after the name
    INVITATION_TAKEN,
    INVITATION_FAILED,
} InvitationState;

typedef struct {
    uint64_t magic;      // SESSION_MAGIC
    const void *session; // where the runtime keeps the address of its session
    char name[MEETING_LONGEST_NAME];
    _Atomic uint8_t state;
} Invitation;
