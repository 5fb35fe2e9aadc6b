#include "object/symbols.h"

#include "object/debug_sections.h"

typedef struct {
    SymbolVisitor *visit; // if set, it gets every function, and `addresses` is unused
    void *context;
    Error *error; // the visitor's
    const Addresses *addresses;
    Symbol *holders; // the innermost sized symbol around each address
    Symbol *nearest; // the last symbol that starts after the address before, and not after this
} Scan;

void symbol_matches_free(SymbolMatches *matches)
{
    free(TAKE(matches->symbols));
    elf_file_release(&matches->mini);
}

static bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), size = strlen(suffix);
    return length >= size && strcmp(text + length - size, suffix) == 0;
}

// These mark a place, and are no function's name.
static bool is_marker(const char *name)
{
    return !*name || *name == '$' || *name == '.' || strncmp(name, "__start_", 8) == 0 ||
           strncmp(name, "__stop_", 7) == 0 || ends_with(name, "code_begin") ||
           ends_with(name, "code_end") || ends_with(name, "etext");
}

uint64_t symbol_rank(const Symbol *symbol)
{
    const char *name = symbol->name, *version = strchr(name, '@');
    bool is_old_version = version && version[1] != '@';
    // The vDSO's plain aliases would be mistaken for libc's functions.
    size_t underscores = strncmp(name, "__vdso_", 7) == 0 ? 0 : 1 + SMALLER(strspn(name, "_"), 3);
    uint64_t flaws = (uint64_t)!symbol->has_size << 6 | (uint64_t)!symbol->is_function << 5 |
                     (uint64_t)symbol->is_local << 4 | underscores << 1 | is_old_version;
    return flaws << 32 | (uint32_t)strcspn(name, "@");
}

static void offer(Symbol *best, const Symbol *symbol)
{
    if (best->name && symbol->start == best->start) {
        uint64_t own = symbol_rank(symbol), other = symbol_rank(best);
        if (own < other || (own == other && strcmp(symbol->name, best->name) < 0))
            *best = *symbol;
    } else if (!best->name || symbol->start > best->start) {
        *best = *symbol;
    }
}

// The end of the code section that a symbol lies in; 0 for any other section.
static uint64_t code_section_end(const ElfFile *file, const GElf_Sym *entry)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &header))
        return 0;
    return header.sh_flags & SHF_EXECINSTR ? header.sh_addr + header.sh_size : 0;
}

static void scan_symbol(Scan *scan, const ElfFile *file, const GElf_Sym *entry, Symbol *symbol)
{
    const Addresses *addresses = scan->addresses;
    size_t first = addresses_from(addresses, symbol->start);
    if (first == addresses->count)
        return;
    if (!symbol->has_size || !symbol->is_function) {
        uint64_t section_end = code_section_end(file, entry);
        if (!section_end || is_marker(symbol->name))
            return;
        if (!symbol->has_size)
            symbol->end = section_end;
    }
    offer(&scan->nearest[first], symbol);
    for (size_t i = first; symbol->has_size && i < addresses->count; i++) {
        if (addresses->items[i] >= symbol->end)
            break;
        offer(&scan->holders[i], symbol);
    }
}

// Returns whether the file has such a table.
static bool scan_table(Scan *scan, const ElfFile *file, const char *name)
{
    ElfSection section;
    if (!file || !elf_file_find_section(file, name, &section))
        return false;
    Elf_Data *entries = elf_getdata(section.handle, NULL);
    Elf_Data *strings = elf_getdata(elf_getscn(file->elf, section.header.sh_link), NULL);
    const char *text = strings ? strings->d_buf : NULL;
    if (!entries || !text || !strings->d_size || text[strings->d_size - 1])
        return false;
    const char *source_file = NULL;
    GElf_Sym entry;
    for (int i = 1; !scan->error && gelf_getsym(entries, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        if (entry.st_name >= strings->d_size)
            continue;
        if (type == STT_FILE)
            source_file = text + entry.st_name;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) || !entry.st_name ||
            entry.st_shndx == SHN_UNDEF)
            continue;
        bool is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL;
        Symbol symbol = {
            .name = text + entry.st_name,
            .file = is_local ? source_file : NULL,
            .start = entry.st_value,
            .end = entry.st_value + entry.st_size,
            .has_size = entry.st_size != 0,
            .is_local = is_local,
            .is_function = type == STT_FUNC,
        };
        if (!scan->visit)
            scan_symbol(scan, file, &entry, &symbol);
        else if (type != STT_NOTYPE || (!is_local && !is_marker(symbol.name)))
            scan->error = scan->visit(scan->context, &symbol);
    }
    return true;
}

static Error *scan_tables(Scan *scan, Object *object, SymbolMatches *matches)
{
    matches->is_complete = true;
    matches->source = ".symtab";
    if (scan_table(scan, object->binary, ".symtab"))
        return NULL;
    ElfFile *debug;
    TRY(object_debug_file(object, &debug));
    matches->source = ".symtab of the debug file";
    if (scan_table(scan, debug, ".symtab"))
        return NULL;
    if (object->binary)
        TRY(error_tolerate(debug_sections_mini(object->binary, &matches->mini)));
    matches->is_complete = scan_table(scan, matches->mini, ".symtab");
    bool has_exports = scan_table(scan, object->binary, ".dynsym");
    matches->source = matches->is_complete ? ".gnu_debugdata" : has_exports ? ".dynsym" : NULL;
    return NULL;
}

// A symbol without a size reaches to the next symbol, unless the unwind table shows that another
// function starts on the way.
static Error *settle_unsized(Object *object, const Scan *scan)
{
    Symbol nearest = {0};
    for (size_t i = 0; i < scan->addresses->count; i++) {
        uint64_t address = scan->addresses->items[i];
        if (scan->nearest[i].name)
            nearest = scan->nearest[i];
        if (scan->holders[i].name || !nearest.name || nearest.has_size || address >= nearest.end)
            continue;
        ExtentMatch match;
        TRY(object_extent_at(object, address, &match));
        if (match.extent.start <= nearest.start)
            scan->holders[i] = nearest;
    }
    return NULL;
}

Error *symbols_match(Object *object, const Addresses *addresses, SymbolMatches *matches)
{
    AUTO_FREE Symbol *nearest = NULL;
    TRY(ALLOCATE(&nearest, addresses->count));
    TRY(ALLOCATE(&matches->symbols, addresses->count));
    Scan scan = {.addresses = addresses, .holders = matches->symbols, .nearest = nearest};
    TRY(scan_tables(&scan, object, matches));
    return settle_unsized(object, &scan);
}

static Error *visit_all(Object *object, SymbolVisitor *visit, void *context, bool *is_complete)
{
    SCOPED(symbol_matches_free) SymbolMatches matches = {0};
    Scan scan = {visit, context};
    TRY(scan_tables(&scan, object, &matches));
    *is_complete = matches.is_complete;
    return scan.error;
}

Error *symbols_visit_functions(Object *object, SymbolVisitor *visit, void *context)
{
    bool is_complete;
    return visit_all(object, visit, context, &is_complete);
}

static Error *add_start(void *starts, const Symbol *symbol)
{
    return vector_push((Addresses *)starts, symbol->start);
}

Error *symbols_list_starts(Object *object, Addresses *starts, bool *is_complete)
{
    TRY(visit_all(object, add_start, starts, is_complete));
    vector_sort(starts, addresses_compare);
    return NULL;
}
