// System calls' arguments, stored and then shown.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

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

// `before` and `after` are the memory at PATH_ADDRESS, at the entry and at the exit.
static void check_result(const char *name, const uint64_t *arguments, Bytes before, Bytes after,
                         int64_t result, const char *expected)
{
    const char *form = syscall_form(name).form;
    uint32_t room =
        syscall_room_for_peer(form, arguments, &(SyscallMemory){0, PATH_ADDRESS, before});
    SCOPED(buffer_free) Buffer values = {0}, text = {0};
    syscall_store_result(&values, form, arguments, room, result,
                         &(SyscallMemory){getpid(), PATH_ADDRESS, after});
    syscall_put_result((Bytes){(const uint8_t *)form, strlen(form)}, buffer_bytes(&values), &text);
    assert_string_equal(buffer_text(&text), expected);
}

static void the_current_folder_is_shown_without_its_nul(void **state)
{
    static const uint8_t folder[4096] = "/srv";
    check_result("getcwd", (uint64_t[SYSCALL_ARGUMENTS]){PATH_ADDRESS, sizeof folder}, (Bytes){0},
                 (Bytes){folder, sizeof folder}, 5, "5 \"/srv\"");
}

static void a_peer_is_read_only_as_far_as_there_was_room(void **state)
{
    struct {
        uint32_t size;
        struct sockaddr_un address;
    } before = {0}, after = {sizeof(sa_family_t) + sizeof "abcdef", {AF_UNIX, "abcdef"}};
    const uint64_t arguments[SYSCALL_ARGUMENTS] = {3, PATH_ADDRESS + sizeof after.size,
                                                   PATH_ADDRESS};
    Bytes entry = {(const uint8_t *)&before, sizeof before},
          exit = {(const uint8_t *)&after, sizeof after};
    before.size = sizeof before.address;
    check_result("accept", arguments, entry, exit, 4, "4 {AF_UNIX \"abcdef\"}");
    before.size = sizeof(sa_family_t) + 3;
    check_result("accept", arguments, entry, exit, 4, "4 {AF_UNIX \"abc\"}...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mode_is_shown_where_a_file_is_made),
        cmocka_unit_test(memory_is_quoted_in_ascii),
        cmocka_unit_test(the_current_folder_is_shown_without_its_nul),
        cmocka_unit_test(a_peer_is_read_only_as_far_as_there_was_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
