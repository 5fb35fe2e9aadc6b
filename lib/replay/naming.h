// Finds the names: each distinct address once, and the modules side by side.
#pragma once

#include "object/addresses.h"
#include "object/names.h"
#include "replay/raw.h"

typedef struct {
    RawModule *module;
    IdVector frames; // raw ones, in the order of their offsets
    Addresses offsets;
    Names names;           // a place for each
    bool is_earlier_build; // than another module of its name in a folder
} NamedModule;

typedef Error *NamedModuleHandler(void *context, const NamedModule *named);

// Names the raw frames that are `wanted` (NULL: all). Once every module is done, it calls `handle`
// for each in turn, and for earlier builds last, from the latest of them. `strings` are the
// profile's.
MUST_CHECK Error *name_modules(RawProfile *raw, const bool *wanted, const ReplayOptions *options,
                               const Strings *strings, NamedModuleHandler *handle, void *context);
