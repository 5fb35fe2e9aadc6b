// The rest of what the hooks do.
#pragma once

#include "abi/session.h"

// Comes before the first stub is run. Returns 0, or an errno value.
int calls_prepare(const Session *session);

// Tells the recorder what one call costs, if no other process has.
void calls_measure_cost(Session *session);
