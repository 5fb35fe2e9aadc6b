#include "object/go_rows.h"

enum { WORD = 8 };

static CfiRule add_op(CfiRow *row, CfiHow how, CfiOp op)
{
    row->ops[row->op_count] = op;
    return (CfiRule){how, row->op_count++, 1};
}

static bool is_named(const GoFunction *function, const char *name)
{
    return strcmp(function->name, name) == 0;
}

static CfiHint hint_for(const GoFunction *function, int32_t size)
{
    if (is_named(function, "runtime.asmcgocall"))
        return HINT_CALLS_C;
    // A callback from C builds a frame on the goroutine's stack that unwinds like any other.
    if ((function->flags & GO_WRITES_STACK) && !is_named(function, "runtime.cgocallback"))
        return HINT_SWITCHES_STACK;
    return size ? HINT_KEEPS_FRAME_POINTER : HINT_NONE;
}

bool go_cfi_row(const GoTable *table, uint64_t address, CfiRow *row)
{
    GoFunction function;
    int32_t size =
        go_find_function(table, address, &function) ? go_frame_size(table, &function, address) : -1;
    if (size < 0 || size > INT32_MAX - WORD)
        return false;
    GoFrameLayout layout = go_frame_layout(size);
    *row = (CfiRow){.hint = hint_for(&function, size)};
    row->cfa = add_op(row, CFI_VALUE_OF, (CfiOp){CFI_REGISTER, REGISTER_SP, layout.cfa_offset});
    row->registers[REGISTER_SP] = add_op(row, CFI_VALUE_OF, (CfiOp){CFI_CFA});
    row->registers[REGISTER_PC] =
        layout.return_offset
            ? add_op(row, CFI_SAVED_AT, (CfiOp){CFI_CFA, .operand = layout.return_offset})
            : add_op(row, CFI_VALUE_OF, (CfiOp){CFI_REGISTER, REGISTER_LINK});
    if (layout.frame_pointer_offset)
        row->registers[REGISTER_FP] =
            add_op(row, CFI_SAVED_AT, (CfiOp){CFI_CFA, .operand = layout.frame_pointer_offset});
    // These two leave their goroutine for the scheduler, and never return to it.
    if ((function.flags & GO_TOP_FRAME) || is_named(&function, "runtime.mcall") ||
        is_named(&function, "runtime.morestack"))
        row->registers[REGISTER_PC].how = CFI_UNDEFINED;
    return true;
}
