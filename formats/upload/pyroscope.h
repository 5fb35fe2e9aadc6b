// The requests that Pyroscope's /ingest takes: one each for the CPU, wall time and the heap.
#pragma once

#include "formats/upload/encoding.h"

// Warns of the tags that cannot become labels.
MUST_CHECK Error *pyroscope_check_tags(const Tags *tags, Notes *warnings);

MUST_CHECK Error *pyroscope_encode(const Encoding *encoding, Parcels *parcels);
