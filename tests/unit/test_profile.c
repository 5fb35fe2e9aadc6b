#include <signal.h>

#include "formats/folded.h"
#include "profile/call_notes.h"
#include "profile/counterparts.h"
#include "profile/lookup.h"
#include "profile/notes.h"
#include "profile/task_roots.h"
#include "tests/unit/check.h"
#include "tests/unit/profile_builder.h"

static const char *folded(ProfileBuilder *builder)
{
    assert_ok(folded_write(builder->stream, builder_slice(builder, BUILT_CPU)));
    return builder_output(builder);
}

static const char *looked_up(ProfileBuilder *builder, const char *wanted)
{
    uint32_t function = NO_ID;
    assert_ok(lookup_function(builder_slice(builder, BUILT_CPU), wanted, &function));
    return profile_label(&builder->profile, function);
}

static Error *lookup_error(ProfileBuilder *builder, const char *wanted)
{
    uint32_t function;
    return lookup_function(builder_slice(builder, BUILT_CPU), wanted, &function);
}

static void namesakes_get_what_sets_them_apart(void **state)
{
    static const char *const labels[] = {"only",       "add(int)",   "add(long)",
                                         "init (a.c)", "init (b.c)", "only"};
    ProfileBuilder *builder = *state;
    builder_add(builder, "only(int);add(int);add(long);init#src/a.c;init#src/b.c;only@libc", 1);
    builder_slice(builder, BUILT_CPU);
    for (uint32_t i = 0; i < COUNT_OF(labels); i++)
        assert_string_equal(profile_label(&builder->profile, i), labels[i]);
}

static void exact_counterparts_share_module_and_place(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "plain;init#a.c;init#b.c;init@libc", 1);
    SCOPED(builder_free) ProfileBuilder other;
    builder_init(&other);
    builder_add(&other, "init@libc;init#b.c;plain#new.c;new;plain", 1);
    AUTO_FREE uint32_t *found = NULL;
    assert_ok(counterparts_find_exact(&builder->profile, &other.profile, &found));
    static const uint32_t expected[] = {3, 2, NO_ID, NO_ID, 0};
    assert_memory_equal(found, expected, sizeof expected);
}

static void an_unknown_metric_lists_the_known(void **state)
{
    const Profile *profile = &((ProfileBuilder *)*state)->profile;
    uint32_t metric;
    assert_ok(profile_find_metric(profile, NULL, &metric));
    assert_int_equal(metric, BUILT_CPU);
    assert_ok(profile_find_metric(profile, "samples", &metric));
    assert_int_equal(metric, BUILT_SAMPLES);
    assert_fails(profile_find_metric(profile, "cycles", &metric), "it has cpu, samples");
    assert_fails(profile_find_metric(profile, "wall", &metric), "record with --wall");
    assert_int_equal(metric, BUILT_SAMPLES);
}

static void every_standard_signal_has_its_name(void **state)
{
    assert_string_equal(signal_name(SIGSEGV).text, "SIGSEGV");
    assert_string_equal(signal_name(SIGXCPU).text, "SIGXCPU");
    assert_string_equal(signal_name(40).text, "signal 40");
}

static void huge_values_wrap(void **state)
{
    builder_add(*state, "main;a", INT64_MAX);
    builder_add(*state, "main;b", 1);
    assert_int_equal(slice_total(builder_slice(*state, BUILT_CPU)), INT64_MIN);
}

static void a_wholly_hidden_stack_keeps_its_cost(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "std::a;std::b", 3);
    builder_add(builder, "main;std::a", 4);
    assert_ok(filter_add_pattern(&builder->filter, RULE_HIDE, "^std::"));
    assert_string_equal(folded(builder), "[hidden] 3\nmain 4\n");
}

static void a_pattern_can_pick_one_overload(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "add(int)", 1);
    builder_add(builder, "add(long)", 2);
    assert_ok(filter_add_pattern(&builder->filter, RULE_FOCUS, "^add$"));
    assert_string_equal(folded(builder), "add 3\n");
    assert_ok(filter_add_pattern(&builder->filter, RULE_FOCUS, "\\(long"));
    assert_string_equal(folded(builder), "add 2\n");
}

static void the_last_focus_rule_still_counts(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "main;a", 1);
    builder_add(builder, "main;b", 2);
    for (int i = 1; i < MOST_FOCUS_RULES; i++)
        assert_ok(filter_add_pattern(&builder->filter, RULE_FOCUS, "main"));
    assert_ok(filter_add_pattern(&builder->filter, RULE_FOCUS, "b"));
    assert_fails(filter_add_pattern(&builder->filter, RULE_FOCUS, "c"), "use fewer");
    assert_fails(filter_add_pattern(&builder->filter, RULE_HIDE, "("), "not a regular expression");
    assert_string_equal(folded(builder), "main;b 2\n");
}

