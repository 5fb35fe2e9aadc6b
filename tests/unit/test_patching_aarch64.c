// What the planner learns of instructions. The words and their meaning are the assembler's.
#include "abi/quick_rule.h"
#include "disasm/step.h"
#include "object/plt.h"
#include "tests/unit/check.h"

enum { AT = 0x10000 };

#define CODE(text)                                                                         \
    ({                                                                                     \
        const uint8_t *start, *end;                                                        \
        __asm__("adr %0, 1f; adr %1, 2f; b 2f\n1: " text "\n2:" : "=r"(start), "=r"(end)); \
        (Bytes){start, (size_t)(end - start)};                                             \
    })
// Of the last instruction.
#define STEP(text) last_step(CODE(text))

// adrp, three pages on. The assembler would leave that to the linker.
#define PAGE_IN(reg) ".inst 0xf0000000 + " #reg ";"

static CodeStep last_step(Bytes code)
{
    assert_int_equal(code_step((Bytes){code.data, 3}, AT).size, 0);
    CodeTrail trail = {0};
    CodeStep step = {0};
    for (size_t at = 0; at < code.size; at += 4)
        step = code_step_along(&trail, (Bytes){code.data + at, code.size - at}, AT + at);
    assert_int_equal(step.size, 4);
    return step;
}

static void some_instructions_cannot_move(void **state)
{
    assert_int_equal(STEP("ldr x0, . + 8").kind, MOVE_FIXED);
    assert_int_equal(STEP("ldr q0, . + 8").kind, MOVE_FIXED);
    assert_int_equal(STEP("blr x30").kind, MOVE_FIXED);
    assert_int_equal(STEP(".inst 0xd73f0822").kind, MOVE_FIXED); // blraa x1, x2
    assert_int_equal(STEP(".inst 0x0420bc20").kind, MOVE_FIXED); // movprfx z0, z1
    assert_int_equal(STEP(".inst 0x1d010440").kind, MOVE_FIXED); // cpyp [x0]!, [x1]!, x2!
    assert_int_equal(STEP("blr x1").kind, MOVE_CALL);
    assert_int_equal(STEP("br x1").kind, MOVE_JUMP);
    assert_int_equal(STEP("ret").kind, MOVE_STOP);
    assert_int_equal(STEP(".inst 0xd65f0bff").kind, MOVE_STOP); // retaa
    assert_int_equal(STEP("hint 25").kind, MOVE_PLAIN);         // paciasp
    assert_int_equal(STEP("ldr x0, [x1]").kind, MOVE_PLAIN);
}

static void addresses_count_from_the_instruction(void **state)
{
    assert_int_equal(STEP("b . - 8").target, AT - 8);
    assert_int_equal(STEP("bl . + 0x7fffffc").target, AT + 0x7fffffc);
    assert_int_equal(STEP("b.ne . - 4").target, AT - 4);
    assert_int_equal(STEP("cbnz w3, . + 0xffffc").target, AT + 0xffffc);
    assert_int_equal(STEP("tbz x3, 63, . - 0x8000").target, AT - 0x8000);
    assert_int_equal(STEP("adr x3, . - 3").reference, AT - 3);
    assert_int_equal(STEP(PAGE_IN(2) "nop; add x0, x2, 0x123").reference, AT + 0x3123);
}

static void a_slot_is_followed_to_its_call(void **state)
{
    assert_int_equal(STEP(PAGE_IN(2) "ldr x1, [x2, 24]; blr x1").slot, AT + 0x3018);
    assert_int_equal(STEP(PAGE_IN(2) "ldr x1, [x2]; mov x16, x1; br x16").slot, AT + 0x3000);
    assert_int_equal(STEP(PAGE_IN(2) "ldr x1, [x2]; ldr x1, [x1]; blr x1").slot, 0);
    assert_int_equal(STEP(PAGE_IN(2) "mov x2, 1; ldr x1, [x2]; blr x1").slot, 0);
}

static void reading_the_return_address_is_told_from_saving_it(void **state)
{
    assert_true(STEP("mov x0, x30").reads_link);
    assert_true(STEP("sub x0, x30, 4").reads_link);
    assert_true(STEP("stp x29, x30, [x0, 80]").reads_link);
    assert_true(STEP("bl .; hint 7").reads_link);
    assert_true(STEP("mov x29, sp; bl .; ldr x0, [x29, 8]").reads_link);
    assert_false(STEP("stp x29, x30, [sp, -16]!").reads_link);
    assert_false(STEP("str x30, [x18], 8").reads_link);
    assert_false(STEP("ldr w30, [x0]; add x0, x1, x30").reads_link);
    assert_false(STEP("mov w30, 1; str x30, [x0]").reads_link);
}

#define PLT_HEAD "stp x16, x30, [sp, -16]!; .rept 7; nop; .endr;"
#define PLT_JUMP PAGE_IN(16) "ldr x17, [x16, 40]; add x16, x16, 40;"

static void stubs_of_the_plt_have_two_sizes(void **state)
{
    Bytes plain = CODE(PLT_HEAD PLT_JUMP "br x17");
    Bytes guarded = CODE("hint 34;" PLT_JUMP "hint 12; br x17");
    assert_int_equal(plt_head_size(plain), 32);
    assert_int_equal(plt_stub_size(NULL, plain), 16);
    assert_int_equal(plt_stub_slot(plain, AT), 0);
    assert_int_equal(plt_head_size(guarded), 0);
    assert_int_equal(plt_stub_size(NULL, guarded), 24);
    assert_int_equal(plt_stub_slot(guarded, AT - 4), AT + 0x3028);
}

static void a_quick_rule_is_exact_or_refused(void **state)
{
    // The frame's size, and the distances down to the return address and the frame pointer.
    static const int64_t held[][3] = {
        {16, 8, 16}, {32, 32, 0}, {30000, 29960, 29968}, {1 << 20, 8, 16}};
    for (size_t i = 0; i < COUNT_OF(held); i++) {
        QuickRule rule = quick_rule(QUICK_FROM_FP, held[i][0], held[i][1], held[i][2]);
        assert_int_equal(quick_kind(rule), QUICK_FROM_FP);
        assert_int_equal(shape_cfa_distance(quick_shape(rule)), held[i][0]);
        assert_int_equal(shape_return_distance(quick_shape(rule)), held[i][1]);
        assert_int_equal(shape_fp_distance(quick_shape(rule)), held[i][2]);
    }
    static const int64_t refused[][3] = {
        {0, 0, 0}, {32, 8, 32}, {24, 8, 16}, {30000, 15000, 0}, {1 << 22, 8, 16}};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(quick_rule(QUICK_FROM_SP, refused[i][0], refused[i][1], refused[i][2]),
                         QUICK_NEVER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(some_instructions_cannot_move),
        cmocka_unit_test(addresses_count_from_the_instruction),
        cmocka_unit_test(a_slot_is_followed_to_its_call),
        cmocka_unit_test(reading_the_return_address_is_told_from_saving_it),
        cmocka_unit_test(stubs_of_the_plt_have_two_sizes),
        cmocka_unit_test(a_quick_rule_is_exact_or_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
