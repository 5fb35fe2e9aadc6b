// The things that calls enter, numbered for the whole recording.
#pragma once

#include "capture/sink.h"

typedef struct {
    TraceFunctionKind kind;
    Image *image; // for an import, the library; NULL until that is first needed
    uint64_t offset;
    StringId name;       // the symbol, for code too
    Bytes signature;     // in the arena
    uint8_t result_kind; // as in its recipe
} CallFunction;

typedef struct {
    StringId name;
    uint32_t function;
} NamedRegion;

typedef struct {
    struct {
        uint64_t return_address, name;
    } key;
} ImportCall;

enum { MOST_CALL_FUNCTIONS = 1 << 24 };

// Zeroed is ready. Number 0 is no function.
typedef struct {
    VECTOR(CallFunction) all;
    IdVector written; // by function: its id in the segment plus one, or 0
    uint32_t segment;
    Strings names;
    Arena arena;
    TABLE(NamedRegion) regions;
    TABLE(ImportCall) import_calls; // that have been counted
    uint32_t off_cpu;
} CallFunctions;

void call_functions_free(CallFunctions *functions);

// It copies the name and the signature. The number is 0 if there are too many.
MUST_CHECK Error *call_functions_add(CallFunctions *functions, CallFunction function,
                                     const char *name, uint32_t *number);
MUST_CHECK Error *call_functions_find_region(CallFunctions *functions, const char *name,
                                             uint32_t *number);
MUST_CHECK Error *call_functions_find_off_cpu(CallFunctions *functions, uint32_t *number);

// The library that gives the process its function of that name, or NULL.
Image *call_functions_find_library(const Space *space, uint32_t pid, const char *symbol);

// Gives its id in the segment. `pid` is a process that has called it.
MUST_CHECK Error *call_functions_write(CallFunctions *functions, Sink *sink, uint32_t pid,
                                       uint32_t number, uint32_t *id);
