#include "object/dwarf_locations.h"

#include <dwarf.h>

#include "object/convention.h"

enum { WORD = sizeof(void *) };

typedef struct {
    Dwarf_Op *ops;
    size_t count;
} Expression;

// An empty range counts too. With one, gcc tells of the value that was passed, where an assignment
// that took no instruction has replaced it.
static Expression expression_at(Dwarf_Die *die, unsigned name, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr base, start, end;
    Expression found;
    if (!dwarf_attr(die, name, &attribute))
        return (Expression){0};
    for (ptrdiff_t next = 0; (next = dwarf_getlocations(&attribute, next, &base, &start, &end,
                                                        &found.ops, &found.count)) > 0;)
        if (start == address || (start < address && address < end))
            return found;
    return (Expression){0};
}

static uint64_t register_of(const Dwarf_Op *op)
{
    return op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31 ? (uint64_t)(op->atom - DW_OP_reg0)
           : op->atom == DW_OP_regx                          ? op->number
                                                             : UINT32_MAX;
}

// The distance from the frame base to the first argument on the stack. A base that is the stack
// pointer will not do, since that holds only after the prologue.
static bool find_arguments(Dwarf_Die *function, uint64_t entry, int64_t *distance)
{
    Expression base = expression_at(function, DW_AT_frame_base, entry);
    *distance = 0;
    return base.count == 1 && (base.ops->atom == DW_OP_call_frame_cfa ||
                               convention_arguments_above(register_of(base.ops), distance));
}

bool dwarf_has_plain_frame(Dwarf_Die *function)
{
    Expression base = expression_at(function, DW_AT_frame_base, 0);
    return base.count == 1 && convention_is_plain_frame_base(register_of(base.ops));
}

static ValuePlace on_stack(Dwarf_Die *function, uint64_t entry, uint64_t offset)
{
    int64_t distance;
    if (!find_arguments(function, entry, &distance) || (int64_t)offset < distance || offset % WORD)
        return (ValuePlace){0};
    return (ValuePlace){PLACE_STACK, (offset - (uint64_t)distance) / WORD};
}

// LLVM gives a bool as a register with masks or conversions that leave its lowest bit.
static ValuePlace masked_register(Expression location)
{
    const Dwarf_Op *op = location.ops, *last = op + location.count - 1;
    if (op->atom < DW_OP_breg0 || op->atom > DW_OP_breg31 || op->number ||
        last->atom != DW_OP_stack_value)
        return (ValuePlace){0};
    for (op++; op < last; op++) {
        bool is_odd = op->atom == DW_OP_lit1 || (op->atom == DW_OP_constu && op->number % 2);
        if (is_odd && op[1].atom == DW_OP_and)
            op++;
        else if (op->atom != DW_OP_convert)
            return (ValuePlace){0};
    }
    return convention_register_numbered((uint64_t)(location.ops->atom - DW_OP_breg0));
}

static bool is_word_piece(const Dwarf_Op *op)
{
    return op->atom == DW_OP_piece && op->number == WORD;
}

void dwarf_locate(Dwarf_Die *function, uint64_t entry, Dwarf_Die *die, Parameter *parameter)
{
    Expression location = expression_at(die, DW_AT_location, entry);
    const Dwarf_Op *ops = location.ops;
    Dwarf_Attribute attribute;
    Dwarf_Word constant;
    parameter->place = parameter->length_place = (ValuePlace){0};
    if (parameter->type.kind == TYPE_SLICE) {
        if (location.count == 4 && is_word_piece(&ops[1]) && is_word_piece(&ops[3])) {
            parameter->place = convention_register_numbered(register_of(&ops[0]));
            parameter->length_place = convention_register_numbered(register_of(&ops[2]));
        }
    } else if (dwarf_formudata(dwarf_attr(die, DW_AT_const_value, &attribute), &constant) == 0) {
        parameter->place = (ValuePlace){PLACE_CONSTANT, constant};
    } else if (location.count == 1) {
        parameter->place = ops->atom == DW_OP_fbreg
                               ? on_stack(function, entry, ops->number)
                               : convention_register_numbered(register_of(ops));
    } else if (location.count && parameter->type.kind == TYPE_BOOL) {
        parameter->place = masked_register(location);
    }
}
