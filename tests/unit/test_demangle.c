#include "object/demangle.h"
#include "tests/unit/check.h"

static void check_name(const char *symbol, const char *name)
{
    SCOPED(strings_free) Strings strings = {0};
    Demangled result;
    assert_ok(demangle(&strings, symbol, &result));
    assert_string_equal(strings_get(&strings, result.name), name);
}

static void ocaml_of_each_version_is_module_dot_function(void **state)
{
    check_name("camlStdlib__List__map_123", "Stdlib.List.map");
    check_name("camlStdlib__List.map_123", "Stdlib.List.map");
    check_name("camlStdlib__List$add_all_123", "Stdlib.List.add_all");
    check_name("camlApp__entry", "App.entry");
    check_name("camlMy_app__to__utf_8_17", "My_app.to__utf_8");
    check_name("camlApp__$3e$3e$3d_9", "App.>>=");
    check_name("camlApp.part_12", "App.part");
    check_name("camlDune__exe__Main__run_5", "Main.run");
    check_name("camlDune__exe__Main.run_5", "Main.run");
}

static void ocamls_runtime_keeps_its_names(void **state)
{
    check_name("caml_c_call", "caml_c_call");
    check_name("caml_apply2", "caml_apply2");
    check_name("camlApp", "camlApp");
    check_name("caml", "caml");
}

static void rust_loses_its_hashes(void **state)
{
    check_name("_ZN4prog4spin17h0123456789abcdefE", "prog::spin");
    check_name("_ZN4prog4spin17h0123456789abcdefE.llvm.123", "prog::spin");
    check_name("_RNvCs1234_4prog4spin", "prog::spin");
    check_name("_RNvCs1234_4prog4spin.llvm.123", "prog::spin");
    check_name("_RINvCs1234_4prog4spinyEB2_", "prog::spin::<u64>");
}

static void a_rust_path_is_no_suffix(void **state)
{
    check_name("_ZN50_$LT$prog..Wheel$u20$as$u20$core..clone..Clone$GT$5clone17h0123456789abcdefE",
               "<prog::Wheel as core::clone::Clone>::clone");
}

static void numbered_copies_get_the_functions_name(void **state)
{
    check_name("parse.isra.0.cold", "parse");
    check_name("_ZN4prog4spin17h0123456789abcdefE.12", "prog::spin");
    check_name("_RNvCs1234_4prog4spin.12", "prog::spin");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ocaml_of_each_version_is_module_dot_function),
        cmocka_unit_test(ocamls_runtime_keeps_its_names),
        cmocka_unit_test(rust_loses_its_hashes),
        cmocka_unit_test(a_rust_path_is_no_suffix),
        cmocka_unit_test(numbered_copies_get_the_functions_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
