#include <locale.h>

#include "base/text.h"
#include "formats/text/graph.h"
#include "formats/text/info.h"
#include "formats/text/report.h"
#include "tests/unit/check.h"
#include "tests/unit/profile_builder.h"

static const TextOutput PIPE = {0};

static void add_sample_program(ProfileBuilder *builder)
{
    builder_add(builder, "main;run;parse;+scan", 50);
    builder_add(builder, "main;run;parse;malloc@libc", 20);
    builder_add(builder, "main;run;check;malloc@libc", 20);
    builder_add(builder, "main;run", 10);
}

static const char *report(ProfileBuilder *builder, TextOutput out, TextFormat format,
                          Grouping grouping)
{
    out.stream = builder->stream;
    const Slice *slice = builder_slice(builder, BUILT_CPU);
    SCOPED(totals_free) Totals totals = {0};
    SCOPED(notes_free) Notes notes = {0};
    assert_ok(totals_compute(&totals, slice, grouping));
    assert_ok(notes_collect(slice, &notes));
    totals_sort(&totals, SORT_SELF);
    assert_ok(report_write(&out, format, &totals, REPORT_FIT, &notes));
    return builder_output(builder);
}

// Without the heading.
static const char *graph(ProfileBuilder *builder, TextOutput out, GraphOptions options)
{
    out.stream = builder->stream;
    assert_ok(graph_write(&out, builder_slice(builder, BUILT_CPU), &options));
    return strstr(builder_output(builder), "\n\n") + 2;
}

// Returns the number of lines.
static size_t assert_no_wider(const char *text, size_t width)
{
    AUTO_FREE char *copy = strdup(text);
    size_t count = 0;
    for (char *rest = copy; *rest; count++) {
        const char *line = strsep(&rest, "\n");
        if (text_width(line) > width)
            fail_msg("wider than %zu: %s", width, line);
    }
    return count;
}

static void report_is_a_table(void **state)
{
    add_sample_program(*state);
    assert_string_equal(report(*state, PIPE, FORMAT_TABLE, BY_FUNCTION),
                        "./app\n"
                        "cpu: 100 ns in 4 samples\n"
                        "\n"
                        "             Self              Total  Module  Function\n"
                        " 50.0%      50 ns   50.0%      50 ns  app     scan (inlined)\n"
                        " 40.0%      40 ns   40.0%      40 ns  libc    malloc\n"
                        " 10.0%      10 ns  100.0%     100 ns  app     run\n"
                        "  0.0%          0  100.0%     100 ns  app     main\n"
                        "  0.0%          0   70.0%      70 ns  app     parse\n"
                        "  0.0%          0   20.0%      20 ns  app     check\n");
}

static void the_heading_says_how_much_is_selected(void **state)
{
    ProfileBuilder *builder = *state;
    add_sample_program(builder);
    assert_ok(filter_add_pattern(&builder->filter, RULE_FOCUS, "check"));
    assert_contains(report(builder, PIPE, FORMAT_TABLE, BY_FUNCTION),
                    "20 ns selected, 20.0% of 100 ns");
}

static void report_fits_the_terminal(void **state)
{
    ProfileBuilder *builder = *state;
    for (int i = 0; i < 100; i++) {
        AUTO_FREE char *stack = NULL;
        assert_ok(memory_format(&stack, "f;%s名前<a<b>>::%090d@lib%040d#%060d.c:7",
                                i % 2 ? "+" : "", i, i, i));
        builder_add(builder, stack, 1);
    }
    assert_ok(profile_add_note(&builder->profile, "a note that is long enough to be wrapped on a "
                                                  "narrow terminal, and then a little more"));
    for (size_t width = 64; width < 130; width += 8) {
        for (Grouping grouping = BY_FUNCTION; grouping <= BY_PROCESS; grouping++) {
            TextOutput out = {.width = width, .height = 24, .unicode = width % 16};
            const char *text = report(builder, out, FORMAT_TABLE, grouping);
            assert_true(assert_no_wider(text, width) < out.height);
        }
    }
}

static void csv_is_quoted_and_holds_no_formula(void **state)
{
    ProfileBuilder *builder = *state;
    builder_thread(builder, 100, 101, "=1+1");
    builder_add(builder, "f", 3);
    builder_thread(builder, 100, 102, "a,\"b\"\n");
    builder_add(builder, "f", 1);
    assert_string_equal(report(builder, PIPE, FORMAT_CSV, BY_THREAD),
                        "name,pid,tid,self,self_percent,total,total_percent\n"
                        "'=1+1,100,101,3,75.00,3,75.00\n"
                        "\"a,\"\"b\"\"\\x0a\",100,102,1,25.00,1,25.00\n");
}

static void json_holds_any_name(void **state)
{
    builder_add(*state, "\"\\\\\n\033\xffé", 1);
    assert_contains(report(*state, PIPE, FORMAT_JSON, BY_FUNCTION),
                    "\"name\": \"\\\"\\\\\\u000a\\u001b\\\\xffé\"");
}

