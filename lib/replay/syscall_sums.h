// Sums system calls by stack, and gives the profile their three metrics. Private to lib/replay.
#pragma once

#include "replay/reading.h"

MUST_CHECK Error *read_syscall(Reading *reading, const TraceSyscall *source);

// A frame for the call of that name, which is the kernel's.
MUST_CHECK Error *add_syscall_frame(Profile *profile, StringId name, uint32_t *frame);

// `stacks` maps the raw ones to the profile's.
MUST_CHECK Error *add_syscall_values(const RawProfile *raw, const uint32_t *stacks,
                                     Profile *profile);
