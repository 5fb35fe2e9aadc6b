#include "base/toml.h"
#include "tests/unit/check.h"

static Error *parse(const char *text, size_t size, Buffer *entries)
{
    SCOPED(toml_free) Toml toml = {0};
    TRY(toml_parse(&toml, (Bytes){(const uint8_t *)text, size}));
    VECTOR_EACH (entry, &toml.entries)
        buffer_put_format(entries, "%s=<%s>", entry->key, entry->value);
    return NULL;
}

static const char SAMPLE[] = "# a comment\r\n\n"
                             "a=\"x # \\\"y\\\\\\t\\u0041\\u00e9\\u20ac\\U0001F600\" # more\n"
                             "  b-c = 'C:\\n'\r\n"
                             "d_1 = [ 1_000, -2.5, # why\n +3, true, \"\", ]\n"
                             "e = []\n"
                             "f = false";

static void values_are_read_as_toml_defines_them(void **state)
{
    SCOPED(buffer_free) Buffer entries = {0};
    assert_ok(parse(SAMPLE, strlen(SAMPLE), &entries));
    assert_string_equal(buffer_text(&entries),
                        "a=<x # \"y\\\tAé€😀>b-c=<C:\\n>"
                        "d_1=<1000>d_1=<-2.5>d_1=<3>d_1=<true>d_1=<>f=<false>");
}

static void all_else_is_refused_with_its_line(void **state)
{
    static const char *const lines[] = {
        "[t]",           "a.b = 1",         "\"a\" = 1",         "a",           "a =",
        "= 1",           "z = 2",           "a = word",          "a = 0x10",    "a = 1e3",
        "a = 1.",        "a = 1__0",        "a = 2026-01-02",    "a = truely",  "a = {b = 1}",
        "a = [[1]]",     "a = [1 2]",       "a = [1,",           "a = [,]",     "a = 1 b = 2",
        "a = \"x",       "a = 'x\ny'",      "a = \"\"\"x\"\"\"", "a = \"\\q\"", "a = \"\\",
        "a = \"\\u12\"", "a = \"\\u0000\"", "a = \"\\ud800\"",   "a = 1]",
    };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        SCOPED(buffer_free) Buffer text = {0}, entries = {0};
        buffer_put_format(&text, "z = 1\n%s", lines[i]);
        Error *error = parse(buffer_text(&text), strlen(lines[i]) + strlen("z = 1\n"), &entries);
        if (!error || strncmp(error_message(error), "line 2: ", 8) != 0)
            fail_msg("%s: %s", lines[i], error ? error_message(error) : "accepted");
        error_free(error);
    }
}

static void a_cut_or_damaged_file_is_safe_to_read(void **state)
{
    for (size_t at = 0; at < strlen(SAMPLE); at++) {
        SCOPED(buffer_free) Buffer entries = {0};
        error_free(parse(SAMPLE, at, &entries));
        char damaged[sizeof SAMPLE];
        memcpy(damaged, SAMPLE, sizeof SAMPLE);
        for (int byte = 0; byte <= UINT8_MAX; byte++) {
            damaged[at] = (char)byte;
            error_free(parse(damaged, strlen(SAMPLE), &entries));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_read_as_toml_defines_them),
        cmocka_unit_test(all_else_is_refused_with_its_line),
        cmocka_unit_test(a_cut_or_damaged_file_is_safe_to_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
