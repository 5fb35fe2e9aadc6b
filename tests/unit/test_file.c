#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "base/units.h"
#include "tests/unit/check.h"

static ShortText path_of(int fd)
{
    ShortText path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

static void paths_are_normalized_by_their_text(void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"/", "/"},
        {"//a///b/", "/a/b"},
        {"./a/./b", "a/b"},
        {"/a/b/../../c", "/c"},
        {"a/../../b", "../b"},
        {"../../a/..", "../.."},
        {"a/.../..b/.c", "a/.../..b/.c"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *path = strdup(cases[i][0]);
        path_normalize(path);
        assert_string_equal(path, cases[i][1]);
    }
}

static void the_base_name_follows_the_last_slash(void **state)
{
    assert_string_equal(path_base_name("/usr/lib/libc.so"), "libc.so");
    assert_string_equal(path_base_name("[vdso]"), "[vdso]");
}

static void a_file_reads_back_whole(void **state)
{
    static const uint8_t written[100000] = "42\n";
    AUTO_CLOSE int fd = memfd_create("test", 0);
    assert_int_equal(file_read_number(path_of(fd).text, -1), -1);
    assert_ok(file_write_all(fd, (Bytes){written, sizeof written}));
    SCOPED(buffer_free) Buffer contents = {0};
    assert_ok(file_read_all(path_of(fd).text, &contents));
    assert_true(bytes_equal(buffer_bytes(&contents), (Bytes){written, sizeof written}));
    assert_int_equal(file_read_number(path_of(fd).text, -1), 42);
}

static void only_regular_files_are_opened(void **state)
{
    int ends[2], fd;
    struct stat status;
    assert_int_equal(pipe(ends), 0);
    assert_fails(file_open_regular(path_of(ends[0]).text, &fd, &status), "not a regular file");
    assert_fails(file_open_regular("/", &fd, &status), "not a regular file");
    assert_int_equal(fd, -1);
    file_close(&ends[0]);
    file_close(&ends[1]);
}

static void context_keeps_the_cause_of_an_error(void **state)
{
    AUTO_CLOSE int fd = open("/dev/full", O_WRONLY);
    Error *error = error_wrap(file_write_all(fd, (Bytes){(const uint8_t *)"x", 1}), "step %d", 2);
    assert_int_equal(error_code(error), ENOSPC);
    assert_fails(error, "step 2: No space left");
    assert_ok(error_wrap(NULL, "unused"));
}

static void a_lack_of_memory_is_never_tolerated(void **state)
{
    assert_ok(error_tolerate(error_from_errno(ENOENT, "optional")));
    assert_fails(error_tolerate(error_wrap(error_no_memory(), "context")), "out of memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_normalized_by_their_text),
        cmocka_unit_test(the_base_name_follows_the_last_slash),
        cmocka_unit_test(a_file_reads_back_whole),
        cmocka_unit_test(only_regular_files_are_opened),
        cmocka_unit_test(context_keeps_the_cause_of_an_error),
        cmocka_unit_test(a_lack_of_memory_is_never_tolerated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
