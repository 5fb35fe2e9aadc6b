// Events as the hooks write them, and the calls that they come to.
#include <stdio.h>

#include "capture/call_pairing.h"
#include "tests/unit/check.h"

enum { FUNCTIONS = 26, STACK = 1 << 20, LOWER_STACK = 1 << 18, HIGHER_STACK = 1 << 22 };

typedef struct {
    FILE *file;
    Sink sink;
    CallLog log;
    ParkedCalls parked;
    CallThread thread;
    uint64_t time;
    const char *ring;
} Bench;

static Bench bench;

// The functions are called a to z.
static int set_up(void **state)
{
    bench = (Bench){tmpfile(), .log = {&bench.sink}, .thread = {&bench.log, 1, 1, &bench.parked},
                    .ring = "first"};
    assert_ok(sink_start(&bench.sink, fileno(bench.file), &(TraceRecording){1}));
    for (uint32_t number = 0; number < FUNCTIONS;)
        assert_ok(call_functions_add(&bench.log.functions, (CallFunction){TRACE_FUNCTION_REGION},
                                     (char[]){(char)('a' + number), 0}, &number));
    return 0;
}

static int tear_down(void **state)
{
    call_thread_free(&bench.thread);
    table_free(&bench.parked);
    call_functions_free(&bench.log.functions);
    sink_free(&bench.sink);
    return fclose(bench.file);
}

static uint32_t number_of(char name)
{
    return name ? (uint32_t)(name - 'a' + 1) : 0;
}

static void report(CallEventKind kind, char name, uint32_t place)
{
    static const TickClock clock = {.rate = INT64_C(1) << 32};
    CallEvent event = {number_of(name) << TAG_FUNCTION_SHIFT | kind, place, bench.time += 10};
    size_t used;
    assert_ok(call_pairing_read(&bench.thread, bench.ring, (Bytes){(uint8_t *)&event, sizeof event},
                                &clock, UINT64_MAX, &used));
    assert_int_equal(used, sizeof event);
}

static void enter(char name, uint32_t place)
{
    report(CALL_ENTER, name, place);
}

static void come_back(uint32_t place)
{
    report(CALL_RETURN, 0, place);
}

// A name enters, after "+" if it is resumed. ")" returns, "!" leaves and "~" is unfinished.
static void assert_calls(const char *expected)
{
    char text[128] = "";
    Bytes ops = buffer_bytes(&bench.thread.ops);
    assert_in_range(ops.size, 0, sizeof text - 1);
    for (size_t i = 0; i < ops.size; i++) {
        text[i] = ")?!~+???"[ops.data[i] % TRACE_OP_ENTER];
        for (char name = 'a'; name <= 'z' && ops.data[i] >= TRACE_OP_ENTER; name++)
            if (bench.log.functions.written.items[number_of(name)] ==
                (ops.data[i] - TRACE_OP_ENTER) / 2u + 1)
                text[i] = name;
    }
    assert_string_equal(text, expected);
}

static void a_call_or_return_further_out_leaves_what_lies_within(void **state)
{
    enter('a', STACK), enter('b', STACK - 2), enter('c', STACK - 4);
    enter('d', STACK - 2), enter('c', STACK - 4);
    come_back(STACK);
    assert_calls("abc!!dc!!)");
}

static void places_wrap(void **state)
{
    enter('a', 1), enter('b', UINT32_MAX), come_back(UINT32_MAX), enter('b', UINT32_MAX);
    enter('c', 1);
    assert_calls("ab)b!!c");
}

static void a_return_that_nothing_entered_is_ignored(void **state)
{
    come_back(STACK), enter('a', STACK), come_back(STACK - 2), come_back(STACK + 2);
    report(CALL_ENTER, 'z' + 1, STACK - 2);
    assert_calls("a");
}

static void tail_calls_return_together_and_do_not_pile_up(void **state)
{
    enter('a', STACK), enter('b', STACK - 2);
    for (const char *name = "cdcd"; *name; name++)
        report(CALL_ENTER_TAIL, *name, STACK - 2);
    come_back(STACK - 2);
    assert_calls("abcd))cd)))");
}

static void a_coroutine_is_taken_up_with_its_callers(void **state)
{
    enter('a', STACK), enter('s', STACK - 2);
    enter('c', LOWER_STACK), enter('y', LOWER_STACK - 2);
    come_back(STACK - 2), enter('s', STACK - 2);
    come_back(LOWER_STACK - 2), come_back(LOWER_STACK);
    assert_calls("ascy!!)s+c+y))");
}

static void a_handler_on_a_higher_stack_nests_until_it_jumps_away(void **state)
{
    enter('a', STACK), enter('b', STACK - 2);
    enter('h', HIGHER_STACK), come_back(HIGHER_STACK);
    enter('h', HIGHER_STACK), enter('j', HIGHER_STACK - 2);
    enter('b', STACK - 2);
    assert_calls("abh)hj!!!b");
}

static void a_large_frame_is_no_other_stack(void **state)
{
    enter('a', STACK), enter('b', STACK - 2), enter('c', LOWER_STACK), come_back(LOWER_STACK);
    assert_calls("abc)");
}

static void an_interrupted_event_goes_outside_its_handler(void **state)
{
    const char *first = bench.ring, *second = "second";
    enter('a', STACK);
    bench.ring = second, bench.time = 100;
    enter('h', STACK - 500);
    bench.ring = first, bench.time = 50;
    enter('b', STACK - 2);
    bench.ring = second, bench.time = 200;
    enter('n', STACK - 502), come_back(STACK - 502), come_back(STACK - 500);
    bench.ring = first;
    come_back(STACK - 2);
    assert_calls("ah~b+hn)))");
}

static void short_calls_are_dropped_and_long_ones_keep_their_callers(void **state)
{
    bench.log.least_time = 100;
    enter('a', STACK), enter('b', STACK - 2), come_back(STACK - 2), enter('c', STACK - 2);
    assert_calls("");
    bench.time += 90;
    come_back(STACK - 2);
    assert_calls("ac)");
}

static void a_call_that_began_in_a_pause_is_not_counted(void **state)
{
    bench.sink.is_paused = true;
    enter('a', STACK), enter('b', STACK - 2), come_back(STACK - 2);
    bench.sink.is_paused = false;
    enter('c', STACK - 2);
    assert_calls("+ac");
    assert_int_equal(bench.log.count, 1);
}

static void a_region_outlasts_its_constructor(void **state)
{
    enter('a', STACK), enter('c', STACK - 2);
    assert_ok(call_thread_begin_region(&bench.thread, number_of('r'), bench.time));
    come_back(STACK - 2), enter('d', STACK - 2);
    assert_ok(call_thread_end_region(&bench.thread, number_of('r'), bench.time));
    come_back(STACK - 2);
    assert_calls("acr~)+rd~)+d)");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_call_or_return_further_out_leaves_what_lies_within),
        TEST(places_wrap),
        TEST(a_return_that_nothing_entered_is_ignored),
        TEST(tail_calls_return_together_and_do_not_pile_up),
        TEST(a_coroutine_is_taken_up_with_its_callers),
        TEST(a_handler_on_a_higher_stack_nests_until_it_jumps_away),
        TEST(a_large_frame_is_no_other_stack),
        TEST(an_interrupted_event_goes_outside_its_handler),
        TEST(short_calls_are_dropped_and_long_ones_keep_their_callers),
        TEST(a_call_that_began_in_a_pause_is_not_counted),
        TEST(a_region_outlasts_its_constructor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
