#include "unwind/emulation_aarch64.h"

enum { WORD = 8, ZERO_OR_SP = 31, LONGEST_PROLOGUE = 32 * INSTRUCTION_SIZE };

Flow instruction_flow(uint32_t instruction, uint64_t address, uint64_t *target)
{
    *target = branch_target(instruction, address);
    if (is_far_branch(instruction))
        return is_call(instruction) ? FLOW_CALL : FLOW_JUMP;
    if (conditional_width(instruction))
        return FLOW_MAY_JUMP;
    if ((instruction & 0xfe9f0000) == 0xd61f0000) { // by a register, perhaps a signed one
        static const Flow flows[] = {FLOW_JUMP, FLOW_CALL, FLOW_RETURN, FLOW_TRAP};
        return flows[bits_of(instruction, 21, 2)];
    }
    return instruction >> 16 == 0 || (instruction & 0xffe00000) == 0xd4200000 ? FLOW_TRAP : FLOW_ON;
}

typedef struct {
    unsigned base, count, registers[2]; // only 64-bit general ones are counted
    uint64_t offset;
    bool is_load, writes_back, is_after; // the offset is added after the access
} Access;

static bool decode_access(uint32_t instruction, Access *access)
{
    bool is_vector = bits_of(instruction, 26, 1);
    unsigned size = instruction >> 30;
    *access = (Access){source_of(instruction),
                       .registers = {destination_of(instruction), bits_of(instruction, 10, 5)},
                       .is_load = bits_of(instruction, 22, 1)};
    bool is_word = !is_vector && size == 3 && !bits_of(instruction, 23, 1);
    if ((instruction & 0x3a000000) == 0x28000000) { // ldp, stp
        access->count = !is_vector && size == 2 ? 2 : 0;
        access->offset = signed_bits_of(instruction, 15, 7) << (2 + (is_vector ? size : size / 2));
        access->writes_back = bits_of(instruction, 23, 1);
        access->is_after = bits_of(instruction, 23, 2) == 1;
    } else if ((instruction & 0x3b000000) == 0x39000000) { // with a scaled offset
        access->count = is_word;
        access->offset = (uint64_t)bits_of(instruction, 10, 12) * WORD;
    } else if ((instruction & 0x3b200000) == 0x38000000) { // with a small one
        access->count = is_word;
        access->offset = signed_bits_of(instruction, 12, 9);
        access->writes_back = bits_of(instruction, 10, 1);
        access->is_after = bits_of(instruction, 10, 2) == 1;
    } else {
        return false;
    }
    return access->base == REGISTER_SP || access->base == REGISTER_FP;
}

bool instruction_saves_link(uint32_t instruction)
{
    Access access;
    return decode_access(instruction, &access) && !access.is_load && access.count &&
           access.base == REGISTER_SP &&
           (access.registers[0] == REGISTER_LINK ||
            access.registers[access.count - 1] == REGISTER_LINK);
}

static void assign(Emulation *emulation, unsigned reg, bool is_known, uint64_t value)
{
    if (is_known)
        register_set(&emulation->registers, reg, value);
    else
        emulation->registers.known &= ~REGISTER_BIT(reg);
}

static void transfer(Emulation *emulation, bool is_load, unsigned reg, uint64_t address)
{
    EmulatedStore *store = emulation->stores, *end = store + emulation->store_count;
    while (store < end && store->address != address)
        store++;
    uint64_t value = 0;
    if (!is_load && store < emulation->stores + MOST_STORES) {
        emulation->store_count += store == end;
        *store = (EmulatedStore){address, emulation->registers.values[reg], (uint8_t)reg,
                                 register_is_known(&emulation->registers, reg)};
    } else if (is_load && store < end) {
        assign(emulation, reg, store->is_known, store->value);
    } else if (is_load) {
        bool is_read = stack_read(emulation->stack, address, &value);
        assign(emulation, reg, is_read, value);
        emulation->is_beyond_copy |=
            !is_read && reg == REGISTER_LINK && address >= emulation->stack->address;
    }
}

static void emulate_access(Emulation *emulation, const Access *access)
{
    bool has_base = register_is_known(&emulation->registers, access->base);
    uint64_t base = emulation->registers.values[access->base];
    uint64_t address = access->is_after ? base : base + access->offset;
    if (access->writes_back)
        assign(emulation, access->base, has_base, base + access->offset);
    for (unsigned i = 0; i < access->count; i++) {
        unsigned reg = access->registers[i];
        if (reg >= REGISTER_X19 && reg != ZERO_OR_SP && has_base)
            transfer(emulation, access->is_load, reg, address + (uint64_t)i * WORD);
        else if (access->is_load && reg != ZERO_OR_SP)
            assign(emulation, reg, false, 0);
    }
}

