#include "tests/unit/check.h"

#include <inttypes.h>

#include "formats/flame/label.h"
#include "formats/flame/palette.h"
#include "formats/flame/picture.h"
#include "tests/unit/profile_builder.h"

static const FlameOptions defaults = {.width = FLAME_DEFAULT_WIDTH,
                                      .min_percent = FLAME_MIN_AUTOMATIC};

static const char *draw(ProfileBuilder *builder, FlameOptions options)
{
    const Slice *slice = builder_slice(builder, BUILT_CPU);
    assert_ok(flame_write(builder->stream, &builder->profile, slice, &options));
    return builder_output(builder);
}

// One "ROW NAME START+TOTAL" line for each box.
static const char *list_boxes(ProfileBuilder *builder, const Slice *slice, TreeDirection direction)
{
    SCOPED(call_tree_free) CallTree tree = {0};
    assert_ok(call_tree_init(&tree, slice, direction, NO_ID));
    SCOPED(flame_layout_free) FlameLayout layout = {0};
    assert_ok(flame_layout_build(&layout, &tree, 0, SIZE_MAX));
    VECTOR_EACH (box, &layout.boxes)
        fprintf(builder->stream, "%u %s %" PRId64 "+%" PRId64 "\n", box->row,
                flame_box_name(slice->profile, box), box->start, box->total);
    return builder_output(builder);
}

static size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

// "main", then `count` frames made from `format` and their number, then "leaf".
static void add_chain(ProfileBuilder *builder, const char *format, int count)
{
    SCOPED(buffer_free) Buffer stack = {0};
    buffer_put_text(&stack, "main;");
    for (int i = 0; i < count; i++)
        buffer_put_format(&stack, format, i);
    buffer_put_text(&stack, "leaf");
    builder_add(builder, buffer_text(&stack), 1);
}

static void siblings_are_in_name_order(void **state)
{
    builder_add(*state, "main;zip;copy", 50);
    builder_add(*state, "main;add;copy", 20);
    builder_add(*state, "main", 5);
    const Slice *slice = builder_slice(*state, BUILT_CPU);
    assert_string_equal(list_boxes(*state, slice, TREE_CALLEES),
                        "0 all 0+75\n1 main 0+75\n2 add 0+20\n3 copy 0+20\n"
                        "2 zip 20+50\n3 copy 20+50\n");
    assert_string_equal(list_boxes(*state, slice, TREE_CALLERS),
                        "0 all 0+75\n1 copy 0+70\n2 add 0+20\n3 main 0+20\n"
                        "2 zip 20+50\n3 main 20+50\n1 main 70+5\n");
}

static void narrow_frames_are_left_out_and_reported(void **state)
{
    builder_add(*state, "main;wide", 1000000);
    builder_add(*state, "main;sliver", 1);
    const char *svg = draw(*state, defaults);
    assert_null(strstr(svg, "sliver"));
    assert_contains(svg, "are left out (under 0.1% of the width)");
    FlameOptions options = defaults;
    options.min_percent = 0;
    svg = draw(*state, options);
    assert_contains(svg, "sliver");
    assert_null(strstr(svg, "are left out"));
}

static void the_number_of_boxes_is_bounded(void **state)
{
    for (int i = 0; i < 1000; i++) {
        char format[32];
        snprintf(format, sizeof format, "f%d;", i);
        add_chain(*state, format, 40);
    }
    const char *svg = draw(*state, defaults);
    assert_in_range(count_of(svg, "<rect"), 2, 25000);
    assert_contains(svg, "are left out");
}

static void deep_recursion_merges_under_one_marker(void **state)
{
    ProfileBuilder *builder = *state;
    add_chain(builder, "walk;", 20);
    add_chain(builder, "walk;", 3000);
    add_chain(builder, "walk;", 200000);
    SCOPED(shortened_free) Shortened shortened = {0};
    assert_ok(shorten_stacks(&shortened, &builder->profile, builder_slice(builder, BUILT_CPU)));
    assert_string_equal(list_boxes(builder, &shortened.slice, TREE_CALLEES),
                        "0 all 0+3\n1 main 0+3\n2 walk 0+3\n3 walk 0+3\n4 walk 0+3\n"
                        "5 [folded frames] 0+3\n6 walk 0+3\n7 leaf 0+3\n");
    assert_contains(draw(builder, defaults), "up to 200,002 deep (100.0% of the width)");
}

