#include "capture/container.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"

enum { USUAL_ID_SIZE = 64, TASK_ID_SIZE = 32, LONGEST_TASK_SUFFIX = 20 };

// Runtimes name a container's cgroup by 64 hexadecimal digits, and AWS Fargate by its task's 32, a
// dash and a number. 0 if `at` starts with neither.
static size_t id_size(const char *at, size_t digits)
{
    if (digits != TASK_ID_SIZE || at[digits] != '-')
        return digits == USUAL_ID_SIZE ? digits : 0;
    size_t suffix = strspn(at + digits + 1, "0123456789"), size = digits + 1 + suffix;
    return suffix && suffix <= LONGEST_TASK_SUFFIX && at[size] == '\n' ? size : 0;
}

static uint64_t find_cgroup_inode(void)
{
    const ino_t hosts_namespace = 0xeffffffb;
    struct stat namespace, cgroup;
    if (stat("/proc/self/ns/cgroup", &namespace) != 0 || namespace.st_ino == hosts_namespace ||
        stat("/sys/fs/cgroup", &cgroup) != 0 || cgroup.st_ino <= 2)
        return 0;
    return cgroup.st_ino;
}

Container container_find_own(void)
{
    Container container = {.cgroup_inode = find_cgroup_inode()};
    SCOPED(buffer_free) Buffer cgroups = {0};
    error_free(file_read_all("/proc/self/cgroup", &cgroups));
    // The last is the innermost container's.
    for (const char *at = buffer_text(&cgroups); *at;) {
        size_t digits = strspn(at, "0123456789abcdef"), size = id_size(at, digits);
        if (size)
            snprintf(container.id, sizeof container.id, "%.*s", (int)size, at);
        at += LARGER(digits, 1);
    }
    return container;
}
