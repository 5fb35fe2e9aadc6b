// Sends long output through $PAGER.
#pragma once

#include <sys/types.h>

#include "formats/text/style.h"

typedef struct {
    TextOutput out; // as for standard output, but to the pager if there is one
    pid_t child;
} Pager;

// There is none unless `is_wanted`, standard output is a terminal, and one can be started.
MUST_CHECK Error *pager_start(Pager *pager, bool is_wanted);

// Waits until the user has left it. It fails if the pager could not be run.
MUST_CHECK Error *pager_finish(Pager *pager);
