// Turns linkers' symbols into the names that people wrote.
#pragma once

#include "base/strings.h"

typedef struct {
    StringId name;      // "engine::Mixer<7>::run"
    StringId signature; // "engine::Mixer<7>::run(long) const"; the name, in most languages
    StringId symbol;    // 0 where it equals the name
} Demangled;

// Knows C++, Rust and OCaml. The parts and copies that a compiler makes of a function (f.cold,
// f.isra.0) get the function's own name.
MUST_CHECK Error *demangle(Strings *strings, const char *symbol, Demangled *result);

// The length of the symbol without a version or a compiler's suffixes.
size_t symbol_stem_length(const char *symbol);
