#include "object/dwarf_types.h"

#include "object/dwarf_classes.h"
#include "object/dwarf_entries.h"

enum { DEEPEST_TYPE = 64, MOST_ENUMERATORS = 512, POINTER_SIZE = sizeof(void *) };

#define LARGEST_TYPE (UINT64_C(1) << 32)

static const ValueType not_understood = {TYPE_OTHER, .is_opaque = true};

static Error *describe(DwarfTypes *types, Dwarf_Die *owner, int depth, ValueType *type);

void dwarf_types_free(DwarfTypes *types)
{
    table_free(&types->known);
    vector_free(&types->enumerators);
}

static bool is_named(Dwarf_Die *die, const char *wanted)
{
    const char *name = dwarf_diename(die);
    return name && strcmp(name, wanted) == 0;
}

static uint16_t first_bytes(uint64_t size)
{
    return size < BYTES_CLASSIFIED ? (uint16_t)((1u << size) - 1) : UINT16_MAX;
}

static bool is_word_or_less(uint64_t size)
{
    return size == 1 || size == 2 || size == 4 || size == 8;
}

static ValueType describe_float(Dwarf_Die *die, uint64_t size, bool is_complex)
{
    const char *name = dwarf_diename(die);
    uint64_t part = is_complex ? size / 2 : size;
    ValueType type = {is_complex || part < sizeof(float) ? TYPE_OTHER : TYPE_FLOAT, size, part,
                      .float_sizes = (uint8_t)part};
    // Only its name tells a long double from a __float128.
    if (is_word_or_less(part))
        type.float_bytes = first_bytes(size);
    else if (part == sizeof(long double) && name && strstr(name, "long double"))
        type.long_double_bytes = first_bytes(size);
    else
        return not_understood;
    return type;
}

static ValueType describe_base(Dwarf_Die *die, uint64_t size)
{
    uint64_t encoding = dwarf_number_or(die, DW_AT_encoding, 0);
    if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
        return describe_float(die, size, encoding == DW_ATE_complex_float);
    bool is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    bool is_integer = is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_UTF ||
                      encoding == DW_ATE_unsigned_char || encoding == DW_ATE_boolean;
    if (is_integer && size == BYTES_CLASSIFIED)
        return (ValueType){TYPE_OTHER, size, size, first_bytes(size)};
    if (!is_integer || !is_word_or_less(size))
        return not_understood;
    return scalar_type(encoding == DW_ATE_boolean           ? TYPE_BOOL
                       : size == 1 && is_named(die, "char") ? TYPE_CHAR
                       : is_signed                          ? TYPE_SIGNED
                                                            : TYPE_UNSIGNED,
                       size);
}

static ValueType describe_pointer(Dwarf_Die *die)
{
    Dwarf_Die target;
    bool is_text = dwarf_plain_type(die, &target) && is_named(&target, "char") &&
                   dwarf_number_or(&target, DW_AT_byte_size, 0) == 1;
    return scalar_type(is_text ? TYPE_STRING : TYPE_POINTER, POINTER_SIZE);
}

// One to a function comes with an adjustment for `this`.
static ValueType describe_member_pointer(Dwarf_Die *die)
{
    Dwarf_Die target;
    if (!dwarf_plain_type(die, &target))
        return not_understood;
    uint64_t size = dwarf_tag(&target) == DW_TAG_subroutine_type ? 2 * POINTER_SIZE : POINTER_SIZE;
    return (ValueType){TYPE_AGGREGATE, size, POINTER_SIZE, first_bytes(size)};
}

static Error *describe_enum(DwarfTypes *types, Dwarf_Die *die, uint64_t size, int depth,
                            ValueType *type)
{
    if (!is_word_or_less(size))
        return NULL;
    ValueType base;
    TRY(describe(types, die, depth, &base));
    *type = scalar_type(base.kind == TYPE_UNSIGNED ? TYPE_UNSIGNED : TYPE_SIGNED, size);
    type->first_enumerator = (uint32_t)types->enumerators.count;
    Dwarf_Die child;
    for (int end = dwarf_child(die, &child); !end && type->enumerator_count < MOST_ENUMERATORS;
         end = dwarf_siblingof(&child, &child)) {
        Enumerator enumerator = {dwarf_number_or(&child, DW_AT_const_value, 0),
                                 dwarf_diename(&child)};
        if (dwarf_tag(&child) != DW_TAG_enumerator || !enumerator.name)
            continue;
        TRY(vector_push(&types->enumerators, enumerator));
        type->enumerator_count++;
    }
    return NULL;
}

static void add_part(ValueType *whole, const ValueType *part, uint64_t offset)
{
    if (offset < BYTES_CLASSIFIED) {
        whole->integer_bytes |= (uint16_t)(part->integer_bytes << offset);
        whole->float_bytes |= (uint16_t)(part->float_bytes << offset);
        whole->long_double_bytes |= (uint16_t)(part->long_double_bytes << offset);
    }
    whole->alignment = LARGER(whole->alignment, part->alignment);
    whole->is_packed |= part->is_packed || (part->alignment && offset % part->alignment);
    whole->float_sizes |= part->float_sizes;
    // An empty base takes no room.
    whole->is_mixed |= part->is_mixed || part->integer_bytes || (offset && !part->float_sizes);
    whole->is_opaque |= part->is_opaque;
    whole->has_vector |= part->has_vector;
    whole->is_pinned |= part->is_pinned;
    whole->may_be_pinned |= part->may_be_pinned;
}

