#include "disasm/step.h"

#include "object/instruction_aarch64.h"

// These two bits of the opcode are 0 and 1 in every load and store.
static bool uses_memory(uint32_t word)
{
    return (word & 0x0a000000) == 0x08000000;
}

static bool is_fixed(uint32_t word)
{
    return (word & 0x3b000000) == 0x18000000 || // a load from a distance, which has no long form
           (word & 0xff000000) == 0x55000000 || // a return that tells where its address was signed
           (word & 0x7e000000) == 0x74000000 || // a comparison that also branches
           (word & 0xffff83e0) == 0xdac183e0 || // a signature that depends on its own address
           // The next instruction must follow these directly: a copy or a fill in three, movprfx.
           (word & 0x3b200c00) == 0x19000400 || (word & 0xfffffc00) == 0x0420bc00 ||
           (word & 0xff3ee000) == 0x04102000;
}

// A landing pad is plain: the pages that are patched are no longer guarded.
static MoveKind kind_of(uint32_t word)
{
    if (is_fixed(word))
        return MOVE_FIXED;
    if (is_call(word))
        return is_far_branch(word) || ((word & 0xfffffc1f) == 0xd63f0000 && source_of(word) != LINK)
                   ? MOVE_CALL
                   : MOVE_FIXED;
    // udf, brk
    if (is_return(word) || !(word >> 16) || (word & 0xffe0001f) == 0xd4200000)
        return MOVE_STOP;
    if (is_far_branch(word) || is_register_branch(word))
        return MOVE_JUMP;
    return conditional_width(word) ? MOVE_BRANCH : word == 0xd503201f ? MOVE_PADDING : MOVE_PLAIN;
}

CodeStep code_step(Bytes code, uint64_t address)
{
    uint32_t word;
    // Two of the sixteen main groups are unallocated.
    if (!instruction_read(code, &word) || (word & 0x1a000000) == 0x02000000)
        return (CodeStep){0};
    CodeStep step = {INSTRUCTION_SIZE, kind_of(word), branch_target(word, address)};
    step.has_wide_distance = is_far_branch(word);
    if (forms_address(word) && !forms_page(word))
        step.reference = formed_address(word, address);
    return step;
}

static bool is_pair(uint32_t word)
{
    return (word & 0x3a000000) == 0x28000000;
}

static bool moves_integers(uint32_t word)
{
    return uses_memory(word) && !bits_of(word, 26, 1);
}

static bool loads(uint32_t word)
{
    return moves_integers(word) && bits_of(word, 22, is_pair(word) ? 1 : 2);
}

static bool computes_with_number(uint32_t word)
{
    return (word & 0x1c000000) == 0x10000000;
}

static bool computes_with_registers(uint32_t word)
{
    return (word & 0x0e000000) == 0x0a000000;
}

static bool transfers_link(uint32_t word)
{
    return destination_of(word) == LINK || (is_pair(word) && bits_of(word, 10, 5) == LINK);
}

// Other than to save it on the stack, or on the shadow stack in x18.
static bool uses_link(uint32_t word)
{
    enum { SHADOW_STACK = 18 };
    if (moves_integers(word))
        return source_of(word) == LINK ||
               (!loads(word) && transfers_link(word) && source_of(word) != STACK_POINTER &&
                source_of(word) != FRAME_POINTER && source_of(word) != SHADOW_STACK);
    // Logic and sums of two registers, which include mov and cmp; then those with a number.
    if ((word & 0x1e000000) == 0x0a000000)
        return source_of(word) == LINK || bits_of(word, 16, 5) == LINK;
    return ((word & 0x1f800000) == 0x11000000 || (word & 0x1f800000) == 0x12000000) &&
           source_of(word) == LINK;
}

// Once it is saved, compilers use the link register like any other.
static bool reads_link(const CodeTrail *trail, uint32_t word)
{
    // xpaclri and xpaci x30, which __builtin_return_address has wherever it stands
    if (word == 0xd50320ff || word == 0xdac143fe)
        return true;
    if (trail->has_frame_pointer && is_word_load(word) && source_of(word) == FRAME_POINTER)
        return load_offset(word) == sizeof(uint64_t) && destination_of(word) != LINK;
    return !trail->has_replaced_link && uses_link(word);
}

static void follow_registers(CodeTrail *trail, uint32_t word, uint64_t address, CodeStep *step)
{
    unsigned to = destination_of(word), from = source_of(word);
    uint64_t page = 0, slot = 0;
    if (forms_page(word)) {
        page = formed_address(word, address);
    } else if (is_word_load(word) && trail->pages[from]) {
        slot = trail->pages[from] + load_offset(word);
    } else if ((word & 0xffc00000) == 0x91000000 && trail->pages[from]) { // add x, x, number
        step->reference = trail->pages[from] + bits_of(word, 10, 12);
    } else if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov x, x
        page = trail->pages[bits_of(word, 16, 5)];
        slot = trail->slots[bits_of(word, 16, 5)];
    } else if (loads(word) ? from == STACK_POINTER
                           : !computes_with_number(word) && !computes_with_registers(word)) {
        return; // what an epilogue restores does not hold for the code after it
    }
    if (to != STACK_POINTER) {
        trail->pages[to] = page;
        trail->slots[to] = slot;
    }
}

CodeStep code_step_along(CodeTrail *trail, Bytes code, uint64_t address)
{
    CodeStep step = code_step(code, address);
    uint32_t word;
    if (!step.size || !instruction_read(code, &word))
        return step;
    if ((word & 0xffdffc1f) == 0xd61f0000 && source_of(word) != LINK) // br, blr
        step.slot = trail->slots[source_of(word)];
    step.reads_link = reads_link(trail, word);
    follow_registers(trail, word, address, &step);
    bool may_write = !uses_memory(word) && (word & 0x1c000000) != 0x14000000;
    trail->has_replaced_link |= is_call(word) || (loads(word) && transfers_link(word)) ||
                                (may_write && destination_of(word) == LINK);
    trail->has_frame_pointer |= instruction_sets_frame_pointer(word);
    return step;
}

bool code_is_at_entry(const CfiRow *row)
{
    const CfiOp *cfa = &row->ops[row->cfa.first_op];
    uint8_t how = row->registers[REGISTER_PC].how;
    return how != CFI_SAVED_AT && how != CFI_UNDEFINED && row->cfa.op_count == 1 &&
           cfa->code == CFI_REGISTER && cfa->reg == REGISTER_SP && !cfa->operand;
}
