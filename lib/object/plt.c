#include "object/plt.h"

static void name_slot(const ElfFile *file, uint64_t slot, PltStub *stub)
{
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        Elf_Data *data =
            section.header.sh_type == SHT_RELA ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Rela relocation;
        // Those for stubs come after the many relative ones.
        for (int i = data ? (int)(data->d_size / sizeof relocation) : 0; i-- > 0;) {
            if (!gelf_getrela(data, i, &relocation) || relocation.r_offset != slot)
                continue;
            Elf_Scn *table = elf_getscn(file->elf, section.header.sh_link);
            GElf_Shdr header;
            GElf_Sym symbol;
            int index = (int)GELF_R_SYM(relocation.r_info);
            if (!index)
                stub->resolver = (uint64_t)relocation.r_addend;
            else if (gelf_getshdr(table, &header) &&
                     gelf_getsym(elf_getdata(table, NULL), index, &symbol))
                stub->target = elf_strptr(file->elf, header.sh_link, symbol.st_name);
            return;
        }
    }
}

bool plt_find(const ElfFile *file, uint64_t address, PltStub *stub)
{
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        uint64_t skipped = address - section.header.sh_addr;
        if (strncmp(section.name, ".plt", 4) != 0 && strcmp(section.name, ".iplt") != 0)
            continue;
        Bytes code = elf_file_section_bytes(file, &section);
        if (skipped >= code.size)
            continue;
        size_t size = plt_stub_size(&section, code);
        skipped -= skipped % size;
        *stub = (PltStub){.start = section.header.sh_addr + skipped};
        Bytes own = {code.data + skipped, SMALLER(size, code.size - skipped)};
        uint64_t slot = plt_stub_slot(own, stub->start);
        if (slot)
            name_slot(file, slot, stub);
        return true;
    }
    return false;
}
