// How long the calls of each function in a slice took, with all that they called.
#pragma once

#include "profile/totals.h"

// Fills in the groups' durations, if they are functions and their calls were timed.
MUST_CHECK Error *totals_add_durations(Totals *totals);
