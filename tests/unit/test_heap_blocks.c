// The recorder's blocks and sums, written to a trace and held against a model that keeps
// everything.
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "capture/heap_blocks.h"
#include "replay/replay.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

enum { SITES = 6, SLOTS = 64, FIRST_OFFSET = 0x1000, PAGE = 4096 };
static const uint64_t START = 500 * NS_PER_SECOND;

typedef struct {
    int fd;
    Sink sink;
    LastingStacks stacks;
    HeapLog log;
    HeapUndo undo;
    BlockStep step;
} Bench;

// Bytes by site.
typedef struct {
    int64_t allocated[SITES], live[SITES], peak[SITES], total, highest;
} Model;

static void announce(Bench *bench)
{
    assert_ok(trace_write(bench->sink.writer,
                          &(TraceItem){TRACE_HEAP, .heap = {1, HEAP_SHORT_LIFE}}, NULL));
}

static void begin(Bench *bench)
{
    *bench = (Bench){memfd_create("trace", 0), .log = {&bench->sink, &bench->stacks},
                     .step = {&bench->log, NULL, &bench->undo, START}};
    assert_ok(sink_start(&bench->sink, bench->fd, &(TraceRecording){START}));
    assert_ok(heap_process_create(&bench->step.process));
    bench->step.process->sites = (SiteTable){1, START, "app"};
    announce(bench);
}

static HeapSiteKey site_key(Bench *bench, uint32_t site)
{
    HeapSiteKey key = {0};
    HeapThreadKey thread = {1 + site % 2, START, "app"};
    assert_ok(table_intern(&bench->step.process->sites.threads, &thread, &key.thread));
    PlacedFrame frame = {FIRST_OFFSET + site, NO_ID, TRACE_MODULE_KERNEL};
    assert_ok(vector_push(&bench->stacks.frames, frame));
    assert_ok(lasting_stacks_add(&bench->stacks, &key.stack));
    return key;
}

static void begin_segment(Bench *bench)
{
    assert_ok(heap_log_flush(&bench->log));
    uint32_t before = bench->sink.segment;
    bench->step.time += 3600 * NS_PER_SECOND;
    // Otherwise the sink waits for the kernel's symbols.
    bench->sink.fixed[TRACE_MODULE_KERNEL].written_in = 0;
    assert_ok(sink_flush(&bench->sink, bench->step.time));
    assert_int_equal(bench->sink.segment, before + 1);
    announce(bench);
    assert_ok(heap_restate(&bench->log, bench->step.process));
}

static void end(Bench *bench, Profile *profile)
{
    assert_ok(heap_log_abandon(&bench->log, &bench->step.process->sites, bench->step.time, true));
    assert_int_equal(bench->log.total, 0);
    assert_ok(trace_flush(bench->sink.writer));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", bench->fd);
    assert_ok(profile_init(profile));
    assert_ok(replay_trace(path, &(ReplayOptions){.with_lines = false}, profile));
    heap_process_destroy(bench->step.process);
    vector_free(&bench->undo.ranges);
    heap_log_free(&bench->log);
    lasting_stacks_free(&bench->stacks);
    sink_free(&bench->sink);
    file_close(&bench->fd);
}

static void assert_sites(const Profile *profile, const char *name, const int64_t expected[SITES])
{
    uint32_t metric;
    assert_ok(profile_find_metric(profile, name, &metric));
    int64_t values[SITES] = {0};
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        uint32_t frame = profile->stacks.items[profile->samples.items[i].stack].frame;
        values[profile->frames.items[frame].offset - FIRST_OFFSET] +=
            metric_value(&profile->metrics.items[metric], i);
    }
    for (size_t i = 0; i < SITES; i++)
        assert_int_equal(values[i], expected[i]);
}

static void model_grow(Model *model, uint32_t site, int64_t bytes)
{
    model->allocated[site] += LARGER(bytes, 0);
    model->live[site] += bytes;
    model->total += bytes;
    if (model->total > model->highest) {
        model->highest = model->total;
        memcpy(model->peak, model->live, sizeof model->peak);
    }
}

static void assert_model(Bench *bench, const Model *model)
{
    SCOPED(profile_free) Profile profile = {0};
    end(bench, &profile);
    assert_sites(&profile, "alloc-bytes", model->allocated);
    assert_sites(&profile, "live-bytes", model->live);
    assert_sites(&profile, "peak-bytes", model->peak);
}

// From many changes in a stretch to one, and now and then a new segment.
static void let_time_pass(Bench *bench, Random *random)
{
    static const uint64_t pauses[] = {2, 1000, 1000, 1000, 100 * NS_PER_US, 3 * NS_PER_MS};
    bench->step.time += random_pick(random, pauses);
    if (!random_below(random, 300))
        begin_segment(bench);
}

