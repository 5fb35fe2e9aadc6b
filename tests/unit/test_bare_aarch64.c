// Steps through libc as if it had no unwind table, and compares each step with that table's.
#include <gnu/libc-version.h>
#include <unistd.h>

#include "object/cfi.h"
#include "tests/unit/check.h"
#include "unwind/bare.h"

enum { STACK_WORDS = 1 << 14, STACK = 0x10000000, CALLERS = 0x20000000, STRIDE = 7 * 4 };

// Every word is a return address of its own, so only the right slot gives the right caller.
static uint64_t words[STACK_WORDS];
static const StackCopy stack = {STACK, sizeof words, (const uint8_t *)words};

typedef struct {
    size_t right, wrong, cut;
} Tally;

// The registers in a frame of that rule, which keeps a frame pointer if it saves one.
static Registers registers_at(uint64_t pc, const SimpleRule *rule)
{
    Registers registers = {.known = EVERY_REGISTER & -REGISTER_BIT(REGISTER_X19)};
    registers.values[REGISTER_PC] = pc;
    registers.values[REGISTER_SP] = STACK;
    registers.values[REGISTER_LINK] = CALLERS + 4 * (STACK_WORDS + 1);
    registers.values[REGISTER_FP] =
        STACK + (uint64_t)(rule->cfa_offset + rule->saved_offsets[saved_index(REGISTER_FP)]);
    return registers;
}

static void compare_at(const SpaceProcess *process, const Mapping *mapping, uint64_t pc,
                       Tally *tally)
{
    Object *object = mapping->image->object;
    uint64_t address;
    CfiRow row;
    SimpleRule rule;
    bool found = false;
    if (object_address_of(object, mapping_offset(mapping, pc), &address))
        assert_ok(object_cfi_row(object, address, &row, &found));
    uint32_t instruction = 0, padding = 0xd503201f;
    if (found)
        memcpy(&instruction, mapping_code(mapping, pc).data, sizeof instruction);
    if (!found || instruction == padding || rule_reduce(&row, &rule) != RULE_SIMPLE ||
        rule.cfa_register != REGISTER_SP)
        return;
    Registers expected = registers_at(pc, &rule), actual = expected;
    BareFrame frame = {process, mapping, .is_exact = true};
    assert_ok(bare_survey(object, address, &frame.code));
    if (step_simple(&rule, &stack, &expected) != STEP_CALLER)
        return;
    // Between saving the link register and the next call, it and its slot are the same.
    uint64_t link = actual.values[REGISTER_LINK];
    if (bare_step(&frame, &stack, &actual) != STEP_CALLER)
        tally->cut++;
    else if (actual.values[REGISTER_SP] == expected.values[REGISTER_SP] &&
             (actual.values[REGISTER_PC] == expected.values[REGISTER_PC] ||
              actual.values[REGISTER_PC] == link))
        tally->right++;
    else
        tally->wrong++;
}

static void code_alone_gives_the_caller_that_the_table_gives(void **state)
{
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = CALLERS + 4 * (i + 1);
    Space space = {0};
    TaskMoment self = {(uint32_t)getpid(), (uint32_t)getpid()};
    SpaceThread *thread;
    assert_ok(space_thread(&space, self, &thread));
    assert_ok(space_map(&space, self, &(MappingEvent){self.pid, CALLERS, 1 << 20, 0, "//anon"}));
    const Mapping *libc = space_find_mapping(thread->process, (uint64_t)gnu_get_libc_version);
    assert_non_null(libc);
    assert_non_null(libc->image->object);

    Tally tally = {0};
    for (uint64_t pc = libc->start; pc < libc->end; pc += STRIDE)
        compare_at(thread->process, libc, pc, &tally);
    print_message("%zu right, %zu wrong, %zu cut\n", tally.right, tally.wrong, tally.cut);
    assert_true(tally.right > 20000);
    assert_true(tally.wrong < tally.right / 2000);
    assert_true(tally.cut < tally.right / 20);
    space_free(&space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_alone_gives_the_caller_that_the_table_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