static void an_empty_profile_is_still_well_formed(void **state)
{
    assert_contains(report(*state, PIPE, FORMAT_JSON, BY_FUNCTION),
                    "\"total\": 0,\n  \"rows\": [],\n  \"notes\": []\n}\n");
    for (Grouping grouping = BY_FUNCTION; grouping <= BY_PROCESS; grouping++)
        assert_int_equal(assert_no_wider(report(*state, PIPE, FORMAT_CSV, grouping), 100), 1);
    assert_int_equal(assert_no_wider(graph(*state, PIPE, (GraphOptions){NO_ID}), 80), 1);
}

static void graph_indents_only_at_forks(void **state)
{
    add_sample_program(*state);
    assert_string_equal(graph(*state, (TextOutput){.unicode = true}, (GraphOptions){NO_ID}),
                        "            Total    Self  Each function, then its callees\n"
                        "100.0%     100 ns          main\n"
                        "100.0%     100 ns   10.0%  run\n"
                        " 70.0%      70 ns          ├─ parse\n"
                        " 50.0%      50 ns   50.0%  │  ├─ scan (inlined)\n"
                        " 20.0%      20 ns   20.0%  │  └─ malloc\n"
                        " 20.0%      20 ns          └─ check\n"
                        " 20.0%      20 ns   20.0%     malloc\n");
}

static void graph_shows_callers_then_callees(void **state)
{
    add_sample_program(*state);
    GraphOptions options = {.function = builder_function(*state, "parse"), .depth = 2};
    assert_string_equal(graph(*state, PIPE, options),
                        "            Total  Callers\n"
                        " 70.0%      70 ns  parse\n"
                        " 70.0%      70 ns  run\n"
                        "\n"
                        "            Total    Self  Callees\n"
                        " 70.0%      70 ns          parse\n"
                        " 50.0%      50 ns   50.0%  +- scan (inlined)\n"
                        " 20.0%      20 ns   20.0%  `- malloc\n");
}

static void graph_sums_what_it_leaves_out(void **state)
{
    add_sample_program(*state);
    GraphOptions options = {.function = NO_ID, .inverted = true, .depth = 1, .min_percent = 45};
    assert_contains(graph(*state, PIPE, options), " 50.0%      50 ns  +- scan (inlined)\n"
                                                  " 50.0%      50 ns  `- ... 2 smaller\n");
}

static void graph_fits_however_deep_the_forks(void **state)
{
    SCOPED(buffer_free) Buffer stack = {0};
    for (int depth = 0; depth < 150; depth++) {
        buffer_put_text(&stack, "descend_into_the_next_level;+and_an_inlined_step_as_well;");
        size_t size = buffer_size(&stack);
        buffer_put_text(&stack, "leaf");
        builder_add(*state, buffer_text(&stack), 1);
        stack.bytes.count = size;
    }
    for (size_t width = 64; width < 130; width += 8)
        assert_no_wider(graph(*state, (TextOutput){.width = width}, (GraphOptions){NO_ID}), width);
}

static void graph_needs_no_stack_for_depth(void **state)
{
    enum { DEPTH = 100000 };
    SCOPED(buffer_free) Buffer stack = {0};
    for (int depth = 0; depth < DEPTH; depth++)
        buffer_put_text(&stack, "f;");
    builder_add(*state, buffer_text(&stack), 1);
    assert_int_equal(assert_no_wider(graph(*state, PIPE, (GraphOptions){NO_ID}), 80), DEPTH + 1);
}

static void info_gives_an_exit_status_only_after_an_exit(void **state)
{
    ProfileBuilder *builder = *state;
    add_sample_program(builder);
    const Slice *slice = builder_slice(builder, BUILT_CPU);
    TextOutput out = {.stream = builder->stream};
    assert_ok(info_write(&out, FORMAT_JSON, slice, &(Notes){0}));
    assert_contains(builder_output(builder), "\"exit_status\": null");
    builder->profile.recording.exited = builder->profile.recording.has_ended = true;
    builder->profile.recording.exit_status = 3;
    assert_ok(info_write(&out, FORMAT_TABLE, slice, &(Notes){0}));
    const char *text = builder_output(builder);
    assert_contains(text, "exit status 3");
    assert_contains(text, "libc: 40.0% self, 40.0% total\n  path      /opt/libc\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        builder_test(report_is_a_table),
        builder_test(the_heading_says_how_much_is_selected),
        builder_test(report_fits_the_terminal),
        builder_test(csv_is_quoted_and_holds_no_formula),
        builder_test(json_holds_any_name),
        builder_test(an_empty_profile_is_still_well_formed),
        builder_test(graph_indents_only_at_forks),
        builder_test(graph_shows_callers_then_callees),
        builder_test(graph_sums_what_it_leaves_out),
        builder_test(graph_fits_however_deep_the_forks),
        builder_test(graph_needs_no_stack_for_depth),
        builder_test(info_gives_an_exit_status_only_after_an_exit),
    };
    setlocale(LC_CTYPE, "C.UTF-8");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