static void only_stacks_over_the_limit_lose_functions(void **state)
{
    add_chain(*state, "whole%d;", DEEPEST_WHOLE_STACK - 2);
    assert_null(strstr(draw(*state, defaults), FOLDED_FRAMES_NAME));
    add_chain(*state, "cut%d;", 5000);
    const char *svg = draw(*state, defaults);
    assert_contains(svg, "\"whole63\"");
    assert_contains(svg, "\"cut0\"");
    assert_contains(svg, "\"cut4999\"");
    assert_null(strstr(svg, "\"cut63\""));
}

static void names_stay_text(void **state)
{
    builder_add(*state, "a<&\"]]>\n\033\xff", 1);
    FlameOptions options = defaults;
    options.title = "</title>";
    const char *svg = draw(*state, options);
    assert_contains(svg, ">a&lt;&amp;\"]]&gt;\\x0a\\x1b\\xff</text>");
    assert_contains(svg, "\"a&lt;&amp;\\\"]]&gt;\\\\x0a\\\\x1b\\\\xff\"");
    assert_int_equal(count_of(svg, "</title>"), 1);
    // This also holds the embedded style and script to it.
    assert_int_equal(count_of(svg, "]]>"), count_of(svg, "<![CDATA["));
}

static void a_name_is_stored_once(void **state)
{
    builder_add(*state, "main;busy", 1000);
    builder_add(*state, "main;a;a_shared_name", 1);
    builder_add(*state, "main;b;a_shared_name", 1);
    assert_int_equal(count_of(draw(*state, defaults), "a_shared_name"), 1);
}

static void labels_lose_outer_scopes_first(void **state)
{
    SCOPED(buffer_free) Buffer scratch = {0};
    const char *name = "std::map<a::b, c>::find";
    assert_string_equal(label_choose(&scratch, name, 17), name);
    assert_string_equal(label_choose(&scratch, name, 16), "map<a::b, c>::find");
    assert_string_equal(label_choose(&scratch, name, 4), "find");
    assert_string_equal(label_choose(&scratch, name, 3), "");
    assert_string_equal(label_choose(&scratch, "std::sort<int>", 5), "sort");
    assert_string_equal(label_choose(&scratch, "n::f(a::b)", 7), "f(a::b)");
    assert_string_equal(label_choose(&scratch, "n::operator<::inner", 5), "inner");
}

static void the_legend_lists_the_kinds_that_are_drawn(void **state)
{
    builder_add(*state, "main;+step;read@libc.so.6;sys_read@kernel", 1);
    const char *svg = draw(*state, defaults);
    for (FlameKind kind = 0; kind < KIND_COUNT; kind++) {
        char entry[32];
        snprintf(entry, sizeof entry, ">%s</text>", flame_kind_name(kind));
        assert_int_equal(count_of(svg, entry), kind < KIND_JIT);
    }
}

static void an_empty_profile_says_so(void **state)
{
    const char *svg = draw(*state, defaults);
    assert_contains(svg, "no samples");
    assert_contains(svg, "</svg>");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        builder_test(siblings_are_in_name_order),
        builder_test(narrow_frames_are_left_out_and_reported),
        builder_test(the_number_of_boxes_is_bounded),
        builder_test(deep_recursion_merges_under_one_marker),
        builder_test(only_stacks_over_the_limit_lose_functions),
        builder_test(names_stay_text),
        builder_test(a_name_is_stored_once),
        cmocka_unit_test(labels_lose_outer_scopes_first),
        builder_test(the_legend_lists_the_kinds_that_are_drawn),
        builder_test(an_empty_profile_says_so),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
