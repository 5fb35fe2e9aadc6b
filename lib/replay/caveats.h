// Notes on what a recording lost, cut or could not see.
#pragma once

#include "replay/raw.h"

MUST_CHECK Error *add_caveats(const RawProfile *raw, Profile *profile);
