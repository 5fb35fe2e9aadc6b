#include "disasm/disasm.h"

#include <dlfcn.h>
#include <stdio.h>

#include "disasm/machine.h"

#define QUOTE(text) #text
#define CAPSTONE_FILE(major) "libcapstone.so." QUOTE(major)

struct Disassembler {
    typeof(cs_close) *close;
    typeof(cs_free) *free;
    typeof(cs_disasm_iter) *decode;
    csh handle;
    cs_insn *decoded;
};

void disassembler_release(Disassembler **pointer)
{
    Disassembler *disassembler = TAKE(*pointer);
    if (disassembler && disassembler->decoded)
        disassembler->free(disassembler->decoded, 1);
    if (disassembler && disassembler->handle)
        disassembler->close(&disassembler->handle);
    free(disassembler);
}

Error *disassembler_open(Syntax syntax, Disassembler **result)
{
    // It stays loaded, since whoever decodes once is likely to again.
    void *library = dlopen(CAPSTONE_FILE(CS_API_MAJOR), RTLD_NOW);
    if (!library)
        return error_new("%s; install capstone (libcapstone%d) to see machine code", dlerror(),
                         CS_API_MAJOR);
    SCOPED(disassembler_release) Disassembler *disassembler = NULL;
    TRY(ALLOCATE(&disassembler, 1));
    typeof(cs_open) *open = dlsym(library, "cs_open");
    typeof(cs_option) *set_option = dlsym(library, "cs_option");
    typeof(cs_malloc) *allocate = dlsym(library, "cs_malloc");
    disassembler->close = dlsym(library, "cs_close");
    disassembler->free = dlsym(library, "cs_free");
    disassembler->decode = dlsym(library, "cs_disasm_iter");
    if (!open || !set_option || !allocate || !disassembler->close || !disassembler->free ||
        !disassembler->decode ||
        open(MACHINE_ARCH, MACHINE_MODE, &disassembler->handle) != CS_ERR_OK)
        return error_new("this capstone cannot decode this machine's code; install a full build");
    set_option(disassembler->handle, CS_OPT_SYNTAX,
               syntax == SYNTAX_INTEL ? CS_OPT_SYNTAX_INTEL : CS_OPT_SYNTAX_ATT);
    if (!(disassembler->decoded = allocate(disassembler->handle)))
        return error_no_memory();
    *result = TAKE(disassembler);
    return NULL;
}

static void show_bytes(Bytes code, Instruction *instruction)
{
    char *at = stpcpy(instruction->text, ".byte   ");
    for (size_t i = 0; i < instruction->size; i++)
        at += snprintf(at, sizeof " 00", " %02x", code.data[i]);
}

void disassemble(Disassembler *disassembler, Bytes code, uint64_t address, Instruction *instruction)
{
    Quirks quirks = machine_measure(code, address, instruction);
    const uint8_t *at = code.data;
    size_t left = instruction->size;
    cs_insn *decoded = disassembler->decoded;
    instruction->is_known =
        quirks.is_valid && !quirks.misleads_capstone &&
        disassembler->decode(disassembler->handle, &at, &left, &address, decoded) && !left;
    if (!instruction->is_known)
        show_bytes(code, instruction);
    else
        snprintf(instruction->text, sizeof instruction->text,
                 *decoded->op_str ? "%.8s%-8.30s %.150s" : "%.8s%.30s%.150s", quirks.prefix,
                 decoded->mnemonic, decoded->op_str);
}
