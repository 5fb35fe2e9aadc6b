#include "base/common.h"
#include "tests/unit/check.h"
#include "unwind/step.h"

enum { SP = 0x7000, PC = 0x401000, OWN = 0x500 };
enum {
    SCRATCH = 0,
    FIRST_KEPT = __builtin_ctz(PRESERVED_REGISTERS),
    LAST_KEPT = 31 - __builtin_clz(PRESERVED_REGISTERS & ~(1 << REGISTER_FP)),
};

static const uint64_t words[] = {0xa0, 0xa1, 0xa2, 0xa3, SP + 0x100, 0xa5};
static const StackCopy stack = {SP, sizeof words, (const uint8_t *)words};

static Registers at_sample(void)
{
    Registers registers = {.known = EVERY_REGISTER};
    for (unsigned reg = 0; reg < REGISTER_COUNT; reg++)
        registers.values[reg] = OWN + reg;
    registers.values[REGISTER_SP] = SP;
    registers.values[REGISTER_PC] = PC;
    return registers;
}

static CfiRule add_rule(CfiRow *row, CfiHow how, const CfiOp *ops, size_t count)
{
    CfiRule rule = {how, row->op_count, (uint8_t)count};
    for (size_t i = 0; i < count; i++)
        row->ops[row->op_count++] = ops[i];
    return rule;
}

#define RULE(row, how, ...) \
    add_rule(row, how, (CfiOp[]){__VA_ARGS__}, sizeof(CfiOp[]){__VA_ARGS__} / sizeof(CfiOp))

static void save(CfiRow *row, unsigned reg, int32_t offset)
{
    row->registers[reg] = RULE(row, CFI_SAVED_AT, {CFI_CFA, 0, offset});
}

static CfiRow row_with_cfa(uint8_t reg, int32_t offset)
{
    CfiRow row = {0};
    row.cfa = RULE(&row, CFI_VALUE_OF, {CFI_REGISTER, reg, offset});
    row.registers[REGISTER_SP] = RULE(&row, CFI_VALUE_OF, {CFI_CFA});
    save(&row, REGISTER_PC, -8);
    return row;
}

// Steps by the row and by its reduced form, which must agree.
static StepResult step_both_ways(const CfiRow *row, Registers *registers)
{
    SimpleRule rule = {0};
    assert_int_equal(rule_reduce(row, &rule), RULE_SIMPLE);
    Registers general = *registers;
    StepResult result = step_simple(&rule, &stack, registers);
    assert_int_equal(step_general(row, &stack, &general), result);
    if (result == STEP_CALLER)
        assert_memory_equal(general.values, registers->values, sizeof general.values);
    return result;
}

static void a_step_restores_what_the_frame_saved(void **state)
{
    CfiRow row = row_with_cfa(REGISTER_SP, 32);
    save(&row, REGISTER_FP, -16);
    save(&row, LAST_KEPT, -32);
    Registers registers = at_sample();
    assert_int_equal(step_both_ways(&row, &registers), STEP_CALLER);
    assert_int_equal(registers.values[REGISTER_SP], SP + 32);
    assert_int_equal(registers.values[REGISTER_PC], 0xa3);
    assert_int_equal(registers.values[REGISTER_FP], 0xa2);
    assert_int_equal(registers.values[LAST_KEPT], 0xa0);
    assert_int_equal(registers.values[FIRST_KEPT], OWN + FIRST_KEPT);
    assert_false(register_is_known(&registers, SCRATCH));
}

static void a_popped_register_keeps_its_value(void **state)
{
    CfiRow row = row_with_cfa(REGISTER_SP, 8);
    save(&row, REGISTER_FP, -16);
    Registers registers = at_sample();
    assert_int_equal(step_both_ways(&row, &registers), STEP_CALLER);
    assert_true(register_is_known(&registers, REGISTER_FP));
    assert_int_equal(registers.values[REGISTER_FP], OWN + REGISTER_FP);
}

static void a_step_stops_at_the_end_of_the_copy(void **state)
{
    CfiRow last = row_with_cfa(REGISTER_SP, sizeof words),
           beyond = row_with_cfa(REGISTER_SP, sizeof words + 1);
    Registers registers = at_sample();
    assert_int_equal(step_both_ways(&beyond, &registers), STEP_BEYOND_COPY);
    assert_int_equal(step_both_ways(&last, &registers), STEP_CALLER);
}