static void blocks_keep_their_sites_and_peak_across_segments(void **state)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        Random random = {seed};
        Bench bench;
        begin(&bench);
        Model model = {0};
        int64_t sizes[SLOTS] = {0};
        uint32_t sites[SLOTS] = {0};
        for (int i = 0; i < 1000; i++) {
            let_time_pass(&bench, &random);
            uint32_t slot = random_below(&random, SLOTS), choice = random_below(&random, 8);
            uint64_t address = PAGE + 16 * (uint64_t)slot;
            if (choice < 4)
                assert_ok(heap_free(&bench.step, BLOCK_HEAP, address));
            if (choice == 0) {
                assert_ok(heap_undo_free(&bench.step, BLOCK_HEAP, address));
                continue;
            }
            // A block at a live one's address means that a free was missed.
            model_grow(&model, sites[slot], -sizes[slot]);
            sizes[slot] = choice < 4 ? 0 : 1 + random_below(&random, 1 << 24);
            sites[slot] = random_below(&random, SITES);
            model_grow(&model, sites[slot], sizes[slot]);
            if (sizes[slot])
                assert_ok(heap_allocate(&bench.step, site_key(&bench, sites[slot]), address,
                                        heap_weigh((uint64_t)sizes[slot], 1)));
        }
        assert_model(&bench, &model);
    }
}

static void mappings_agree_with_a_table_of_pages(void **state)
{
    for (uint64_t seed = 0; seed < 50; seed++) {
        Random random = {seed};
        Bench bench;
        begin(&bench);
        Model model = {0};
        uint32_t mapping_of[SLOTS + 1] = {0}; // its number, which also gives its site; 0 for none
        for (uint32_t number = 1; number < 1000; number++) {
            let_time_pass(&bench, &random);
            uint64_t first = random_below(&random, SLOTS - 12),
                     count = 1 + random_below(&random, 12);
            uint32_t choice = random_below(&random, 4), site = number % SITES;
            if (choice < 2)
                assert_ok(heap_unmap(&bench.step, first * PAGE, count * PAGE));
            else
                assert_ok(
                    heap_map(&bench.step, site_key(&bench, site), first * PAGE, count * PAGE));
            if (choice == 0) {
                assert_ok(heap_undo_unmap(&bench.step));
                continue;
            }
            for (uint64_t page = first; page < first + count; page++) {
                model_grow(&model, mapping_of[page] % SITES, mapping_of[page] ? -PAGE : 0);
                mapping_of[page] = choice < 2 ? 0 : number;
            }
            model_grow(&model, site, choice < 2 ? 0 : (int64_t)(count * PAGE));
        }
        int64_t stretches[SITES] = {0};
        for (size_t page = 0; page < SLOTS; page++)
            stretches[mapping_of[page] % SITES] +=
                mapping_of[page] && mapping_of[page] != mapping_of[page + 1];
        SCOPED(profile_free) Profile profile = {0};
        end(&bench, &profile);
        assert_sites(&profile, "alloc-bytes", model.allocated);
        assert_sites(&profile, "live-bytes", model.live);
        assert_sites(&profile, "live-count", stretches);
    }
}

static void a_new_segment_forgets_sites_with_nothing_live(void **state)
{
    Bench bench;
    begin(&bench);
    for (uint32_t site = 0; site < SITES; site++) {
        assert_ok(
            heap_allocate(&bench.step, site_key(&bench, site), PAGE, heap_weigh(site + 1, 1)));
        bench.step.time += NS_PER_US;
    }
    begin_segment(&bench);
    assert_int_equal(bench.step.process->sites.sites.count, 1);
    assert_int_equal(bench.step.process->sites.threads.count, 1);
    assert_ok(heap_free(&bench.step, BLOCK_HEAP, PAGE));
    assert_model(&bench, &(Model){{1, 2, 3, 4, 5, 6}, .peak[5] = 6});
}

static void a_pools_first_block_is_not_the_pool(void **state)
{
    Bench bench;
    begin(&bench);
    HeapSiteKey custom = site_key(&bench, 1);
    custom.block = BLOCK_CUSTOM;
    assert_ok(heap_allocate(&bench.step, site_key(&bench, 0), PAGE, heap_weigh(1000, 1)));
    assert_ok(heap_allocate(&bench.step, custom, PAGE, heap_weigh(10, 1)));
    assert_ok(heap_free(&bench.step, BLOCK_CUSTOM, PAGE));
    assert_model(&bench, &(Model){{1000, 10}, {1000}, {1000, 10}});
}

static void a_weight_times_its_chance_is_the_block(void **state)
{
    enum { INTERVAL = 512 << 10 };
    for (uint64_t size = 1; size < 100 * INTERVAL; size += size / 2 + 1) {
        double chance = 1 - exp(-(double)size / INTERVAL);
        TraceAmount amount = heap_weigh(size, INTERVAL);
        assert_float_equal((double)amount.bytes * chance / (double)size, 1, 1e-5);
        assert_float_equal((double)amount.parts * chance / TRACE_PARTS_OF_BLOCK, 1, 5e-3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_keep_their_sites_and_peak_across_segments),
        cmocka_unit_test(mappings_agree_with_a_table_of_pages),
        cmocka_unit_test(a_new_segment_forgets_sites_with_nothing_live),
        cmocka_unit_test(a_pools_first_block_is_not_the_pool),
        cmocka_unit_test(a_weight_times_its_chance_is_the_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
