#include "disasm/survey.h"

#include "base/cursor.h"
#include "disasm/step.h"
#include "object/cfi.h"

enum { WORD = 8, LARGEST_CODE = 1 << 30, FUNCTIONS_BETWEEN_PULSES = 256 };

void survey_free(Survey *survey)
{
    vector_free(&survey->marks);
    vector_free(&survey->facts);
    vector_free(&survey->import_sites);
    vector_free(&survey->transfers);
    vector_free(&survey->tables);
}

static bool mark(Survey *survey, uint64_t address, uint8_t marks)
{
    if (address - survey->low >= survey->marks.count)
        return false;
    survey->marks.items[address - survey->low] |= marks;
    return true;
}

// A switch jumps by a table of distances from the table's start. Whatever looks like one counts.
static void mark_jump_table(Survey *survey, uint64_t table, Extent function)
{
    enum { MOST_STRAYS = 64 }; // cases in the function's cold part
    Cursor entries = cursor_over(object_code(survey->object, table));
    for (int strays = 0; strays < MOST_STRAYS && cursor_left(&entries) >= sizeof(int32_t);) {
        uint64_t target = table + (uint64_t)(int32_t)cursor_u32(&entries);
        if (target - survey->low >= survey->marks.count)
            break;
        bool is_own = target >= function.start && target < function.end;
        strays = is_own ? 0 : strays + 1;
        if (is_own)
            mark(survey, target, MARK_JUMPED_TO);
    }
}

// A table may also lead out of its function: from a cold part, back to the rest. Since that may be
// anywhere, such entries count only up to the next thing that the code refers to.
static void mark_far_cases(Survey *survey)
{
    vector_sort(&survey->tables, addresses_compare);
    VECTOR_EACH (table, &survey->tables) {
        Bytes bytes = object_code(survey->object, *table);
        if (table < vector_last(&survey->tables))
            bytes.size = SMALLER(bytes.size, table[1] - *table);
        for (Cursor entries = cursor_over(bytes); cursor_left(&entries) >= sizeof(int32_t);)
            if (!mark(survey, *table + (uint64_t)(int32_t)cursor_u32(&entries), MARK_JUMPED_TO))
                break;
    }
}

static Error *see_reference(Survey *survey, Extent function, uint64_t reference,
                            FunctionFacts *facts)
{
    facts->takes_label |= reference > function.start && reference < function.end;
    if (mark(survey, reference, MARK_JUMPED_TO | MARK_CALLED))
        return NULL;
    mark_jump_table(survey, reference, function);
    return vector_push(&survey->tables, reference);
}

// The frame as the prologue builds it. It only picks the loads that are worth asking the table
// about.
typedef struct {
    int64_t size;
    bool is_built, has_pointer;
} Frame;

static Error *reads_return_address(Object *object, uint64_t address, const CodeStep *step,
                                   const Frame *frame, bool *reads)
{
    if (!(step->reads_by_sp && step->read_distance == frame->size) &&
        !(step->reads_by_fp && frame->has_pointer && step->read_distance == WORD))
        return NULL;
    CfiRow row;
    bool found;
    TRY(object_cfi_row(object, address, &row, &found));
    const CfiOp *cfa = &row.ops[found ? row.cfa.first_op : 0];
    *reads |= !found || (row.cfa.op_count == 1 && cfa->code == CFI_REGISTER &&
                         cfa->reg == (step->reads_by_sp ? REGISTER_SP : REGISTER_FP) &&
                         cfa->operand == step->read_distance + WORD);
    return NULL;
}

static Error *see_slot(Survey *survey, uint64_t address, const CodeStep *step)
{
    const Layout *layout = survey->layout;
    size_t before = vector_count_up_to(&layout->imports, slot, step->slot);
    if (!before || layout->imports.items[before - 1].slot != step->slot)
        return NULL;
    return vector_push(&survey->import_sites, (ImportSite){address, (uint32_t)before - 1,
                                                           step->size, step->kind == MOVE_CALL});
}

