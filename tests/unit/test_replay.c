#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "capture/sink.h"
#include "replay/replay.h"
#include "tests/unit/check.h"

enum { SEGMENTS = 3, PERIOD = 1000, OUTER = 0x1000, INNER = 0x2000, FIRST_TID = 70 };
static const uint64_t START = 500 * NS_PER_SECOND;

static uint32_t put(TraceWriter *writer, TraceItem item)
{
    uint32_t id = 0;
    assert_ok(trace_write(writer, &item, &id));
    return id;
}

// Segment N covers second N. In it, thread T (0 or 1) has (T + 1) * 2^N samples of outer;inner.
// The ids differ from one segment to the next.
static void write_segment(TraceWriter *writer, uint32_t number)
{
    uint64_t time = START + number * NS_PER_SECOND;
    assert_ok(trace_begin_segment(writer, &(TraceRecording){START, .segment_time = time}));
    put(writer, (TraceItem){TRACE_METRIC, .metric = {"cpu", UNIT_NANOSECONDS, 0, PERIOD}});
    for (uint32_t i = 0; i < number; i++)
        put(writer, (TraceItem){TRACE_MODULE, .module = {TRACE_MODULE_MARKER}});
    uint32_t module =
        put(writer, (TraceItem){TRACE_MODULE, .module = {TRACE_MODULE_KERNEL, 0, "[kernel]"}});
    put(writer, (TraceItem){TRACE_SYMBOL, .symbol = {module, OUTER, 16, "outer"}});
    put(writer, (TraceItem){TRACE_SYMBOL, .symbol = {module, INNER, 16, "inner"}});
    put(writer, (TraceItem){TRACE_LOSS, .loss = {TRACE_LOST_SAMPLES, time, 5}});
    TraceSample sample = {.time = time, .weight = PERIOD};
    assert_ok(trace_write_stack(writer, (TraceFrame[]){{INNER, module}, {OUTER, module}}, 2,
                                &sample.stack));
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t thread = (i + number) % 2;
        TraceThread record = {FIRST_TID + thread, START, number ? "renamed" : "first",
                              FIRST_TID,          START, "app"};
        sample.thread = put(writer, (TraceItem){TRACE_THREAD, .thread = record});
        for (uint32_t left = (thread + 1) << number; left; left--)
            assert_ok(trace_write_sample(writer, &sample));
    }
}

static void replay_file(int fd, ReplayOptions options, Profile *profile)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_ok(profile_init(profile));
    assert_ok(replay_trace(path, &options, profile));
}

static void replay_segments(ReplayOptions options, Profile *profile)
{
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    TraceWriter *writer;
    assert_ok(trace_writer_create(fd, &writer));
    for (uint32_t number = 0; number < SEGMENTS; number++)
        write_segment(writer, number);
    put(writer,
        (TraceItem){TRACE_END, .end = {START + SEGMENTS * NS_PER_SECOND, TRACE_TARGET_EXITED, 3}});
    assert_ok(trace_flush(writer));
    trace_writer_destroy(writer);
    replay_file(fd, options, profile);
}

static void replay_range(TimeRange time, Profile *profile)
{
    replay_segments((ReplayOptions){time}, profile);
}

static int64_t samples_of(const Profile *profile, uint64_t tid)
{
    int64_t total = 0;
    for (uint32_t i = 0; i < profile->samples.count; i++)
        if (profile->threads.items[profile->samples.items[i].thread].key.id == tid)
            total += metric_value(profile->metrics.items, i);
    return total / PERIOD;
}

static const char *leaf_name(const Profile *profile, uint32_t stack)
{
    Frame frame = profile->frames.items[profile->stacks.items[stack].frame];
    return profile_text(profile, profile_function(profile, frame.function)->name);
}

static void segments_share_their_threads_modules_and_stacks(void **state)
{
    SCOPED(profile_free) Profile profile = {0};
    replay_range((TimeRange){0}, &profile);
    assert_int_equal(profile.processes.count, 1);
    assert_int_equal(profile.threads.count, 4); // each under two names;
    assert_int_equal(profile.modules.count, 2); // with MODULE_ID_NONE
    assert_int_equal(profile.samples.count, 4);
    assert_string_equal(profile_text(&profile, profile.threads.items[0].name), "first");
    assert_string_equal(profile_text(&profile, profile.threads.items[3].name), "renamed");
    uint32_t stack = profile.samples.items[0].stack;
    assert_int_equal(profile.samples.items[1].stack, stack);
    assert_string_equal(leaf_name(&profile, stack), "inner");
    assert_string_equal(leaf_name(&profile, profile.stacks.items[stack].parent), "outer");
}

