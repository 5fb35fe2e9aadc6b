// The traced calls as a source of events. Private to lib/replay.
#pragma once

#include "replay/call_index.h"

// Takes the index and the descriptor, which is of a seekable file.
MUST_CHECK Error *call_events_create(CallIndex *index, int *fd, TimeRange range,
                                     EventSource **source);
