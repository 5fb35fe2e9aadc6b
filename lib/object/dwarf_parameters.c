#include "object/dwarf_parameters.h"

#include <ctype.h>

#include "object/convention.h"
#include "object/dwarf_entries.h"
#include "object/dwarf_locations.h"

// There are two witnesses to an argument's place. The calling convention holds unless the compiler
// saw all callers and chose another. DWARF's location holds in optimized code, while in other code
// it tells where the prologue will put the value. Where they disagree, neither is believed.
//
// gcc changes the convention only in a copy with a suffix to its name. LLVM changes it in any local
// function, and even for others it stops passing what they do not use.

enum { MOST_ENTRIES = 2 * MOST_PARAMETERS };

typedef struct {
    Dwarf_Die items[MOST_ENTRIES];
    size_t count;
    bool is_cut, is_variadic;
} Entries;

typedef struct {
    bool is_gcc, is_c_family;
    bool is_optimized_by_llvm; // or by a compiler that is not known
    bool keeps_interface;      // no parameter has been dropped, nor the result
    bool lacks_prototype;
} Origin;

static void list_parameters(Dwarf_Die *parent, bool is_pack, Entries *entries)
{
    Dwarf_Die child;
    for (int end = dwarf_child(parent, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        entries->is_variadic |= tag == DW_TAG_unspecified_parameters;
        if (tag == DW_TAG_GNU_formal_parameter_pack && !is_pack)
            list_parameters(&child, true, entries);
        else if (tag == DW_TAG_formal_parameter && entries->count == MOST_ENTRIES)
            entries->is_cut = true;
        else if (tag == DW_TAG_formal_parameter)
            entries->items[entries->count++] = child;
    }
}

static Dwarf_Die *find_instance(Entries *entries, const Dwarf_Die *origin)
{
    for (size_t i = 0; i < entries->count; i++)
        if (dwarf_origin(entries->items[i]).addr == origin->addr)
            return &entries->items[i];
    return NULL;
}

// Whether the symbol has any suffix but those that only keep names apart.
static bool is_copy(const char *symbol)
{
    static const char *const harmless[] = {"lto_priv", "localalias", "llvm", "__uniq"};
    for (const char *dot = symbol; (dot = strchr(dot, '.'));) {
        bool is_harmless = isdigit((uint8_t) * ++dot);
        for (size_t i = 0; i < COUNT_OF(harmless); i++)
            is_harmless |= strncmp(dot, harmless[i], strlen(harmless[i])) == 0;
        if (!is_harmless)
            return true;
    }
    return !*symbol;
}

// clang describes the calls of optimized functions only, and in others stores every parameter.
static bool is_unoptimized(Dwarf_Die *die, Entries *parameters)
{
    Dwarf_Half version = 0;
    dwarf_cu_info(die->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    for (size_t i = 0; i < parameters->count; i++)
        if (!dwarf_hasattr(&parameters->items[i], DW_AT_location))
            return false;
    return version >= 4 && !dwarf_hasattr(die, DW_AT_call_all_calls) &&
           !dwarf_hasattr(die, DW_AT_GNU_all_call_sites) && dwarf_has_plain_frame(die);
}

static Origin find_origin(Dwarf_Die *die, const LayoutFunction *function, Entries *parameters)
{
    enum { LANGUAGE_C_PLUS_PLUS_17 = 0x2a, LANGUAGE_C_PLUS_PLUS_20, LANGUAGE_C17 };
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    if (!dwarf_diecu(die, &unit, NULL, NULL))
        return (Origin){0};
    const char *producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    int language = dwarf_srclang(&unit);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                language == DW_LANG_C11 || language == LANGUAGE_C17;
    Origin origin = {
        producer && strncmp(producer, "GNU ", 4) == 0,
        is_c || language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
            language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
            language == LANGUAGE_C_PLUS_PLUS_17 || language == LANGUAGE_C_PLUS_PLUS_20};
    origin.is_optimized_by_llvm =
        !origin.is_gcc && !(origin.is_c_family && is_unoptimized(die, parameters));
    origin.keeps_interface =
        !is_copy(function->symbol) && !(origin.is_optimized_by_llvm && function->is_local) &&
        dwarf_number_or(die, DW_AT_calling_convention, DW_CC_normal) == DW_CC_normal;
    origin.lacks_prototype = is_c && !dwarf_has_flag(die, DW_AT_prototyped);
    return origin;
}

static bool is_same_place(ValuePlace a, ValuePlace b)
{
    return a.kind == b.kind && a.number == b.number;
}

// `parameter` comes with the convention's place, if there is one.
static void weigh_location(const Origin *origin, Dwarf_Die *die, uint64_t entry,
                           Dwarf_Die *instance, Parameter *parameter)
{
    Parameter located = {.type = parameter->type};
    if (instance)
        dwarf_locate(die, entry, instance, &located);
    // Outside gcc's copies, a constant may be what the function has assigned.
    if (located.place.kind == PLACE_CONSTANT && (!origin->is_gcc || origin->keeps_interface))
        located.place = (ValuePlace){0};
    bool is_unused =
        origin->is_optimized_by_llvm && !(instance && dwarf_hasattr(instance, DW_AT_location));
    // Without a prototype, a float arrives as a double.
    bool is_promoted = origin->lacks_prototype && parameter->type.kind == TYPE_FLOAT &&
                       parameter->type.size == sizeof(float);
    bool is_disputed = parameter->place.kind && located.place.kind &&
                       !is_same_place(parameter->place, located.place);
    if (is_unused || is_promoted || is_disputed) {
        parameter->place = (ValuePlace){0};
    } else if (!parameter->place.kind) {
        parameter->place = located.place;
        parameter->length_place = located.length_place;
    }
}

// One of them was assigned the other before the first instruction, and nothing tells which.
static void forget_shared_places(Prototype *prototype)
{
    bool is_shared[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < prototype->count; i++)
        for (size_t j = 0; j < prototype->count; j++)
            is_shared[i] |=
                i != j && prototype->parameters[j].type.kind != TYPE_AGGREGATE &&
                is_same_place(prototype->parameters[i].place, prototype->parameters[j].place);
    for (size_t i = 0; i < prototype->count; i++)
        if (is_shared[i] && prototype->parameters[i].place.kind != PLACE_CONSTANT)
            prototype->parameters[i].place = (ValuePlace){0};
}

// An instance may list the parameters in another order than its origin, or not all. False if it has
// any that the origin lacks; `declared` is then the instance's own list.
static bool list_declared(Dwarf_Die *die, Entries *instances, Entries *declared)
{
    Dwarf_Die origin = dwarf_origin(*die);
    list_parameters(&origin, false, declared);
    for (size_t i = 0; i < instances->count; i++) {
        Dwarf_Die own_origin = dwarf_origin(instances->items[i]);
        if (!find_instance(declared, &own_origin) && !declared->is_cut) {
            *declared = *instances;
            return false;
        }
    }
    return true;
}

Error *dwarf_read_prototype(DwarfTypes *types, Dwarf_Die *die, const LayoutFunction *function,
                            Prototype *prototype)
{
    Entries own = {0}, declared = {0};
    list_parameters(die, false, &own);
    bool is_in_order = list_declared(die, &own, &declared);
    Origin origin = find_origin(die, function, &own);
    *prototype =
        (Prototype){.result_is_certain = origin.keeps_interface, .has_more = declared.is_variadic};
    TRY(dwarf_type_of(types, die, &prototype->result));

    Dwarf_Die *instances[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < declared.count; i++) {
        Dwarf_Die *entry = &declared.items[i], entry_origin = dwarf_origin(*entry);
        Dwarf_Die *instance = find_instance(&own, &entry_origin);
        // gcc declares hidden parameters that only some variants of a constructor have.
        if (i && !instance && origin.is_gcc && dwarf_has_flag(entry, DW_AT_artificial))
            continue;
        if (prototype->count == MOST_PARAMETERS) {
            prototype->has_more = true;
            break;
        }
        instances[prototype->count] = instance;
        Parameter *parameter = &prototype->parameters[prototype->count++];
        const char *name = dwarf_diename(entry);
        parameter->name = name ? name : "";
        TRY(dwarf_type_of(types, entry, &parameter->type));
    }
    if (origin.keeps_interface && origin.is_c_family && is_in_order)
        convention_place(prototype);
    for (size_t i = 0; i < prototype->count; i++)
        weigh_location(&origin, die, function->start, instances[i], &prototype->parameters[i]);
    forget_shared_places(prototype);
    prototype->enumerators = types->enumerators.items;
    return NULL;
}
