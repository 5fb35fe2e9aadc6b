// Turns the frames that 'perf script' prints into a profile's stacks.
#pragma once

#include "formats/import/import.h"
#include "formats/import/perf_lines.h"

// The innermost first, as printed.
typedef VECTOR(PerfFrame) PerfChain;

// Set `import`; the rest is zeroed.
typedef struct {
    Import *import;
    TABLE(struct PerfFunction) functions;
    IdVector frames;
} PerfStacks;

void perf_stacks_free(PerfStacks *stacks);

MUST_CHECK Error *perf_stacks_add(PerfStacks *stacks, const PerfChain *chain, uint32_t *stack);
