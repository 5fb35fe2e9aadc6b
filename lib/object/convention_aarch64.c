// The Procedure Call Standard for the Arm 64-bit Architecture, under "Parameter passing".

#include "object/convention_rules.h"

#include <ctype.h>

#include "object/registers.h"

enum { REGISTERS = 8, MOST_FLOATS = 4, DWARF_V0 = 64, WORD = 8, PAIR = 2 * WORD };

const Usage convention_registers = {REGISTERS, REGISTERS};

typedef enum { PASS_UNKNOWN, PASS_AS_INTEGERS, PASS_AS_FLOATS, PASS_BY_ADDRESS } Passing;

// Up to four floats of one size go in a vector register each.
static Passing classify_floats(const ValueType *type)
{
    uint64_t each = type->float_sizes;
    uint16_t bytes = type->float_bytes | type->long_double_bytes;
    bool has_gaps = (uint64_t)__builtin_popcount(bytes) < SMALLER(type->size, BYTES_CLASSIFIED);
    return has_gaps || type->alignment > each || type->size % each || type->may_be_pinned
               ? PASS_UNKNOWN
               : PASS_AS_FLOATS;
}

static Passing classify(const ValueType *type)
{
    uint64_t each = type->float_sizes;
    if (type->is_pinned)
        return PASS_BY_ADDRESS;
    if (type->is_opaque || type->has_vector)
        return PASS_UNKNOWN;
    if (!type->is_mixed && each && !(each & (each - 1)) && type->size <= MOST_FLOATS * each)
        return classify_floats(type);
    if (type->size > PAIR)
        return PASS_BY_ADDRESS;
    // One word takes the same room as its address would.
    return type->may_be_pinned && type->size > WORD ? PASS_UNKNOWN : PASS_AS_INTEGERS;
}

// The address of a result in memory has a register of its own, so results move no argument.
bool convention_place_result(const ValueType *type, Usage *used)
{
    return true;
}

bool convention_place_parameter(Parameter *parameter, Usage *used)
{
    Passing passing = classify(&parameter->type);
    if (passing == PASS_UNKNOWN)
        return false;
    ValueType type = passing == PASS_BY_ADDRESS ? scalar_type(TYPE_POINTER, WORD) : parameter->type;
    bool is_floats = passing == PASS_AS_FLOATS;
    uint64_t words = (type.size + WORD - 1) / WORD;
    uint64_t needed = is_floats ? type.size / type.float_sizes : words;
    uint64_t *taken = is_floats ? &used->vectors : &used->integers;
    // Only its members' alignment counts, which DWARF does not tell from a struct's own.
    bool is_aligned = type.alignment > WORD;
    bool is_doubtful = is_aligned && !is_floats && type.kind == TYPE_AGGREGATE;
    if (is_aligned && !is_floats && *taken % 2) {
        if (is_doubtful)
            return false;
        ++*taken;
    }
    if (*taken + needed <= REGISTERS) {
        parameter->place =
            (ValuePlace){is_floats ? PLACE_VECTOR_REGISTER : PLACE_INTEGER_REGISTER, *taken};
        *taken += needed;
        return true;
    }
    *taken = REGISTERS;
    if (is_aligned && used->words % 2) {
        if (is_doubtful || type.is_packed)
            return false;
        used->words++;
    }
    parameter->place = (ValuePlace){PLACE_STACK, used->words};
    used->words += words;
    return true;
}

ValuePlace convention_register_named(const char *name)
{
    if (!name[0] || name[1] < '0' || name[1] >= '0' + REGISTERS || name[2])
        return (ValuePlace){0};
    int letter = tolower((uint8_t)name[0]);
    uint64_t index = (uint64_t)(name[1] - '0');
    return strchr("xw", letter)     ? convention_integer_place(index)
           : strchr("vsdq", letter) ? convention_float_place(index)
                                    : (ValuePlace){0};
}

ValuePlace convention_register_numbered(uint64_t dwarf_number)
{
    return dwarf_number < REGISTERS ? convention_integer_place(dwarf_number)
                                    : convention_float_place(dwarf_number - DWARF_V0);
}

// The frame pointer may lie anywhere in the frame.
bool convention_arguments_above(uint64_t dwarf_number, int64_t *distance)
{
    *distance = 0;
    return false;
}

// Even unoptimized, a function that calls no other has no frame pointer.
bool convention_is_plain_frame_base(uint64_t dwarf_number)
{
    return dwarf_number == REGISTER_FP || dwarf_number == REGISTER_SP;
}

bool convention_takes_long_double(ValuePlace place)
{
    return place.kind == PLACE_STACK || place.kind == PLACE_VECTOR_REGISTER;
}

size_t convention_long_double_size(void)
{
    return PAIR;
}

const char *convention_register_names(void)
{
    return "x0 to x7, v0 to v7";
}
