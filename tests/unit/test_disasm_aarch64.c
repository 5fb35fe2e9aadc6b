// The decoder against objdump, and on the instructions that capstone 4 lacks.
#include "disasm/step.h"
#include "tests/unit/disasm_checks.h"

static Bytes bytes_of(const uint32_t *word)
{
    return (Bytes){(const uint8_t *)word, sizeof *word};
}

// The address in "b.ne\t26380 <abort+0x1c>", or 0. It changes the text.
static uint64_t named_address(char *text)
{
    char *name = strstr(text, " <");
    if (!name)
        return 0;
    *name = '\0';
    while (name[-1] != ' ' && name[-1] != '\t')
        name--;
    return strtoull(name, NULL, 16);
}

// The rest of a line is "WORD \tTEXT".
static void check_line(Disassembler *disassembler, uint64_t address, char *line)
{
    char *text;
    uint32_t word = (uint32_t)strtoul(line, &text, 16);
    text += strspn(text, " \t");
    Instruction instruction;
    disassemble(disassembler, bytes_of(&word), address, &instruction);
    CodeStep step = code_step(bytes_of(&word), address);
    bool is_call = strncmp(text, "bl\t", 3) == 0 || strncmp(text, "blr\t", 4) == 0;
    bool is_data = strncmp(text, "adr", 3) == 0 || strncmp(text, "ldr", 3) == 0;
    uint64_t named = named_address(text);
    if (step.size != sizeof word || instruction.target != (is_data ? 0 : named) ||
        step.target != instruction.target || is_call != (instruction.flow == FLOW_CALL) ||
        (strncmp(text, "adr\t", 4) == 0 && step.reference != named))
        fail_msg("%s is not %s", line, instruction.text);
}

static void all_of_libc_agrees_with_objdump(void **state)
{
    check_all_of_libc(*state, "aarch64-linux-gnu-objdump", check_line);
}

static void what_capstone_lacks_is_named_rightly_or_not_at_all(void **state)
{
    // The words are from GNU as.
    static const struct {
        const char *name;
        uint32_t word;
    } cases[] = {{"ldaddal", 0xb8e00020}, {"casal", 0xc8e0fc41}, {"ldapr", 0xf8bfc020},
                 {"retaa", 0xd65f0bff},   {"sdot", 0x4e829420},  {"ptrue", 0x2518e3e0},
                 {"irg", 0x9adf1020},     {"stp", 0xa9bf7bfd}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Instruction instruction;
        disassemble(*state, bytes_of(&cases[i].word), 0, &instruction);
        assert_int_equal(instruction.size, 4);
        assert_contains(instruction.text, instruction.is_known ? cases[i].name : ".byte");
    }
}

static void any_bytes_are_decoded_within_their_bounds(void **state)
{
    check_random_code(*state, 4, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_libc_agrees_with_objdump),
        cmocka_unit_test(what_capstone_lacks_is_named_rightly_or_not_at_all),
        cmocka_unit_test(any_bytes_are_decoded_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, open_disassembler, close_disassembler);
}
