// The decoder against objdump, and on the instructions that capstone 4 lacks.
#include <dlfcn.h>
#include <stdio.h>

#include "disasm/disasm.h"
#include "disasm/step.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

static int open_disassembler(void **state)
{
    assert_ok(disassembler_open(SYNTAX_ATT, (Disassembler **)state));
    return 0;
}

static int release(void **state)
{
    disassembler_release((Disassembler **)state);
    return 0;
}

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

// A line is "ADDRESS:\tWORD \tTEXT". Returns whether this is one.
static bool check_line(Disassembler *disassembler, char *line)
{
    char *text;
    uint64_t address = strtoull(line, &text, 16);
    if (strncmp(text, ":\t", 2) != 0)
        return false;
    uint32_t word = (uint32_t)strtoul(text + 2, &text, 16);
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
    return true;
}

static void all_of_libc_agrees_with_objdump(void **state)
{
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    // Under qemu-user, only this process finds the library by its path.
    FILE *library = fopen(libc.dli_fname, "r");
    assert_non_null(library);
    AUTO_FREE char *command = NULL, *line = NULL;
    assert_ok(memory_format(&command, "aarch64-linux-gnu-objdump -d /dev/fd/%d", fileno(library)));
    FILE *listing = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_non_null(listing);
    size_t count = 0;
    for (size_t room = 0; getline(&line, &room, listing) > 0;)
        count += check_line(*state, line);
    assert_int_equal(pclose(listing), 0);
    fclose(library);
    assert_true(count > 100000);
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
    Random random = {1};
    for (int round = 0; round < 100000; round++) {
        size_t size = 1 + random_below(&random, 8);
        AUTO_FREE uint8_t *code = malloc(size);
        assert_non_null(code);
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)random_below(&random, 256);
        Instruction instruction;
        disassemble(*state, (Bytes){code, size}, 0, &instruction);
        assert_int_equal(instruction.size, SMALLER(size, 4));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_of_libc_agrees_with_objdump),
        cmocka_unit_test(what_capstone_lacks_is_named_rightly_or_not_at_all),
        cmocka_unit_test(any_bytes_are_decoded_within_their_bounds),
    };
    return cmocka_run_group_tests(tests, open_disassembler, release);
}
