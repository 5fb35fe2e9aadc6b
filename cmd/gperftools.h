// The recorder that the runtime starts for CPUPROFILE, HEAPPROFILE and gperftools' functions. It is
// no command for people: see abi/gperftools.h.
#pragma once

#include "capture/dumps.h"

// Prints its own errors, since the program must not go on before they are out. Gives a status.
int gperftools_serve(void);

// The rest is in gperftools_files.c.

// Checks that the files can be written, and removes old ones if that is ordered.
MUST_CHECK Error *gperftools_prepare_files(const GperftoolsOrder *order);

// Reads the trace and writes the dump to its file, or if it is text to that descriptor.
MUST_CHECK Error *gperftools_write(const GperftoolsOrder *order, const Dump *dump, int trace,
                                   int text);
