// In a folder, a program may come in several builds, and the kernel in several boots. This makes
// one function of those that are the same by name. It belongs to the latest build that has it.
#pragma once

#include "naming/transfer.h"

typedef struct {
    uint32_t kind;
    StringId module, signature, file; // the module's and the file's names, without folders
    uint32_t line;                    // NO_ID stands for any
} BuildFunctionKey;

typedef struct {
    BuildFunctionKey key;
    uint32_t function; // NO_ID if there are several
} BuildFunction;

// Zeroed is empty.
typedef struct {
    TABLE(BuildFunction) functions;
    size_t known; // how many of the profile's functions are in it
} Builds;

void builds_free(Builds *builds);

// Call it before a module's first place is transferred, and for later builds first. Frames that
// thereby go to another build's function keep no address and no line.
MUST_CHECK Error *builds_find_counterparts(Builds *builds, Transfer *transfer);
