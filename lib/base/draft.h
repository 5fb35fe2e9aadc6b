// A new file that appears under its final name whole, or not at all. Errors are as in place.h.
#pragma once

#include <limits.h>

#include "base/file.h"

// Start from NO_DRAFT.
typedef struct {
    int fd;
    int folder; // its own copy, as long as the file has this name
    char name[NAME_MAX + 1];
} Draft;

#define NO_DRAFT ((Draft){.fd = -1, .folder = -1})

// Its name is `stem`, cut if it is too long, and six random letters.
MUST_CHECK Error *draft_open(Draft *draft, int folder, const char *stem, mode_t mode);

// Replaces whatever has the name. The file stays open.
MUST_CHECK Error *draft_commit(Draft *draft, const char *name);

// Removes the name, and leaves the file open.
void draft_withdraw(Draft *draft);

void draft_close(Draft *draft);
