// The file that a trace goes to. It is written under a draft name until the command has started,
// so that a failed start costs no earlier trace.
#pragma once

#include "base/draft.h"

// Start from NO_DESTINATION.
typedef struct {
    Draft file; // which for a stream or a device is only a descriptor
    char *path; // with links followed; NULL for a stream or a device
} Destination;

#define NO_DESTINATION ((Destination){NO_DRAFT})

// "-" is stdout. NULL is a file without a name, which goes when it is closed.
MUST_CHECK Error *destination_open(Destination *destination, const char *path);

// Gives the file its name. With `keeps_old`, one that had the name becomes NAME.old.
MUST_CHECK Error *destination_commit(Destination *destination, bool keeps_old);

// Removes the draft, which has shown that the place can be written to, and keeps the path.
void destination_drop_draft(Destination *destination);

// Adds the place and the remedy to the error of a write, which may be NULL.
MUST_CHECK Error *destination_explain(const char *path, Error *cause);

void destination_close(Destination *destination);
