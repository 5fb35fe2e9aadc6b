#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "formats/trace/writer.h"
#include "profile/heap_chart.h"
#include "replay/replay.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

enum { SITES = 6, MOMENTS = 2000, FIRST_OFFSET = 0x1000 };
static const uint64_t START = 500 * NS_PER_SECOND;

typedef struct {
    int fd;
    TraceWriter *writer;
    uint32_t module;
} Maker;

static uint32_t put(const Maker *maker, TraceItem item)
{
    uint32_t id = 0;
    assert_ok(trace_write(maker->writer, &item, &id));
    return id;
}

// It has no metric of its own, as when only the heap is recorded.
static Maker begin(void)
{
    Maker maker = {memfd_create("trace", 0)};
    assert_ok(trace_writer_create(maker.fd, &maker.writer));
    assert_ok(trace_begin_segment(maker.writer, &(TraceRecording){START, .segment_time = START}));
    put(&maker, (TraceItem){TRACE_HEAP, .heap = {1, NS_PER_MS}});
    put(&maker, (TraceItem){TRACE_THREAD, .thread = {1, START, "app", 1, START, "app"}});
    maker.module =
        put(&maker, (TraceItem){TRACE_MODULE, .module = {TRACE_MODULE_KERNEL, 0, "[kernel]"}});
    return maker;
}

static void put_change(const Maker *maker, uint32_t site, TraceHeapChange change)
{
    TraceFrame frame = {FIRST_OFFSET + site, maker->module};
    assert_ok(trace_write_stack(maker->writer, &frame, 1, &change.stack));
    assert_ok(trace_write_heap_change(maker->writer, &change));
}

static void end(Maker *maker)
{
    assert_ok(trace_flush(maker->writer));
    trace_writer_destroy(maker->writer);
}

static void replay(int fd, ReplayOptions options, Profile *profile)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    assert_ok(profile_init(profile));
    assert_ok(replay_trace(path, &options, profile));
}

static void assert_sites(const Profile *profile, const char *name, const int64_t *expected)
{
    uint32_t metric;
    assert_ok(profile_find_metric(profile, name, &metric));
    int64_t values[SITES] = {0};
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t frame = profile->stacks.items[profile->samples.items[i].stack].frame;
        values[profile->frames.items[frame].offset - FIRST_OFFSET] +=
            metric_value(&profile->metrics.items[metric], i);
    }
    assert_memory_equal(values, expected, sizeof values);
}

// What each site has live after each moment, which is at that many ms; then their sum.
static int64_t states[MOMENTS][SITES + 1];

static int write_random_walk(Random *random)
{
    Maker maker = begin();
    for (size_t moment = 1; moment < MOMENTS; moment++) {
        int64_t *live = memcpy(states[moment], states[moment - 1], sizeof *states);
        for (uint64_t left = 1 + random_below(random, 3); left--;) {
            uint32_t site = random_below(random, SITES);
            int64_t growth = random_below(random, 8) - live[site];
            live[site] += growth;
            live[SITES] += growth;
            put_change(&maker, site,
                       (TraceHeapChange){.time = START + moment * NS_PER_MS,
                                         .flags = left ? 0 : TRACE_ENDS_MOMENT,
                                         .growth.bytes = growth});
        }
    }
    end(&maker);
    return maker.fd;
}

static void any_range_agrees_with_keeping_every_state(void **state)
{
    Random random = {1};
    AUTO_CLOSE int fd = write_random_walk(&random);
    for (int round = 0; round < 100; round++) {
        size_t from = 1 + random_below(&random, MOMENTS - 100);
        size_t to = from + 1 + random_below(&random, 90), peak = from - 1;
        for (size_t moment = from; moment < to; moment++)
            peak = states[moment][SITES] > states[peak][SITES] ? moment : peak;
        SCOPED(profile_free) Profile profile = {0};
        replay(fd, (ReplayOptions){{from * NS_PER_MS, to * NS_PER_MS}}, &profile);
        assert_sites(&profile, "peak-bytes", states[peak]);
        assert_sites(&profile, "live-bytes", states[to - 1]);
    }
}

static void each_step_of_time_has_the_most_that_was_live_in_it(void **state)
{
    Random random = {2};
    AUTO_CLOSE int fd = write_random_walk(&random);
    SCOPED(profile_free) Profile profile = {0};
    replay(fd, (ReplayOptions){.with_lines = false}, &profile);
    const Heap *heap = &profile.heap;
    assert_in_range(heap->steps.count, 256, 512);
    for (size_t i = 0; i < heap->steps.count; i++) {
        uint64_t start = i * heap->step_ns;
        int64_t most = 0;
        for (size_t moment = start ? (start - 1) / NS_PER_MS : 0;
             moment < MOMENTS && moment * NS_PER_MS < start + heap->step_ns; moment++)
            most = LARGER(most, states[moment][SITES]);
        assert_int_equal(heap->steps.items[i].live, most);
    }
}

// Under the sanitizers, this finds overflows.
static void wild_numbers_are_read_and_drawn(void **state)
{
    // The writer adds three of them, and trusts them to fit.
    static const int64_t wild[] = {0, 1, -1, INT64_MAX / 3, INT64_MIN / 3};
    Random random = {3};
    for (size_t round = 0; round < 200; round++) {
        Maker maker = begin();
        for (uint32_t i = 0; i < 2 * SITES; i++) {
            int64_t n[7];
            for (size_t j = 0; j < COUNT_OF(n); j++)
                n[j] = random_pick(&random, wild);
            uint64_t time = (uint64_t)n[0], flags = random_below(&random, 16);
            put_change(
                &maker, i % SITES,
                (TraceHeapChange){0, 0, time, flags, {n[1], n[2]}, {n[3], n[4]}, {n[5], n[6]}});
            put(&maker, (TraceItem){TRACE_RESIDENT, .resident = {time, (uint64_t)n[1]}});
            put(&maker, (TraceItem){TRACE_MARK, .mark = {(TraceMarkKind)(i % 4), time, 1, "x"}});
        }
        end(&maker);
        AUTO_CLOSE int fd = maker.fd;
        SCOPED(profile_free) Profile profile = {0};
        replay(fd, (ReplayOptions){.moments.since = round % 2 ? "x#2" : NULL}, &profile);
        SCOPED(chart_free) Chart chart = {0};
        assert_ok(heap_chart_draw(&chart, &profile,
                                  &(ChartOptions){round, round % 20, true, {profile.base.since}}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_range_agrees_with_keeping_every_state),
        cmocka_unit_test(each_step_of_time_has_the_most_that_was_live_in_it),
        cmocka_unit_test(wild_numbers_are_read_and_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
