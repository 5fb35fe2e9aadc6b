// Finds out what works on this machine for this user, by trying each thing with the code that the
// other commands use. Nothing is left changed, and no server is asked.
#pragma once

#include "base/buffer.h"

typedef enum { FOUND_YES, FOUND_PARTLY, FOUND_NO, FOUND_UNTESTED } FindingVerdict;

typedef struct {
    const char *name, *purpose;
    FindingVerdict verdict;
    char *detail, *remedy, *command; // each may be NULL
} Finding;

enum { SETTING_MISSING = INT32_MIN };

// Those behind most refusals. No verdict rests on them.
typedef struct {
    uint32_t uid;
    long paranoid, kptr_restrict, ptrace_scope; // or SETTING_MISSING
    bool has_seccomp_filter;
    int64_t memlock; // the hard limit in bytes, or SETTING_MISSING for none
} MachineSettings;

// Zeroed is empty.
typedef struct {
    MachineSettings settings;
    VECTOR(Finding) findings;
    const char *sampler; // that a plain recording would use; NULL if it would fail
} Checkup;

// It waits for children of its own, so SIGCHLD must not be ignored.
MUST_CHECK Error *checkup_run(Checkup *checkup);
void checkup_free(Checkup *checkup);
