// Reads pprof's profile.proto.
#pragma once

#include "formats/import/import.h"

extern const Importer PPROF_IMPORTER;
