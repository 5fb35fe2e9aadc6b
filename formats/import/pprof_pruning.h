// A pprof file's drop_frames and keep_frames, which cut an allocator's own frames off the stacks.
#pragma once

#include "formats/import/pprof_message.h"

// Sets *dropped, by function of the profile; it stays NULL if nothing is to be dropped.
MUST_CHECK Error *pprof_find_dropped(PprofMessage *message, bool **dropped);

// Cuts at the first such frame that follows one of another kind, so that no stack goes whole.
void pprof_prune(const Profile *profile, const bool *dropped, IdVector *frames);
