// What one recorder has put into the live heap and the resident size of a folder's profile. Each
// of its files restates all that is live, so what the one before has left must first be taken out.
#pragma once

#include "replay/raw.h"

typedef struct {
    Sample key; // a raw stack, and a thread of the profile
    TraceAmount live, abandoned;
} LedgerEntry;

// Zeroed is empty.
typedef struct {
    TABLE(LedgerEntry) entries;
    uint64_t resident;
} Ledger;

void ledger_free(Ledger *ledger);
MUST_CHECK Error *ledger_add(Ledger *ledger, Sample key, const TraceHeapChange *change);

// Takes all its blocks out of the heap, in one moment, as if they had been freed.
MUST_CHECK Error *ledger_withdraw(Ledger *ledger, RawProfile *raw, uint64_t time, Profile *profile);

// The profile's resident size is the sum over all recorders.
MUST_CHECK Error *ledger_set_resident(Ledger *ledger, RawProfile *raw, uint64_t bytes,
                                      uint64_t time, Profile *profile);
