// Brings the runtime of a running process into the recording, for its allocations.
#pragma once

#include "capture/guests.h"
#include "capture/scope.h"

// After the census. Invites all of the scope's processes, or none; an error says what to do.
// Of a loose scope it invites those that it can, and warns of the others.
MUST_CHECK Error *late_runtime_invite(Guests *guests, const Scope *scope, const char *meeting);

// At the end: warns of those that tried to join, and could not.
MUST_CHECK Error *late_runtime_review(Sink *sink, const Scope *scope);
