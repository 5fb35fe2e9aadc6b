// System calls' arguments, stored and then shown.
#include <fcntl.h>

#include "syscalls/text.h"
#include "syscalls/values.h"
#include "tests/unit/check.h"

enum { PATH_ADDRESS = 0x1000 };

static void check_openat(const char *path, int flags, const char *expected)
{
    const char *form = syscall_form("openat").form;
    const uint64_t arguments[SYSCALL_ARGUMENTS] = {3, PATH_ADDRESS, (uint64_t)flags, 0640};
    SyscallMemory memory = {0, PATH_ADDRESS, {(const uint8_t *)path, strlen(path) + 1}};
    SCOPED(buffer_free) Buffer values = {0}, text = {0};
    syscall_store_arguments(&values, form, arguments, &memory);
    syscall_put_arguments((Bytes){(const uint8_t *)form, strlen(form)}, buffer_bytes(&values),
                          &text);
    assert_string_equal(buffer_text(&text), expected);
}

static void a_mode_is_shown_where_a_file_is_made(void **state)
{
    check_openat("a", O_WRONLY | O_CREAT, "3, \"a\", O_WRONLY|O_CREAT, 0640");
    check_openat("a", O_RDWR | O_TMPFILE, "3, \"a\", O_RDWR|O_TMPFILE, 0640");
    check_openat("a", O_DIRECTORY, "3, \"a\", O_RDONLY|O_DIRECTORY");
}

static void memory_is_quoted_in_ascii(void **state)
{
    check_openat("\"'\\\n\033\xc3\xa9", 0, "3, \"\\\"'\\\\\\n\\x1b\\xc3\\xa9\", O_RDONLY");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mode_is_shown_where_a_file_is_made),
        cmocka_unit_test(memory_is_quoted_in_ascii),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
