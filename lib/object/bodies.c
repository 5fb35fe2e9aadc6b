#include "object/bodies.h"

#include "object/symbols.h"

// A symbol without a size reaches to the next one.
static Error *measure_unsized(Object *object, const Symbol *symbol, Extent *body)
{
    TRY(object_read_starts(object));
    size_t next = addresses_from(&object->starts, symbol->start + 1);
    *body = (Extent){symbol->start, symbol->end};
    if (next < object->starts.count)
        body->end = SMALLER(body->end, object->starts.items[next]);
    return NULL;
}

Error *object_bodies(Object *object, const Addresses *addresses, Extent *bodies)
{
    SCOPED(symbol_matches_free) SymbolMatches matches = {0};
    TRY(symbols_match(object, addresses, &matches));
    for (size_t i = 0; i < addresses->count; i++) {
        const Symbol *symbol = &matches.symbols[i];
        bodies[i] = (Extent){symbol->start, symbol->end};
        if (symbol->has_size)
            continue;
        ExtentMatch match;
        TRY(object_extent_at(object, addresses->items[i], &match));
        if (match.covered)
            bodies[i] = match.extent;
        else if (symbol->name)
            TRY(measure_unsized(object, symbol, &bodies[i]));
    }
    return NULL;
}

static SlotContents read_relocation(const ElfFile *file, const ElfSection *section,
                                    const GElf_Rela *relocation)
{
    int index = (int)GELF_R_SYM(relocation->r_info);
    if (!index)
        return (SlotContents){.address = (uint64_t)relocation->r_addend};
    Elf_Scn *table = elf_getscn(file->elf, section->header.sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) || !gelf_getsym(elf_getdata(table, NULL), index, &symbol))
        return (SlotContents){0};
    return (SlotContents){elf_strptr(file->elf, header.sh_link, symbol.st_name)};
}

SlotContents object_slot(const Object *object, uint64_t slot)
{
    const ElfFile *file = object->binary;
    for (ElfSection section = {0}; file && elf_file_next_section(file, &section);) {
        Elf_Data *data =
            section.header.sh_type == SHT_RELA ? elf_getdata(section.handle, NULL) : NULL;
        GElf_Rela relocation;
        // Those for calls come after the many relative ones.
        for (int i = data ? (int)(data->d_size / sizeof relocation) : 0; i-- > 0;)
            if (gelf_getrela(data, i, &relocation) && relocation.r_offset == slot)
                return read_relocation(file, &section, &relocation);
    }
    return (SlotContents){0};
}
