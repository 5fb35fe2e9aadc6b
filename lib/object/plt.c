#include "object/plt.h"

#include "object/registers.h"

bool plt_find(const ElfFile *file, uint64_t address, PltStub *stub)
{
    if (file->header.e_machine != ELF_MACHINE)
        return false;
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        uint64_t skipped = address - section.header.sh_addr;
        if (strncmp(section.name, ".plt", 4) != 0 && strcmp(section.name, ".iplt") != 0)
            continue;
        Bytes code = elf_file_section_bytes(file, &section);
        if (skipped >= code.size)
            continue;
        size_t head = plt_head_size(code);
        size_t size = skipped < head ? head : plt_stub_size(&section, code);
        skipped -= (skipped < head ? skipped : skipped - head) % size;
        *stub = (PltStub){.start = section.header.sh_addr + skipped};
        Bytes own = {code.data + skipped, SMALLER(size, code.size - skipped)};
        stub->slot = plt_stub_slot(own, stub->start);
        return true;
    }
    return false;
}