static void a_few_bytes_may_not_define_millions_of_stacks(void **state)
{
    enum { DEPTH = 3 << 20 };
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    TraceWriter *writer;
    assert_ok(trace_writer_create(fd, &writer));
    write_segment(writer, 0);
    AUTO_FREE TraceFrame *frames = NULL;
    assert_ok(ALLOCATE(&frames, DEPTH));
    uint32_t stack;
    assert_ok(trace_write_stack(writer, frames, DEPTH, &stack));
    assert_ok(trace_flush(writer));
    trace_writer_destroy(writer);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    SCOPED(profile_free) Profile profile = {0};
    assert_ok(profile_init(&profile));
    assert_fails(replay_trace(path, &(ReplayOptions){.with_lines = false}, &profile),
                 "more than the limit");
}

static void the_facts_of_the_recording_ignore_the_range(void **state)
{
    SCOPED(profile_free) Profile profile = {0};
    replay_range((TimeRange){0, 1}, &profile);
    assert_true(profile.recording.complete);
    assert_int_equal(profile.recording.samples, 3 * (1 + 2 + 4));
    assert_int_equal(profile.recording.lost, 5 * SEGMENTS);
    assert_int_equal(profile.recording.duration_ns, SEGMENTS * NS_PER_SECOND);
    assert_int_equal(profile.recording.exit_status, 3);
}

static void a_range_holds_its_start_and_not_its_end(void **state)
{
    static const uint64_t cases[][3] = {{0, 0, 7}, {0, 1, 1}, {1, 2, 2},
                                        {1, 0, 6}, {0, 2, 3}, {3, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SCOPED(profile_free) Profile profile = {0};
        replay_range((TimeRange){cases[i][0] * NS_PER_SECOND, cases[i][1] * NS_PER_SECOND},
                     &profile);
        assert_int_equal(samples_of(&profile, FIRST_TID), cases[i][2]);
        assert_int_equal(samples_of(&profile, FIRST_TID + 1), 2 * cases[i][2]);
    }
}

static void the_recorder_restates_all_that_a_new_segment_needs(void **state)
{
    AUTO_CLOSE int fd = memfd_create("trace", 0);
    SCOPED(sink_free) Sink sink = {0};
    assert_ok(vector_push(&sink.metrics, (TraceMetric){"cpu", UNIT_NANOSECONDS, 0, PERIOD}));
    assert_ok(sink_start(&sink, fd, &(TraceRecording){START}));
    RawSample sample = {{FIRST_TID, FIRST_TID, START},
                        .weight = PERIOD,
                        .user.registers = {{[REGISTER_PC] = INNER}, REGISTER_BIT(REGISTER_PC)}};
    assert_ok(space_exec(&sink.space, sample.task, "app"));
    assert_ok(
        space_map(&sink.space, sample.task, &(MappingEvent){FIRST_TID, INNER, 16, 0, "//anon"}));
    for (int hour = 0; hour < SEGMENTS; hour++, sample.task.time += 3600 * NS_PER_SECOND) {
        assert_ok(sink_flush(&sink, sample.task.time));
        assert_ok(sink_sample(&sink, &sample));
    }
    assert_ok(sink_finish(&sink, &(TraceEnd){sample.task.time}));
    assert_int_equal(sink.segment, SEGMENTS);

    SCOPED(profile_free) Profile profile = {0};
    replay_file(fd, (ReplayOptions){0}, &profile);
    assert_true(profile.recording.complete);
    assert_int_equal(profile.samples.count, 1);
    assert_int_equal(samples_of(&profile, FIRST_TID), SEGMENTS);
}

static void a_timeline_has_each_segment_at_its_time(void **state)
{
    for (TimeDetail detail = TIMES_IN_STEPS; detail <= TIMES_EXACT; detail++) {
        SCOPED(profile_free) Profile profile = {0};
        replay_segments((ReplayOptions){.times = detail}, &profile);
        // The narrowest steps of which 1,024 reach the last sample, at 2 s.
        assert_int_equal(profile.time_step, detail == TIMES_EXACT ? 0 : 2 * NS_PER_MS);
        const Metric *cpu = profile.metrics.items;
        assert_int_equal(cpu->timeline.count, 2 * SEGMENTS);
        for (size_t i = 0; i < cpu->timeline.count; i++) {
            TimedValue timed = cpu->timeline.items[i];
            uint64_t tid = profile.threads.items[profile.samples.items[timed.sample].thread].key.id;
            assert_int_equal(timed.time, i / 2 * NS_PER_SECOND);
            assert_int_equal(timed.value, PERIOD * (tid - FIRST_TID + 1) << i / 2);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_share_their_threads_modules_and_stacks),
        cmocka_unit_test(a_few_bytes_may_not_define_millions_of_stacks),
        cmocka_unit_test(the_facts_of_the_recording_ignore_the_range),
        cmocka_unit_test(a_range_holds_its_start_and_not_its_end),
        cmocka_unit_test(a_timeline_has_each_segment_at_its_time),
        cmocka_unit_test(the_recorder_restates_all_that_a_new_segment_needs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
