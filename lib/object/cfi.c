#include "object/internal.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "abi/machine.h"
#include "object/debug_sections.h"
#include "object/go_rows.h"

typedef struct CfiTables {
    Dwarf_CFI *eh_frame;
    bool debug_frame_sought;
    Dwarf *dwarf; // owns debug_frame
    Dwarf_CFI *debug_frame;
} CfiTables;

void cfi_tables_close(CfiTables *tables)
{
    if (!tables)
        return;
    dwarf_cfi_end(tables->eh_frame);
    dwarf_end(tables->dwarf);
    free(tables);
}

static bool translate_plain(uint8_t atom, CfiOp *op)
{
    static const uint8_t codes[][2] = {
        {DW_OP_call_frame_cfa, CFI_CFA},
        {DW_OP_deref, CFI_LOAD},
        {DW_OP_dup, CFI_DUPLICATE},
        {DW_OP_drop, CFI_DROP},
        {DW_OP_plus, CFI_ADD},
        {DW_OP_minus, CFI_SUBTRACT},
        {DW_OP_mul, CFI_MULTIPLY},
        {DW_OP_and, CFI_AND},
        {DW_OP_or, CFI_OR},
        {DW_OP_shl, CFI_SHIFT_LEFT},
        {DW_OP_shr, CFI_SHIFT_RIGHT},
        {DW_OP_ge, CFI_AT_LEAST},
        {DW_OP_lt, CFI_LESS},
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (codes[i][0] == atom) {
            *op = (CfiOp){.code = codes[i][1]};
            return true;
        }
    }
    return false;
}

static bool translate(const Dwarf_Op *source, CfiOp *op)
{
    uint8_t atom = source->atom, code = CFI_REGISTER;
    uint64_t reg = 0, operand = source->number;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
        reg = atom - DW_OP_breg0;
    } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
        reg = source->number;
        operand = atom == DW_OP_bregx ? source->number2 : 0;
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
        code = CFI_CONSTANT;
        operand = atom - DW_OP_lit0;
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
        code = CFI_CONSTANT;
    } else if (atom == DW_OP_plus_uconst) {
        code = CFI_OFFSET;
    } else {
        return translate_plain(atom, op);
    }
    *op = (CfiOp){code, (uint8_t)reg, (int32_t)operand};
    return reg < REGISTER_COUNT && (uint64_t)op->operand == operand;
}

static bool add_expression(CfiRow *row, CfiRule *rule, const Dwarf_Op *ops, size_t count)
{
    rule->first_op = row->op_count;
    for (size_t i = 0; i < count; i++) {
        CfiOp op, *last = row->op_count > rule->first_op ? &row->ops[row->op_count - 1] : NULL;
        if (ops[i].atom == DW_OP_stack_value || ops[i].atom == DW_OP_regx)
            rule->how = CFI_VALUE_OF;
        if (ops[i].atom == DW_OP_stack_value)
            continue;
        if (row->op_count == CFI_MOST_OPS || !translate(&ops[i], &op))
            return false;
        if (op.code == CFI_OFFSET && last && last->code == CFI_CFA && !last->operand)
            last->operand = op.operand;
        else
            row->ops[row->op_count++] = op;
    }
    rule->op_count = row->op_count - rule->first_op;
    return true;
}

static bool read_register(Dwarf_Frame *frame, int column, CfiRow *row, CfiRule *rule)
{
    Dwarf_Op room[3], *ops;
    size_t count;
    if (dwarf_frame_register(frame, column, room, &ops, &count) != 0)
        return false;
    *rule = (CfiRule){.how = count ? CFI_SAVED_AT : ops ? CFI_UNDEFINED : CFI_UNCHANGED};
    return add_expression(row, rule, ops, count);
}

static bool read_row(Dwarf_Frame *frame, CfiRow *row)
{
    row->op_count = row->hint = 0;
    row->cfa = (CfiRule){.how = CFI_VALUE_OF};
    Dwarf_Op *ops;
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, &row->is_signal_frame);
    if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0 || !count ||
        !add_expression(row, &row->cfa, ops, count) ||
        !read_register(frame, return_column, row, &row->registers[REGISTER_PC]))
        return false;
    CfiRule *pc = &row->registers[REGISTER_PC];
    if (LINK_REGISTERS && pc->how == CFI_UNCHANGED &&
        !add_expression(row, pc, &(Dwarf_Op){DW_OP_regx, (Dwarf_Word)return_column}, 1))
        return false;
    for (int reg = 0; reg < REGISTER_PC; reg++) {
        CfiRule *rule = &row->registers[reg];
        bool is_preserved = PRESERVED_REGISTERS >> reg & 1;
        bool matters = is_preserved || reg == REGISTER_SP || row->is_signal_frame;
        if (!matters || !read_register(frame, reg, row, rule))
            *rule = (CfiRule){.how = CFI_UNDEFINED};
        // libdw's defaults for the ABI leave out some of the registers that calls preserve.
        else if (is_preserved && rule->how == CFI_UNDEFINED)
            rule->how = CFI_UNCHANGED;
    }
    return true;
}

static bool find_row(Dwarf_CFI *table, uint64_t address, CfiRow *row)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    return table && dwarf_cfi_addrframe(table, address, &frame) == 0 && read_row(frame, row);
}

static Error *open_debug_frame(Object *object, CfiTables *tables)
{
    ElfFile *file;
    TRY(object_file_with(object, "frame", &file));
    if (!file)
        return NULL;
    TRY(debug_sections_prepare(file, FOR_UNWINDING));
    tables->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    tables->debug_frame = dwarf_getcfi(tables->dwarf);
    return NULL;
}

Error *object_cfi_row(Object *object, uint64_t address, CfiRow *row, bool *found)
{
    if (!object->cfi) {
        TRY(ALLOCATE(&object->cfi, 1));
        object->cfi->eh_frame = object->binary ? dwarf_getcfi_elf(object->binary->elf) : NULL;
    }
    CfiTables *tables = object->cfi;
    const GoTable *go;
    TRY(object_go_table(object, &go));
    *found = (go && go_cfi_row(go, address, row)) || find_row(tables->eh_frame, address, row);
    if (*found)
        return NULL;
    if (!tables->debug_frame_sought)
        TRY(error_tolerate(open_debug_frame(object, tables)));
    tables->debug_frame_sought = true;
    *found = find_row(tables->debug_frame, address, row);
    return NULL;
}

bool object_has_cgo(const Object *object)
{
    return object->binary && elf_file_bytes_of(object->binary, ".go.buildinfo").size &&
           elf_file_bytes_of(object->binary, ".eh_frame").size;
}
