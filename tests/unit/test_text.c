#include <locale.h>

#include "base/text.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

static void assert_escaped(const char *text, const char *expected)
{
    SCOPED(buffer_free) Buffer out = {0};
    text_escape(&out, text);
    assert_string_equal(buffer_text(&out), expected);
}

static void assert_fitted(const char *text, size_t width, const char *expected)
{
    SCOPED(buffer_free) Buffer out = {0};
    size_t used = text_fit(&out, text, width, "…");
    assert_string_equal(buffer_text(&out), expected);
    assert_int_equal(used, text_width(expected));
}

static void printable_text_is_left_alone(void **state)
{
    assert_escaped("", "");
    assert_escaped("a<b>&\"c\"; é 名 😀", "a<b>&\"c\"; é 名 😀");
}

static void control_codes_are_escaped(void **state)
{
    assert_escaped("a\nb\t\033[2J\x7f", "a\\x0ab\\x09\\x1b[2J\\x7f");
    assert_escaped("\xc2\x9b", "\\xc2\\x9b");          // CSI
    assert_escaped("\xe2\x80\xa8", "\\xe2\\x80\\xa8"); // line separator
    assert_escaped("\xef\xbf\xbf", "\\xef\\xbf\\xbf"); // not allowed in XML
}

static void invalid_utf8_is_escaped(void **state)
{
    assert_escaped("\xff\x80", "\\xff\\x80");
    assert_escaped("\xe5\x90", "\\xe5\\x90");                   // cut short
    assert_escaped("\xe5z", "\\xe5z");                          // interrupted
    assert_escaped("\xc0\xaf", "\\xc0\\xaf");                   // overlong
    assert_escaped("\xed\xa0\x80", "\\xed\\xa0\\x80");          // surrogate
    assert_escaped("\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80"); // beyond Unicode
}

static void width_is_in_columns(void **state)
{
    assert_int_equal(text_width("abc"), 3);
    assert_int_equal(text_width("名前"), 4);
    assert_int_equal(text_width("e\xcc\x81"), 1);
}

static void inner_templates_give_way_first(void **state)
{
    const char *name = "map<string<char>, vector<int>>::find";
    assert_fitted(name, 36, name);
    assert_fitted(name, 35, "map<string<…>, vector<…>>::find");
    assert_fitted(name, 30, "map<…>::find");
}

static void operators_are_not_brackets(void **state)
{
    assert_fitted("stream<char, traits>::operator<<", 24, "stream<…>::operator<<");
    assert_fitted("pointer<node, deleter>::operator->", 24, "pointer<…>::operator->");
}

static void a_rust_impl_keeps_its_type(void **state)
{
    assert_fitted("<Vec<Token, Global> as Drop>::drop", 24, "<Vec<…> as Drop>::drop");
}

static void parameters_give_way_after_templates(void **state)
{
    assert_fitted("ns::find(list<int>, long) const", 29, "ns::find(list<…>, long) const");
    assert_fitted("ns::find(list<int>, long) const", 20, "ns::find(…) const");
}

static void middle_scopes_give_way_after_parameters(void **state)
{
    const char *name = "std::__detail::_Executor<char>::_M_dfs";
    assert_fitted(name, 30, "std::…::_Executor<…>::_M_dfs");
    assert_fitted(name, 20, "std::…::_M_dfs");
    assert_fitted(name, 10, "…_M_dfs");
}

static void the_middle_gives_way_last(void **state)
{
    assert_fitted("abcdefghijklmnopqrstuvwxyz", 22, "abcdefg…mnopqrstuvwxyz");
    assert_fitted("abcdefghijklmnopqrstuvwxyz", 10, "abcdefghi…");
    assert_fitted("unpaired>brackets<here", 10, "unpaired>…");
    assert_fitted("名前名前名前", 6, "名前…");
    assert_fitted("abc", 0, "");
}

static void any_text_fits_and_is_printable(void **state)
{
    static const char *const pieces[] = {"<",        ">",    "operator<", "->",   "name",
                                         "::",       "名",   "\033",      "\xff", "\xe5",
                                         "\xcc\x81", "\x90", "(",         ")"};
    Random random = {4};
    for (int round = 0; round < 5000; round++) {
        SCOPED(buffer_free) Buffer text = {0};
        SCOPED(buffer_free) Buffer out = {0};
        for (uint32_t left = random_below(&random, 16); left; left--)
            buffer_put_text(&text, random_pick(&random, pieces));
        size_t width = random_below(&random, 30);
        size_t used = text_fit(&out, buffer_text(&text), width, round % 2 ? "…" : "...");
        assert_true(used <= width);
        assert_int_equal(used, text_width(buffer_text(&out)));
        assert_escaped(buffer_text(&out), buffer_text(&out));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printable_text_is_left_alone),
        cmocka_unit_test(control_codes_are_escaped),
        cmocka_unit_test(invalid_utf8_is_escaped),
        cmocka_unit_test(width_is_in_columns),
        cmocka_unit_test(inner_templates_give_way_first),
        cmocka_unit_test(operators_are_not_brackets),
        cmocka_unit_test(a_rust_impl_keeps_its_type),
        cmocka_unit_test(parameters_give_way_after_templates),
        cmocka_unit_test(middle_scopes_give_way_after_parameters),
        cmocka_unit_test(the_middle_gives_way_last),
        cmocka_unit_test(any_text_fits_and_is_printable),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
