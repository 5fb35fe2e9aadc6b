#include "disasm/step.h"

#include "abi/machine.h"
#include "disasm/decoding_x86_64.h"

static MoveKind kind_in_two_byte_map(const Decoding *decoding)
{
    uint8_t opcode = decoding->opcode;
    if (opcode == 0x1e && decoding->has_repeat && decoding->modrm == 0xfa)
        return MOVE_LANDING;
    return opcode == 0x1f          ? MOVE_PADDING
           : opcode == 0x0b        ? MOVE_STOP
           : decoding->form == 'r' ? MOVE_BRANCH
                                   : MOVE_PLAIN;
}

static MoveKind kind_of(const Decoding *decoding)
{
    if (decoding->is_relative && decoding->has_67)
        return MOVE_FIXED;
    if (decoding->is_vector || decoding->map > MAP_0F)
        return MOVE_PLAIN;
    if (decoding->map == MAP_0F)
        return kind_in_two_byte_map(decoding);
    switch (decoding->opcode) {
    case 0x90:
        return decoding->rex & REX_BASE || decoding->has_repeat ? MOVE_PLAIN : MOVE_PADDING;
    case 0xcc:
        return MOVE_PADDING;
    case 0xc2:
    case 0xc3:
    case 0xf4:
        return MOVE_STOP;
    case 0xe8:
        return MOVE_CALL;
    case 0xe9:
    case 0xeb:
        return MOVE_JUMP;
    case 0x70 ... 0x7f:
        return MOVE_BRANCH;
    case 0xe0 ... 0xe3: // loop and jrcxz have no long form
        return MOVE_FIXED;
    case 0xc7:
        return is_xbegin(decoding) ? MOVE_FIXED : MOVE_PLAIN;
    case 0xff:
        return extension(decoding) == 4                               ? MOVE_JUMP
               : extension(decoding) == 2                             ? MOVE_CALL
               : extension(decoding) == 3 || extension(decoding) == 5 ? MOVE_FIXED
                                                                      : MOVE_PLAIN;
    default:
        return MOVE_PLAIN;
    }
}

static void see_stack(const Decoding *decoding, CodeStep *step)
{
    enum { WORD = 8, SP = 4, FP = 5, SUB_FROM_SP = 0xec };
    uint8_t opcode = decoding->opcode;
    bool is_plain_register = decoding->is_wide && !(decoding->rex & (REX_BASE | REX_REGISTER));
    if (opcode >= 0x50 && opcode <= 0x5f)
        step->pushed = opcode < 0x58 ? WORD : -WORD;
    if ((opcode == 0x81 || opcode == 0x83) && decoding->modrm == SUB_FROM_SP && is_plain_register)
        step->pushed = opcode == 0x83 ? (int8_t)decoding->immediate : (int32_t)decoding->immediate;
    step->sets_frame_pointer = is_plain_register && ((opcode == 0x89 && decoding->modrm == 0xe5) ||
                                                     (opcode == 0x8b && decoding->modrm == 0xec));
    // Compilers fold the load into add, sub, cmp and the rest of their row.
    bool computes = (opcode < 0x40 && opcode % 8 == 3) || opcode == 0x39;
    bool loads = opcode == 0x8b || computes || (opcode == 0xff && extension(decoding) == 6);
    step->reads_by_sp = (loads && decoding->base == SP) || step->pushed == -WORD;
    step->reads_by_fp = loads && decoding->base == FP;
    step->read_distance = loads ? decoding->displacement : 0;
}

CodeStep code_step(Bytes code, uint64_t address)
{
    Decoding decoding;
    if (!decoding_read(code, &decoding))
        return (CodeStep){0};
    CodeStep step = {(uint8_t)decoding.code.offset, kind_of(&decoding)};
    uint64_t end = address + step.size;
    bool is_plain_map = decoding.map == MAP_ONE_BYTE && !decoding.is_vector;
    if (is_direct_branch(&decoding)) {
        step.has_wide_distance = decoding.form == 'r';
        step.target = branch_target(&decoding, end);
    } else if (decoding.is_relative && (step.kind == MOVE_CALL || step.kind == MOVE_JUMP)) {
        step.slot = end + (uint64_t)decoding.displacement;
    } else if (is_plain_map && decoding.opcode == 0x8d && decoding.is_relative) {
        step.reference = end + (uint64_t)decoding.displacement;
    } else if (is_plain_map && (decoding.form == 'v' || decoding.opcode == 0xc7)) {
        step.reference = decoding.immediate; // an address, in a program that is not relocated
    }
    // The call would be made with one more word on the stack.
    if (step.kind == MOVE_CALL && !step.target && (decoding.modrm & 7) == 4 &&
        !(decoding.rex & REX_BASE))
        step.kind = MOVE_FIXED;
    if (is_plain_map)
        see_stack(&decoding, &step);
    return step;
}

CodeStep code_step_along(CodeTrail *trail, Bytes code, uint64_t address)
{
    return code_step(code, address);
}

bool code_is_at_entry(const CfiRow *row)
{
    const CfiOp *cfa = &row->ops[row->cfa.first_op];
    return row->registers[REGISTER_PC].how == CFI_SAVED_AT && row->cfa.op_count == 1 &&
           cfa->code == CFI_REGISTER && cfa->reg == REGISTER_SP &&
           cfa->operand == -RETURN_ADDRESS_OFFSET;
}
