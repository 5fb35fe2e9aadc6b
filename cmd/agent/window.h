// A finished part of the recording: a whole trace that stands alone, with the heap that was live as
// it began.
#pragma once

#include <stdint.h>
#include <stdio.h>

typedef struct {
    int fd; // a memfd. It has no names yet: read it by file_path_of while the binaries are there
    uint64_t start_unix_ns, end_unix_ns;
    uint64_t sequence; // from 0, through restarts of the worker; 0 for an answer to a request
} Window;
