// Gives each traced function its one frame in the profile.
#pragma once

#include "replay/transfer.h"

// `named` must hold the raw frames of the functions that are code.
MUST_CHECK Error *name_functions(RawProfile *raw, NamedFrames *named, Profile *profile);
