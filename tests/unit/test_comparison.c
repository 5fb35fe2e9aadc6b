#include "profile/comparison.h"
#include "profile/totals.h"
#include "tests/unit/check.h"
#include "tests/unit/profile_builder.h"

typedef struct {
    ProfileBuilder before, after;
    Totals totals;
} Pair;

static const ComparisonOptions USUAL = {.tolerance_percent = USUAL_TOLERANCE_PERCENT};

static int pair_setup(void **state)
{
    Pair *pair = *state = calloc(1, sizeof *pair);
    if (!pair)
        return -1;
    builder_init(&pair->before);
    builder_init(&pair->after);
    return 0;
}

static int pair_teardown(void **state)
{
    Pair *pair = *state;
    totals_free(&pair->totals);
    builder_free(&pair->before);
    builder_free(&pair->after);
    free(pair);
    return 0;
}

#define pair_test(test) cmocka_unit_test_setup_teardown(test, pair_setup, pair_teardown)

// So many samples of 1 ns.
static void add(Pair *pair, const char *stack, int before, int after)
{
    while (before--)
        builder_add(&pair->before, stack, 1);
    while (after--)
        builder_add(&pair->after, stack, 1);
}

static void compare(Pair *pair, ComparisonOptions options)
{
    assert_ok(profile_add_base(&pair->after.profile, &pair->before.profile, &options));
    assert_ok(totals_compute(&pair->totals, builder_slice(&pair->after, BUILT_CPU), BY_FUNCTION));
}

static Group group_of(const Pair *pair, const char *label)
{
    VECTOR_EACH (group, &pair->totals.groups)
        if (strcmp(totals_name(&pair->totals, group), label) == 0)
            return *group;
    fail_msg("no row for %s", label);
    return (Group){0};
}

static bool is_flagged(const Pair *pair, const char *label)
{
    Group group = group_of(pair, label);
    return change_is_significant(&pair->after.slice, group.base.self, group.self);
}

static void a_change_must_exceed_sampling_error_and_the_tolerance(void **state)
{
    add(*state, "few", 5, 15);
    add(*state, "slight", 10000, 11000);
    add(*state, "doubled", 200, 400);
    add(*state, "halved", 400, 200);
    compare(*state, USUAL);
    assert_false(is_flagged(*state, "few"));
    assert_false(is_flagged(*state, "slight"));
    assert_true(is_flagged(*state, "doubled"));
    assert_true(is_flagged(*state, "halved"));
}

static void without_tolerance_only_sampling_error_counts(void **state)
{
    add(*state, "within", 10000, 10300); // 2.1 standard deviations
    add(*state, "beyond", 10000, 10600); // 4.2
    compare(*state, (ComparisonOptions){0});
    assert_false(is_flagged(*state, "within"));
    assert_true(is_flagged(*state, "beyond"));
}

static void a_slower_machine_flags_only_what_stands_out(void **state)
{
    for (const char *name = "a\0b\0c\0d\0e\0"; *name; name += 2)
        add(*state, name, 3000, 4000);
    add(*state, "worse", 3000, 8000);
    compare(*state, USUAL);
    assert_false(is_flagged(*state, "a"));
    assert_true(is_flagged(*state, "worse"));
}

static void doubling_everything_is_not_put_down_to_the_machine(void **state)
{
    for (const char *name = "a\0b\0c\0d\0e\0"; *name; name += 2)
        add(*state, name, 3000, 6000);
    compare(*state, USUAL);
    assert_true(is_flagged(*state, "a"));
}

static void normalizing_gives_exactly_the_same_total(void **state)
{
    Pair *pair = *state;
    add(pair, "a", 1, 50);
    add(pair, "b", 1, 25);
    add(pair, "c", 1, 25);
    compare(pair, (ComparisonOptions){.normalize = true});
    assert_int_equal(slice_base_total(&pair->after.slice), 100);
    assert_in_range(group_of(pair, "a").base.self, 33, 34);
}

static void a_library_matches_across_versions(void **state)
{
    add(*state, "inflate@libz.so.1.2", 3, 0);
    add(*state, "inflate@libz.so.1.3", 0, 4);
    compare(*state, USUAL);
    assert_int_equal(group_of(*state, "inflate").base.self, 3);
    assert_int_equal(group_of(*state, "inflate").self, 4);
}

static void sample_counts_of_different_things_are_no_common_metric(void **state)
{
    Pair *pair = *state;
    Profile *base = &pair->before.profile;
    assert_ok(strings_add(&base->strings, "wall", &base->metrics.items[BUILT_CPU].name));
    assert_fails(profile_add_base(&pair->after.profile, base, &USUAL),
                 "measures wall and test.data measures cpu, so they have no metric in common");
}

static void a_trace_without_metrics_has_none_in_common(void **state)
{
    Pair *pair = *state;
    SCOPED(profile_free) Profile empty = {0};
    assert_ok(profile_init(&empty));
    assert_fails(profile_add_base(&pair->after.profile, &empty, &USUAL), "measures nothing");
    assert_fails(profile_add_base(&empty, &pair->before.profile, &USUAL), "measures nothing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        pair_test(a_change_must_exceed_sampling_error_and_the_tolerance),
        pair_test(without_tolerance_only_sampling_error_counts),
        pair_test(a_slower_machine_flags_only_what_stands_out),
        pair_test(doubling_everything_is_not_put_down_to_the_machine),
        pair_test(normalizing_gives_exactly_the_same_total),
        pair_test(a_library_matches_across_versions),
        pair_test(sample_counts_of_different_things_are_no_common_metric),
        pair_test(a_trace_without_metrics_has_none_in_common),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
