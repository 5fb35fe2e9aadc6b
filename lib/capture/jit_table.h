// The functions that one process has generated, as they were loaded over time.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/table.h"

typedef struct {
    uint64_t start, size, time;
    const char *name;
    uint32_t generation; // higher than that of each older function at any of its addresses
    uint32_t written_in; // for the user
} JitFunction;

// The functions that touch one page, the newest first.
typedef struct {
    uint64_t page;
    uint32_t first_link; // plus one
} JitPage;

typedef struct {
    uint32_t function, next; // the second plus one
} JitLink;

// Zeroed is empty.
typedef struct {
    VECTOR(JitFunction) functions;
    TABLE(JitPage) pages;
    VECTOR(JitLink) links;
    Arena names;
    bool is_full; // so it may lack what has replaced its functions
} JitTable;

void jit_table_free(JitTable *table);

// One of an absurd size is ignored, as are any beyond some millions.
MUST_CHECK Error *jit_table_add(JitTable *table, uint64_t start, uint64_t size, uint64_t time,
                                Bytes name);

// The last function loaded at that address by that time, or else the first one since; or NULL.
JitFunction *jit_table_find(const JitTable *table, uint64_t address, uint64_t time);