static Error *see_target(Survey *survey, Extent function, uint64_t address, const CodeStep *step,
                         FunctionFacts *facts)
{
    bool is_call = step->kind == MOVE_CALL;
    bool is_inside = step->target > function.start && step->target < function.end;
    facts->loops_to_start |= !is_call && step->target == function.start;
    facts->calls_into_itself |= is_call && is_inside;
    mark(survey, step->target, MARK_JUMPED_TO | (is_call ? MARK_CALLED : 0));
    if (step->target == function.start || !(survey_marks(survey, step->target) & MARK_START))
        return NULL;
    return vector_push(&survey->transfers,
                       (Transfer){step->target, address, step->size, step->has_wide_distance});
}

static Error *sweep(Survey *survey, Extent function, FunctionFacts *facts)
{
    Bytes code = object_code(survey->object, function.start);
    facts->is_undecodable = code.size < function.end - function.start;
    code.size = SMALLER(code.size, function.end - function.start);
    Frame frame = {0};
    CodeTrail trail = {0};
    CodeStep step;
    for (uint64_t at = 0; at < code.size; at += step.size) {
        uint64_t address = function.start + at;
        step = code_step_along(&trail, (Bytes){code.data + at, code.size - at}, address);
        if (!step.size) {
            facts->is_undecodable = true;
            break;
        }
        if (step.target)
            TRY(see_target(survey, function, address, &step, facts));
        if (step.slot)
            TRY(see_slot(survey, address, &step));
        if (step.reference)
            TRY(see_reference(survey, function, step.reference, facts));
        facts->jumps_indirectly |= step.kind == MOVE_JUMP && !step.target && !step.slot;
        facts->reads_return_address |= step.reads_link;
        TRY(reads_return_address(survey->object, address, &step, &frame,
                                 &facts->reads_return_address));
        frame.is_built |= frame.size && (step.pushed < 0 || step.kind == MOVE_CALL);
        frame.size += frame.is_built ? 0 : step.pushed;
        frame.has_pointer |= step.sets_frame_pointer;
    }
    return NULL;
}

static void mark_pointers(Survey *survey)
{
    VECTOR_EACH (pointer, &survey->layout->pointers)
        mark(survey, *pointer, MARK_JUMPED_TO | MARK_CALLED);
    // Where the object is relocated, its addresses are too small to tell from other numbers.
    if (survey->layout->is_relocated)
        return;
    VECTOR_EACH (data, &survey->layout->data) {
        uint64_t start = (data->start + WORD - 1) & -(uint64_t)WORD;
        Bytes bytes = object_code(survey->object, start);
        bytes.size = SMALLER(bytes.size, data->end - SMALLER(start, data->end));
        for (Cursor words = cursor_over(bytes); cursor_left(&words) >= WORD;)
            mark(survey, cursor_u64(&words), MARK_JUMPED_TO | MARK_CALLED);
    }
}

Error *survey_run(Survey *survey)
{
    const ObjectIdentity *identity = object_identity(survey->object);
    survey->low = identity->range_count ? UINT64_MAX : 0;
    for (size_t i = 0; i < identity->range_count; i++) {
        survey->low = SMALLER(survey->low, identity->ranges[i].address);
        survey->high = LARGER(survey->high, identity->ranges[i].address + identity->ranges[i].size);
    }
    if (survey->high - survey->low > LARGEST_CODE)
        return error_new("its code is spread over more than 1 GiB");
    const Layout *layout = survey->layout;
    TRY(vector_resize(&survey->marks, survey->high - survey->low));
    TRY(vector_resize(&survey->facts, layout->functions.count));
    VECTOR_EACH (function, &layout->functions)
        mark(survey, function->start, MARK_START);
    for (size_t i = 0; i < layout->functions.count; i++) {
        const LayoutFunction *function = &layout->functions.items[i];
        if (i % FUNCTIONS_BETWEEN_PULSES == 0)
            survey->pulse(survey->pulse_context);
        if (!i || function->start != function[-1].start)
            TRY(sweep(survey, (Extent){function->start, function->start + function->size},
                      &survey->facts.items[i]));
    }
    VECTOR_EACH (plt, &layout->plts)
        TRY(sweep(survey, *plt, &(FunctionFacts){0}));
    mark_far_cases(survey);
    mark_pointers(survey);
    return NULL;
}
