// The decoder against objdump, and on the instructions that capstone 4 lacks or mistakes.
#include "tests/unit/disasm_checks.h"

// Nops follow the instruction, so that reading too far shows as well. Returns its true size.
static size_t decode_hex(Disassembler *disassembler, const char *hex, uint64_t address,
                         Instruction *instruction)
{
    uint8_t code[32];
    memset(code, 0x90, sizeof code);
    size_t size = 0;
    for (char *end; *hex && *hex != ' ' && *hex != '\t'; hex = end + (*end == ' '))
        code[size++] = (uint8_t)strtoul(hex, &end, 16);
    disassemble(disassembler, (Bytes){code, sizeof code}, address, instruction);
    return size;
}

// The target of "jne 26380 <abort+0x1d>", or 0. It changes the text.
static uint64_t direct_target(char *text)
{
    char *name = strchr(text, '#') ? NULL : strstr(text, " <");
    if (!name)
        return 0;
    *name = '\0';
    return strtoull(strrchr(text, ' '), NULL, 16);
}

// The rest of a line is "BYTES\tTEXT".
static void check_line(Disassembler *disassembler, uint64_t address, char *bytes)
{
    Instruction instruction;
    size_t size = decode_hex(disassembler, bytes, address, &instruction);
    // objdump joins fwait and the instruction after it.
    if (strncmp(bytes, "9b ", 3) == 0)
        size = 1;
    if (instruction.size != size || instruction.target != direct_target(bytes))
        fail_msg("%s is not %s, of %u bytes", bytes, instruction.text, instruction.size);
}

static void all_of_libc_agrees_with_objdump(void **state)
{
    check_all_of_libc(*state, "objdump --insn-width=15", check_line);
}

static void what_capstone_lacks_is_named_rightly_or_not_at_all(void **state)
{
    // The bytes are from GNU as.
    static const char *const cases[][2] = {
        {"rdsspq", "f3 48 0f 1e c8"},
        {"rstorssp", "f3 0f 01 68 08"},
        {"saveprevssp", "f3 0f 01 ea"},
        {"rdpkru", "0f 01 ee"},
        {"wrpkru", "0f 01 ef"},
        {"serialize", "0f 01 e8"},
        {"movdiri", "48 0f 38 f9 03"},
        {"kmovd", "c5 fb 93 c0"},
        {"kmovq", "c4 e1 fb 92 c8"},
        {"kortestd", "c4 e1 f9 98 c8"},
        {"ktestd", "c4 e1 f9 99 c8"},
        {"kunpckdq", "c4 e1 f4 4b d0"},
        {"vpcmpeqb", "62 f1 7d 20 74 47 01"},
        {"vpcmpnequb", "62 f3 75 20 3e 0f 04"},
        {"vptestmb", "62 b2 75 20 26 c9"},
        {"vptestnmb", "62 b2 76 20 26 c9"},
        {"vpternlogd", "62 e3 75 20 25 16 de"},
        {"vaddps", "62 f1 74 18 58 d0"},
        {"vpermb", "62 f2 75 48 8d d0"},
        {"vpopcntq", "62 f2 fd 48 55 c8"},
        {"vpdpbusd", "62 f2 75 48 50 d0"},
        {"vaesenc", "c4 e2 75 dc d0"},
        {"vpclmulhqlqdq", "c4 e3 75 44 d0 01"},
        {"gf2p8affineqb", "66 0f 3a ce c8 01"},
        {"gf2p8mulb", "66 0f 38 cf c8"},
        {"vaddph", "62 f5 74 48 58 d0"},
        {"vfmadd132ph", "62 f6 75 48 98 d0"},
        {"tileloadd", "c4 e2 7b 4b 04 18"},
        {"tdpbssd", "c4 e2 7b 5e d1"},
        {"tilerelease", "c4 e2 78 49 c0"},
        {"ud1", "67 0f b9 40 02"},
        {"incsspq", "f3 48 0f ae e8"},
        {"rdpid", "f3 0f c7 f8"},
        {"tpause", "66 0f ae f0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Instruction instruction;
        size_t size = decode_hex(*state, cases[i][1], 0, &instruction);
        assert_int_equal(instruction.size, size);
        assert_contains(instruction.text, cases[i][instruction.is_known ? 0 : 1]);
    }
}

static void indirect_branches_keep_their_prefix_and_slot(void **state)
{
    Instruction instruction;
    decode_hex(*state, "3e ff e0", 0, &instruction);
    assert_contains(instruction.text, "notrack jmp");
    decode_hex(*state, "ff 15 10 00 00 00", 0x1000, &instruction);
    assert_int_equal(instruction.flow, FLOW_CALL);
    assert_int_equal(instruction.slot, 0x1016);
}

static void any_bytes_are_decoded_within_their_bounds(void **state)
{
    check_random_code(*state, 1, 15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_libc_agrees_with_objdump),
        cmocka_unit_test(what_capstone_lacks_is_named_rightly_or_not_at_all),
        cmocka_unit_test(indirect_branches_keep_their_prefix_and_slot),
        cmocka_unit_test(any_bytes_are_decoded_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, open_disassembler, close_disassembler);
}
