#include "disasm/machine.h"

#include "object/instruction_aarch64.h"

const cs_arch MACHINE_ARCH = CS_ARCH_ARM64;
const cs_mode MACHINE_MODE = CS_MODE_ARM;

Quirks machine_measure(Bytes code, uint64_t address, Instruction *instruction)
{
    uint32_t word;
    *instruction = (Instruction){.size = (uint8_t)SMALLER(code.size, INSTRUCTION_SIZE)};
    if (!instruction_read(code, &word))
        return (Quirks){.prefix = ""};
    instruction->target = branch_target(word, address);
    if (is_call(word))
        instruction->flow = FLOW_CALL;
    else if (instruction->target || (is_register_branch(word) && !is_return(word)))
        instruction->flow = FLOW_JUMP;
    return (Quirks){true, false, ""};
}
