// The end of a replay whose command died of a signal.
#pragma once

#include "formats/text/style.h"
#include "profile/sequence.h"

// Writes nothing for a command that did not. The sequence has been read to its end.
MUST_CHECK Error *replay_write_crash(const TextOutput *out, const Profile *profile,
                                     const Sequence *sequence);
