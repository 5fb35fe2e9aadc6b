// A recording of one made-up process, which is written to FUZZ_FILE.
#pragma once

#include "capture/sink.h"
#include "tests/fuzz/fuzz.h"

enum { FUZZ_PID = 1 << 23 }; // above any that the kernel gives out, so /proc has nothing of it

// `sink` is zeroed.
MUST_CHECK Error *process_start(Sink *sink, SpaceProcess **process);

// Maps the code of an ELF file where it was linked to be.
MUST_CHECK Error *process_load(Sink *sink, SpaceProcess *process, Bytes file, Image **image);

// Ends the trace, and requires that it is whole.
MUST_CHECK Error *process_finish(Sink *sink);
