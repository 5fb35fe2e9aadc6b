#include "object/prototypes.h"

#include <errno.h>
#include <fcntl.h>

#include "object/debug_sections.h"
#include "object/dwarf_entries.h"
#include "object/dwarf_parameters.h"
#include "object/internal.h"

enum { ENTRIES_BETWEEN_PULSES = 4096 };

typedef struct {
    uint64_t start, end;
    uint32_t unit;
} UnitRange;

typedef struct {
    Dwarf_Die die;
    bool is_read;
} Unit;

typedef struct {
    uint64_t start;
    Dwarf_Die die;
} FunctionEntry;

struct Prototypes {
    ElfFile *file, *shared_file;
    Dwarf *dwarf, *shared;
    void (*pulse)(void *);
    void *pulse_context;
    uint64_t steps;
    VECTOR(Unit) units;
    VECTOR(UnitRange) ranges;       // by start
    TABLE(FunctionEntry) functions; // of the units that have been read
    DwarfTypes types;
};

void prototypes_close(Prototypes *prototypes)
{
    if (!prototypes)
        return;
    dwarf_types_free(&prototypes->types);
    table_free(&prototypes->functions);
    vector_free(&prototypes->ranges);
    vector_free(&prototypes->units);
    dwarf_end(prototypes->dwarf);
    dwarf_end(prototypes->shared);
    elf_file_close(prototypes->file);
    elf_file_close(prototypes->shared_file);
    free(prototypes);
}

static void step(Prototypes *prototypes)
{
    if (prototypes->steps++ % ENTRIES_BETWEEN_PULSES == 0)
        prototypes->pulse(prototypes->pulse_context);
}

// A file serves one purpose, and the object's own may be needed for unwinding. *copy stays NULL
// unless the file has DWARF.
static Error *reopen(const ElfFile *file, ElfFile **copy)
{
    if (!file || file->fd < 0)
        return NULL;
    int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_from_errno(errno, "cannot read %s", file->path);
    TRY(elf_file_from_fd(fd, file->path, copy));
    if (debug_sections_has(*copy, "info") || debug_sections_has(*copy, "str"))
        return debug_sections_prepare(*copy, FOR_VALUES);
    elf_file_release(copy);
    return NULL;
}

static Error *open_dwarf(Object *object, Prototypes *prototypes)
{
    TRY(reopen(object->binary, &prototypes->file));
    if (!prototypes->file) {
        ElfFile *debug;
        TRY(object_debug_file(object, &debug));
        TRY(reopen(debug, &prototypes->file));
    }
    if (!prototypes->file)
        return NULL;
    TRY(object_shared_debug_file(object, prototypes->file));
    TRY(reopen(object->shared_debug, &prototypes->shared_file));
    if (prototypes->shared_file)
        prototypes->shared = dwarf_begin_elf(prototypes->shared_file->elf, DWARF_C_READ, NULL);
    // Without the part that dwz moved, a function would seem to have no parameters.
    if (!prototypes->shared && elf_file_bytes_of(prototypes->file, ".gnu_debugaltlink").size)
        return NULL;
    prototypes->dwarf = dwarf_begin_elf(prototypes->file->elf, DWARF_C_READ, NULL);
    if (prototypes->dwarf && prototypes->shared)
        dwarf_setalt(prototypes->dwarf, prototypes->shared);
    return NULL;
}

// Of several that claim one address, the first unit comes last, where a search ends.
static int by_start(const void *left, const void *right)
{
    const UnitRange *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->unit, a->unit);
}

static Error *list_units(Prototypes *prototypes)
{
    Dwarf_CU *unit = NULL;
    Dwarf_Die die;
    while (dwarf_get_units(prototypes->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0) {
        UnitRange range = {.unit = (uint32_t)prototypes->units.count};
        TRY(vector_push(&prototypes->units, (Unit){die}));
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&die, next, &base, &range.start, &range.end)) > 0;) {
            step(prototypes);
            // The linker moves the ranges of code that it discarded to 0 or 1.
            if (range.start > 1 && range.start < range.end)
                TRY(vector_push(&prototypes->ranges, range));
        }
    }
    vector_sort(&prototypes->ranges, by_start);
    return NULL;
}

Error *prototypes_open(Object *object, void (*pulse)(void *), void *pulse_context,
                       Prototypes **result)
{
    Prototypes *prototypes = NULL;
    TRY(ALLOCATE(&prototypes, 1));
    *prototypes = (Prototypes){.pulse = pulse, .pulse_context = pulse_context};
    Error *error = error_tolerate(open_dwarf(object, prototypes));
    if (!error && prototypes->dwarf)
        error = list_units(prototypes);
    if (error || !prototypes->ranges.count)
        prototypes_close(TAKE(prototypes));
    *result = prototypes;
    return error;
}

// A function in several pieces is entered at the one that is listed first.
static Error *add_function(Prototypes *prototypes, Dwarf_Die *die)
{
    Dwarf_Addr base, start, end;
    if (dwarf_ranges(die, 0, &base, &start, &end) <= 0)
        return NULL;
    FunctionEntry *entry;
    TRY(table_put(&prototypes->functions, &start, &entry));
    if (!entry->die.addr)
        entry->die = *die;
    return NULL;
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_structure_type ||
           tag == DW_TAG_class_type || tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

static Error *list_functions(Prototypes *prototypes, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    for (int end = depth == DWARF_DEEPEST || dwarf_child(parent, &die); !end;
         end = dwarf_siblingof(&die, &die)) {
        step(prototypes);
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_subprogram)
            TRY(add_function(prototypes, &die));
        if (may_hold_functions(tag))
            TRY(list_functions(prototypes, &die, depth + 1));
    }
    return NULL;
}

static Error *read_unit_around(Prototypes *prototypes, uint64_t address)
{
    size_t before = vector_count_up_to(&prototypes->ranges, start, address);
    const UnitRange *range = before ? &prototypes->ranges.items[before - 1] : NULL;
    Unit *unit = range && address < range->end ? &prototypes->units.items[range->unit] : NULL;
    if (!unit || unit->is_read)
        return NULL;
    unit->is_read = true;
    Dwarf_Die root;
    dwarf_unit_root(&unit->die, &root);
    return list_functions(prototypes, &root, 0);
}

Error *prototypes_find(Prototypes *prototypes, const LayoutFunction *function, Prototype *prototype)
{
    *prototype = (Prototype){0};
    TRY(read_unit_around(prototypes, function->start));
    FunctionEntry *entry = table_find(&prototypes->functions, &function->start);
    return entry ? dwarf_read_prototype(&prototypes->types, &entry->die, function, prototype)
                 : NULL;
}
