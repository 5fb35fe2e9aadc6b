// The kernel's symbols, read a little at a time so that sampling is not held up.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

typedef struct {
    uint64_t start;
    const char *name; // NULL where code ends
} KernelSymbol;

// Zeroed is ready.
typedef struct {
    bool is_open, is_read;
    int fd;
    VECTOR(char) pending; // the start of a line
    VECTOR(KernelSymbol) symbols;
    Arena names;
} Kallsyms;

void kallsyms_free(Kallsyms *table);

// Reads for a few milliseconds, and sets is_read at the end. Where the file is missing or hides
// its addresses, the table stays empty.
MUST_CHECK Error *kallsyms_read_some(Kallsyms *table, const char *path);

// NULL for an address in no known function.
const KernelSymbol *kallsyms_find(const Kallsyms *table, uint64_t address, uint64_t *size);
