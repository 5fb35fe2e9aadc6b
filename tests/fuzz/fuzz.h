// What the fuzz targets share. README.md tells how to run them, and how to add one.
#pragma once

#include "base/cursor.h"

// A target may fail with an error, as on any bad input. Only a crash, a leak or a hang is a fault.
typedef Error *FuzzTarget(Bytes input);

FuzzTarget fuzz_trace, fuzz_folder, fuzz_file, fuzz_pprof, fuzz_gperftools, fuzz_folded,
    fuzz_perf_script, fuzz_perf_map, fuzz_jitdump, fuzz_names, fuzz_unwind, fuzz_planner,
    fuzz_rings, fuzz_toml, fuzz_kallsyms, fuzz_words;

// For what must hold whatever the input.
#define REQUIRE(condition) ((condition) ? (void)0 : __builtin_trap())

// The only file that the code under test can open.
#define FUZZ_FILE "/proc/self/fd/100"
enum { FUZZ_FD = 100 };

void fuzz_fill_file(Bytes contents);

// The descriptor of another, nameless one.
int fuzz_make_file(Bytes contents);

// The clock stands still at this time.
#define FUZZ_NOW UINT64_C(1000000000000)

// Runs one of the reading commands, with options, as `choice` picks.
MUST_CHECK Error *fuzz_view(uint8_t choice, const char *path);

static inline Bytes cursor_rest(Cursor *cursor)
{
    return cursor_bytes(cursor, cursor_left(cursor));
}