void emulate(Emulation *emulation, uint32_t instruction)
{
    const Registers *registers = &emulation->registers;
    unsigned to = destination_of(instruction), from = source_of(instruction);
    unsigned other = bits_of(instruction, 16, 5);
    uint64_t sign = bits_of(instruction, 30, 1) ? UINT64_MAX : 1;
    Access access;
    if (decode_access(instruction, &access)) {
        emulate_access(emulation, &access);
    } else if ((instruction & 0xbf800000) == 0x91000000) { // add or sub, of a constant
        uint64_t constant = bits_of(instruction, 10, 12) << (12 * bits_of(instruction, 22, 1));
        assign(emulation, to, register_is_known(registers, from),
               registers->values[from] + sign * constant);
    } else if ((instruction & 0xbfe0fc00) == 0x8b206000) { // of a register, in the form for sp
        assign(emulation, to,
               register_is_known(registers, from) && register_is_known(registers, other),
               registers->values[from] + sign * registers->values[other]);
    } else if (to == ZERO_OR_SP) {
        // Aligning the stack pointer, or making room for scalable vectors.
        if ((instruction & 0xff800000) == 0x92000000 || (instruction & 0xffa0f800) == 0x04205000)
            assign(emulation, REGISTER_SP, false, 0);
    } else if ((instruction & 0x7f800000) == 0x52800000) { // movz
        assign(emulation, to, true,
               (uint64_t)bits_of(instruction, 5, 16) << (16 * bits_of(instruction, 21, 2)));
    } else if ((instruction & 0xffe0ffe0) == 0xaa0003e0 && other != ZERO_OR_SP) { // mov
        assign(emulation, to, register_is_known(registers, other), registers->values[other]);
    } else if (bits_of(instruction, 26, 3) == 4 || bits_of(instruction, 25, 3) == 5) { // arithmetic
        assign(emulation, to, false, 0);
    }
}

// The registers start as marks, which tell where each is saved.
bool emulate_prologue(Bytes code, Prologue *prologue)
{
    static const uint64_t top = UINT64_C(1) << 40, largest_frame = 1 << 28;
    Emulation emulation = {.stack = &(StackCopy){0}};
    Registers *registers = &emulation.registers;
    for (unsigned reg = REGISTER_X19; reg <= REGISTER_SP; reg++)
        register_set(registers, reg, reg == REGISTER_SP ? top : reg);
    uint64_t sp = top, target;
    for (size_t at = 0; at < LONGEST_PROLOGUE && register_is_known(registers, REGISTER_SP);
         at += INSTRUCTION_SIZE) {
        sp = registers->values[REGISTER_SP];
        Flow flow = instruction_flow(instruction_at(code, at), 0, &target);
        if (flow != FLOW_ON && (flow != FLOW_MAY_JUMP || emulation.store_count))
            break;
        emulate(&emulation, instruction_at(code, at));
    }
    uint64_t fp = registers->values[REGISTER_FP];
    bool is_framed = register_is_known(registers, REGISTER_FP) && top - fp <= top - sp;
    *prologue = (Prologue){{(int32_t)(top - (is_framed ? fp : sp)),
                            .cfa_register = is_framed ? REGISTER_FP : REGISTER_SP},
                           is_framed,
                           is_framed ? fp - sp : 0};
    for (const EmulatedStore *store = emulation.stores;
         store < emulation.stores + emulation.store_count; store++) {
        if (!store->is_known || store->value != store->reg)
            continue;
        if (top - store->address > largest_frame)
            return false;
        *(store->reg == REGISTER_LINK ? &prologue->rule.return_offset
                                      : &prologue->rule.saved_offsets[saved_index(store->reg)]) =
            (SavedOffset)(store->address - top);
    }
    return top - sp < largest_frame && (is_framed || register_is_known(registers, REGISTER_SP));
}

ptrdiff_t code_last_link_save(Bytes code)
{
    ptrdiff_t at = ((ptrdiff_t)code.size / INSTRUCTION_SIZE - 1) * INSTRUCTION_SIZE;
    while (at >= 0 && !instruction_saves_link(instruction_at(code, (size_t)at)))
        at -= INSTRUCTION_SIZE;
    return at < 0 ? -1 : at;
}

size_t code_prologue_start(Bytes code, size_t link_save)
{
    size_t start = link_save;
    for (uint64_t target; start && link_save - start < LONGEST_PROLOGUE / 2;
         start -= INSTRUCTION_SIZE)
        if (instruction_flow(instruction_at(code, start - INSTRUCTION_SIZE), 0, &target) != FLOW_ON)
            break;
    return start;
}
