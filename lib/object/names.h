// The functions, inlined calls and source lines at a batch of places in one module.
#pragma once

#include "base/table.h"
#include "object/demangle.h"

typedef struct {
    StringId signature, file;
    uint32_t line;
} NamedKey;

typedef struct {
    NamedKey key; // by which the source that first described it knows it
    Demangled names;
    bool unnamed;    // its name is made from an address
    bool is_renamed; // after its symbol
    bool is_final;   // no symbol has a better name for it
    StringId owner;  // the kernel module that it is in
} NamedFunction;

typedef struct {
    uint32_t function;
    StringId file;
    uint32_t line; // of the place itself in the innermost frame; of the inlined call in the others
} NamedFrame;

// The frames of one place: the real function, then each function inlined in the one before.
typedef struct {
    uint32_t first, count;
} FrameSpan;

// Shares nothing, so that modules can be named side by side. Zeroed is empty.
typedef struct {
    Strings strings;
    TABLE(NamedFunction) functions;
    VECTOR(NamedFrame) frames;
    VECTOR(FrameSpan) places;
    StringId symbols, debug_file; // where names and lines came from
    StringId advice;              // why some are missing, and the remedy
    StringId warning;             // damage that cost the module names
    bool is_missing;              // its file, so there are no names at all
    bool is_packed;               // they came with the trace
} Names;

void names_free(Names *names);

// The ids in one Names of another's strings and functions, as far as they have been copied.
typedef struct {
    uint32_t *strings, *functions;
} NameMap;

MUST_CHECK Error *name_map_init(NameMap *map, const Names *source);
void name_map_free(NameMap *map);

// Turns one of `source`'s strings into one of `strings`.
MUST_CHECK Error *name_map_string(NameMap *map, const Names *source, Strings *strings,
                                  StringId *id);

MUST_CHECK Error *names_add_function(Names *names, Demangled demangled, StringId file,
                                     uint32_t line, uint32_t *function);

// A function that is known only as "module+0x3a40".
MUST_CHECK Error *names_add_unnamed(Names *names, const char *module, uint64_t address,
                                    uint32_t *function);

// Makes `frame` the only one of a place.
MUST_CHECK Error *names_set_place(Names *names, size_t place, NamedFrame frame);

// Adds the frames of one of `source`'s places as those of `place`.
MUST_CHECK Error *names_copy_place(Names *names, size_t place, const Names *source, FrameSpan span,
                                   NameMap *map);

// Takes over all the places that `source`, which is of the same addresses, has filled.
MUST_CHECK Error *names_absorb(Names *names, const Names *source);
