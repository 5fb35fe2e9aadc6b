// Loads a shared library on first use, so that the commands without a need for it start sooner.
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    void *pointer; // to the function pointer that is to be set
} LibraryFunction;

// An entry that does not compile unless `pointer` has the function's type.
// clang-format off
#define LIBRARY_FUNCTION(pointer, name) {#name, _Generic(pointer, typeof(&(name)): &(pointer))}
// clang-format on

// The list ends in a zeroed entry. The library stays loaded. `remedy` ends the message of an error.
MUST_CHECK Error *library_load(const char *soname, const LibraryFunction *functions,
                               const char *remedy);
