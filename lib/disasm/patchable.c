#include "disasm/patchable.h"

#include "disasm/step.h"
#include "disasm/stubs.h"
#include "object/cfi.h"

// Whether the unwind table shows the stack as a call leaves it.
static Error *check_entry(const Survey *survey, const LayoutFunction *function,
                          const char **refusal)
{
    CfiRow row;
    bool found;
    TRY(object_cfi_row(survey->object, function->start, &row, &found));
    if (found && (row.is_signal_frame || !code_is_at_entry(&row)))
        *refusal = "is not entered as by a call";
    else if (!found && !(survey_marks(survey, function->start) & MARK_CALLED))
        *refusal = "has no unwind table, and no call of it is seen";
    return NULL;
}

static CodeStep step_at(const Survey *survey, uint64_t address)
{
    return code_step(object_code(survey->object, address), address);
}

static const char *check_padding(const Survey *survey, uint64_t start, uint64_t end)
{
    for (CodeStep step; start < end; start += step.size) {
        step = step_at(survey, start);
        if (!step.size || step.kind != MOVE_PADDING)
            return "is too short for a jump";
    }
    return NULL;
}

static const char *displace(const Survey *survey, const LayoutFunction *function,
                            Displaced *displaced)
{
    CodeStep step = step_at(survey, function->start);
    uint64_t start = function->start + (step.kind == MOVE_LANDING ? step.size : 0);
    uint64_t limit = start + PATCH_SIZE;
    *displaced = (Displaced){start, start, true};
    while (displaced->end < limit && displaced->goes_on) {
        if (displaced->end >= function->start + function->size)
            return "is too short for a jump";
        step = step_at(survey, displaced->end);
        displaced->end += step.size;
        // What a call returns to must stay where the unwind table says.
        if (!step.size || step.kind == MOVE_FIXED ||
            (step.kind == MOVE_CALL && displaced->end < limit))
            return "starts with an instruction that cannot be moved";
        displaced->goes_on =
            step.kind != MOVE_JUMP && step.kind != MOVE_STOP && step.kind != MOVE_CALL;
    }
    for (uint64_t address = function->start + INSTRUCTION_ALIGNMENT; address < limit;
         address += INSTRUCTION_ALIGNMENT)
        if (survey_marks(survey, address))
            return address < function->start + function->size ? "has a jump into its first bytes"
                                                              : "is too short for a jump";
    return check_padding(survey, displaced->end, limit);
}

Error *patchable_check(const Survey *survey, size_t index, bool swaps_return, Displaced *displaced,
                       const char **refusal)
{
    const LayoutFunction *function = &survey->layout->functions.items[index];
    FunctionFacts facts = survey->facts.items[index];
    *refusal = facts.is_undecodable      ? "holds bytes that are not known instructions"
               : facts.loops_to_start    ? "loops back to its first instruction"
               : facts.calls_into_itself ? "calls into its own middle"
               : facts.reads_return_address && swaps_return ? "reads its own return address"
                                                            : displace(survey, function, displaced);
    // A computed goto may add anything to a label, and so reach any instruction.
    if (!*refusal && facts.takes_label && facts.jumps_indirectly &&
        displaced->start + step_at(survey, displaced->start).size < displaced->end)
        *refusal = "jumps to addresses that it computes";
    return *refusal ? NULL : check_entry(survey, function, refusal);
}
