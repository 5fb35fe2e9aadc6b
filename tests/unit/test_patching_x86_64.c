// What the planner learns of single instructions. The bytes and their meaning are the assembler's.
#include "disasm/step.h"
#include "tests/unit/check.h"

enum { AT = 0x1000 };

#define STEP(bytes) step_of(bytes, sizeof(bytes) - 1)

static CodeStep step_of(const char *bytes, size_t size)
{
    assert_int_equal(code_step((Bytes){(const uint8_t *)bytes, size - 1}, AT).size, 0);
    CodeStep step = code_step((Bytes){(const uint8_t *)bytes, size}, AT);
    assert_int_equal(step.size, size);
    return step;
}

static void some_instructions_cannot_move(void **state)
{
    assert_int_equal(STEP("\xe3\x02").kind, MOVE_FIXED);                 // jrcxz
    assert_int_equal(STEP("\xe2\x02").kind, MOVE_FIXED);                 // loop
    assert_int_equal(STEP("\xc7\xf8\0\0\0\0").kind, MOVE_FIXED);         // xbegin
    assert_int_equal(STEP("\x67\x8b\x05\0\0\0\0").kind, MOVE_FIXED);     // mov (%eip), %eax
    assert_int_equal(STEP("\xff\x54\x24\x08").kind, MOVE_FIXED);         // call *8(%rsp)
    assert_int_equal(STEP("\x41\xff\x54\x24\x08").kind, MOVE_CALL);      // call *8(%r12)
    assert_int_equal(STEP("\xf3\x0f\x1e\xfa").kind, MOVE_LANDING);       // endbr64
    assert_int_equal(STEP("\xc5\xfc\x28\x05\0\0\0\0").kind, MOVE_PLAIN); // vmovaps (%rip), %ymm0
}

static void only_what_does_nothing_is_padding(void **state)
{
    assert_int_equal(STEP("\x66\x90").kind, MOVE_PADDING);
    assert_int_equal(STEP("\x66\x2e\x0f\x1f\x84\0\0\0\0\0").kind, MOVE_PADDING);
    assert_int_equal(STEP("\xf3\x90").kind, MOVE_PLAIN); // pause
    assert_int_equal(STEP("\x41\x90").kind, MOVE_PLAIN); // xchg %eax, %r8d
}

static void addresses_count_from_the_instructions_end(void **state)
{
    assert_int_equal(STEP("\x75\xfe").target, AT);                            // jne
    assert_int_equal(STEP("\x0f\x85\x10\0\0\0").target, AT + 0x16);           // jne
    assert_int_equal(STEP("\x67\xe8\xf0\xff\xff\xff").target, AT - 10);       // addr32 call
    assert_int_equal(STEP("\xf2\xff\x25\x10\0\0\0").slot, AT + 0x17);         // bnd jmp *(%rip)
    assert_int_equal(STEP("\x48\x8d\x05\xf9\xff\xff\xff").reference, AT);     // lea (%rip), %rax
    assert_int_equal(STEP("\xbf\x34\x12\x40\0").reference, 0x401234);         // mov $, %edi
    assert_int_equal(STEP("\x48\xc7\x07\x34\x12\x40\0").reference, 0x401234); // movq $, (%rdi)
}

static void loads_from_the_stack_are_told_from_other_uses(void **state)
{
    assert_true(STEP("\x48\x8b\x04\x24").reads_by_sp);                // mov (%rsp), %rax
    assert_true(STEP("\x48\x03\x04\x24").reads_by_sp);                // add (%rsp), %rax
    assert_true(STEP("\x48\x39\x3c\x24").reads_by_sp);                // cmp %rdi, (%rsp)
    assert_true(STEP("\xff\x75\x08").reads_by_fp);                    // push 8(%rbp)
    assert_int_equal(STEP("\x48\x8b\x44\x24\x18").read_distance, 24); // mov 24(%rsp), %rax
    assert_false(STEP("\x49\x8b\x04\x24").reads_by_sp);               // mov (%r12), %rax
    assert_false(STEP("\x48\x8d\x04\x24").reads_by_sp);               // lea (%rsp), %rax
    assert_false(STEP("\xf0\x48\x83\x0c\x24\0").reads_by_sp);         // lock orq $0, (%rsp)
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(some_instructions_cannot_move),
        cmocka_unit_test(only_what_does_nothing_is_padding),
        cmocka_unit_test(addresses_count_from_the_instructions_end),
        cmocka_unit_test(loads_from_the_stack_are_told_from_other_uses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
