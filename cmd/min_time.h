// --min-time, for which a bare number would be seconds: far more than anyone means.
#pragma once

#include "cmd/options.h"

OptionParser min_time_parse; // uint64_t, in ns
