#include "object/layout.h"

#include "base/cursor.h"
#include "object/plt.h"
#include "object/symbols.h"

void layout_free(Layout *layout)
{
    strings_free(&layout->names);
    vector_free(&layout->functions);
    vector_free(&layout->imports);
    vector_free(&layout->plts);
    vector_free(&layout->data);
    vector_free(&layout->pointers);
}

static Error *keep_name(Layout *layout, const char **name)
{
    StringId id;
    TRY(strings_add_sized(&layout->names, *name, strcspn(*name, "@"), &id));
    *name = strings_get(&layout->names, id);
    return NULL;
}

static Error *add_symbol(void *context, const Symbol *symbol)
{
    Layout *layout = context;
    if (!symbol->has_size)
        return NULL;
    LayoutFunction function = {symbol->start, symbol->end - symbol->start, symbol->name,
                               symbol_rank(symbol), symbol->is_local};
    TRY(keep_name(layout, &function.symbol));
    return vector_push(&layout->functions, function);
}

static int by_start(const void *left, const void *right)
{
    const LayoutFunction *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start)
           : a->rank != b->rank ? COMPARE(a->rank, b->rank)
                                : strcmp(a->symbol, b->symbol);
}

static bool is_in_plt(const Layout *layout, uint64_t address)
{
    VECTOR_EACH (plt, &layout->plts)
        if (address >= plt->start && address < plt->end)
            return true;
    return false;
}

static Error *add_unnamed(Object *object, Layout *layout)
{
    TRY(object_read_extents(object));
    typeof(layout->functions) *functions = &layout->functions;
    size_t named = functions->count;
    VECTOR_EACH (extent, &object->extents) {
        size_t before = sorted_count_up_to(functions->items, named, sizeof *functions->items,
                                           offsetof(LayoutFunction, start), extent->start);
        const LayoutFunction *last = before ? &functions->items[before - 1] : NULL;
        if ((!last || extent->start - last->start >= last->size) &&
            !is_in_plt(layout, extent->start))
            TRY(vector_push(functions,
                            (LayoutFunction){extent->start, extent->end - extent->start, ""}));
    }
    return NULL;
}

// Compilers list the places that they have left for tracers, and nothing jumps by those lists.
static bool is_listed_for_tracers(const ElfSection lists[2], uint64_t address)
{
    return address - lists[0].header.sh_addr < lists[0].header.sh_size ||
           address - lists[1].header.sh_addr < lists[1].header.sh_size;
}

// What the loader writes into code would be missing from a stub, or would spoil a patch.
static Error *check_place(const Layout *layout, uint64_t place)
{
    return place >= layout->text.start && place < layout->text.end
               ? error_new("its code has text relocations; build all of it with -fPIC")
               : NULL;
}

static Error *add_relocations(const ElfFile *file, const ElfSection *section,
                              const ElfSection lists[2], Layout *layout)
{
    Elf_Data *entries = elf_getdata(section->handle, NULL);
    Elf_Scn *table = elf_getscn(file->elf, section->header.sh_link);
    Elf_Data *symbols = elf_getdata(table, NULL);
    GElf_Shdr header = {0};
    gelf_getshdr(table, &header);
    GElf_Rela entry;
    for (int i = 0; entries && gelf_getrela(entries, i, &entry); i++) {
        if (is_listed_for_tracers(lists, entry.r_offset))
            continue;
        TRY(check_place(layout, entry.r_offset));
        GElf_Sym symbol = {0};
        if (GELF_R_SYM(entry.r_info) && symbols)
            gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol);
        if (!symbol.st_name || symbol.st_shndx != SHN_UNDEF) {
            TRY(vector_push(&layout->pointers, symbol.st_value + (uint64_t)entry.r_addend));
            continue;
        }
        LayoutImport import = {entry.r_offset,
                               elf_strptr(file->elf, header.sh_link, symbol.st_name)};
        if (!import.symbol || !relocation_fills_slot(GELF_R_TYPE(entry.r_info)))
            continue;
        TRY(keep_name(layout, &import.symbol));
        TRY(vector_push(&layout->imports, import));
    }
    return NULL;
}

// An even entry is the place of a pointer; an odd one has a bit for each of the next 63 words.
static Error *add_packed_relocations(const ElfFile *file, const GElf_Shdr *header,
                                     const ElfSection lists[2], Layout *layout)
{
    enum { WORD = sizeof(uint64_t), WORDS_IN_BITMAP = 63 };
    Bytes bytes = elf_file_loaded_bytes(file, header->sh_addr);
    bytes.size = SMALLER(bytes.size, header->sh_size);
    uint64_t next = 0;
    for (Cursor entries = cursor_over(bytes); cursor_left(&entries) >= WORD;) {
        uint64_t entry = cursor_u64(&entries), place = entry & 1 ? next : entry;
        next = place + (entry & 1 ? WORDS_IN_BITMAP * WORD : WORD);
        for (uint64_t bits = entry & 1 ? entry >> 1 : 1; bits; bits >>= 1, place += WORD) {
            Cursor pointer = cursor_over(elf_file_loaded_bytes(file, place));
            if (!(bits & 1) || is_listed_for_tracers(lists, place))
                continue;
            TRY(check_place(layout, place));
            TRY(vector_push(&layout->pointers, cursor_u64(&pointer)));
        }
    }
    return NULL;
}

static Extent find_text(const ElfFile *file)
{
    ElfSection text;
    return elf_file_find_section(file, ".text", &text)
               ? (Extent){text.header.sh_addr, text.header.sh_addr + text.header.sh_size}
               : (Extent){0};
}

static Error *read_sections(const ElfFile *file, Layout *layout)
{
    enum { PACKED_RELOCATIONS = 19 }; // SHT_RELR, which older headers lack
    ElfSection lists[2];
    if (!elf_file_find_section(file, "__patchable_function_entries", &lists[0]))
        lists[0] = (ElfSection){0};
    if (!elf_file_find_section(file, "__mcount_loc", &lists[1]))
        lists[1] = (ElfSection){0};
    for (ElfSection section = {0}; elf_file_next_section(file, &section);) {
        const GElf_Shdr *header = &section.header;
        Extent extent = {header->sh_addr, header->sh_addr + header->sh_size};
        if (!(header->sh_flags & SHF_ALLOC))
            continue;
        if (header->sh_type == SHT_RELA)
            TRY(add_relocations(file, &section, lists, layout));
        else if (header->sh_type == PACKED_RELOCATIONS)
            TRY(add_packed_relocations(file, header, lists, layout));
        else if (strncmp(section.name, ".plt", 4) == 0)
            TRY(vector_push(&layout->plts, extent));
        else if (strncmp(section.name, ".rodata", 7) == 0 || strncmp(section.name, ".data", 5) == 0)
            TRY(vector_push(&layout->data, extent));
    }
    return NULL;
}

Error *layout_read(Object *object, Layout *layout)
{
    if (!object->binary || !object_is_intact(object))
        return NULL;
    layout->is_relocated = object->binary->header.e_type == ET_DYN;
    layout->text = find_text(object->binary);
    TRY(read_sections(object->binary, layout));
    vector_sort(&layout->imports, addresses_compare);
    TRY(symbols_visit_functions(object, add_symbol, layout));
    vector_sort(&layout->functions, by_start);
    TRY(add_unnamed(object, layout));
    vector_sort(&layout->functions, by_start);
    return NULL;
}