static void a_name_that_the_kernel_cut_matches_in_full(void **state)
{
    ProfileBuilder *builder = *state;
    builder_thread(builder, 100, 101, "background-comp");
    builder_add(builder, "cut", 1);
    builder_thread(builder, 100, 102, "background");
    builder_add(builder, "short", 1);
    assert_ok(filter_add_comm(&builder->filter, "background-compaction"));
    assert_string_equal(folded(builder), "cut 1\n");
}

static void task_roots_split_equal_stacks(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "run", 1);
    builder_thread(builder, 100, 101, "worker");
    builder_add(builder, "run", 2);
    assert_ok(profile_add_task_roots(&builder->profile, BY_THREAD));
    assert_string_equal(folded(builder), "app [100];run 1\nworker [101];run 2\n");
}

static void folded_marks_kinds_and_sorts(void **state)
{
    builder_add(*state, "main;read@libc;vfs_read@kernel", 3);
    builder_add(*state, "main;+helper;hot@jit", 2);
    builder_add(*state, "main;idle", 0);
    builder_add(*state, "main", 1);
    assert_string_equal(folded(*state),
                        "main 1\nmain;helper_[i];hot_[j] 2\nmain;read;vfs_read_[k] 3\n");
}

static void folded_names_cannot_break_a_line(void **state)
{
    builder_add(*state, "a\\;b;c\nd;e\xff;worker 12", 5);
    assert_string_equal(folded(*state), "a:b;c\\x0ad;e\\xff;worker_12 5\n");
}

static void lookup_prefers_the_closest_match(void **state)
{
    builder_add(*state, "parse;json::parse;parse_all;Map<int>::find;unique_helper", 1);
    assert_string_equal(looked_up(*state, "parse"), "parse");
    assert_string_equal(looked_up(*state, "Map::find"), "Map<int>::find");
    assert_string_equal(looked_up(*state, "find"), "Map<int>::find");
    assert_string_equal(looked_up(*state, "unique"), "unique_helper");
}

static void lookup_offers_candidates_that_it_accepts(void **state)
{
    builder_add(*state, "add(int);add(long);free;free@libc;compress", 1);
    assert_fails(lookup_error(*state, "add"), "'add(int)', 'add(long)'");
    assert_string_equal(looked_up(*state, "add(long)"), "add(long)");
    assert_fails(lookup_error(*state, "free"), "'free@app', 'free@libc'");
    assert_string_equal(looked_up(*state, "free@libc"), "free");
    assert_fails(lookup_error(*state, "compres_"), "did you mean 'compress'?");
    assert_fails(lookup_error(*state, "nothing_like_it"), "no samples in a function");
}

static void notes_name_the_costliest_unnamed_modules(void **state)
{
    ProfileBuilder *builder = *state;
    builder_add(builder, "main;libd+0x10@libd", 5);
    builder_add(builder, "main;liba+0x10@liba", 40);
    builder_add(builder, "main;libb+0x10@libb", 20);
    builder_add(builder, "main;libc+0x10@libc", 10);
    builder_add(builder, "main;libe+0x10@libe;callback", 25);
    for (int i = 0; i < 2; i++)
        assert_ok(profile_add_note(&builder->profile, "%d samples were lost", 3));
    SCOPED(notes_free) Notes notes = {0};
    assert_ok(notes_collect(builder_slice(builder, BUILT_CPU), &notes));
    assert_int_equal(notes.count, 5);
    assert_string_equal(notes.items[0], "3 samples were lost");
    assert_string_equal(notes.items[1], "40.0% is in unnamed functions of liba");
    assert_contains(notes.items[4], "5.0% is in unnamed functions of 1 more module;");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        builder_test(namesakes_get_what_sets_them_apart),
        builder_test(exact_counterparts_share_module_and_place),
        builder_test(an_unknown_metric_lists_the_known),
        cmocka_unit_test(every_standard_signal_has_its_name),
        builder_test(huge_values_wrap),
        builder_test(a_wholly_hidden_stack_keeps_its_cost),
        builder_test(a_pattern_can_pick_one_overload),
        builder_test(the_last_focus_rule_still_counts),
        builder_test(a_name_that_the_kernel_cut_matches_in_full),
        builder_test(task_roots_split_equal_stacks),
        builder_test(folded_marks_kinds_and_sorts),
        builder_test(folded_names_cannot_break_a_line),
        builder_test(lookup_prefers_the_closest_match),
        builder_test(lookup_offers_candidates_that_it_accepts),
        builder_test(notes_name_the_costliest_unnamed_modules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
