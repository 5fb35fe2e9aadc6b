#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/blocked_stack.h"
#include "capture/events.h"
#include "capture/recorder_state.h"
#include "capture/ring.h"
#include "capture/ring_plan.h"
#include "capture/wait_kinds.h"
#include "object/kallsyms.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

static const uint64_t KIB = 1024;
static char folder[] = "/tmp/dprof-unit-XXXXXX";

static int make_folder(void **state)
{
    return mkdtemp(folder) ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static int remove_folder(void **state)
{
    return nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

// The path is good until the next call.
static const char *put_file(const char *parent, const char *name, const char *text)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, parent);
    mkdir(path, 0700);
    snprintf(path, sizeof path, "%s/%s/%s", folder, parent, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    return path;
}

static EventSpec parsed(const char *text)
{
    EventSpec event;
    assert_ok(event_parse(text, &event));
    return event;
}

static void events_have_the_names_and_numbers_of_perf(void **state)
{
    static const struct {
        const char *text;
        EventSpec event;
    } cases[] = {
        {"faults",
         {"faults", UNIT_COUNT, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, .period = 97}},
        {"task-clock",
         {"task-clock", UNIT_NANOSECONDS, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}},
        {"cycles:u", {"cycles:u", UNIT_COUNT, PERF_TYPE_HARDWARE, 0, .user = true}},
        {"cycles/period=7/kpp",
         {"cycles:kpp", UNIT_COUNT, PERF_TYPE_HARDWARE, 0, false, true, 2, 7}},
        {"cycles/freq=50/:u",
         {"cycles:u", UNIT_COUNT, PERF_TYPE_HARDWARE, 0, true, .frequency = 50}},
        {"LLC-store-misses", {"LLC-store-misses", UNIT_COUNT, PERF_TYPE_HW_CACHE, 0x10102}},
        {"branch-loads", {"branch-loads", UNIT_COUNT, PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_BPU}},
        {"r1a8", {"r1a8", UNIT_COUNT, PERF_TYPE_RAW, 0x1a8}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        EventSpec got = parsed(cases[i].text), wanted = cases[i].event;
        assert_string_equal(got.name, wanted.name);
        assert_true(got.unit == wanted.unit && got.type == wanted.type &&
                    got.config == wanted.config);
        assert_true(got.user == wanted.user && got.kernel == wanted.kernel &&
                    got.precision == wanted.precision);
        assert_true(got.period == wanted.period && got.frequency == wanted.frequency);
    }
}

static void a_bad_event_is_explained(void **state)
{
    static const char *const cases[][2] = {
        {"", "unknown event"},
        {"r", "unknown event"},
        {"cycle", "unknown event 'cycle'"},
        {"cycle:u", "unknown event 'cycle'"},
        {"cycles:x", "unknown modifier"},
        {"LLC-loads:x", "unknown modifier"},
        {"r1a8:x", "unknown modifier"},
        {"cycles/period=1", "NAME/period=N/"},
        {"cpu/event=0x3c/", "rHEX"},
        {"cycles/period=0/", "0"},
        {"task-clock/period=1/", "10000 or more"},
        {"no_such:tracepoint", "no tracepoint"},
    };
    EventSpec event;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_fails(event_parse(cases[i][0], &event), cases[i][1]);
    char name[sizeof event.name + 1] = "";
    memset(name, 'x', sizeof event.name);
    assert_fails(event_parse(name, &event), "too long");
}

static void each_cpu_of_a_hybrid_has_the_type_of_its_pmu(void **state)
{
    AUTO_VECTOR IdVector types = {0};
    put_file("software", "type", "1\n");
    put_file("cpu_core", "type", "4\n");
    put_file("cpu_core", "cpus", "0-1,4\n");
    assert_ok(event_core_types(folder, &types));
    assert_int_equal(types.count, 0);
    put_file("cpu_atom", "type", "10\n");
    put_file("cpu_atom", "cpus", "2-3,6\n");
    assert_ok(event_core_types(folder, &types));
    static const uint32_t expected[] = {4, 4, 10, 10, 4, 0, 10};
    assert_int_equal(types.count, COUNT_OF(expected));
    assert_memory_equal(types.items, expected, sizeof expected);
}

static void only_hardware_events_are_aimed_at_a_pmu(void **state)
{
    EventSpec named = parsed("instructions"), raw = parsed("rc0"), software = parsed("faults");
    assert_int_equal(event_for_core_type(&named, 10).config, 0xa00000001);
    assert_int_equal(event_for_core_type(&named, 0).config, 1);
    assert_int_equal(event_for_core_type(&raw, 10).type, 10);
    assert_int_equal(event_for_core_type(&raw, 10).config, 0xc0);
    assert_int_equal(event_for_core_type(&software, 10).config, software.config);
}

static LockLimits usual_limits(uint64_t own_kib, uint64_t cpus)
{
    return (LockLimits){516 * KIB * cpus, own_kib * KIB, 4 * KIB, cpus};
}

// Each ring has a page of control data.
static uint64_t locked(RingPlan plan, const LockLimits *limits)
{
    return (plan.sample_ring + plan.change_ring + 2 * limits->page_size) * limits->cpu_count;
}

static void every_plan_fits_and_suits_the_kernel(void **state)
{
    static const uint64_t own[] = {0, 64, 8192, 1 << 19};
    for (uint64_t cpus = 1; cpus <= 512; cpus *= 2) {
        for (size_t i = 0; i < COUNT_OF(own); i++) {
            LockLimits limits = usual_limits(own[i], cpus);
            RingPlan plan = ring_plan_first(&limits, 999);
            do {
                assert_true(locked(plan, &limits) <= limits.own + limits.shared);
                assert_int_equal(__builtin_popcountl(plan.sample_ring), 1);
                assert_int_equal(__builtin_popcountl(plan.change_ring), 1);
                assert_int_equal(plan.stack_bytes % 8, 0);
                assert_in_range(plan.stack_bytes, 2 * KIB,
                                SMALLER(plan.sample_ring / 4, UINT16_MAX));
            } while (ring_plan_halve(&plan, &limits));
        }
    }
}

static void a_plan_follows_the_rate_and_the_limit(void **state)
{
    LockLimits ample = usual_limits(1 << 19, 2), usual = usual_limits(8192, 8),
               none = usual_limits(0, 8);
    assert_true(ring_plan_first(&ample, 8000).sample_ring >
                ring_plan_first(&ample, 999).sample_ring);
    assert_int_equal(ring_plan_first(&usual, 999).stack_bytes, FULL_STACK_BYTES);
    assert_true(locked(ring_plan_first(&none, 999), &none) < none.shared * 2 / 3);
}

static void records_come_whole_across_the_end_of_a_ring(void **state)
{
    enum { SIZE = 256 };
    static struct perf_event_mmap_page control;
    static uint8_t data[SIZE], spare[RING_LARGEST_RECORD];
    Ring ring = {&control, data, SIZE};
    Random random = {1};
    for (int turn = 0; turn < 1000; turn++) {
        uint64_t record[SIZE / 8];
        size_t words = 1 + random_below(&random, COUNT_OF(record)), size = 8 * words;
        for (size_t i = 0; i < words; i++)
            record[i] = random_next(&random);
        struct perf_event_header header = {PERF_RECORD_SAMPLE, 0, (uint16_t)size};
        memcpy(record, &header, sizeof header);
        for (size_t i = 0; i < size; i++)
            data[control.data_head++ % SIZE] = ((uint8_t *)record)[i];
        assert_false(ring_peek(&ring, &header));
        ring_refresh(&ring);
        assert_true(ring_peek(&ring, &header));
        assert_int_equal(ring_word(&ring, size - 8), record[words - 1]);
        assert_memory_equal(ring_record(&ring, header.size, spare).data, record, size);
        ring_advance(&ring, header.size);
        assert_int_equal(control.data_tail, control.data_head);
    }
}

static Kallsyms read_symbols(const char *path)
{
    Kallsyms table = {0};
    while (!table.is_read)
        assert_ok(kallsyms_read_some(&table, path));
    return table;
}

static const char *name_at(const Kallsyms *table, uint64_t address)
{
    const char *name = kallsyms_find(table, address).name;
    return name ? name : "";
}

static void a_kernel_symbol_ends_where_the_next_or_the_code_does(void **state)
{
    SCOPED(kallsyms_free)
    Kallsyms table = read_symbols(
        put_file(".", "kallsyms",
                 "1000 T __first\n1000 T first\n1000 T _first\n10f0 t __pfx_second\n1100 t second\n"
                 "not a symbol\n1200 T _etext\n2000 D data\n"
                 "9000 t later\t[one]\n8000 t earlier\t[two]"));
    assert_string_equal(name_at(&table, 0xfff), "");
    assert_string_equal(name_at(&table, 0x1000), "first");
    assert_string_equal(name_at(&table, 0x11ff), "second");
    assert_string_equal(name_at(&table, 0x1200), "");
    assert_string_equal(name_at(&table, 0x2001), "");
    assert_string_equal(name_at(&table, 0x8fff), "earlier");
    assert_string_equal(name_at(&table, 0x9000), "later");
    assert_string_equal(name_at(&table, 0x9000000), "");
}

static void a_long_list_of_symbols_is_read_in_slices(void **state)
{
    enum { COUNT = 40000 };
    SCOPED(buffer_free) Buffer text = {0};
    for (unsigned i = 1; i <= COUNT; i++)
        buffer_put_format(&text, "%016x T f%u\n", 16 * i, i);
    SCOPED(kallsyms_free)
    Kallsyms table = read_symbols(put_file(".", "kallsyms", buffer_text(&text)));
    for (uint64_t i = 1; i <= COUNT; i++)
        assert_int_equal(strtoul(name_at(&table, 16 * i + 15) + 1, NULL, 10), i);
}

static void hidden_or_missing_symbols_name_nothing(void **state)
{
    SCOPED(kallsyms_free)
    Kallsyms hidden = read_symbols(put_file(".", "kallsyms", "0000 T a\n0000 T b\n"));
    SCOPED(kallsyms_free) Kallsyms missing = read_symbols("/missing/kallsyms");
    assert_string_equal(name_at(&hidden, 1), "");
    assert_string_equal(name_at(&missing, 1), "");
}

static Error *step_after_late_cut(void)
{
    static RecordOptions options = {.is_continuous = true};
    options.pid = getppid();
    TRY(vector_push(&options.scope.pids, (uint32_t)options.pid));
    Recorder *recorder;
    TRY(recorder_create(&options, &recorder));
    TRY(recorder_launch(recorder));
    recorder->next_tick = recorder->now + 1;
    TRY(recorder_cut(recorder));
    return recorder_step(recorder, NULL, NULL);
}

// In a child, since a recorder takes over the signals and the descriptors.
static void a_cut_after_a_tick_was_due_does_not_stall_the_recorder(void **state)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(30);
        _exit(step_after_late_cut() != NULL);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_process_that_is_refused_is_not_held(void **state)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    assert_int_equal(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    AUTO_CLOSE int ends = epoll_create1(EPOLL_CLOEXEC);
    SCOPED(running_free) Running running = {0};
    Error *error = running_add(&running, ends, (uint32_t)child, true);
    waitpid(child, NULL, 0);
    assert_non_null(error);
    error_free(error);
    assert_int_equal(running.count, 0);
}

static void a_wait_has_the_kind_of_its_call(void **state)
{
    assert_int_equal(wait_kind_of(&(ProcCall){SYS_futex}), TRACE_LEAF_LOCK);
    assert_int_equal(wait_kind_of(&(ProcCall){SYS_ppoll, {8, 1}}), TRACE_LEAF_EVENTS);
    assert_int_equal(wait_kind_of(&(ProcCall){SYS_ppoll, {8, 0}}), TRACE_LEAF_SLEEP);
    assert_int_equal(wait_kind_of(&(ProcCall){SYS_wait4}), TRACE_LEAF_CHILD);
    assert_int_equal(wait_kind_of(&(ProcCall){SYS_read}), TRACE_LEAF_IO);
    assert_int_equal(wait_kind_of(&(ProcCall){-1}), TRACE_LEAF_BLOCKED); // a page fault
}

static void swept_leaves_make_room_for_new_ones(void **state)
{
    WallLog log = {0};
    for (int round = 0; round < 3; round++) {
        uint32_t stack = 0;
        assert_ok(blocked_stack_add_leaf(&log, TRACE_LEAF_BLOCKED, &stack));
        assert_int_equal(log.stacks.nodes.count, 1);
        assert_ok(lasting_stacks_sweep(&log.stacks, &(StackMarks){&(bool){false}, 1}));
    }
    lasting_stacks_free(&log.stacks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_have_the_names_and_numbers_of_perf),
        cmocka_unit_test(a_bad_event_is_explained),
        cmocka_unit_test(each_cpu_of_a_hybrid_has_the_type_of_its_pmu),
        cmocka_unit_test(only_hardware_events_are_aimed_at_a_pmu),
        cmocka_unit_test(every_plan_fits_and_suits_the_kernel),
        cmocka_unit_test(a_plan_follows_the_rate_and_the_limit),
        cmocka_unit_test(records_come_whole_across_the_end_of_a_ring),
        cmocka_unit_test(a_kernel_symbol_ends_where_the_next_or_the_code_does),
        cmocka_unit_test(a_long_list_of_symbols_is_read_in_slices),
        cmocka_unit_test(hidden_or_missing_symbols_name_nothing),
        cmocka_unit_test(a_cut_after_a_tick_was_due_does_not_stall_the_recorder),
        cmocka_unit_test(a_process_that_is_refused_is_not_held),
        cmocka_unit_test(a_wait_has_the_kind_of_its_call),
        cmocka_unit_test(swept_leaves_make_room_for_new_ones),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
