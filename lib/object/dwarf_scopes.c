#include "object/dwarf_scopes.h"

#include "object/dwarf_entries.h"

// dwarf_getscopes is not used: it loses inlined calls under LTO, and takes a pass for each address.

// A function or an inlined call that holds at least one of the addresses.
typedef struct {
    uint32_t parent; // NO_ID for a real function
    uint32_t function;
    StringId call_file;
    uint32_t call_line;
} Scope;

typedef struct {
    DwarfFunctions *functions;
    Addresses addresses;
    IdVector innermost; // the scope around each address, or NO_ID
    size_t homeless;    // addresses in no scope yet
    VECTOR(Scope) scopes;
} UnitWalk;

static void unit_walk_free(UnitWalk *walk)
{
    vector_free(&walk->addresses);
    vector_free(&walk->innermost);
    vector_free(&walk->scopes);
}

bool dwarf_next_address(Dwarf_Die *die, const Addresses *addresses, RangeWalk *walk)
{
    walk->index++;
    while (walk->index >= addresses->count || addresses->items[walk->index] >= walk->end) {
        Dwarf_Addr start;
        walk->next_range = dwarf_ranges(die, walk->next_range, &walk->base, &start, &walk->end);
        if (walk->next_range <= 0)
            return false;
        // The linker moves the ranges of code that it discarded to 0 or 1.
        walk->index = start > 1 ? addresses_from(addresses, start) : addresses->count;
    }
    return true;
}

static Error *add_scope(UnitWalk *walk, Dwarf_Die *die, uint32_t parent)
{
    Scope scope = {.parent = parent};
    TRY(dwarf_function_of(walk->functions, die, &scope.function));
    Dwarf_Attribute attribute;
    if (parent != NO_ID) {
        TRY(dwarf_file_of(walk->functions, dwarf_attr(die, DW_AT_call_file, &attribute),
                          &scope.call_file));
        scope.call_line = dwarf_number_of(dwarf_attr(die, DW_AT_call_line, &attribute));
    }
    return vector_push(&walk->scopes, scope);
}

// Moves the addresses in the entry's code from `parent` into a new scope; NO_ID if there are none.
static Error *claim(UnitWalk *walk, Dwarf_Die *die, uint32_t parent, uint32_t *scope)
{
    *scope = NO_ID;
    for (RangeWalk range = {0}; dwarf_next_address(die, &walk->addresses, &range);) {
        if (walk->innermost.items[range.index] != parent)
            continue;
        if (*scope == NO_ID) {
            *scope = (uint32_t)walk->scopes.count;
            TRY(add_scope(walk, die, parent));
        }
        walk->innermost.items[range.index] = *scope;
        walk->homeless -= parent == NO_ID;
    }
    return NULL;
}

static Error *find_inlined_calls(UnitWalk *walk, Dwarf_Die *parent, uint32_t scope, int depth)
{
    Dwarf_Die die;
    for (bool more = depth < DWARF_DEEPEST && dwarf_first_child(walk->functions, parent, &die);
         more; more = dwarf_next_sibling(walk->functions, &die)) {
        int tag = dwarf_tag(&die);
        uint32_t inner = scope;
        if (tag == DW_TAG_inlined_subroutine)
            TRY(claim(walk, &die, scope, &inner));
        else if (tag != DW_TAG_lexical_block && tag != DW_TAG_try_block &&
                 tag != DW_TAG_catch_block)
            continue;
        if (inner != NO_ID)
            TRY(find_inlined_calls(walk, &die, inner, depth + 1));
    }
    return NULL;
}

// Most functions stand in the unit or a namespace. Some hide in a class or in another function,
// where only a `thorough` walk, which is much slower, looks.
static Error *find_functions(UnitWalk *walk, Dwarf_Die *parent, bool thorough, int depth)
{
    Dwarf_Die die;
    for (bool more = depth < DWARF_DEEPEST && dwarf_first_child(walk->functions, parent, &die);
         more && walk->homeless; more = dwarf_next_sibling(walk->functions, &die)) {
        int tag = dwarf_tag(&die);
        uint32_t scope = NO_ID;
        if (tag == DW_TAG_subprogram)
            TRY(claim(walk, &die, NO_ID, &scope));
        if (scope != NO_ID)
            TRY(find_inlined_calls(walk, &die, scope, 0));
        if (thorough || tag == DW_TAG_namespace || tag == DW_TAG_module)
            TRY(find_functions(walk, &die, thorough, depth + 1));
    }
    return NULL;
}

static Error *add_frames(UnitWalk *walk, Dwarf_Die *unit, size_t index, uint32_t place)
{
    Names *names = walk->functions->names;
    NamedFrame frame = {.function = NO_ID};
    TRY(dwarf_line_of(walk->functions, unit, walk->addresses.items[index], &frame));
    uint32_t innermost = walk->innermost.items[index], count = 0;
    if (innermost == NO_ID)
        return names_set_place(names, place, frame);
    for (uint32_t at = innermost; at != NO_ID; at = walk->scopes.items[at].parent)
        count++;
    names->places.items[place] = (FrameSpan){(uint32_t)names->frames.count, count};
    TRY(vector_resize(&names->frames, names->frames.count + count));
    NamedFrame *out = vector_last(&names->frames);
    for (uint32_t at = innermost; at != NO_ID; at = walk->scopes.items[at].parent) {
        const Scope *scope = &walk->scopes.items[at];
        frame.function = scope->function;
        *out = frame;
        out -= scope->parent != NO_ID;
        frame = (NamedFrame){.file = scope->call_file, .line = scope->call_line};
    }
    return NULL;
}

Error *dwarf_resolve_unit(DwarfFunctions *functions, Dwarf_Die *unit, const Addresses *addresses,
                          const IdVector *places)
{
    SCOPED(unit_walk_free) UnitWalk walk = {.functions = functions, .homeless = places->count};
    VECTOR_EACH (place, places) {
        TRY(vector_push(&walk.addresses, addresses->items[*place]));
        TRY(vector_push(&walk.innermost, NO_ID));
    }
    // With split DWARF, the lines stay in the program.
    Dwarf_Die root;
    if (!dwarf_unit_root(unit, &root))
        TRY(strings_add(&functions->names->strings,
                        "its .dwo files are missing or of another build, so inlined functions are "
                        "not shown; put them beside it or back in the build folder (a .dwp "
                        "package is not read)",
                        &functions->names->advice));
    TRY(find_functions(&walk, &root, false, 0));
    TRY(find_functions(&walk, &root, true, 0));
    for (size_t i = 0; i < places->count; i++)
        TRY(add_frames(&walk, unit, i, places->items[i]));
    return NULL;
}
