// Makes a system call in a child, where a refusal does no harm.
#pragma once

#include "base/error.h"

// `status` is wait's. The child exits with the call's errno, or 0.
MUST_CHECK Error *trial_call(long number, long first, long second, int *status);

// Fails if a seccomp filter kills whoever makes that call, as systemd's do by default.
MUST_CHECK Error *trial_check_survival(long number, const char *name);
