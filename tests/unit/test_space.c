#include "space/space.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

// Above the kernel's highest pid, so that /proc knows none of them.
enum { PARENT = 5000000, WORKER, CHILD, STRANGER };
enum { PAGE = 4096 };

static TaskMoment leader(uint32_t pid, uint64_t time)
{
    return (TaskMoment){pid, pid, time};
}

static SpaceThread *thread_of(Space *space, uint32_t pid, uint32_t tid)
{
    SpaceThread *thread;
    assert_ok(space_thread(space, (TaskMoment){pid, tid}, &thread));
    return thread;
}

static void map(Space *space, uint32_t pid, const char *path, uint64_t page, uint64_t pages)
{
    assert_ok(
        space_map(space, leader(pid, 0), &(MappingEvent){pid, page * PAGE, pages * PAGE, 0, path}));
}

static const Mapping *mapping_at(Space *space, uint32_t pid, uint64_t page)
{
    return space_find_mapping(thread_of(space, pid, pid)->process, page * PAGE);
}

static const char *path_at(Space *space, uint32_t pid, uint64_t page)
{
    const Mapping *mapping = mapping_at(space, pid, page);
    return mapping ? mapping->image->path : "";
}

static Space with_parent(void)
{
    Space space = {0};
    assert_ok(space_exec(&space, leader(PARENT, 1), "parent"));
    map(&space, PARENT, "/missing/program", 100, 10);
    return space;
}

static void each_page_belongs_to_the_last_mapping_over_it(void **state)
{
    enum { PAGES = 48, LONGEST = 16 };
    static const char *const paths[] = {"/missing/a", "/missing/b", "/missing/c"};
    for (uint64_t seed = 1; seed <= 20; seed++) {
        Random random = {seed};
        SCOPED(space_free) Space space = with_parent();
        const char *owners[PAGES] = {0};
        uint64_t offsets[PAGES] = {0};
        for (int turn = 0; turn < 30; turn++) {
            uint32_t first = random_below(&random, PAGES - LONGEST),
                     count = random_below(&random, LONGEST);
            const char *path = random_pick(&random, paths);
            map(&space, PARENT, path, first, count);
            for (uint64_t i = 0; i < count; i++) {
                owners[first + i] = path;
                offsets[first + i] = i * PAGE;
            }
            for (uint64_t page = 0; page < PAGES; page++) {
                assert_string_equal(path_at(&space, PARENT, page),
                                    owners[page] ? owners[page] : "");
                if (owners[page])
                    assert_int_equal(mapping_offset(mapping_at(&space, PARENT, page), page * PAGE),
                                     offsets[page]);
            }
        }
    }
}

static void the_first_file_is_the_program_and_anonymous_code_is_generated(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    map(&space, PARENT, "/missing/library (deleted)", 1, 1);
    map(&space, PARENT, "//anon", 2, 1);
    assert_int_equal(mapping_at(&space, PARENT, 100)->image->kind, IMAGE_PROGRAM);
    assert_int_equal(mapping_at(&space, PARENT, 1)->image->kind, IMAGE_LIBRARY);
    assert_string_equal(path_at(&space, PARENT, 1), "/missing/library");
    assert_int_equal(mapping_at(&space, PARENT, 2)->image->kind, IMAGE_GENERATED);
    assert_int_equal(mapping_at(&space, PARENT, 2)->offset, 2 * PAGE);
}

static void a_child_gets_a_copy_of_the_mappings(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    assert_ok(space_fork(&space, leader(CHILD, 2), PARENT, PARENT));
    map(&space, CHILD, "/missing/of-child", 100, 1);
    map(&space, PARENT, "/missing/of-parent", 101, 1);
    assert_string_equal(thread_of(&space, CHILD, CHILD)->name, "parent");
    assert_string_equal(path_at(&space, CHILD, 101), "/missing/program");
    assert_string_equal(path_at(&space, PARENT, 100), "/missing/program");
    assert_int_equal(mapping_at(&space, CHILD, 100)->image->kind, IMAGE_LIBRARY);
}

static void a_process_lasts_as_long_as_any_of_its_threads(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    TaskMoment worker = {PARENT, WORKER, 2};
    assert_ok(space_fork(&space, worker, PARENT, PARENT));
    assert_ok(space_rename(&space, worker, "worker"));
    space_exit(&space, leader(PARENT, 3));
    const SpaceThread *thread = thread_of(&space, PARENT, WORKER);
    assert_string_equal(thread->name, "worker");
    assert_string_equal(thread->process->name, "parent");
    assert_int_equal(thread->process->mappings.count, 1);
    space_exit(&space, worker);
    assert_int_equal(space.processes.count + space.threads.count, 0);
}

static void exec_ends_the_threads_and_mappings(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    assert_ok(space_fork(&space, (TaskMoment){PARENT, WORKER, 2}, PARENT, PARENT));
    assert_ok(space_fork(&space, leader(CHILD, 3), PARENT, WORKER));
    assert_ok(space_exec(&space, leader(PARENT, 4), "next"));
    assert_int_equal(space.threads.count, 2);
    assert_int_equal(thread_of(&space, PARENT, PARENT)->process->start_time, 4);
    assert_string_equal(path_at(&space, PARENT, 100), "");
    assert_string_equal(path_at(&space, CHILD, 100), "/missing/program");
}

static void a_reused_pid_starts_afresh_even_if_its_exit_was_lost(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    assert_ok(space_exec(&space, leader(CHILD, 2), "old"));
    assert_ok(space_fork(&space, (TaskMoment){CHILD, WORKER, 3}, CHILD, CHILD));
    map(&space, CHILD, "/missing/old", 1, 1);
    assert_ok(space_fork(&space, leader(CHILD, 9), PARENT, PARENT));
    const SpaceProcess *process = thread_of(&space, CHILD, CHILD)->process;
    assert_int_equal(process->start_time, 9);
    assert_int_equal(process->thread_count, 1);
    assert_string_equal(process->name, "parent");
    assert_string_equal(path_at(&space, CHILD, 1), "");
}

static void a_thread_that_was_never_announced_is_unknown(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    assert_string_equal(thread_of(&space, STRANGER, STRANGER)->name, "[unknown]");
    assert_string_equal(thread_of(&space, PARENT, WORKER)->name, "parent");
}

static void generated_code_outlasts_a_sweep_while_its_process_lives(void **state)
{
    SCOPED(space_free) Space space = with_parent();
    map(&space, PARENT, "//anon", 200, 1);
    map(&space, PARENT, "/missing/in-its-place", 200, 1);
    space_close_unused(&space);
    assert_ok(images_sweep(&space.images));
    map(&space, PARENT, "/missing/later", 300, 1);
    map(&space, PARENT, "//anon", 400, 1);
    assert_int_equal(mapping_at(&space, PARENT, 400)->image->kind, IMAGE_GENERATED);
    assert_int_equal(mapping_at(&space, PARENT, 400)->image->pid, PARENT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_page_belongs_to_the_last_mapping_over_it),
        cmocka_unit_test(the_first_file_is_the_program_and_anonymous_code_is_generated),
        cmocka_unit_test(a_child_gets_a_copy_of_the_mappings),
        cmocka_unit_test(a_process_lasts_as_long_as_any_of_its_threads),
        cmocka_unit_test(exec_ends_the_threads_and_mappings),
        cmocka_unit_test(a_reused_pid_starts_afresh_even_if_its_exit_was_lost),
        cmocka_unit_test(a_thread_that_was_never_announced_is_unknown),
        cmocka_unit_test(generated_code_outlasts_a_sweep_while_its_process_lives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
