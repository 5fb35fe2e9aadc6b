// The kernel's symbols, read a little at a time so that sampling is not held up.
//
// The kernel takes longer to print them than the recorder needs for seconds of samples, so the
// table is kept in the cache for as long as the boot and its modules last.
#pragma once

#include "base/buffer.h"

typedef struct {
    uint64_t start;
    uint32_t name;        // its offset in the names, where its owner follows it; 0 where code ends
    uint32_t is_fleeting; // of a BPF program or a trampoline, which come and go
} KernelSymbol;

// Zeroed is ready.
typedef struct {
    bool is_open, is_read;
    int fd;
    VECTOR(char) pending; // the start of a line
    VECTOR(KernelSymbol) symbols;
    Buffer names;
    Bytes kept; // a mapped table from the cache, which stands in for the two above
} Kallsyms;

void kallsyms_free(Kallsyms *table);

// Reads for a few milliseconds, and sets is_read at the end. Where the file cannot be read or hides
// its addresses, the table stays empty.
MUST_CHECK Error *kallsyms_read_some(Kallsyms *table, const char *path);

// Both fail harmlessly. A loaded table lacks the fleeting symbols.
MUST_CHECK Error *kallsyms_load_kept(Kallsyms *table);
MUST_CHECK Error *kallsyms_keep(const Kallsyms *table);

// For a process that lasts. The first trades a table that was read for its kept copy, if there is
// one; the second lets go of a kept table's pages until they are next needed.
void kallsyms_switch_to_kept(Kallsyms *table);
void kallsyms_rest(const Kallsyms *table);

typedef struct {
    const char *name;  // NULL if none is known
    const char *owner; // "[ext4]"; "" in the kernel itself
    uint64_t start, size;
} KernelFunction;

KernelFunction kallsyms_find(const Kallsyms *table, uint64_t address);
