// The code that call tracing adds to a process, and what each address in it stands for.
#pragma once

#include "abi/machine.h"
#include "base/vector.h"

typedef struct {
    uint64_t offset, address; // as in disasm/stubs.h
} DetourPlace;

// The stubs of one module. `places` must outlive the process.
typedef struct {
    uint64_t start, size, base;
    const DetourPlace *places;
    size_t place_count;
} DetourArea;

// A forked child starts with none of its own, and falls back on its parent's.
typedef struct Detours {
    struct Detours *inherited;
    size_t users;
    VECTOR(DetourArea) areas;
    uint64_t thunks;
    VECTOR(uint64_t) origins; // by thunk
} Detours;

typedef enum {
    DETOUR_NONE,
    DETOUR_TO,         // the frame is as it would be at the address given
    DETOUR_RETURNS_TO, // it is no frame: the address given is the real return address
    DETOUR_PASSES,     // it is no frame: STUB_FRAME_SIZE bytes are pushed, a return address on top
} DetourKind;

// Each makes *detours if it is NULL.
MUST_CHECK Error *detours_add_area(Detours **detours, DetourArea area);
MUST_CHECK Error *detours_add_thunk(Detours **detours, uint64_t thunks, uint64_t index,
                                    uint64_t origin);

// Sets *child, if the parent has any.
MUST_CHECK Error *detours_inherit(Detours *parent, Detours **child);
void detours_release(Detours *detours);

// `detours` may be NULL.
DetourKind detours_find(const Detours *detours, uint64_t *address);
