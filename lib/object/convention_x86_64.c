// The System V ABI for x86-64, section 3.2.3.

#include "object/convention_rules.h"

#include <strings.h>

#include "object/registers.h"

enum { INTEGER_REGISTERS = 6, VECTOR_REGISTERS = 8, DWARF_XMM0 = 17, WORD = 8 };

const Usage convention_registers = {INTEGER_REGISTERS, VECTOR_REGISTERS};

static const struct {
    const char *name;
    uint8_t number;
} integer_registers[INTEGER_REGISTERS] = {{"rdi", REGISTER_DI}, {"rsi", REGISTER_SI},
                                          {"rdx", REGISTER_DX}, {"rcx", REGISTER_CX},
                                          {"r8", REGISTER_R8},  {"r9", REGISTER_R9}};

typedef enum { PASS_UNKNOWN, PASS_IN_REGISTERS, PASS_IN_MEMORY, PASS_BY_ADDRESS } Passing;

static Passing classify(const ValueType *type, Usage *needs)
{
    *needs = (Usage){0};
    if (type->is_pinned)
        return PASS_BY_ADDRESS;
    if (type->may_be_pinned || type->is_opaque || type->has_vector)
        return PASS_UNKNOWN;
    if (type->size > BYTES_CLASSIFIED || type->is_packed)
        return PASS_IN_MEMORY;
    if (type->long_double_bytes)
        return type->integer_bytes || type->float_bytes ? PASS_UNKNOWN : PASS_IN_MEMORY;
    for (unsigned word = 0xff; word <= 0xff00; word <<= WORD) {
        if (type->integer_bytes & word)
            needs->integers++;
        else if (type->float_bytes & word)
            needs->vectors++;
    }
    return PASS_IN_REGISTERS;
}

// A result in memory has its address passed before the arguments.
bool convention_place_result(const ValueType *type, Usage *used)
{
    Usage needs;
    Passing passing = classify(type, &needs);
    bool is_large = type->size > BYTES_CLASSIFIED;
    // One long double, or a complex one, comes back in the x87 registers.
    if (passing == PASS_IN_MEMORY && type->long_double_bytes && !type->is_packed &&
        (!is_large || type->kind != TYPE_AGGREGATE))
        return true;
    // Pinned or not, a large one is in memory.
    if (passing == PASS_UNKNOWN && (!is_large || type->has_vector))
        return false;
    used->integers = passing != PASS_IN_REGISTERS;
    return true;
}

bool convention_place_parameter(Parameter *parameter, Usage *used)
{
    ValueType type = parameter->type;
    Usage needs;
    Passing passing = classify(&type, &needs);
    if (passing == PASS_BY_ADDRESS) {
        type = scalar_type(TYPE_POINTER, WORD);
        passing = classify(&type, &needs);
    }
    if (passing == PASS_IN_REGISTERS && used->integers + needs.integers <= INTEGER_REGISTERS &&
        used->vectors + needs.vectors <= VECTOR_REGISTERS) {
        parameter->place = needs.integers ? (ValuePlace){PLACE_INTEGER_REGISTER, used->integers}
                                          : (ValuePlace){PLACE_VECTOR_REGISTER, used->vectors};
        used->integers += needs.integers;
        used->vectors += needs.vectors;
        return true;
    }
    // Compilers disagree about a 128-bit integer on the stack, and DWARF does not tell how a packed
    // struct is aligned.
    if (passing == PASS_UNKNOWN || (type.kind == TYPE_OTHER && needs.integers > 1) ||
        (type.is_packed && type.alignment > WORD))
        return false;
    uint64_t step = LARGER(type.alignment / WORD, 1);
    parameter->place = (ValuePlace){PLACE_STACK, (used->words + step - 1) / step * step};
    used->words = parameter->place.number + (type.size + WORD - 1) / WORD;
    return true;
}

ValuePlace convention_register_named(const char *name)
{
    for (unsigned i = 0; i < INTEGER_REGISTERS; i++)
        if (strcasecmp(name, integer_registers[i].name) == 0)
            return convention_integer_place(i);
    bool is_vector = strncasecmp(name, "xmm", 3) == 0 && name[3] >= '0' && !name[4];
    return is_vector ? convention_float_place((uint64_t)(name[3] - '0')) : (ValuePlace){0};
}

ValuePlace convention_register_numbered(uint64_t dwarf_number)
{
    for (unsigned i = 0; i < INTEGER_REGISTERS; i++)
        if (dwarf_number == integer_registers[i].number)
            return convention_integer_place(i);
    return convention_float_place(dwarf_number - DWARF_XMM0);
}

bool convention_arguments_above(uint64_t dwarf_number, int64_t *distance)
{
    *distance = 2 * (int64_t)WORD; // the saved frame pointer and the return address
    return dwarf_number == REGISTER_FP;
}

bool convention_is_plain_frame_base(uint64_t dwarf_number)
{
    return dwarf_number == REGISTER_FP;
}

bool convention_takes_long_double(ValuePlace place)
{
    return place.kind == PLACE_STACK;
}

size_t convention_long_double_size(void)
{
    return 10;
}

const char *convention_register_names(void)
{
    return "rdi, rsi, rdx, rcx, r8, r9, xmm0 to xmm7";
}
