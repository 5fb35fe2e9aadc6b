// The dynamic symbols and relocations of the objects in this process, read where they lie. Unlike
// dlsym, this allocates nothing and leaves dlerror alone.
#pragma once

#include <link.h>

#include "runtime/system.h"

typedef struct {
    const Elf64_Rela *items;
    size_t count;
} Relocations;

typedef struct {
    uint64_t base;
    const Elf64_Phdr *segments;
    size_t segment_count;
    Elf64_Sym *symbols;
    const char *names;
    const uint32_t *gnu_hash, *old_hash;
    const uint16_t *versions;
    Relocations data, calls;
} LoadedObject;

// Visits them in the order in which they were loaded, until `visit` returns false.
typedef bool LoadedVisitor(const LoadedObject *object, void *context);
void loaded_visit(LoadedVisitor *visit, void *context);

// A number that changes whenever an object has been unloaded.
uint64_t loaded_unload_count(void);

bool loaded_holds(const LoadedObject *object, const void *address);

// Of all its segments.
void loaded_bounds(const LoadedObject *object, uint64_t *low, uint64_t *high);

// The function of that name that the object defines, in its default version; or NULL.
Elf64_Sym *loaded_find(const LoadedObject *object, const char *name);

// Changes a word of the object, even a read-only one, unless the system forbids that.
void loaded_write(const LoadedObject *object, void *place, uint64_t value);
