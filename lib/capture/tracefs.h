// Finds the kernel's numbers for tracepoints.
#pragma once

#include "base/common.h"

// `name` is SUBSYSTEM/TRACEPOINT. Where tracefs is not mounted, a short-lived child mounts it for
// itself alone. Negative if the number cannot be had.
long tracefs_find(const char *name);
