// One try at sending a parcel, and how long to wait before the next.
#pragma once

#include "cmd/agent/destinations.h"

typedef struct {
    bool may_pass;       // so the same request is worth another try
    bool is_suspect;     // a 5xx or a time-out, which this one request may be the cause of
    uint64_t asked_wait; // by Retry-After, in ns
} Setback;

// The error names the destination, the cause and the remedy, and holds no secret.
MUST_CHECK Error *attempt_send(const Destination *to, Parcel *parcel, uint64_t timeout,
                               Setback *setback);

// After that many failures in a row, from 1. It doubles up to a minute, less a random part so that
// a fleet does not come back at once; and it is never shorter than the server asked.
uint64_t attempt_wait(unsigned failures, Setback setback);
