#include "base/text.h"
#include "formats/trace/signature.h"
#include "replay/values.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

#define BYTES(text) ((Bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void put_example(Buffer *signature)
{
    SCOPED(buffer_free) Buffer enumerators = {0}, constant = {0};
    signature_put_enumerator(&enumerators, 4, (uint64_t)-2, "A\033");
    signature_put_constant(&constant, VALUE_SIGNED, 1, 0xff);
    const SignatureField fields[] = {
        {VALUE_FLOAT, 10, ""},
        {VALUE_SIGNED, 4, "e\n", .enumerators = buffer_bytes(&enumerators)},
        {VALUE_SIGNED, 1, "k", buffer_bytes(&constant)},
        {VALUE_STRING, 8, ""},
        {VALUE_FORMATS + 5, 8, "new"},
        {VALUE_UNSIGNED, 8, "n"},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        signature_put_field(signature, &fields[i]);
}

static void check_arguments(Bytes values, const char *expected)
{
    SCOPED(buffer_free) Buffer signature = {0}, text = {0};
    put_example(&signature);
    values_put_arguments(buffer_bytes(&signature), values, &text);
    assert_string_equal(buffer_text(&text), expected);
}

static void nothing_is_read_beyond_a_later_format(void **state)
{
    check_arguments(BYTES("\3\3hi\1\7\7"), "e\\x0a=A\\x1b, k=-1, \"hi\"..., new=?, n=?");
}

static void values_that_are_cut_short_are_unknown(void **state)
{
    check_arguments(BYTES("\4\3h"), "e\\x0a=2, k=-1, ?, new=?, n=?");
    check_arguments(BYTES(""), "e\\x0a=?, k=-1, ?, new=?, n=?");
}

static void check_float(Bytes value, const char *expected)
{
    SCOPED(buffer_free) Buffer signature = {0}, text = {0};
    signature_put_field(&signature, &(SignatureField){VALUE_FLOAT, (uint8_t)value.size, ""});
    values_put_result(buffer_bytes(&signature), value, &text);
    assert_string_equal(buffer_text(&text), expected);
}

static void the_long_doubles_of_either_machine_are_read(void **state)
{
    check_float(BYTES("\0\0\0\0\0\0\0\xa0\0\xc0"), "-2.5");
    check_float(BYTES("\xcd\xcc\xcc\xcc\xcc\xcc\xcc\xcc\xfb\x3f"), "0.1");
    check_float(BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\x40\0\xc0"), "-2.5");
    check_float(BYTES("\x9a\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\x99\xfb\x3f"), "0.1");
    check_float(BYTES("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\x7f"), "inf");
}

static void damage_gives_only_printable_text(void **state)
{
    Random random = {1};
    for (int round = 0; round < 20000; round++) {
        SCOPED(buffer_free) Buffer signature = {0}, text = {0};
        put_example(&signature);
        for (uint32_t i = random_below(&random, 4); i; i--)
            signature.bytes.items[random_below(&random, buffer_size(&signature))] =
                (uint8_t)random_below(&random, i % 2 ? 16 : 256);
        uint8_t bytes[300];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_next(&random);
        Bytes values = {bytes, random_below(&random, sizeof bytes)};
        values_put_arguments(buffer_bytes(&signature), values, &text);
        values_put_result(buffer_bytes(&signature), values, &text);
        assert_int_equal(strlen(buffer_text(&text)), buffer_size(&text));
        for (const char *at = buffer_text(&text); *at; at += text_decode(at).size)
            assert_true(text_is_printable(text_decode(at)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_is_read_beyond_a_later_format),
        cmocka_unit_test(values_that_are_cut_short_are_unknown),
        cmocka_unit_test(the_long_doubles_of_either_machine_are_read),
        cmocka_unit_test(damage_gives_only_printable_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
