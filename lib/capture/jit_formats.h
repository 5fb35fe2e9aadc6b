// The two kinds of file in which runtimes name their generated code. Both are read as they grow.
#pragma once

#include "capture/jit_table.h"

// Zeroed is the start of a file.
typedef struct {
    bool has_header, has_own_clock, is_damaged;
    uint64_t to_skip; // bytes of a record that are still to come, and are not needed
} JitParser;

// Each takes in the whole entries at the start of `bytes`, and sets *used to their size. Entries
// without a time of their own get `time`.
typedef Error *JitFormat(JitParser *parser, Bytes bytes, uint64_t time, JitTable *table,
                         size_t *used);

// Lines of "START SIZE name", in hex. Others are passed over.
MUST_CHECK JitFormat jit_parse_perf_map;
MUST_CHECK JitFormat jit_parse_dump;
