// Watches an allocator that is linked into the program.
#pragma once

#include "abi/calls.h"

// Fills in those from HOOK_MALLOC on.
void builtin_list_hooks(void (*hooks[HOOK_KINDS])(void));

// For a jemalloc whose entry points were inlined into their callers, as by link-time optimization.
// It then leaves its quick paths, and reports each block itself. False if it is older than 5.2.
bool builtin_hook_jemalloc(void *mallctl);
