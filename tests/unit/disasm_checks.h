// What the tests of each machine's decoder share.
#pragma once

#include <dlfcn.h>
#include <stdio.h>

#include "disasm/disasm.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

static inline int open_disassembler(void **state)
{
    assert_ok(disassembler_open(SYNTAX_ATT, (Disassembler **)state));
    return 0;
}

static inline int close_disassembler(void **state)
{
    disassembler_release((Disassembler **)state);
    return 0;
}

// `rest` is what follows "ADDRESS:\t" in a line of objdump's.
typedef void LineCheck(Disassembler *disassembler, uint64_t address, char *rest);

static inline void check_all_of_libc(Disassembler *disassembler, const char *objdump,
                                     LineCheck *check)
{
    Dl_info libc;
    assert_true(dladdr(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"), &libc));
    // Under qemu-user, only this process finds the library by its path.
    FILE *library = fopen(libc.dli_fname, "r");
    assert_non_null(library);
    AUTO_FREE char *command = NULL, *line = NULL;
    assert_ok(memory_format(&command, "%s -d /dev/fd/%d", objdump, fileno(library)));
    FILE *listing = popen(command, "r"); // NOLINT(cert-env33-c)
    assert_non_null(listing);
    size_t count = 0;
    for (size_t room = 0; getline(&line, &room, listing) > 0;) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (strncmp(rest, ":\t", 2) != 0)
            continue;
        check(disassembler, address, rest + 2);
        count++;
    }
    assert_int_equal(pclose(listing), 0);
    fclose(library);
    assert_true(count > 100000);
}

// Each instruction must take from `shortest` bytes, if there are so many, to `longest`.
static inline void check_random_code(Disassembler *disassembler, size_t shortest, size_t longest)
{
    Random random = {1};
    for (int round = 0; round < 100000; round++) {
        size_t size = 1 + random_below(&random, longest + shortest);
        AUTO_FREE uint8_t *code = malloc(size);
        assert_non_null(code);
        for (size_t i = 0; i < size; i++)
            code[i] = (uint8_t)random_below(&random, 256);
        Instruction instruction;
        disassemble(disassembler, (Bytes){code, size}, 0, &instruction);
        assert_in_range(instruction.size, SMALLER(size, shortest), SMALLER(size, longest));
    }
}
