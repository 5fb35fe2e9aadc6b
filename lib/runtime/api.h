// What dprof.h calls. Each is also a symbol, for debuggers and other languages.
#pragma once

#include "runtime/system.h"

EXPORTED void dprof_start(void);
EXPORTED void dprof_stop(void);
// Returns once the trace can be read up to it.
EXPORTED void dprof_snapshot(const char *label);
EXPORTED void dprof_alloc(const void *block, size_t size);
EXPORTED void dprof_free(const void *block);
EXPORTED size_t dprof_heap_interval(void);
EXPORTED void dprof_alloc_sample(const void *id, size_t size, size_t weight,
                                 void *const *return_addresses, size_t count);
EXPORTED void dprof_region_begin(const char *name);
EXPORTED void dprof_region_end(const char *name);
