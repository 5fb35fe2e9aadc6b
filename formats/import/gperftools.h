// Reads what gperftools writes: the CPU profiler's binary files, and the text of heap profiles.
#pragma once

#include "formats/import/import.h"

extern const Importer GPERFTOOLS_CPU_IMPORTER, GPERFTOOLS_HEAP_IMPORTER;

#define GROWTH_BYTES_METRIC "growth-bytes"
