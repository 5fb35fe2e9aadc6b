// What a thread is waiting for, going by the system call that it is blocked in.
#pragma once

#include "formats/trace/format.h"

typedef struct {
    long number; // -1 outside any call, as in a page fault
    uint64_t arguments[6];
} BlockedCall;

TraceMarker wait_kind_of(const BlockedCall *call);
