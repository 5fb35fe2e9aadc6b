#include "base/cursor.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

#define OVER(literal) cursor_over((Bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

static void varints_have_the_standard_encoding(void **state)
{
    SCOPED(buffer_free) Buffer buffer = {0};
    buffer_put_varint(&buffer, 127);
    buffer_put_varint(&buffer, 300);
    buffer_put_signed(&buffer, -1);
    buffer_put_signed(&buffer, 1);
    buffer_put_signed(&buffer, -65);
    assert_string_equal(buffer_text(&buffer), "\x7f\xac\x02\x01\x02\x81\x01");
}

static void numbers_at_every_boundary_come_back(void **state)
{
    for (unsigned bit = 0; bit < 64; bit++) {
        uint64_t power = UINT64_C(1) << bit;
        const uint64_t values[] = {power - 1, power, -power, ~power};
        for (size_t i = 0; i < COUNT_OF(values); i++) {
            SCOPED(buffer_free) Buffer buffer = {0};
            buffer_put_varint(&buffer, values[i]);
            buffer_put_signed(&buffer, (int64_t)values[i]);
            Cursor cursor = cursor_over(buffer_bytes(&buffer));
            assert_int_equal(cursor_varint(&cursor), values[i]);
            assert_int_equal(cursor_signed(&cursor), values[i]);
            assert_int_equal(cursor_left(&cursor), 0);
            assert_false(cursor.failed);
        }
    }
}

static void fixed_numbers_are_little_endian(void **state)
{
    Cursor cursor = OVER("\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d");
    assert_int_equal(cursor_u8(&cursor), 1);
    assert_int_equal(cursor_u32(&cursor), 0x05040302);
    assert_int_equal(cursor_u64(&cursor), 0x0d0c0b0a09080706);
    assert_false(cursor.failed);
}

static void a_failure_sticks(void **state)
{
    Cursor cursor = OVER("abc");
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_true(cursor.failed);
}

static void bad_varints_fail(void **state)
{
    Cursor cursors[] = {OVER(""), OVER("\x80"),
                        OVER("\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01")};
    for (size_t i = 0; i < COUNT_OF(cursors); i++) {
        assert_int_equal(cursor_varint(&cursors[i]), 0);
        assert_true(cursors[i].failed);
    }
}

static void a_huge_size_does_not_wrap(void **state)
{
    Cursor cursor = OVER("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01rest");
    assert_int_equal(cursor_sized(&cursor).size, 0);
    assert_true(cursor.failed);
}

static void a_string_needs_its_terminator(void **state)
{
    Cursor cursor = OVER("one\0two");
    assert_string_equal(cursor_string(&cursor), "one");
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.failed);
}

// The bytes have a block of their own, so that ASan sees a read past their end.
static void random_reads_stay_inside(void **state)
{
    Random random = {3};
    for (int round = 0; round < 2000; round++) {
        size_t size = random_below(&random, 24);
        AUTO_FREE uint8_t *bytes = NULL;
        assert_ok(ALLOCATE(&bytes, size));
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(random_below(&random, 256) >> random_below(&random, 8));
        for (Cursor cursor = cursor_over((Bytes){bytes, size}); !cursor.failed;) {
            uint32_t kind = random_below(&random, 3);
            if (kind == 0)
                assert_true(cursor_sized(&cursor).size <= size);
            else if (kind == 1)
                assert_true(strlen(cursor_string(&cursor)) <= size);
            else
                cursor_fixed(&cursor, 1 + random_below(&random, 8));
            assert_true(cursor.offset <= size);
        }
    }
}

static void a_buffer_remembers_a_failed_append(void **state)
{
    SCOPED(buffer_free) Buffer buffer = {0};
    buffer_put_format(&buffer, "%d", 42);
    assert_ok(buffer_check(&buffer));
    buffer_put(&buffer, "", NO_ID);
    buffer_put_text(&buffer, "more");
    assert_fails(buffer_check(&buffer), "out of memory");
    assert_string_equal(buffer_text(&buffer), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_have_the_standard_encoding),
        cmocka_unit_test(numbers_at_every_boundary_come_back),
        cmocka_unit_test(fixed_numbers_are_little_endian),
        cmocka_unit_test(a_failure_sticks),
        cmocka_unit_test(bad_varints_fail),
        cmocka_unit_test(a_huge_size_does_not_wrap),
        cmocka_unit_test(a_string_needs_its_terminator),
        cmocka_unit_test(random_reads_stay_inside),
        cmocka_unit_test(a_buffer_remembers_a_failed_append),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
