#include "disasm/machine.h"

#include "disasm/decoding_x86_64.h"

const cs_arch MACHINE_ARCH = CS_ARCH_X86;
const cs_mode MACHINE_MODE = CS_MODE_64;

// With a prefix, the fences and rdseed became incssp, tpause, rdpid and their like; and capstone
// gives ud0 and ud1 no operands.
static bool misleads_capstone(const Decoding *decoding)
{
    if (decoding->map != MAP_0F || decoding->is_vector)
        return false;
    bool is_register_form = decoding->modrm >> 6 == 3;
    if (decoding->opcode == 0xae)
        return is_register_form && extension(decoding) >= 5 &&
               (decoding->has_66 || decoding->has_repeat);
    if (decoding->opcode == 0xc7)
        return is_register_form && decoding->has_repeat;
    return decoding->opcode == 0xb9 || decoding->opcode == 0xff;
}

Quirks machine_measure(Bytes code, uint64_t address, Instruction *instruction)
{
    Decoding decoding;
    *instruction = (Instruction){.size = 1};
    if (!decoding_read(code, &decoding))
        return (Quirks){.prefix = ""};

    instruction->size = (uint8_t)decoding.code.offset;
    uint64_t end = address + instruction->size;
    bool is_plain_map = decoding.map == MAP_ONE_BYTE;
    bool is_indirect = is_plain_map && decoding.opcode == 0xff &&
                       (extension(&decoding) == 2 || extension(&decoding) == 4);
    if (is_direct_branch(&decoding)) {
        instruction->flow = is_plain_map && decoding.opcode == 0xe8 ? FLOW_CALL : FLOW_JUMP;
        instruction->target = branch_target(&decoding, end);
    } else if (is_indirect) {
        instruction->flow = extension(&decoding) == 2 ? FLOW_CALL : FLOW_JUMP;
        instruction->slot = decoding.is_relative ? end + (uint64_t)decoding.displacement : 0;
    }
    return (Quirks){true, misleads_capstone(&decoding),
                    is_indirect && decoding.has_notrack ? "notrack " : ""};
}
