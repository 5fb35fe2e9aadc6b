// Reads whatever -i may name: a trace or another tool's profile, plain or compressed, from a file,
// standard input or a URL.
#pragma once

#include "replay/replay.h"

MUST_CHECK Error *any_input_read(const char *path, const ReplayOptions *options, Profile *profile);
