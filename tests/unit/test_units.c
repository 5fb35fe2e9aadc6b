#include "base/units.h"
#include "tests/unit/check.h"

static uint64_t parsed_duration(const char *text)
{
    uint64_t ns = 0;
    assert_ok(units_parse_duration(text, &ns));
    return ns;
}

static void counts_are_exact_and_grouped(void **state)
{
    assert_string_equal(units_count(0).text, "0");
    assert_string_equal(units_count(999).text, "999");
    assert_string_equal(units_count(-123456).text, "-123,456");
    assert_string_equal(units_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(units_format(UNIT_COUNT, 1234567).text, "1,234,567");
}

static void rounding_keeps_three_digits(void **state)
{
    assert_string_equal(units_format(UNIT_NANOSECONDS, 999).text, "999 ns");
    assert_string_equal(units_format(UNIT_NANOSECONDS, 9996).text, "10.0 us");
    assert_string_equal(units_format(UNIT_NANOSECONDS, 99960).text, "100 us");
    assert_string_equal(units_format(UNIT_NANOSECONDS, 999600).text, "1.00 ms");
    assert_string_equal(units_format(UNIT_NANOSECONDS, -12345678).text, "-12.3 ms");
    assert_string_equal(units_format(UNIT_NANOSECONDS, 7200 * NS_PER_SECOND).text, "7200 s");
    assert_string_equal(units_format(UNIT_BYTES, 3 << 19).text, "1.50 MiB");
    assert_string_equal(units_format(UNIT_BYTES, INT64_MIN).text, "-8388608 TiB");
}

static void a_share_of_nothing_is_zero(void **state)
{
    assert_true(units_percent(1, 4) == 25);
    assert_true(units_percent(1, 0) == 0);
}

static void durations_take_every_suffix(void **state)
{
    assert_int_equal(parsed_duration("7ns"), 7);
    assert_int_equal(parsed_duration("7us"), 7 * NS_PER_US);
    assert_int_equal(parsed_duration("1.5ms"), 1500 * NS_PER_US);
    assert_int_equal(parsed_duration(".3"), 300 * NS_PER_MS);
    assert_int_equal(parsed_duration("2m"), 120 * NS_PER_SECOND);
    assert_int_equal(parsed_duration("1h"), 3600 * NS_PER_SECOND);
}

static void other_durations_are_refused(void **state)
{
    static const char *const texts[] = {"",    "s",    ".",   "-1s",   " 1s", "1 s",
                                        "1e3", "0x10", "inf", "1.2.3", "1w",  "9999999h"};
    uint64_t ns;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_fails(units_parse_duration(texts[i], &ns), "is not a time");
}

static void whole_numbers_keep_to_their_bounds(void **state)
{
    static const char *const texts[] = {"", "0", "11", "-1", "+5", " 5", "5x", "1.0"};
    uint64_t value;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_fails(units_parse_whole(texts[i], 1, 10, &value), "from 1 to 10");
    assert_fails(units_parse_whole("18446744073709551616", 0, UINT64_MAX, &value), "whole number");
    assert_ok(units_parse_whole("010", 1, 10, &value));
    assert_int_equal(value, 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_exact_and_grouped),
        cmocka_unit_test(rounding_keeps_three_digits),
        cmocka_unit_test(a_share_of_nothing_is_zero),
        cmocka_unit_test(durations_take_every_suffix),
        cmocka_unit_test(other_durations_are_refused),
        cmocka_unit_test(whole_numbers_keep_to_their_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
