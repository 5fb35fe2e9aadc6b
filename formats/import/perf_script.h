// Reads the text that 'perf script' prints.
#pragma once

#include "formats/import/import.h"

extern const Importer PERF_SCRIPT_IMPORTER;

#define PERF_SCRIPT_REMEDY \
    "run 'perf script' with its usual fields, or at least -F comm,tid,time,ip,sym"
