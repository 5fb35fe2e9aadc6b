// Says what to do with input that is in none of the formats that are read.
#pragma once

#include "base/buffer.h"

// Fails for the kinds that an importer might take for its own, such as an archive of profiles.
MUST_CHECK Error *foreign_check(const char *name, Bytes input);

// The error for input that no importer recognises.
MUST_CHECK Error *foreign_explain(const char *name, Bytes input);
