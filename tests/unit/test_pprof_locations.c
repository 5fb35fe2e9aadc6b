#include "formats/pprof/locations.h"
#include "tests/unit/check.h"
#include "tests/unit/profile_builder.h"

// The last sample as pprof lists it, innermost first: "ID:function,function ID:function".
static void assert_locations(ProfileBuilder *builder, const char *expected)
{
    const Slice *slice = builder_slice(builder, BUILT_CPU);
    SCOPED(locations_free) Locations locations = {0};
    assert_ok(locations_init(&locations, slice));
    SCOPED(buffer_free) Buffer text = {0};
    for (uint32_t node = vector_last(&slice->samples)->node, id; node != STACK_ROOT;) {
        assert_ok(locations_pop(&locations, &node, &id));
        buffer_put_format(&text, "%s%u", buffer_size(&text) ? " " : "", id);
        const char *separator = ":";
        for (uint32_t at = locations.used.items[id - 1]; at != NO_ID; separator = ",") {
            ChainKey key = locations.chains.items[at].key;
            uint32_t function = builder->profile.frames.items[key.frame].function;
            buffer_put_format(&text, "%s%s", separator, profile_label(&builder->profile, function));
            at = key.outer;
        }
    }
    assert_string_equal(buffer_text(&text), expected);
}

static void inlined_calls_share_a_location(void **state)
{
    builder_add(*state, "[truncated];main;+outer;+inner;leaf", 1);
    assert_locations(*state, "1:leaf 2:inner,outer,main 3:[truncated]");
}

static void recursion_repeats_a_location(void **state)
{
    builder_add(*state, "f;+g;+g;f;+g;+g;h;h", 1);
    assert_locations(*state, "1:h 1:h 2:g,g,f 2:g,g,f");
}

static void hiding_an_inlined_call_keeps_the_rest_together(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "main;+outer;+inner", 1);
    assert_ok(filter_add_pattern(&builder->filter, RULE_HIDE, "outer"));
    assert_locations(builder, "1:inner,main");
}

static void hiding_the_physical_function_joins_no_calls(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "main;walk;+a;+b;walk;+a;+b", 1);
    assert_ok(filter_add_pattern(&builder->filter, RULE_HIDE, "walk"));
    assert_locations(builder, "1:b,a 1:b,a 2:main");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        builder_test(inlined_calls_share_a_location),
        builder_test(recursion_repeats_a_location),
        builder_test(hiding_an_inlined_call_keeps_the_rest_together),
        builder_test(hiding_the_physical_function_joins_no_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
