// The stubs through which a file calls into other libraries. They have no symbols.
#pragma once

#include "object/elf_file.h"

typedef struct {
    uint64_t start;
    uint64_t slot; // that it jumps through, or 0
} PltStub;

// False if the address is in no stub.
bool plt_find(const ElfFile *file, uint64_t address, PltStub *stub);

// For each kind of CPU: the address of the slot that the stub at `address` jumps through, or 0.
uint64_t plt_stub_slot(Bytes bytes, uint64_t address);
size_t plt_stub_size(const ElfSection *section, Bytes code);
// Of the code before the first stub, where that is not as long as a stub; otherwise 0.
size_t plt_head_size(Bytes code);

// Whether a relocation of this type puts a function's address where code calls through it.
bool relocation_fills_slot(uint64_t type);
