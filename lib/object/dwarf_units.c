#include "object/dwarf_units.h"

#include "object/debug_search.h"
#include "object/debug_sections.h"
#include "object/dwarf_scopes.h"

// .debug_aranges is not used: clang leaves it out, and in a mixed program libdw then answers with
// the wrong unit.

typedef struct {
    Dwarf *dwarf, *shared;
    ElfFile *shared_file;
} Handles;

typedef struct {
    Dwarf_Off unit;
    uint32_t place;
} Hit;

typedef VECTOR(Hit) Hits;

static void handles_close(Handles *handles)
{
    dwarf_end(handles->dwarf);
    dwarf_end(handles->shared);
    elf_file_close(handles->shared_file);
}

static Error *handles_open(Handles *handles, const Object *object, ElfFile *file)
{
    TRY(debug_sections_prepare(file, FOR_NAMES));
    if (!(handles->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL)))
        return error_new("%s", dwarf_errmsg(-1));
    if (!elf_file_bytes_of(file, ".gnu_debugaltlink").size)
        return NULL;
    // Left alone, libdw would take any file of the right name.
    TRY(debug_search_shared(object, file, &handles->shared_file));
    if (!handles->shared_file)
        return error_new(
            "the file that its .gnu_debugaltlink names is missing or of another build");
    TRY(debug_sections_prepare(handles->shared_file, FOR_NAMES));
    if (!(handles->shared = dwarf_begin_elf(handles->shared_file->elf, DWARF_C_READ, NULL)))
        return error_new("%s", dwarf_errmsg(-1));
    dwarf_setalt(handles->dwarf, handles->shared);
    return NULL;
}

// Lists the places unit by unit. Where several units claim one, the first has it.
static Error *find_hits(Dwarf *dwarf, const Addresses *addresses, Hits *hits)
{
    AUTO_FREE bool *claimed = NULL;
    TRY(ALLOCATE(&claimed, addresses->count));
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    int result = 0;
    while (hits->count < addresses->count &&
           (result = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL)) == 0) {
        for (RangeWalk walk = {0}; dwarf_next_address(&die, addresses, &walk);) {
            if (!claimed[walk.index])
                TRY(vector_push(hits, (Hit){dwarf_dieoffset(&die), (uint32_t)walk.index}));
            claimed[walk.index] = true;
        }
    }
    return result < 0 ? error_new("%s", dwarf_errmsg(-1)) : NULL;
}

static int by_unit_and_place(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    return a->unit != b->unit ? COMPARE(a->unit, b->unit) : COMPARE(a->place, b->place);
}

static Error *resolve_hits(Dwarf *dwarf, const Hits *hits, const Addresses *addresses, Names *names)
{
    SCOPED(dwarf_functions_free) DwarfFunctions functions = {.names = names};
    AUTO_VECTOR IdVector places = {0};
    for (size_t i = 0; i < hits->count; i++) {
        TRY(vector_push(&places, hits->items[i].place));
        if (i + 1 < hits->count && hits->items[i + 1].unit == hits->items[i].unit)
            continue;
        Dwarf_Die unit;
        if (dwarf_offdie(dwarf, hits->items[i].unit, &unit))
            TRY(dwarf_resolve_unit(&functions, &unit, addresses, &places));
        places.count = 0;
    }
    return functions.damage ? error_new("%s", functions.damage) : NULL;
}

Error *dwarf_resolve(Object *object, ElfFile *file, const Addresses *addresses, Names *names)
{
    SCOPED(handles_close) Handles handles = {0};
    TRY(handles_open(&handles, object, file));
    AUTO_VECTOR Hits hits = {0};
    Error *damage = find_hits(handles.dwarf, addresses, &hits);
    vector_sort(&hits, by_unit_and_place);
    Error *error = resolve_hits(handles.dwarf, &hits, addresses, names);
    if (error)
        error_free(damage);
    return error ? error : damage;
}