static Error *describe_array(DwarfTypes *types, Dwarf_Die *die, int depth, ValueType *type)
{
    ValueType element;
    TRY(describe(types, die, depth, &element));
    Dwarf_Word size;
    if (dwarf_aggregate_size(die, &size) != 0)
        size = 0; // as for a flexible member
    *type = (ValueType){TYPE_AGGREGATE, SMALLER(size, LARGEST_TYPE), element.alignment,
                        .is_opaque = element.is_opaque || !size,
                        .has_vector = dwarf_has_flag(die, DW_AT_GNU_vector)};
    for (uint64_t at = 0; at < SMALLER(size, BYTES_CLASSIFIED); at += LARGER(element.size, 1))
        add_part(type, &element, at);
    return NULL;
}

static Error *add_member(DwarfTypes *types, Dwarf_Die *member, int depth, ValueType *whole)
{
    ValueType part;
    TRY(describe(types, member, depth, &part));
    uint64_t offset = dwarf_number_or(member, DW_AT_data_member_location, UINT64_MAX);
    if (offset == UINT64_MAX) {
        whole->is_opaque |= dwarf_hasattr(member, DW_AT_data_member_location) != 0;
        offset = 0;
    }
    uint64_t bits = dwarf_number_or(member, DW_AT_bit_size, 0);
    if (bits && dwarf_hasattr(member, DW_AT_data_bit_offset)) {
        uint64_t first = dwarf_number_or(member, DW_AT_data_bit_offset, 0);
        whole->alignment = LARGER(whole->alignment, part.alignment);
        part = (ValueType){.integer_bytes = first_bytes((first % 8 + bits + 7) / 8)};
        offset = first / 8;
    }
    whole->is_pinned |= dwarf_number_or(member, DW_AT_virtuality, 0) != 0;
    add_part(whole, &part, offset);
    return NULL;
}

static Error *describe_class(DwarfTypes *types, Dwarf_Die *die, uint64_t size, int depth,
                             ValueType *type)
{
    *type = (ValueType){is_named(die, "&str") ? TYPE_SLICE : TYPE_AGGREGATE, size,
                        SMALLER(dwarf_number_or(die, DW_AT_alignment, 1), LARGEST_TYPE),
                        .is_opaque = dwarf_has_flag(die, DW_AT_declaration)};
    Dwarf_Die child;
    int end = dwarf_child(die, &child);
    for (; !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) &&
            !dwarf_has_flag(&child, DW_AT_declaration))
            TRY(add_member(types, &child, depth, type));
    }
    // Bytes that no member accounts for may be nameless bit fields, which DWARF leaves out.
    bool is_blank = !type->integer_bytes && !type->float_bytes && !type->long_double_bytes;
    type->is_opaque |= end < 0 || (is_blank && size > 1);
    dwarf_judge_class(die, type);
    return NULL;
}

static Error *describe_entry(DwarfTypes *types, Dwarf_Die *die, int depth, ValueType *type)
{
    uint64_t size = SMALLER(dwarf_number_or(die, DW_AT_byte_size, 0), LARGEST_TYPE);
    switch (dwarf_tag(die)) {
    case DW_TAG_typedef:
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
        return describe(types, die, depth, type);
    case DW_TAG_atomic_type:
        TRY(describe(types, die, depth, type));
        type->is_opaque |= type->kind == TYPE_AGGREGATE; // compilers disagree about those
        return NULL;
    case DW_TAG_base_type:
        *type = describe_base(die, size);
        return NULL;
    case DW_TAG_pointer_type:
        *type = describe_pointer(die);
        return NULL;
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        *type = scalar_type(TYPE_POINTER, POINTER_SIZE);
        return NULL;
    case DW_TAG_unspecified_type:
        if (is_named(die, "decltype(nullptr)"))
            *type = (ValueType){TYPE_OTHER, POINTER_SIZE, POINTER_SIZE, first_bytes(POINTER_SIZE)};
        else if (!dwarf_diename(die)) // what an assembler gives its functions
            *type = (ValueType){TYPE_VOID};
        return NULL;
    case DW_TAG_ptr_to_member_type:
        *type = describe_member_pointer(die);
        return NULL;
    case DW_TAG_enumeration_type:
        return describe_enum(types, die, size, depth, type);
    case DW_TAG_array_type:
        return describe_array(types, die, depth, type);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        return describe_class(types, die, size, depth, type);
    default:
        return NULL;
    }
}

static Error *describe(DwarfTypes *types, Dwarf_Die *owner, int depth, ValueType *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Die die, in_type_unit;
    bool has_type = dwarf_attr_integrate(owner, DW_AT_type, &attribute) != NULL;
    *type = has_type ? not_understood : (ValueType){TYPE_VOID};
    if (!has_type || depth == DEEPEST_TYPE || !dwarf_formref_die(&attribute, &die))
        return NULL;
    if (dwarf_formref_die(dwarf_attr(&die, DW_AT_signature, &attribute), &in_type_unit))
        die = in_type_unit;
    size_t count = types->known.count;
    uint32_t id;
    TRY(table_intern(&types->known, &die.addr, &id));
    if (id == count) {
        types->known.items[id].type = not_understood; // for one that claims to hold itself
        TRY(describe_entry(types, &die, depth + 1, type));
        types->known.items[id].type = *type;
    }
    *type = types->known.items[id].type;
    return NULL;
}

Error *dwarf_type_of(DwarfTypes *types, Dwarf_Die *owner, ValueType *type)
{
    return describe(types, owner, 0, type);
}