static void a_frame_pointer_that_is_unknown_or_points_down_fails(void **state)
{
    CfiRow row = row_with_cfa(REGISTER_FP, 16);
    Registers registers = at_sample();
    registers.values[REGISTER_FP] = SP - 64;
    assert_int_equal(step_both_ways(&row, &registers), STEP_FAILED);
    registers.values[REGISTER_FP] = SP;
    registers.known &= ~(REGISTER_BIT(REGISTER_FP));
    assert_int_equal(step_both_ways(&row, &registers), STEP_FAILED);
}

static void only_plain_rows_are_reduced(void **state)
{
    SimpleRule rule;
    CfiRow row = row_with_cfa(REGISTER_SP, 1 << 20);
    save(&row, FIRST_KEPT, -(1 << 19));
    assert_int_equal(rule_reduce(&row, &rule),
                     sizeof(SavedOffset) > 2 ? RULE_SIMPLE : RULE_GENERAL);
    row.registers[FIRST_KEPT] = RULE(&row, CFI_VALUE_OF, {CFI_REGISTER, SCRATCH});
    assert_int_equal(rule_reduce(&row, &rule), RULE_GENERAL);
    row.registers[REGISTER_PC].how = CFI_UNDEFINED;
    assert_int_equal(rule_reduce(&row, &rule), RULE_OUTERMOST);
}

// The linker's expression: from byte 11 of each 16, the stub has pushed a word.
static void a_plt_stub_has_one_row_for_all_its_instructions(void **state)
{
    CfiRow row = row_with_cfa(REGISTER_SP, 0);
    row.cfa = RULE(&row, CFI_VALUE_OF, {CFI_REGISTER, REGISTER_SP, 8}, {CFI_REGISTER, REGISTER_PC},
                   {CFI_CONSTANT, 0, 15}, {CFI_AND}, {CFI_CONSTANT, 0, 11}, {CFI_AT_LEAST},
                   {CFI_CONSTANT, 0, 3}, {CFI_SHIFT_LEFT}, {CFI_ADD});
    for (uint64_t byte = 0; byte < 32; byte++) {
        Registers registers = at_sample();
        registers.values[REGISTER_PC] += byte;
        assert_int_equal(step_general(&row, &stack, &registers), STEP_CALLER);
        assert_int_equal(registers.values[REGISTER_PC], byte % 16 < 11 ? 0xa0 : 0xa1);
    }
}

static void a_signal_frame_gives_the_interrupted_registers(void **state)
{
    CfiRow row = {.is_signal_frame = true};
    row.cfa = RULE(&row, CFI_VALUE_OF, {CFI_REGISTER, REGISTER_SP, 32}, {CFI_LOAD});
    row.registers[REGISTER_PC] = RULE(&row, CFI_SAVED_AT, {CFI_REGISTER, REGISTER_SP, 40});
    row.registers[SCRATCH] = RULE(&row, CFI_SAVED_AT, {CFI_REGISTER, REGISTER_SP, 8});
    Registers registers = at_sample();
    assert_int_equal(step_general(&row, &stack, &registers), STEP_INTERRUPTED);
    assert_int_equal(registers.values[REGISTER_SP], SP + 0x100);
    assert_int_equal(registers.values[REGISTER_PC], 0xa5);
    assert_int_equal(registers.values[SCRATCH], 0xa1);
}

static void an_expression_that_lacks_operands_fails(void **state)
{
    static const CfiCode codes[] = {CFI_ADD, CFI_LESS, CFI_DROP};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        CfiRow row = row_with_cfa(REGISTER_SP, 8);
        row.cfa = RULE(&row, CFI_VALUE_OF, {CFI_REGISTER, REGISTER_SP, 8}, {codes[i]});
        Registers registers = at_sample();
        assert_int_equal(step_general(&row, &stack, &registers), STEP_FAILED);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_restores_what_the_frame_saved),
        cmocka_unit_test(a_popped_register_keeps_its_value),
        cmocka_unit_test(a_step_stops_at_the_end_of_the_copy),
        cmocka_unit_test(a_frame_pointer_that_is_unknown_or_points_down_fails),
        cmocka_unit_test(only_plain_rows_are_reduced),
        cmocka_unit_test(a_plt_stub_has_one_row_for_all_its_instructions),
        cmocka_unit_test(a_signal_frame_gives_the_interrupted_registers),
        cmocka_unit_test(an_expression_that_lacks_operands_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
