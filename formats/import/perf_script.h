// Reads the text that 'perf script' prints.
#pragma once

#include "formats/import/import.h"

extern const Importer PERF_SCRIPT_IMPORTER;
