#include "disasm/disasm.h"

#include <stdio.h>

#include "base/library.h"
#include "disasm/machine.h"

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)
#define CAPSTONE_VERSION QUOTE_VALUE(CS_API_MAJOR)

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
    SCOPED(disassembler_release) Disassembler *disassembler = NULL;
    TRY(ALLOCATE(&disassembler, 1));
    typeof(cs_open) *open;
    typeof(cs_option) *set_option;
    typeof(cs_malloc) *allocate;
    const LibraryFunction functions[] = {
        LIBRARY_FUNCTION(open, cs_open),
        LIBRARY_FUNCTION(set_option, cs_option),
        LIBRARY_FUNCTION(allocate, cs_malloc),
        LIBRARY_FUNCTION(disassembler->close, cs_close),
        LIBRARY_FUNCTION(disassembler->free, cs_free),
        LIBRARY_FUNCTION(disassembler->decode, cs_disasm_iter),
        {0},
    };
    TRY(library_load("libcapstone.so." CAPSTONE_VERSION, functions,
                     "install capstone (libcapstone" CAPSTONE_VERSION ") to see machine code"));
    if (open(MACHINE_ARCH, MACHINE_MODE, &disassembler->handle) != CS_ERR_OK)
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
