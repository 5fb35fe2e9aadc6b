// Puts the count, time and errors of system calls side by side in a list of totals.
#pragma once

#include "profile/totals.h"

// Does nothing unless the totals are of one of those metrics. `filter` is their slice's.
MUST_CHECK Error *totals_add_syscalls(Totals *totals, Profile *profile, const Filter *filter);
